//! The server's runtimes.

use std::num::NonZeroUsize;

use ledger_sim::limits::STACK_BYTES;
use tokio::runtime::{Builder, Handle, Runtime};

use crate::Error;

/// Timers are looked at after so many tasks. One may run for a millisecond, so tokio's 61 would let a flood delay steps.
const TASKS_BETWEEN_TIMERS: u32 = 2;

/// A runtime that may be dropped from async code.
pub(crate) struct Threads(Option<Runtime>);

impl Threads {
    /// Rooms and their connections. The system's count heeds the process's affinity and its container's CPU limit.
    pub fn for_rooms(count: Option<NonZeroUsize>) -> Result<Self, Error> {
        let count = count.or_else(|| std::thread::available_parallelism().ok());
        Self::start("ledger", count.map_or(1, usize::from))
    }

    /// Apart from the rooms, so that health is still told when they are stuck, and nothing done here delays a step.
    pub fn for_control() -> Result<Self, Error> {
        Self::start("ledger-control", 1)
    }

    pub fn for_web() -> Result<Self, Error> {
        Self::start("ledger-web", 1)
    }

    fn start(name: &str, count: usize) -> Result<Self, Error> {
        let mut builder = Builder::new_multi_thread();
        builder.worker_threads(count).thread_name(name).thread_stack_size(STACK_BYTES).enable_all();
        builder.event_interval(TASKS_BETWEEN_TIMERS);
        Ok(Self(Some(builder.build().map_err(Error::Threads)?)))
    }

    pub fn handle(&self) -> &Handle {
        self.0.as_ref().expect("only a drop takes the runtime").handle()
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            // Waiting is not allowed on a thread that runs async code, as the caller's may.
            std::thread::scope(|scope| _ = scope.spawn(|| drop(runtime)));
        }
    }
}
