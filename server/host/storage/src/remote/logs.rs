//! Seals, reads and deletes the logs of servers that have gone.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use futures_util::future::try_join_all;

use super::bucket::{Bucket, Stored, encode, numbered_key};
use super::claims::{note_due, seconds};
use super::segments::{Contents, Segment, apply, assemble, chain};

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

/// What a log holds.
#[derive(Default)]
pub(super) struct Log {
    pub contents: Contents,
    /// Whether too much of it is damaged, so that the contents have no sound journals, and may be old.
    pub has_gaps: bool,
}

/// Reads the segments before number `end`. A log that has been retired has given all that it held to claims and to
/// other logs, and so reads as empty.
pub(super) async fn read(bucket: &Bucket, log: &str, end: u64) -> Stored<Log> {
    let Some(last) = end.checked_sub(1) else { return Ok(Log::default()) };
    let (folder, needed) = (folder_of(log), chain(last));
    let mut sound = read_segments(bucket, &folder, needed.iter().copied()).await?;
    if sound.len() < needed.len() {
        let listed = bucket.numbered(&folder).await?.into_iter().map(|(number, _)| number);
        let others = listed.filter(|number| *number < end && !needed.contains(number));
        sound.extend(read_segments(bucket, &folder, others).await?);
    }
    Ok(match assemble(&sound, last) {
        Some(contents) => Log { contents, has_gaps: false },
        None if bucket.get(&listing_of(log)).await?.is_none() => Log::default(),
        None => Log { contents: apply(sound.values()), has_gaps: true },
    })
}

/// Leaves out those that are missing or damaged.
async fn read_segments(
    bucket: &Bucket,
    folder: &str,
    numbers: impl Iterator<Item = u64>,
) -> Stored<BTreeMap<u64, Segment>> {
    let read = async |number| {
        let segment = bucket.read(&numbered_key(folder, number)).await?;
        Stored::Ok(segment.filter(|segment| !matches!(segment, Segment::Seal)).map(|segment| (number, segment)))
    };
    Ok(try_join_all(numbers.map(read)).await?.into_iter().flatten().collect())
}

/// Deletes all but the seal, which must stay for as long as the log's server could come back.
pub(super) async fn retire(bucket: &Bucket, log: &str, seal: u64, now: SystemTime) -> Stored<()> {
    note_due(bucket, seconds(now + SEAL_KEPT), "log", log).await?;
    bucket.delete(vec![listing_of(log)]).await?;
    delete(bucket, log, |number| number >= seal).await
}

pub(super) async fn delete(bucket: &Bucket, log: &str, is_kept: impl Fn(u64) -> bool) -> Stored<()> {
    let folder = folder_of(log);
    let old = bucket.numbered(&folder).await?.into_iter().filter(|(number, _)| !is_kept(*number));
    bucket.delete(old.map(|(number, _)| numbered_key(&folder, number)).collect()).await
}
