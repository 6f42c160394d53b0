//! Rooms are made on demand, kept apart, and freed.

use crate::support::*;

#[tokio::test]
async fn a_room_is_freed_by_its_last_client_and_made_anew() {
    let server = Server::start();
    let (mut ada, mut bo) = (server.join("keep", "Ada").await, server.join("keep", "Bo").await);
    let elsewhere = server.join("tower", "Cy").await;
    assert_eq!(elsewhere.view().seats().filter(|seat| seat.entity.is_some()).count(), 1);
    server.until_metric("rooms", 2).await;

    drop(elsewhere);
    with_timeout(ada.leave()).await;
    server.until_metric("clients", 1).await;
    server.until_metric("rooms", 1).await;
    let first_entity = me(&ada);
    with_timeout(bo.leave()).await;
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
