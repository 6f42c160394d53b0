//! A room's state as bytes.
//!
//! Layout: the format version, the catalog's fingerprint and a checksum of the body, as little-endian `u64`s. Then the
//! body, in bincode: the [`Room`], and each entity in the order of making. Indexes are left out and built again.

use bevy_ecs::prelude::World;
use ledger_lang::Catalog;
use serde::Deserialize;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::rules::{Workings, kept_entities};
use crate::state::{Parts, PartsRef, Room};
use crate::units::ActorId;

/// Rises when a fix makes the same catalog, seed and inputs give another result.
pub const RULES_VERSION: u32 = 1;

const FORMAT_VERSION: u64 = 1;
/// What a snapshot may come to when decoded.
const MAX_DECODED_BYTES: usize = 1 << 31;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RestoreError {
    #[error("the snapshot is in format {0}, and this build reads formats up to {FORMAT_VERSION}")]
    NewerFormat(u64),
    #[error("the snapshot was made with another catalog")]
    OtherCatalog,
    #[error("the snapshot is damaged")]
    Damaged,
}

#[derive(Deserialize)]
pub struct Saved {
    pub room: Room,
    pub actors: Vec<(ActorId, Parts)>,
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

fn body(world: &World) -> Vec<u8> {
    let parts = |who| PartsRef::of(world.entity(world.resource::<Workings>().roster.entity(who)));
    let actors: Vec<_> = kept_entities(world).into_iter().map(|who| (who.id(), parts(who))).collect();
    bincode::serde::encode_to_vec((world.resource::<Room>(), actors), bincode::config::standard())
        .expect("state holds nothing that cannot be saved")
}

pub fn hash(world: &World) -> u64 {
    xxh3_64(&body(world))
}

pub fn seal(world: &World) -> Vec<u8> {
    let body = body(world);
    let header = [FORMAT_VERSION, fingerprint(&world.resource::<Workings>().catalog), xxh3_64(&body)];
    header.into_iter().flat_map(u64::to_le_bytes).chain(body).collect()
}

pub fn open(catalog: &Catalog, mut bytes: &[u8]) -> Result<Saved, RestoreError> {
    let mut word = || {
        let (word, rest) = bytes.split_first_chunk().ok_or(RestoreError::Damaged)?;
        bytes = rest;
        Ok(u64::from_le_bytes(*word))
    };
    let (version, made_with, checksum) = (word()?, word()?, word()?);
    if version > FORMAT_VERSION {
        return Err(RestoreError::NewerFormat(version));
    }
    if version == 0 || checksum != xxh3_64(bytes) {
        return Err(RestoreError::Damaged);
    }
    if made_with != fingerprint(catalog) {
        return Err(RestoreError::OtherCatalog);
    }
    match bincode::serde::decode_from_slice(bytes, bincode::config::standard().with_limit::<MAX_DECODED_BYTES>()) {
        Ok((saved, read)) if read == bytes.len() => Ok(saved),
        _ => Err(RestoreError::Damaged),
    }
}
