//! Notices when keys, secrets and certificates change.
//!
//! It polls them: reading a few small files costs little, and no way of mounting them can hide a change.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_secs(1);
const MAX_INTERVAL: Duration = Duration::from_secs(2);

/// Each file's bytes, or `None` for one that cannot be read.
type Contents = Vec<Option<Vec<u8>>>;

/// Calls `reload`, which may block, whenever the files have changed. It also calls it once near the start, since they
/// may have changed after the server first read them.
pub(super) async fn poll_files(paths: Vec<PathBuf>, reload: impl Fn() + Send + 'static) {
    let mut changes = Changes::default();
    let poll = move || {
        // A pipe can be read only once, and opening it again could wait for ever.
        let has_pipe = paths.iter().any(|path| fs::metadata(path).is_ok_and(|it| !it.is_file() && !it.is_dir()));
        if !paths.is_empty() && !has_pipe && changes.has_settled(paths.iter().map(|path| fs::read(path).ok()).collect())
        {
            reload();
        }
    };
    repeat(INTERVAL, poll).await;
}

/// Calls `poll`, which may block, again and again. A slow one waits longer.
pub(super) async fn repeat(interval: Duration, mut poll: impl FnMut() + Send + 'static) {
    loop {
        let began = Instant::now();
        let polling = tokio::task::spawn_blocking(move || {
            poll();
            poll
        });
        let Ok(same) = polling.await else { return };
        poll = same;
        tokio::time::sleep(interval.max(9 * began.elapsed()).min(MAX_INTERVAL)).await;
    }
}

#[derive(Default)]
struct Changes {
    last: Contents,
    is_reported: bool,
}

impl Changes {
    /// Reports new contents once, when two reads agree, since a half-written file may be well formed.
    fn has_settled(&mut self, found: Contents) -> bool {
        if found != self.last {
            *self = Self { last: found, is_reported: false };
            return false;
        }
        !std::mem::replace(&mut self.is_reported, true)
    }
}

#[test]
fn a_change_is_reported_once_two_reads_agree() {
    let mut changes = Changes::default();
    let reported = [1, 1, 1, 2, 3, 3, 3].map(|byte| changes.has_settled(vec![Some(vec![byte])]));
    assert_eq!(reported, [false, true, false, false, false, true, false]);
}
