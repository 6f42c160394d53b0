//! Who has each room. A claim is a numbered object that is only ever created, and the highest one counts. Its
//! winner then stores a copy, which is read if the claim is damaged.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::bucket::{Bucket, Stored, encode, failed, numbered_key};
use super::segments::Part;
use crate::folder::escape;
use crate::recording::StoredRecording;

pub(super) const DUE: &str = "due";
pub(super) const ROOMS: &str = "rooms";

/// All that a room needs to go on elsewhere. Once the room has ended, only its tokens are left.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Bundle {
    #[serde(with = "serde_bytes")]
    pub journal: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub fallback: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub tokens: Vec<u8>,
    pub recording: StoredRecording,
    /// How many servers in a row have been lost soon after taking the room up.
    pub losses: u32,
}

impl Bundle {
    const PARTS: [Part; 5] = [Part::Journal, Part::Fallback, Part::Tokens, Part::Chunks, Part::Rotated];

    pub(super) fn of(part: impl Fn(Part) -> Vec<u8>) -> Self {
        let [journal, fallback, tokens, chunks, records] = Self::PARTS.map(part);
        Self { journal, fallback, tokens, recording: StoredRecording { chunks, records }, losses: 0 }
    }

    pub(super) fn into_parts(self) -> impl Iterator<Item = (Part, Vec<u8>)> {
        let Self { journal, fallback, tokens, recording: StoredRecording { chunks, records }, .. } = self;
        Self::PARTS.into_iter().zip([journal, fallback, tokens, chunks, records])
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.journal.is_empty() && self.fallback.is_empty()
    }
}

/// One server's hold on a room. A number alone would not do, since numbers start again once a name's claims are deleted.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Tenure {
    pub log: String,
    pub epoch: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct RoomClaim {
    /// The log of the server that has the room, which may hold a later bundle than this one.
    pub owner: Option<String>,
    /// With no owner, the claim under which the bundle was made.
    pub origin: Tenure,
    /// When the room is next to be looked at, in seconds since 1970 by the store's clock.
    pub due: u64,
    pub bundle: Bundle,
    /// Whether the owner was lost before its log had a journal of the room, and so has given no result for it.
    #[serde(skip)]
    pub is_unlogged: bool,
}

pub(super) fn seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or(Duration::ZERO).as_secs()
}

fn folder_of(room: &str) -> String {
    format!("{ROOMS}/{}", escape(room))
}

/// Returns the keys of a claim's copy and of the claim, in the order to delete them.
fn keys_of(folder: &str, epoch: u64) -> [String; 2] {
    let key = numbered_key(folder, epoch);
    [format!("{key}.copy"), key]
}

/// Leaves a note by which any server will look at a room, a sealed log or a chunk once it is due.
pub(super) async fn note_due(bucket: &Bucket, due: u64, kind: &str, name: &str) -> Stored<()> {
    bucket.put(&format!("{DUE}/{due:012}.{kind}.{name}"), Bytes::new()).await
}

/// Returns the number of the claim that counts, which is 0 for a room that has none. With it comes the claim or, if
/// that and its copy are damaged, the time at which it was written.
pub(super) async fn read(bucket: &Bucket, room: &str) -> Stored<(u64, Result<RoomClaim, SystemTime>)> {
    let folder = folder_of(room);
    let Some((epoch, object)) = bucket.numbered(&folder).await?.pop() else { return Ok((0, Ok(RoomClaim::default()))) };
    let [copy, key] = keys_of(&folder, epoch);
    let Some(bytes) = bucket.get(&key).await? else { return failed("the room's claim has just been replaced") };
    let claim = match bucket.decode(&key, &bytes)? {
        None => bucket.read(&copy).await?,
        sound => sound,
    };
    Ok((epoch, claim.ok_or(object.written)))
}

/// Returns the claim before the one with this number, unless it is missing or damaged.
pub(super) async fn read_before(bucket: &Bucket, room: &str, epoch: u64) -> Stored<Option<RoomClaim>> {
    bucket.read(&numbered_key(&folder_of(room), epoch.saturating_sub(1))).await
}

/// Writes the claim that follows number `previous`. Returns false if another got there first.
pub(super) async fn write(bucket: &Bucket, room: &str, previous: u64, claim: &RoomClaim) -> Stored<bool> {
    let folder = folder_of(room);
    let ([copy, key], bytes) = (keys_of(&folder, previous + 1), encode(claim));
    note_due(bucket, claim.due, "room", &escape(room)).await?;
    if !bucket.create(&key, bytes.clone()).await? {
        return Ok(false);
    }
    // Old claims are deleted, so a key may have been free only because this one comes too late.
    let (listed, copied) = tokio::join!(bucket.numbered(&folder), bucket.put(&copy, bytes));
    copied.unwrap_or_else(|error| tracing::warn!(%error, room, "cannot store the copy of a claim"));
    let epochs = Vec::from_iter(listed?.into_iter().map(|(epoch, _)| epoch));
    let follows = epochs.contains(&previous) || previous == 0;
    let counts = follows && epochs.last() == Some(&(previous + 1));
    let stale =
        epochs.iter().filter(|&&epoch| if counts { epoch < previous } else { !follows && epoch == previous + 1 });
    bucket.delete(stale.flat_map(|&epoch| keys_of(&folder, epoch)).collect()).await.ok();
    Ok(counts)
}

/// Deletes the claims of a room that has ended, up to this number.
pub(super) async fn delete(bucket: &Bucket, room: &str, last: u64) -> Stored<()> {
    let folder = folder_of(room);
    // The last goes last, so that no earlier one counts again.
    for (epoch, _) in bucket.numbered(&folder).await?.into_iter().filter(|(epoch, _)| *epoch <= last) {
        bucket.delete(keys_of(&folder, epoch).into()).await?;
    }
    Ok(())
}
