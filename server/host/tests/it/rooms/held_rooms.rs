//! One address cannot fill the server with rooms that only hold seats for it.

use std::time::Duration;

use ledger_client::Client;
use ledger_wire::*;

use crate::support::data_folder::{enter, eventually};
use crate::support::operator::*;
use crate::support::*;

fn server_with_rooms(rooms: usize) -> Server {
    Server::with(duel(), |config| {
        (config.limits.rooms, config.limits.grace) = (rooms, Duration::from_hours(1));
        with_admin(config);
    })
}

/// Returns the hello with which to take the held seat back.
async fn abandon(server: &Server, mut client: Client) -> Hello {
    let welcome = client.replica().welcome().unwrap().clone();
    client.drop_connection();
    until_admin(&server.host, &format!("GET /admin/rooms/{}", welcome.room), |room| room["clients"][0].is_null()).await;
    let mut hello = Hello::join(&welcome.room, "Mal");
    hello.resume = welcome.resume();
    hello
}

#[tokio::test]
async fn an_address_with_over_a_quarter_of_the_rooms_held_opens_no_more() {
    let server = server_with_rooms(8);
    let mut held = Vec::new();
    for room in ["a", "b", "c"] {
        held.push(abandon(&server, server.join(room, "Mal").await).await);
    }
    assert_eq!(server.refusal(Hello::join("d", "Mal")).await, Some(CloseCode::ServerFull));
    enter(&server.host, Hello::join("e", "Ada")).await;

    let _back = server.enter(held.remove(0)).await.unwrap();
    admin(&server.host, "GET /admin/rooms/a", "").await;
    server.join("d", "Mal").await;
}

#[tokio::test]
async fn a_full_server_closes_that_address_s_oldest_rooms_for_others_but_leaves_its_share() {
    let server = server_with_rooms(4);
    let (mut clients, mut held, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for room in ["a", "b", "c", "d"] {
        clients.push(server.join(room, "Mal").await);
    }
    for client in clients {
        held.push(abandon(&server, client).await);
    }
    for room in ["x", "y", "z"] {
        others.push(enter(&server.host, Hello::join(room, "Ada")).await);
    }
    eventually(|| metric(server.host.service(), "rooms") == 4).await;
    assert_eq!(admin(&server.host, "POST /admin/rooms", r#"{"name": "w"}"#).await.0, 503);
    assert_eq!(server.refusal(held[0].clone()).await, Some(CloseCode::CannotResume));
    server.enter(held[3].clone()).await.unwrap();
}
