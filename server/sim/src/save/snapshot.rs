//! A room's whole state as bytes.
//!
//! Three little-endian `u64`s come first: the format, the catalog's fingerprint and a checksum of the body. The body is
//! the room, its secret and each entity, in MessagePack, compressed with DEFLATE. Indexes are left out and built again.

use std::sync::Arc;

use ledger_lang::Catalog;
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;
use serde::Deserialize;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{Decoder, Error, format1, hash, write};
use crate::secret::Secret;
use crate::state::{Components, ComponentsRef, Room};
use crate::units::ActorId;

const FORMAT: u64 = 2;
/// The fastest, since a room's own thread takes its snapshots.
const COMPRESSION_LEVEL: u8 = 1;
/// What a body may come to before it is compressed.
const MAX_BODY_BYTES: usize = 1 << 30;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RestoreError {
    #[error("the snapshot is in format {0}, and this build reads formats up to {FORMAT}")]
    NewerFormat(u64),
    #[error("the snapshot was made with another catalog")]
    OtherCatalog,
    #[error("the snapshot is damaged")]
    Damaged,
    #[error("the snapshot cannot be read: {0}")]
    Unreadable(#[from] Error),
}

/// The room, and its entities in the order of their ids.
#[derive(Deserialize)]
pub struct Snapshot<R = Room, C = Components> {
    pub room: R,
    pub secret: Secret,
    pub actors: Vec<(ActorId, C)>,
}

/// Names a catalog by its text, wherever its files lie.
pub fn fingerprint(catalog: &Catalog) -> u64 {
    let mut hasher = Xxh3::new();
    for file in &catalog.sources.files {
        hasher.update(&(file.text.len() as u64).to_le_bytes());
        hasher.update(file.text.as_bytes());
    }
    hasher.digest()
}

impl Snapshot<&Room, ComponentsRef<'_>> {
    pub fn hash(&self, catalog: &Catalog) -> u64 {
        hash::hash(&(self.room, &self.actors), catalog)
    }

    pub fn to_bytes(&self, catalog: &Catalog) -> Vec<u8> {
        let mut body = Vec::new();
        write(self.room, catalog, &mut body);
        write(&self.secret, catalog, &mut body);
        self.actors.iter().for_each(|actor| write(actor, catalog, &mut body));
        let body = compress_to_vec(&body, COMPRESSION_LEVEL);
        let header = [FORMAT, fingerprint(catalog), xxh3_64(&body)];
        header.into_iter().flat_map(u64::to_le_bytes).chain(body).collect()
    }
}

impl Snapshot {
    pub fn from_bytes(catalog: &Arc<Catalog>, mut bytes: &[u8]) -> Result<Self, RestoreError> {
        let mut word = || {
            let (word, rest) = bytes.split_first_chunk().ok_or(RestoreError::Damaged)?;
            bytes = rest;
            Ok::<_, RestoreError>(u64::from_le_bytes(*word))
        };
        let (format, made_with, checksum) = (word()?, word()?, word()?);
        if format > FORMAT {
            return Err(RestoreError::NewerFormat(format));
        }
        if format == 0 || checksum != xxh3_64(bytes) {
            return Err(RestoreError::Damaged);
        }
        if made_with != fingerprint(catalog) {
            return Err(RestoreError::OtherCatalog);
        }
        let decoder = Decoder::new(catalog.clone());
        let mut snapshot: Self =
            if format == 1 { decoder.decode(&format1::snapshot(bytes)?)? } else { read_body(bytes, &decoder)? };
        for (_, components) in &mut snapshot.actors {
            components.fill_out(catalog);
        }
        snapshot.room.setup.secret = snapshot.secret.clone();
        Ok(snapshot)
    }
}

/// Decodes an entity at a time, since a tree takes many times the memory of what it describes.
fn read_body(body: &[u8], decoder: &Decoder) -> Result<Snapshot, Error> {
    let body = decompress_to_vec_with_limit(body, MAX_BODY_BYTES).map_err(|_| Error::Malformed)?;
    let mut rest = &body[..];
    let mut snapshot =
        Snapshot { room: decoder.read(&mut rest)?, secret: decoder.read(&mut rest)?, actors: Vec::new() };
    while !rest.is_empty() {
        snapshot.actors.push(decoder.read(&mut rest)?);
    }
    Ok(snapshot)
}
