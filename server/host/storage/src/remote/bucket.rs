//! The few operations that Ledger needs of a store. Only `create` decides anything.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use object_store::path::Path;
use object_store::{Error, ObjectStore, ObjectStoreExt, PutMode};
use prometheus_client::metrics::counter::Counter;
use serde::Serialize;
use serde::de::DeserializeOwned;

const HEADER: &[u8] = b"ledger store 1\n";
/// It is long enough to send a large object, and keeps a dead connection from holding anything up for long.
const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the room is on another server")]
    Elsewhere,
    #[error("{0}")]
    Failed(String),
}

impl From<Error> for StoreError {
    fn from(error: Error) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<std::io::Error> for StoreError {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

pub(super) type Stored<T> = Result<T, StoreError>;

pub(super) fn failed<T>(why: impl Into<String>) -> Stored<T> {
    Err(StoreError::Failed(why.into()))
}

pub(super) struct Object {
    /// The last part of its key.
    pub name: String,
    pub bytes: u64,
    /// This is by the store's clock.
    pub written: SystemTime,
}

pub(super) struct Bucket {
    pub store: Arc<dyn ObjectStore>,
    pub writes: Counter,
}

fn path(key: &str) -> Stored<Path> {
    Ok(Path::parse(key).map_err(Error::from)?)
}

async fn in_time<T>(request: impl Future<Output = Result<T, Error>>) -> Stored<Result<T, Error>> {
    tokio::time::timeout(TIMEOUT, request).await.or_else(|_| failed("the store does not answer"))
}

impl Bucket {
    pub(super) async fn get(&self, key: &str) -> Stored<Option<Bytes>> {
        let path = path(key)?;
        match in_time(async { self.store.get(&path).await?.bytes().await }).await? {
            Err(Error::NotFound { .. }) => Ok(None),
            found => Ok(Some(found?)),
        }
    }

    pub(super) async fn put(&self, key: &str, bytes: Bytes) -> Stored<()> {
        self.writes.inc();
        Ok(in_time(self.store.put(&path(key)?, bytes.into())).await?.map(drop)?)
    }

    /// Returns false if the key holds other bytes. The same bytes are those of an attempt whose answer was lost.
    pub(super) async fn create(&self, key: &str, bytes: Bytes) -> Stored<bool> {
        self.writes.inc();
        match in_time(self.store.put_opts(&path(key)?, bytes.clone().into(), PutMode::Create.into())).await? {
            Err(Error::AlreadyExists { .. } | Error::Precondition { .. }) => match self.get(key).await? {
                Some(found) => Ok(found == bytes),
                None => failed("another write to the same key is under way"),
            },
            created => Ok(created.map(|_| true)?),
        }
    }

    /// Returns the objects directly in a folder, in the order of their names.
    pub(super) async fn list(&self, folder: &str) -> Stored<Vec<Object>> {
        let listed = in_time(self.store.list_with_delimiter(Some(&path(folder)?))).await??;
        let mut objects = Vec::from_iter(listed.objects.into_iter().filter_map(|found| {
            Some(Object {
                name: found.location.filename()?.into(),
                bytes: found.size,
                written: found.last_modified.into(),
            })
        }));
        objects.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(objects)
    }

    /// Returns the objects whose names are numbers, in order.
    pub(super) async fn numbered(&self, folder: &str) -> Stored<Vec<(u64, Object)>> {
        Ok(self.list(folder).await?.into_iter().filter_map(|it| Some((it.name.parse().ok()?, it))).collect())
    }

    /// S3 takes a thousand keys in one request.
    pub(super) async fn delete(&self, keys: Vec<String>) -> Stored<()> {
        self.writes.inc_by(keys.len().div_ceil(1_000) as u64);
        let paths = keys.iter().map(|key| path(key)).collect::<Stored<Vec<_>>>()?;
        let deleting = self.store.delete_stream(stream::iter(paths).map(Ok).boxed()).collect::<Vec<_>>();
        let mut errors = in_time(async { Ok(deleting.await) }).await??.into_iter().filter_map(Result::err);
        errors.find(|error| !matches!(error, Error::NotFound { .. })).map_or(Ok(()), |error| Err(error.into()))
    }
}

pub(super) fn numbered_key(folder: &str, number: u64) -> String {
    format!("{folder}/{number:012}")
}

pub(super) fn encode(value: &impl Serialize) -> Bytes {
    let mut bytes = HEADER.to_vec();
    bincode::serde::encode_into_std_write(value, &mut bytes, bincode::config::standard())
        .expect("a Vec takes any bytes");
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes.into()
}

pub(super) fn decode<T: DeserializeOwned>(key: &str, bytes: &[u8]) -> Stored<T> {
    let whole = bytes.split_last_chunk().filter(|(body, sum)| crc32fast::hash(body).to_le_bytes() == **sum);
    let body = whole.and_then(|(body, _)| body.strip_prefix(HEADER));
    let decoded = body.and_then(|body| bincode::serde::decode_from_slice(body, bincode::config::standard()).ok());
    decoded
        .map_or_else(|| failed(format!("{key} is damaged, or was written by a newer Ledger")), |(value, _)| Ok(value))
}
