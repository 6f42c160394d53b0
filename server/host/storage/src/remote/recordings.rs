//! Keeps the recordings of long fights in the store, so that a fight which moves has a whole replay.
//!
//! The records that a rotation takes out of a journal stay in the log until they have an object of their own, a chunk.
//! So a chunk exists before anything names it, and a room that moves takes only its chunks' names along.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_bytes::{ByteBuf, Bytes};

use super::bucket::{Bucket, Stored, decode, encode};
use super::claims::{note_due, seconds};
use super::segments::{Key, Part};
use super::shared::{Shared, Standing, State};
use super::shipper::random_id;
use crate::recording::{StoredRecording, chunk_name};

pub(super) const CHUNKS: &str = "recordings";
const POLL_INTERVAL: Duration = Duration::from_millis(250);

pub(crate) enum RecordingChange {
    Extend(Vec<u8>),
    Clear,
    /// The fight has ended, and the replay with this name is owed.
    Finish {
        replay: String,
        header: Vec<u8>,
    },
}

/// What the log holds of a recording that has ended, until its replay is stored and its chunks are due for deletion.
#[derive(Serialize, Deserialize)]
pub(super) struct Finished {
    /// It is `None` if the fight gets no replay.
    #[serde(with = "serde_bytes")]
    pub header: Option<Vec<u8>>,
    pub recording: StoredRecording,
}

impl RecordingChange {
    pub(super) fn apply(self, state: &mut State, room: &str) {
        let key = |part| (room.to_owned(), part);
        let (replay, header) = match self {
            Self::Extend(records) => return state.log.append(key(Part::Rotated), &records),
            Self::Clear => (None, None),
            Self::Finish { replay, header } => (Some(replay), Some(header)),
        };
        let [chunks, records] = [Part::Chunks, Part::Rotated].map(|part| state.log.take(key(part)));
        let recording = StoredRecording { chunks, records: header.as_ref().map_or(Vec::new(), |_| records) };
        if let Some(name) = replay.or_else(|| recording.chunk_names().next()) {
            state.owe(key(Part::Recording(name)), encode(&Finished { header, recording }).into(), None);
        }
    }
}

/// Moves each room's rotated records out of the log, and into a chunk.
pub(super) async fn store_chunks(shared: Arc<Shared>) {
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        let keys = Vec::from_iter(shared.state().slots.keys().map(|room| (room.clone(), Part::Rotated)));
        for key in keys {
            store_chunk(&shared, key).await.unwrap_or_else(|error| shared.report("keep a part of a fight", &error));
        }
    }
}

async fn store_chunk(shared: &Shared, key: Key) -> Stored<()> {
    let is_held = |state: &State| state.standing(&key.0) == Standing::Held;
    let records = Some(shared.state()).filter(|state| is_held(state)).map(|state| state.log.get(&key).to_vec());
    let Some(records) = records.filter(|records| !records.is_empty()) else { return Ok(()) };
    let id = random_id().to_be_bytes();
    let chunk = format!("{CHUNKS}/{}", chunk_name(&id));
    shared.bucket.put(&chunk, encode(&Bytes::new(&records))).await?;
    // The fight may have gone on, ended or moved meanwhile.
    let named = shared.change(|state| {
        let later = state.log.get(&key).strip_prefix(&*records).filter(|_| is_held(state))?.to_vec();
        state.log.append((key.0.clone(), Part::Chunks), &id);
        state.log.set(key.clone(), Some(later));
        Some(())
    });
    if named.is_some() { Ok(()) } else { shared.bucket.delete(vec![chunk]).await }
}

pub(super) async fn read_chunk(bucket: &Bucket, name: &str) -> Stored<Option<Vec<u8>>> {
    Ok(bucket.read(&format!("{CHUNKS}/{name}")).await?.map(ByteBuf::into_vec))
}

/// Has an ended recording's chunks deleted after a while, since a second server may still be making the same replay.
pub(super) async fn expire_chunks(shared: &Shared, key: &Key) -> Stored<()> {
    let finished = decode::<Finished>("a recording", shared.state().log.get(key))?;
    let due = seconds(shared.state().store_time() + shared.timing.abandon_after);
    for name in finished.iter().flat_map(|finished| finished.recording.chunk_names()).collect::<Vec<_>>() {
        note_due(&shared.bucket, due, "chunk", &name).await?;
    }
    Ok(())
}
