//! A room waits for its own writes, and its thread does not.

use std::io::Write;
use std::sync::{Arc, Mutex};

use ledger_client::Client;
use ledger_host::Writer;
use ledger_wire::*;

use crate::support::backend::*;
use crate::support::disk::*;
use crate::support::operator::*;
use crate::support::*;

#[tokio::test]
async fn a_stalled_write_holds_back_its_own_frames_and_no_other_room() {
    let is_the_journal: fn(&[u8]) -> bool = |bytes| contains(bytes, "Stalled") && !is_result(bytes);
    let is_the_result: fn(&[u8]) -> bool = |bytes| contains(bytes, "Stalled") && is_result(bytes);
    for stalls in [is_the_journal, is_the_result] {
        let mut folder = bout_folder();
        folder.config.threads = 1.try_into().ok();
        let stall = Stall::install(&mut folder, stalls);
        let (host, stall) = (folder.start(), stall);
        let (ours, theirs) = tokio::io::duplex(1 << 20);
        host.service().serve(theirs);
        let mut stalled = Client::over(ours, Hello::join("keep", "Stalled"));
        stalled.try_next().unwrap();
        stall.reached().await;

        win_in(&host, "tower").await;
        assert_eq!(each(&results(&host, "").await, "outcome"), ["won"]);
        assert!(matches!(stalled.try_next(), Ok(None)));
        drop(stall);
        with_timeout(stalled.ready()).await.unwrap();
        win(&mut stalled).await;
    }
}

/// Only the replay's thread both writes and runs rules.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn journals_and_results_are_written_on_threads_with_small_stacks() {
    fn stack_bytes() -> usize {
        let (local, maps) = (0, std::fs::read_to_string("/proc/self/maps").unwrap());
        let address = |text| usize::from_str_radix(text, 16).unwrap();
        let ranges = maps.lines().filter_map(|line| line.split(' ').next()?.split_once('-'));
        let mut ranges = ranges.map(|(start, end)| address(start)..address(end));
        // A guard page lies below a stack, but another mapping may adjoin it above.
        &raw const local as usize - ranges.find(|range| range.contains(&(&raw const local as usize))).unwrap().start
    }

    let (mut folder, stacks) = (bout_folder(), Arc::new(Mutex::new(Vec::new())));
    let noted = stacks.clone();
    folder.config.storage.writer = Writer(Arc::new(move |mut file, bytes| {
        noted.lock().unwrap().push((std::thread::current().name().unwrap().to_owned(), stack_bytes()));
        file.write_all(bytes)
    }));
    let host = folder.start();
    win_in(&host, "keep").await;
    host.shutdown().await;
    let mut stacks = stacks.lock().unwrap().clone();
    stacks.retain(|(_, bytes)| *bytes > 8 << 20);
    assert!(!stacks.is_empty() && stacks.iter().all(|(thread, _)| thread == "ledger-replays"), "{stacks:?}");
}
