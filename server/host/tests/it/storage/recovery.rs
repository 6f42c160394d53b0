//! Rooms outlast a kill, a shutdown and a change of content.

use std::fs;
use std::time::Duration;

use ledger_host::Host;
use ledger_wire::*;

use crate::support::data_folder::*;
use crate::support::*;

#[tokio::test]
async fn a_kill_loses_nothing_that_was_shown_and_the_room_waits_for_its_players() {
    let folder = DataFolder::new();
    let host = folder.start();
    let (old_ada, old_bo) = join_two(&host, "keep").await;
    drop(host);

    let host = folder.start();
    assert_eq!(metric(host.service(), "rooms"), 1);
    let mut ada = come_back(&host, &old_ada, "Ada").await;
    let step = ada.replica().step();
    assert!(step >= old_ada.replica().step());
    assert_eq!((health(&ada, me(&old_bo)), ada.replica().welcome().unwrap().last_number), (999, 1));
    assert_eq!(act(&mut ada, "Poke", me(&old_bo)).await, Verdict::Done);
    assert_eq!((ada.replica().step(), ada.view().pace()), (step, 0));

    let mut bo = come_back(&host, &old_bo, "Bo").await;
    until(&mut ada, |ada| ada.view().pace() == MILLION && ada.replica().step() > step).await;
    assert_in_sync(&mut ada).await;
    assert_in_sync(&mut bo).await;
    drop(host);
    assert_eq!(health_in(&folder.start(), "keep", &bo).await, 998);
}

#[tokio::test]
async fn a_room_whose_players_stay_away_ends_with_the_grace_period() {
    let mut folder = DataFolder::new();
    let host = folder.start();
    let _players = join_two(&host, "keep").await;
    drop(host);

    folder.config.limits.grace = Duration::from_millis(50);
    let host = folder.start();
    assert_eq!(metric(host.service(), "recovered_rooms_total"), 1);
    until_metric(host.service(), "rooms", 0).await;
    assert_eq!(folder.files("rooms").len(), 0);
}

#[tokio::test]
async fn a_shutdown_ends_in_a_snapshot_and_the_room_keeps_its_catalog() {
    let mut folder = DataFolder::new();
    let host = folder.start();
    let (mut ada, bo) = join_two(&host, "keep").await;
    let (_, end) = tokio::join!(host.shutdown(), end_of(&mut ada));
    assert_eq!(end.close_code(), Some(CloseCode::ShuttingDown));
    let journal = fs::read(folder.path("rooms/keep.journal")).unwrap();
    let state = ledger_journal::recover(&journal).unwrap().sim.save();
    assert!(journal[journal.len() - state.len() - 16..].windows(state.len()).any(|bytes| bytes == state));

    let harder = include_str!("../support/duel.ledger").replace("deal 1 to", "deal 100 to");
    folder.catalog = catalog("duel.ledger", &[("duel.ledger", &harder)]);
    let host = folder.start();
    let mut cy = enter(&host, Hello::join("keep", "Cy")).await;
    assert_eq!(act(&mut cy, "Poke", me(&bo)).await, Verdict::Done);
    assert_eq!(health(&cy, me(&bo)), 998);
    let (ada, bo) = join_two(&host, "tower").await;
    assert_eq!(health(&ada, me(&bo)), 900);
}

#[tokio::test]
async fn a_journal_is_rotated_when_it_has_grown() {
    let mut folder = DataFolder::new();
    folder.config.storage.journal_bytes = 100;
    let host = folder.start();
    let (mut ada, bo) = join_two(&host, "keep").await;
    for _ in 0..40 {
        act(&mut ada, "Poke", me(&bo)).await;
    }
    drop(host);

    assert_eq!(folder.files("rooms"), [folder.path("rooms/keep.journal")]);
    let journal = fs::read(folder.path("rooms/keep.journal")).unwrap();
    let mut fresh = Vec::new();
    ledger_journal::Recorder::begin("keep", &ledger_journal::recover(&journal).unwrap().sim, &mut fresh);
    assert!(journal.len() <= fresh.len() + 150, "{} bytes, and {} when new", journal.len(), fresh.len());
    assert_eq!(health_in(&folder.start(), "keep", &bo).await, 959);
}

#[tokio::test]
async fn names_stay_inside_the_folder_and_files_are_private() {
    let folder = DataFolder::new();
    let host = folder.start();
    let names = ["../../up", "Keep", "keep", "keep.journal", "-", &"é".repeat(32)];
    let mut players = Vec::new();
    for name in names {
        players.push(join_two(&host, name).await);
    }
    drop(host);

    let files = folder.files("rooms");
    assert_eq!((files.len(), files.contains(&folder.path("rooms/%2E%2E%2F%2E%2E%2Fup.journal"))), (names.len(), true));
    #[cfg(unix)]
    for path in files.into_iter().chain([folder.path("rooms"), folder.path("replays")]) {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o077, 0);
    }
    let host = folder.start();
    for (name, (_, bo)) in names.into_iter().zip(&players) {
        assert_eq!(health_in(&host, name, bo).await, 999);
    }
}

#[test]
fn two_servers_cannot_share_a_folder() {
    let folder = DataFolder::new();
    let first = folder.start();
    let refusal = Host::start(duel(), folder.config.clone()).err().unwrap().to_string();
    assert_eq!(
        refusal,
        format!("cannot use the data folder {}: another server is using it", folder.config.data.display())
    );
    drop(first);
    folder.start();
}

#[tokio::test]
async fn without_journals_a_room_ends_with_its_server() {
    let mut folder = DataFolder::new();
    folder.config.storage.journals = false;
    let host = folder.start();
    let _players = join_two(&host, "keep").await;
    drop(host);
    folder.config.storage.journals = true;
    assert_eq!(metric(folder.start().service(), "rooms"), 0);
}

#[tokio::test]
async fn a_journal_of_format_1_goes_on_through_two_restarts() {
    let folder = DataFolder::new();
    fs::create_dir_all(folder.path("rooms")).unwrap();
    let released = include_bytes!("../../../../journal/tests/golden/v1-arena.journal");
    fs::write(folder.path("rooms/yard.journal"), released).unwrap();
    let host = folder.start();
    let _cy = enter(&host, Hello::join("yard", "Cy")).await;
    drop(host);

    let host = folder.start();
    assert_eq!(metric(host.service(), "recovered_rooms_total"), 1);
    let watcher = enter(&host, Hello::watch("yard")).await;
    let players = [0, 1, 2].map(|seat| watcher.view().player(SeatId(seat)).unwrap().name);
    assert_eq!(players, ["Ada", "Bo", "Cy"]);
    assert_eq!(folder.files("set-aside").len(), 0);
}
