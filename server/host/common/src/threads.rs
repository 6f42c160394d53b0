//! A tokio runtime that the server owns.

use tokio::runtime::{Builder, Handle, Runtime};

use crate::error::Error;

/// The runtime checks its timers after this many tasks. A task may run for a millisecond, so tokio's default of 61
/// would let a flood of packets delay steps.
const TASKS_BETWEEN_TIMERS: u32 = 2;

/// The stack of a thread that runs no rules. It is what a main thread has, on which catalogs are first compiled.
pub const PLAIN_STACK_BYTES: usize = 8 << 20;

/// A runtime that may be dropped from async code.
pub struct ThreadPool(Option<Runtime>);

impl ThreadPool {
    /// The threads of its blocking pool have the same size of stack as its workers.
    pub fn start(name: &str, count: usize, stack_bytes: usize) -> Result<Self, Error> {
        let mut builder = Builder::new_multi_thread();
        builder.worker_threads(count).thread_name(name).thread_stack_size(stack_bytes).enable_all();
        builder.event_interval(TASKS_BETWEEN_TIMERS);
        Ok(Self(Some(builder.build().map_err(Error::Threads)?)))
    }

    pub fn handle(&self) -> &Handle {
        self.0.as_ref().expect("only a drop takes the runtime").handle()
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            // Dropping a runtime blocks, which tokio forbids on a thread that runs async code.
            std::thread::scope(|scope| _ = scope.spawn(|| drop(runtime)));
        }
    }
}
