//! Who gets in, and what they are shown.

use ledger_client::{Error, Status};
use ledger_wire::*;

use crate::support::*;

#[tokio::test]
async fn a_joiner_gets_a_seat_and_a_true_replica() {
    let server = Server::start();
    let mut ada = server.join("keep", "Ada").await;
    assert_eq!(ada.replica().welcome().unwrap().room, "keep");
    assert_eq!(ada.view().player(ada.replica().seat().unwrap()).unwrap().name, "Ada");
    assert_eq!(health(&ada, me(&ada)), 1000);
    assert_in_sync(&mut ada).await;
    assert_eq!(ada.stats().snapshots, 1);
    assert!(ada.stats().packet_bytes_received > ada.stats().bytes_received && ada.stats().bytes_received > 0);
}

#[tokio::test]
async fn a_late_joiner_sees_what_it_missed() {
    let server = Server::start();
    let (mut ada, mut bo) = (server.join("keep", "Ada").await, server.join("keep", "Bo").await);
    assert_eq!(act(&mut bo, "Poke", me(&ada)).await, Verdict::Done);
    assert_eq!(act(&mut ada, "Ritual", Aim::Nothing).await, Verdict::Done);

    let mut late = server.join("keep", "Cy").await;
    assert_eq!(health(&late, me(&ada)), 999);
    assert_eq!(late.view().entity(me(&ada)).unwrap().cast().unwrap().ability, ability(&ada, "Ritual"));
    assert_in_sync(&mut late).await;
}

#[tokio::test]
async fn a_spectator_sees_and_cannot_act() {
    let server = Server::start();
    let (ada, mut bo) = (server.join("keep", "Ada").await, server.join("keep", "Bo").await);
    let mut watcher = server.enter(Hello::watch("keep")).await.unwrap();
    let target = me(&ada);
    assert_eq!(act(&mut watcher, "Poke", target).await, Verdict::Refused(Refusal::NotSeated.into()));
    act(&mut bo, "Poke", target).await;

    until(&mut watcher, |watcher| health(watcher, target) == 999).await;
    assert_eq!(
        (watcher.replica().seat(), watcher.view().seats().filter(|seat| seat.entity.is_some()).count()),
        (None, 2)
    );
    assert_in_sync(&mut watcher).await;
}

#[tokio::test]
async fn a_joiner_may_name_the_encounter() {
    let server = Server::with(catalog(ledger_content::RAID, ledger_content::FILES), |_| {});
    let mut first = server.join("first", "Ada").await;
    assert!(first.view().fight().is_some());
    assert_in_sync(&mut first).await;

    let mut hello = Hello::join("named", "Ada");
    hello.encounter = Some("Nowhere".into());
    assert_eq!(server.refusal(hello.clone()).await, Some(CloseCode::NoSuchEncounter));
    let raid = catalog(ledger_content::RAID, ledger_content::FILES);
    let last = raid.encounters.values().last().unwrap();
    hello.encounter = Some(last.name.clone());
    assert_eq!(server.enter(hello).await.unwrap().replica().summary().encounter, Some(last.name.clone()));
}

#[tokio::test]
async fn bad_names_and_wishes_are_refused_and_leave_no_room() {
    let server = Server::start();
    for (room, player) in [("", "Ada"), ("keep", ""), ("keep\n", "Ada"), ("keep", &"a".repeat(65))] {
        assert_eq!(server.refusal(Hello::join(room, player)).await, Some(CloseCode::BadName));
    }
    let mut hello = Hello::join("keep", "Ada");
    hello.wishes.archetype = Some("Dragon".into());
    assert_eq!(server.refusal(hello).await, Some(CloseCode::NoSuchSeat));
    server.until_metric("rooms", 0).await;
}

#[tokio::test]
async fn only_its_ticket_takes_a_seat_back() {
    let server = Server::start();
    let mut first = server.join("keep", "Ada").await;
    act(&mut first, "Ritual", Aim::Nothing).await;
    let mut hello = Hello::join("keep", "Ada");
    hello.resume = first.replica().welcome().unwrap().resume();

    let mut forged = hello.clone();
    forged.resume.as_mut().unwrap().ticket = Secret::default();
    assert_eq!(server.refusal(forged).await, Some(CloseCode::CannotResume));

    let mut second = server.enter(hello).await.unwrap();
    assert_eq!(me(&second), me(&first));
    assert_eq!(end_of(&mut first).await.close_code(), Some(CloseCode::Replaced));
    assert_eq!(second.send(Intent::Cancel), Ok(2));
}

#[test]
fn a_frame_loop_needs_no_runtime() {
    let server = Server::start();
    let mut client = server.connector.start(Hello::join("keep", "Ada"));
    assert_eq!(client.send(Intent::Halt), Err(Error::Connecting));
    for _frame in 0..10_000 {
        while let Some(update) = client.try_next().unwrap() {
            if let Update::Verdict { number, verdict } = update {
                return assert_eq!((number, verdict), (1, Verdict::Done));
            }
        }
        if client.status() == Status::Live && client.unanswered() == 0 {
            client.send(Intent::act(ability(&client, "Ritual"), Aim::Nothing)).unwrap();
        }
        std::thread::sleep(std::time::Duration::from_millis(12));
    }
    panic!("no verdict came");
}
