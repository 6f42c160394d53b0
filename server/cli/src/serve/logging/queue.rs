//! A bounded queue between the threads that log and the one that writes, so that a stalled reader blocks no other.
//!
//! `tracing-appender` is not used since it bounds lines and not bytes, and at an exit gives up on a reader that is only
//! slow.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const MAX_BYTES: usize = 4 << 20;

/// The lines on their way to standard error.
pub static LOG: Queue = Queue::new();

pub struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    lines: VecDeque<Vec<u8>>,
    /// This includes the line that is being written.
    bytes: usize,
    /// How many lines have been queued, and how many of those have been written.
    queued: u64,
    written: u64,
    /// The lines that were dropped and have yet to be reported.
    dropped: u64,
}

impl Queue {
    const fn new() -> Self {
        let state = State { lines: VecDeque::new(), bytes: 0, queued: 0, written: 0, dropped: 0 };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    /// Queues a whole line, or drops it if the queue is full.
    pub fn push(&self, line: Vec<u8>) {
        let mut state = self.state();
        if state.bytes >= MAX_BYTES {
            state.dropped += 1;
            return ledger_host_operations::count_dropped_log_line();
        }
        (state.bytes, state.queued) = (state.bytes + line.len(), state.queued + 1);
        state.lines.push_back(line);
        self.changed.notify_all();
    }

    pub fn is_empty(&self) -> bool {
        self.state().bytes == 0
    }

    /// Writes lines for ever. Once it has caught up after dropping some, it calls `report`, which may log.
    pub fn write_to(&self, mut out: impl Write, report: impl Fn(u64)) -> ! {
        loop {
            let waited = self.changed.wait_while(self.state(), |state| state.lines.is_empty());
            let line = waited.unwrap_or_else(PoisonError::into_inner).lines.pop_front().unwrap_or_default();
            if out.write_all(&line).is_err() {
                ledger_host_operations::count_dropped_log_line();
            }
            let mut state = self.state();
            state.bytes -= line.len();
            let dropped = if state.bytes < MAX_BYTES / 2 { std::mem::take(&mut state.dropped) } else { 0 };
            drop(state);
            // The report is queued before this line counts as written, so that a flush waits for it too.
            if dropped > 0 {
                report(dropped);
            }
            self.state().written += 1;
            self.changed.notify_all();
        }
    }

    /// Waits until every line is written, or until the reader has taken none for `patience`.
    pub fn flush(&self, patience: Duration) {
        let mut state = self.state();
        while state.written < state.queued {
            let before = state.written;
            let waited = self.changed.wait_timeout_while(state, patience, |state| state.written == before);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
            if state.written == before {
                return;
            }
        }
    }

    /// Waits for the lines that are queued now, but no longer than `limit`.
    pub fn flush_within(&self, limit: Duration) {
        let state = self.state();
        let queued = state.queued;
        drop(self.changed.wait_timeout_while(state, limit, |state| state.written < queued));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// tracing writes each entry in one call.
impl Write for &Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.push(line.to_vec());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn a_full_queue_drops_whole_lines_and_says_how_many_once_it_is_read() {
    use std::io::{BufRead, BufReader};

    static QUEUE: Queue = Queue::new();
    const FITTING: usize = MAX_BYTES / 1_024;
    (0..FITTING + 7).for_each(|number| QUEUE.push(format!("{number:1023}\n").into()));
    QUEUE.flush(Duration::from_millis(1));
    let catalog = ledger_lang::compile("empty.ledger", &ledger_lang::Memory::new([("empty.ledger", "")]));
    let service = ledger_host::Service::new(catalog.value.unwrap().into(), ledger_host::Limits::default());
    assert!(service.metrics().contains("\nledger_log_lines_dropped_total 7\n"));

    let (reader, writer) = io::pipe().unwrap();
    std::thread::spawn(|| QUEUE.write_to(writer, |count| QUEUE.push(format!("dropped {count}\n").into())));
    let reading = std::thread::spawn(|| Vec::from_iter(BufReader::new(reader).lines().take(FITTING + 1)));
    QUEUE.flush(Duration::from_secs(120));
    assert!(QUEUE.is_empty());
    let expected = (0..FITTING).map(|number| number.to_string()).chain(["dropped 7".into()]);
    assert!(reading.join().unwrap().into_iter().map(|line| line.unwrap().trim().to_owned()).eq(expected));
}
