//! A spectator never opens a room, chooses its encounter, or holds up a drain.

use std::time::Duration;

use ledger_client::Client;
use ledger_host::{Limits, Service};
use ledger_wire::*;

use crate::support::data_folder::*;
use crate::support::operator::*;
use crate::support::*;

/// The paused clock moves only once the server has done all that it can.
async fn come_early(service: &Service, hello: Hello) -> Client {
    let (ours, theirs) = tokio::io::duplex(1 << 16);
    service.serve(theirs);
    let mut client = Client::over(ours, hello);
    assert!(tokio::time::timeout(Duration::from_secs(60), client.ready()).await.is_err());
    client
}

#[tokio::test(start_paused = true)]
async fn one_who_comes_first_waits_for_a_player_and_watches_that_player_s_encounter() {
    let text = [BOUT, "encounter Other\n seats 1 Hero Duelist\n"].concat();
    let service = Service::new(catalog("bout.ledger", &[("bout.ledger", &text)]), Limits::default());
    let mut hello = Hello::watch("keep");
    hello.encounter = Some("Other".into());
    let mut early = come_early(&service, hello).await;
    assert_eq!(metric(&service, "rooms"), 0);

    let mut ada = join_in_memory(&service, "keep", "Ada", 1 << 16).await;
    with_timeout(early.ready()).await.unwrap();
    win(&mut ada).await;
    until(&mut early, |early| early.view().fight().unwrap().standing == Standing::Won).await;
}

#[tokio::test(start_paused = true)]
async fn one_who_waits_may_leave_and_is_sent_away_by_a_drain() {
    let service = Service::new(duel(), Limits::default());
    let impatient = come_early(&service, Hello::watch("keep")).await;
    let mut patient = come_early(&service, Hello::watch("keep")).await;
    drop(impatient);
    until_metric(&service, "connections", 1).await;
    service.drain();
    assert_eq!(end_of(&mut patient).await.close_code(), Some(CloseCode::ShuttingDown));
}

#[tokio::test]
async fn a_drain_does_not_wait_for_a_room_that_has_only_spectators() {
    for (is_saved, mut folder) in [(true, bout_folder()), (false, bout_folder()), (false, DataFolder::new())] {
        (folder.config.storage.journals, folder.config.limits.drain_grace) = (is_saved, Some(Duration::from_hours(1)));
        let host = folder.start();
        let mut ada = enter(&host, Hello::join("keep", "Ada")).await;
        until(&mut ada, |ada| ada.view().fight().is_none_or(|fight| fight.standing == Standing::Running)).await;
        let _watcher = enter(&host, Hello::watch("keep")).await;
        ada.leave().await;
        host.service().drain();
        with_timeout(host.service().drained()).await;
    }
}
