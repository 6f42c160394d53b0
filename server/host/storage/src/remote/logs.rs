//! Seals, reads and deletes the logs of servers that have gone.

use std::time::{Duration, SystemTime};

use futures_util::future::try_join_all;

use super::bucket::{Bucket, Stored, decode, encode, failed, numbered_key};
use super::claims::{note_due, seconds};
use super::segments::{Contents, Segment, apply, chain};

/// It has an empty object for each log that may still hold something.
pub(super) const SERVERS: &str = "servers";
/// A server that has not written for this long begins a new log, since the seal on its old one may be gone.
pub(super) const MAX_SILENCE: Duration = Duration::from_hours(1);
const SEAL_KEPT: Duration = Duration::from_hours(24);

pub(super) fn folder_of(log: &str) -> String {
    format!("logs/{log}")
}

pub(super) fn listing_of(log: &str) -> String {
    format!("{SERVERS}/{log}")
}

/// Seals a log unless `is_alive` accepts the time of its last write. Returns the number of its seal, if it has one.
pub(super) async fn seal(bucket: &Bucket, log: &str, is_alive: impl Fn(SystemTime) -> bool) -> Stored<Option<u64>> {
    let (folder, seal) = (folder_of(log), encode(&Segment::Seal));
    // It looks again after sealing, since the log may have gone on and deleted the segment with that number.
    for _ in 0..4 {
        let last = bucket.numbered(&folder).await?.pop();
        if let Some((number, object)) = &last {
            if object.bytes == seal.len() as u64
                && bucket.get(&numbered_key(&folder, *number)).await?.as_ref() == Some(&seal)
            {
                return Ok(Some(*number));
            } else if is_alive(object.written) {
                return Ok(None);
            }
        }
        bucket.create(&numbered_key(&folder, last.map_or(0, |(number, _)| number + 1)), seal.clone()).await?;
    }
    Ok(None)
}

/// A log that is no longer listed has given all that it held to claims and to other logs, and so reads as empty.
pub(super) async fn read(bucket: &Bucket, log: &str, seal: u64) -> Stored<Contents> {
    let mut contents = Contents::new();
    if seal > 0 && bucket.get(&listing_of(log)).await?.is_some() {
        let keys = Vec::from_iter(chain(seal - 1).into_iter().map(|number| numbered_key(&folder_of(log), number)));
        for (key, bytes) in keys.iter().zip(try_join_all(keys.iter().map(|key| bucket.get(key))).await?) {
            apply(&mut contents, bytes.map_or_else(|| failed(format!("{key} is missing")), |it| decode(key, &it))?);
        }
    }
    Ok(contents)
}

/// Deletes all but the seal, which must stay for as long as the log's server could come back.
pub(super) async fn retire(bucket: &Bucket, log: &str, seal: u64, now: SystemTime) -> Stored<()> {
    note_due(bucket, seconds(now + SEAL_KEPT), "log", log).await?;
    bucket.delete(vec![listing_of(log)]).await?;
    delete_before(bucket, log, seal).await
}

pub(super) async fn delete_before(bucket: &Bucket, log: &str, first_kept: u64) -> Stored<()> {
    let folder = folder_of(log);
    let old = bucket.numbered(&folder).await?.into_iter().filter(|(number, _)| *number < first_kept);
    bucket.delete(old.map(|(number, _)| numbered_key(&folder, number)).collect()).await
}
