//! A room whose steps are long shares its thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use ledger_wire::*;
use tokio::sync::mpsc::unbounded_channel;

use crate::support::data_folder::*;
use crate::support::hook::*;
use crate::support::*;

const BUSY: &str =
    "pool Health max 1\neffect Beat\n every 1t\n  cue Tock\nability Idle\narchetype Hero\n has Beat\n grants Idle\n";

#[tokio::test]
async fn a_late_room_runs_one_long_step_at_a_time_and_is_no_overload() {
    let mut folder = DataFolder::new();
    folder.catalog = catalog("busy.ledger", &[("busy.ledger", BUSY)]);
    (folder.config.threads, folder.config.overload_control) = (1.try_into().ok(), true);
    folder.config.storage.journals = false;
    let host = folder.start();
    let mut ada = enter(&host, Hello::join("heavy", "Ada")).await;
    let turns = Arc::new(AtomicU64::new(0));
    let counted = turns.clone();
    in_turns_of(&host, "heavy", move || {
        counted.fetch_add(1, Ordering::SeqCst);
        std::thread::sleep(Duration::from_millis(100));
        true
    });
    eventually(|| turns.load(Ordering::SeqCst) >= 2).await;
    with_timeout(ada.ask(Intent::Cancel)).await.unwrap();

    for _ in 0..20 {
        let (step, frames) = (ada.replica().step(), ada.stats().frames);
        with_timeout(ada.next_frame()).await.unwrap();
        assert_eq!(ada.replica().step() - step, ada.stats().frames - frames);
    }
    assert_eq!(metric(host.service(), "overloaded"), 0);
    enter(&host, Hello::join("calm", "Bo")).await;
}

#[tokio::test]
async fn a_calm_room_is_answered_in_the_middle_of_a_heavy_room_s_step() {
    let text = "stat Sum\nability Toil\n repeat 90000\n  gain base Sum 1\n end\narchetype Hero\n grants Toil\n";
    let mut folder = DataFolder::new();
    (folder.catalog, folder.config.threads) = (catalog("toil.ledger", &[("toil.ledger", text)]), 1.try_into().ok());
    let host = folder.start();
    let mut ada = enter(&host, Hello::join("heavy", "Ada")).await;
    assert_eq!(act(&mut ada, "Toil", Aim::Nothing).await, Verdict::Done);
    let ((began, mut has_begun), (_release, released)) = (unbounded_channel(), std::sync::mpsc::channel::<()>());
    in_turns_of(&host, "heavy", move || began.send(()).is_ok() && released.recv().is_ok());
    with_timeout(has_begun.recv()).await;

    let mut bo = enter(&host, Hello::join("calm", "Bo")).await;
    with_timeout(bo.ask(Intent::Cancel)).await.unwrap();
}
