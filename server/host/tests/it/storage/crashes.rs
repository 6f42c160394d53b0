//! Starts that follow a crash: which rooms wait, and which are blamed.

use std::fs;
use std::io::Write;
use std::sync::{Arc, Mutex};

use ledger_host::{Host, Writer};
use ledger_wire::*;
use tokio::sync::oneshot;

use crate::support::backend::*;
use crate::support::data_folder::*;
use crate::support::disk::*;
use crate::support::hook::*;
use crate::support::operator::*;
use crate::support::*;

#[tokio::test]
async fn a_start_serves_each_room_as_soon_as_it_is_back() {
    let mut folder = bout_folder();
    folder.catalog = catalog("bout.ledger", &[("bout.ledger", &BOUT.replace("seats 1", "seats 2"))]);
    let host = folder.start();
    let _players = (enter(&host, Hello::join("heavy", "Slow")).await, enter(&host, Hello::join("light", "Ada")).await);
    let connector = connector(&host, host.ca_path().unwrap());
    folder.config.listen = host.address();
    drop(host);

    // The last part of loading a room is to write its fight's fallback result, which names its players.
    let stall = Stall::install(&mut folder, |bytes| contains(bytes, "Slow"));
    let (catalog, config) = (folder.catalog.clone(), folder.config.clone());
    let starting = tokio::task::spawn_blocking(|| Host::start(catalog, config).unwrap());
    stall.reached().await;
    let waiting = tokio::spawn({
        let connector = connector.clone();
        async move { connector.connect(Hello::join("heavy", "Cy")).await }
    });
    let mut cy = with_timeout(connector.connect(Hello::join("light", "Cy"))).await.unwrap();
    assert_eq!(cy.view().player(SeatId(0)).unwrap().name, "Ada");
    with_timeout(cy.ask(Intent::Cancel)).await.unwrap();
    assert!(!starting.is_finished() && !waiting.is_finished());

    drop(stall);
    let (host, cy) = (starting.await.unwrap(), with_timeout(waiting).await.unwrap().unwrap());
    assert_eq!(cy.view().player(SeatId(0)).unwrap().name, "Slow");
    assert_eq!(metric(host.service(), "journals_set_aside_total"), 0);
}

/// Returns what would be left if the process ended in the middle of this room's turn.
async fn crash_in(host: Host, folder: &DataFolder, room: &str) -> DataFolder {
    let (left, (copied, is_copied)) = (bout_folder(), oneshot::channel());
    let (from, to, mut copied) = (folder.config.data.clone(), left.config.data.clone(), Some(copied));
    in_turns_of(&host, room, move || {
        if let Some(copied) = copied.take() {
            copy_folder(&from, &to);
            let _ = copied.send(());
        }
        false
    });
    with_timeout(is_copied).await.unwrap();
    left
}

#[tokio::test]
async fn a_room_that_ends_the_process_as_it_runs_is_set_aside_the_third_time_and_its_fight_abandoned() {
    let mut folder = bout_folder();
    let mut host = folder.start();
    let _players = (enter(&host, Hello::join("fatal", "Ada")).await, enter(&host, Hello::join("calm", "Bo")).await);
    let fight = admin(&host, "GET /admin/rooms/fatal", "").await.1["fight"]["id"].clone();
    for rooms_left in [2, 2, 1] {
        folder = crash_in(host, &folder, "fatal").await;
        host = folder.start();
        assert_eq!(metric(host.service(), "rooms"), rooms_left);
    }
    assert_eq!((admin(&host, "GET /admin/rooms/calm", "").await.0, folder.files("set-aside").len()), (200, 1));
    let all = results(&host, "").await;
    assert_eq!((each(&all, "outcome"), &all[0]["fight"]), (vec!["abandoned"], &fight));
    assert_eq!(all[0]["players"][0]["player"], "Ada");
}

#[tokio::test]
async fn a_room_is_not_blamed_for_kills_that_come_between_its_turns() {
    let mut folder = DataFolder::new();
    for kill in 0..6 {
        let (left, name) = (DataFolder::new(), format!("Player {kill}"));
        let (paths, newcomer) = (Mutex::new(Some([&folder, &left].map(|it| it.config.data.clone()))), name.clone());
        folder.config.storage.writer = Writer(Arc::new(move |mut file, bytes| {
            file.write_all(bytes)?;
            if let Some([from, to]) = paths.lock().unwrap().take_if(|_| contains(bytes, &newcomer)) {
                copy_folder(&from, &to);
            }
            Ok(())
        }));
        let client = enter(&folder.start(), Hello::join("keep", name)).await;
        assert_eq!(client.view().seats().count(), kill + 1);
        folder = left;
    }
}

#[tokio::test]
async fn a_room_of_the_first_rules_is_given_a_secret_that_its_journal_did_not_hold() {
    let released = include_bytes!("../../../../journal/tests/golden/v1-encounter.journal");
    let known = ledger_journal::recover(released).unwrap();
    let mut seeds = vec![known.sim.seed_of(9)];
    for _ in 0..2 {
        let folder = DataFolder::new();
        fs::create_dir_all(folder.path("rooms")).unwrap();
        fs::write(folder.path("rooms/Released.journal"), released).unwrap();
        drop(folder.start());
        let seed = ledger_journal::recover(&fs::read(&folder.files("rooms")[0]).unwrap()).unwrap().sim.seed_of(9);
        assert!(!seeds.contains(&seed));
        seeds.push(seed);
    }
}
