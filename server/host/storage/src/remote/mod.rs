//! Keeps rooms, results and replays in a store that several servers share. `docs/contributors/storage-formats.md` has
//! its layout, and says why only one history can count.

mod bucket;
mod claims;
mod handover;
mod housekeeping;
mod lease;
mod logs;
mod segments;
mod shared;
mod shipper;
mod worker;

pub use self::bucket::StoreError;
pub(crate) use self::claims::Bundle;
pub use self::lease::Lease;
pub(crate) use self::lease::Update;
pub use self::shared::StoreMetrics;
pub(crate) use self::worker::{LOG_MARKER, Remote};
