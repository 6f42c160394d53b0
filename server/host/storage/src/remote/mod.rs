//! Keeps rooms, results and replays in a store that several servers share. `docs/contributors/storage-formats.md` has
//! its layout, and says why only one history can count.

mod bucket;
mod claims;
mod handover;
mod housekeeping;
mod lease;
mod logs;
mod recordings;
mod salvage;
mod segments;
mod shared;
mod shipper;
mod worker;

pub use self::bucket::StoreError;
pub(crate) use self::claims::Bundle;
pub use self::lease::Lease;
pub(crate) use self::lease::Update;
pub(crate) use self::recordings::RecordingChange;
pub use self::shared::StoreMetrics;
pub(crate) use self::worker::{LOG_MARKER, LastOwner, Remote};

#[test]
fn the_objects_of_a_store_keep_their_released_format() {
    use self::claims::{RoomClaim, Tenure};
    use self::segments::{Part::*, Segment};

    let parts =
        [Epoch, Journal, Fallback, Tokens, Chunks, Rotated, Report("result".into()), Recording("replay".into())];
    let changes = parts.map(|part| (("keep".to_owned(), part), Some((7, b"bytes".to_vec().into()))));
    let segment = Segment::Changes(changes.into_iter().chain([(("gone".into(), Journal), None)]).collect());
    let bundle = Bundle { losses: 2, ..Bundle::of(|part| format!("{part:?}").into()) };
    let finished = recordings::Finished { header: Some("header".into()), recording: bundle.recording.clone() };
    let origin = Tenure { log: "origin".into(), epoch: 3 };
    let claim = RoomClaim { owner: Some("owner".into()), origin, due: 1_800_000_000, bundle, is_unlogged: false };
    let objects = [
        bucket::encode(&segment),
        bucket::encode(&Segment::Seal),
        bucket::encode(&claim),
        bucket::encode(&finished),
        bucket::encode(&serde_bytes::Bytes::new(b"chunk")),
    ];
    assert_eq!(objects.concat(), include_bytes!("../../../tests/golden/v1.store"));
}
