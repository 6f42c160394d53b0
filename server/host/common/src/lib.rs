//! What every part of the host builds on. It holds nothing that only one part needs.

#![warn(unreachable_pub)]

mod error;
pub mod files;
mod lifecycle;
mod lock;
mod memory;
pub mod metrics;
mod server_key;
mod threads;

pub use error::Error;
pub use lifecycle::{Lifecycle, Phase};
pub use lock::lock;
pub use memory::release_free_memory;
pub use server_key::{ServerKey, secrets_match};
pub use threads::{PLAIN_STACK_BYTES, ThreadPool};
