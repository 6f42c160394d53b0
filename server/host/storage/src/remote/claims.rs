//! Who has each room. A claim is a numbered object that is only ever created, and the highest one counts.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::bucket::{Bucket, Stored, decode, encode, failed, numbered_key};
use super::segments::Part;
use crate::folder::escape;

pub(super) const DUE: &str = "due";

/// All that a room needs to go on elsewhere. Once the room has ended, only its tokens are left.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Bundle {
    #[serde(with = "serde_bytes")]
    pub journal: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub fallback: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub tokens: Vec<u8>,
    /// How many servers in a row have been lost soon after taking the room up.
    pub losses: u32,
}

impl Bundle {
    pub(super) fn of(part: impl Fn(Part) -> Vec<u8>) -> Self {
        Self { journal: part(Part::Journal), fallback: part(Part::Fallback), tokens: part(Part::Tokens), losses: 0 }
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
}

pub(super) fn seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or(Duration::ZERO).as_secs()
}

fn folder_of(room: &str) -> String {
    format!("rooms/{}", escape(room))
}

/// Leaves a note by which any server will look at a room, or at a sealed log, once it is due.
pub(super) async fn note_due(bucket: &Bucket, due: u64, kind: &str, name: &str) -> Stored<()> {
    bucket.put(&format!("{DUE}/{due:012}.{kind}.{name}"), Bytes::new()).await
}

/// Returns the claim that counts, with its number. That is 0 for a room that has none.
pub(super) async fn read(bucket: &Bucket, room: &str) -> Stored<(u64, RoomClaim)> {
    let folder = folder_of(room);
    let Some((epoch, _)) = bucket.numbered(&folder).await?.pop() else { return Ok(Default::default()) };
    let key = numbered_key(&folder, epoch);
    match bucket.get(&key).await? {
        Some(bytes) => Ok((epoch, decode(&key, &bytes)?)),
        None => failed("the room's claim has just been replaced"),
    }
}

/// Writes the claim that follows number `previous`. Returns false if another got there first.
pub(super) async fn write(bucket: &Bucket, room: &str, previous: u64, claim: &RoomClaim) -> Stored<bool> {
    let folder = folder_of(room);
    let key = numbered_key(&folder, previous + 1);
    note_due(bucket, claim.due, "room", &escape(room)).await?;
    if !bucket.create(&key, encode(claim)).await? {
        return Ok(false);
    }
    // Old claims are deleted, so a key may have been free only because this one comes too late.
    let epochs = Vec::from_iter(bucket.numbered(&folder).await?.into_iter().map(|(epoch, _)| epoch));
    let follows = epochs.contains(&previous) || previous == 0;
    let counts = follows && epochs.last() == Some(&(previous + 1));
    let stale =
        epochs.iter().filter(|&&epoch| if counts { epoch < previous } else { !follows && epoch == previous + 1 });
    bucket.delete(stale.map(|&epoch| numbered_key(&folder, epoch)).collect()).await.ok();
    Ok(counts)
}

/// Deletes the claims of a room that has ended, up to this number.
pub(super) async fn delete(bucket: &Bucket, room: &str, last: u64) -> Stored<()> {
    let folder = folder_of(room);
    // The last goes last, so that no earlier one counts again.
    for (epoch, _) in bucket.numbered(&folder).await?.into_iter().filter(|(epoch, _)| *epoch <= last) {
        bucket.delete(vec![numbered_key(&folder, epoch)]).await?;
    }
    Ok(())
}
