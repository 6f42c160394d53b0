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
use tokio::fs::File;
use tokio::io::AsyncReadExt;

const HEADER: &[u8] = b"ledger store 1\n";
/// It is long enough to send a large object, and keeps a dead connection from holding anything up for long.
const TIMEOUT: Duration = Duration::from_secs(20);
/// S3 wants at least 5 MiB in each piece of an upload but the last.
const PIECE_BYTES: usize = 8 << 20;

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
    pub errors: Counter,
}

fn path(key: &str) -> Stored<Path> {
    Ok(Path::parse(key).map_err(Error::from)?)
}

async fn in_time<T>(request: impl Future<Output = Result<T, Error>>) -> Stored<Result<T, Error>> {
    tokio::time::timeout(TIMEOUT, request).await.or_else(|_| failed("the store does not answer"))
}

async fn read_piece(file: &mut File) -> Stored<Bytes> {
    let mut piece = Vec::new();
    file.take(PIECE_BYTES as u64).read_to_end(&mut piece).await?;
    Ok(piece.into())
}

impl Bucket {
    pub(super) async fn get(&self, key: &str) -> Stored<Option<Bytes>> {
        let path = path(key)?;
        match in_time(async { self.store.get(&path).await?.bytes().await }).await? {
            Err(Error::NotFound { .. }) => Ok(None),
            found => Ok(Some(found?)),
        }
    }

    /// Returns an encoded value, unless its object is missing or damaged.
    pub(super) async fn read<T: DeserializeOwned>(&self, key: &str) -> Stored<Option<T>> {
        self.get(key).await?.map_or(Ok(None), |bytes| self.decode(key, &bytes))
    }

    /// Decodes an object, and reports it if it is damaged.
    pub(super) fn decode<T: DeserializeOwned>(&self, key: &str, bytes: &[u8]) -> Stored<Option<T>> {
        let value = decode(key, bytes)?;
        if value.is_none() {
            self.errors.inc();
            tracing::error!(key, "an object in the store is damaged");
        }
        Ok(value)
    }

    /// Sends a file in pieces, so that neither memory nor the time for one request limits its size. An object that has
    /// the key already is kept.
    pub(super) async fn upload(&self, key: &str, mut file: File) -> Stored<()> {
        let (path, mut piece) = (path(key)?, read_piece(&mut file).await?);
        if piece.len() < PIECE_BYTES {
            return self.create(key, piece).await.map(drop);
        } else if in_time(self.store.head(&path)).await?.is_ok() {
            return Ok(());
        }
        let mut upload = in_time(self.store.put_multipart(&path)).await??;
        let sending = async {
            while !piece.is_empty() {
                self.writes.inc();
                in_time(upload.put_part(piece.into())).await??;
                piece = read_piece(&mut file).await?;
            }
            Ok(in_time(upload.complete()).await?.map(drop)?)
        };
        let sent = sending.await;
        if sent.is_err() {
            in_time(upload.abort()).await.ok();
        }
        sent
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

    /// Returns the names of the folders directly in a folder.
    pub(super) async fn folders(&self, folder: &str) -> Stored<Vec<String>> {
        let listed = in_time(self.store.list_with_delimiter(Some(&path(folder)?))).await??;
        Ok(listed.common_prefixes.iter().filter_map(|found| Some(found.filename()?.into())).collect())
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

/// Returns `None` if the bytes are damaged. Sound bytes that this release cannot read are left for one that can.
pub(super) fn decode<T: DeserializeOwned>(key: &str, bytes: &[u8]) -> Stored<Option<T>> {
    let is_sound = |(body, sum): &(&[u8], &[u8; 4])| !body.is_empty() && crc32fast::hash(body).to_le_bytes() == **sum;
    let Some((body, _)) = bytes.split_last_chunk().filter(is_sound) else { return Ok(None) };
    let decode = |body| bincode::serde::decode_from_slice(body, bincode::config::standard()).ok();
    match body.strip_prefix(HEADER).and_then(decode) {
        Some((value, _)) => Ok(Some(value)),
        None => failed(format!("{key} was written by a newer Ledger")),
    }
}

#[cfg(test)]
#[tokio::test]
async fn a_file_of_any_size_is_uploaded_whole_and_replaces_no_object() {
    let store = Arc::new(object_store::memory::InMemory::new());
    let (bucket, file) = (
        Bucket { store, writes: Counter::default(), errors: Counter::default() },
        tempfile::NamedTempFile::new().unwrap(),
    );
    for length in [1, PIECE_BYTES, 2 * PIECE_BYTES + 1] {
        let [first, second] =
            [251, 241].map(|period| Vec::from_iter((250..250 + length).map(|at| (at % period) as u8)));
        for bytes in [&first, &second] {
            std::fs::write(&file, bytes).unwrap();
            bucket.upload(&length.to_string(), File::open(&file).await.unwrap()).await.unwrap();
        }
        assert!(bucket.get(&length.to_string()).await.unwrap().unwrap() == first);
    }
}
