//! Rooms are made on demand, kept apart, and freed.

use std::pin::Pin;
use std::task::{Context, Poll};

use ledger_wire::*;
use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf};

use crate::support::*;

#[tokio::test]
async fn a_room_is_freed_by_its_last_client_and_made_anew() {
    let server = Server::start();
    let (mut ada, mut bo) = (server.join("keep", "Ada").await, server.join("keep", "Bo").await);
    let elsewhere = server.join("tower", "Cy").await;
    assert_eq!(elsewhere.view().seats().filter(|seat| seat.entity.is_some()).count(), 1);
    server.until_metric("rooms", 2).await;

    drop(elsewhere);
    patiently(ada.leave()).await;
    server.until_metric("clients", 1).await;
    server.until_metric("rooms", 1).await;
    let first_entity = me(&ada);
    patiently(bo.leave()).await;
    server.until_metric("rooms", 0).await;
    assert_eq!(me(&server.join("keep", "Di").await), first_entity);
}

#[tokio::test]
async fn a_join_that_races_the_last_leave_is_never_lost() {
    let server = Server::start();
    for _ in 0..20 {
        drop(server.join("keep", "Ada").await);
    }
    server.until_metric("rooms", 0).await;
    server.until_metric(r#"disconnects_total{reason="Left"}"#, 20).await;
}

/// A stream that panics on whichever task reads it, which after its hello is its room's.
struct Mine;

impl AsyncRead for Mine {
    fn poll_read(self: Pin<&mut Self>, _: &mut Context, _: &mut ReadBuf) -> Poll<std::io::Result<()>> {
        panic!("this panic is part of a test");
    }
}

#[tokio::test]
async fn a_panic_closes_its_own_room_alone() {
    let server = Server::start();
    let (mut victim, mut elsewhere) = (server.join("keep", "Ada").await, server.join("tower", "Bo").await);
    let mut hello = Vec::new();
    ClientMessage::from(Hello::watch("keep")).encode(&mut hello);
    server.host.service().serve(tokio::io::join(std::io::Cursor::new(hello).chain(Mine), tokio::io::sink()));

    assert_eq!(end_of(&mut victim).await.close_code(), Some(CloseCode::Internal));
    assert_eq!(act(&mut elsewhere, "Ritual", Aim::Nothing).await, Verdict::Done);
    server.until_metric("room_panics_total", 1).await;
    server.until_metric("clients", 1).await;
    assert_in_sync(&mut server.join("keep", "Ada").await).await;
}
