//! What a token says.

use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::character::Character;

/// No time in a token may be later. In seconds this is past the year 5000, and in milliseconds it is in 1973.
pub(crate) const MAX_SECONDS: u64 = 100_000_000_000;

/// A token's payload. A backend may add claims of its own, which are ignored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Claims {
    /// The servers that it is for.
    #[serde(rename = "aud", serialize_with = "write_audiences", deserialize_with = "read_audiences")]
    pub audiences: Vec<String>,
    /// The player's name.
    #[serde(rename = "sub")]
    pub player: String,
    /// When the token expires, in seconds since 1970.
    #[serde(rename = "exp", deserialize_with = "read_seconds")]
    pub expires: u64,
    /// The only room that it admits to.
    pub room: String,
    /// What the room runs, if this player is the one to open it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encounter: Option<String>,
    /// The seat that the player must take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seat: Option<u32>,
    /// The role that the player must take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// The player's side in an open arena or a match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub side: Option<u32>,
    /// Whether the player may only watch.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub spectator: bool,
    /// The character that the player brings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub character: Option<Character>,
}

impl Claims {
    /// Makes claims for any free seat in the room.
    pub fn new(
        audience: impl Into<String>,
        player: impl Into<String>,
        room: impl Into<String>,
        valid_for: Duration,
    ) -> Self {
        let now = UNIX_EPOCH.elapsed().unwrap_or_default();
        Self {
            audiences: vec![audience.into()],
            player: player.into(),
            expires: now.saturating_add(valid_for).as_secs().min(MAX_SECONDS),
            room: room.into(),
            encounter: None,
            seat: None,
            role: None,
            side: None,
            spectator: false,
            character: None,
        }
    }
}

fn write_audiences<S: Serializer>(audiences: &[String], serializer: S) -> Result<S::Ok, S::Error> {
    match audiences {
        [only] => only.serialize(serializer),
        _ => audiences.serialize(serializer),
    }
}

fn read_audiences<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Audiences {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Audiences::deserialize(deserializer)? {
        Audiences::One(only) => vec![only],
        Audiences::Many(all) => all,
    })
}

/// The JWT standard allows a fraction of a second.
fn read_seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    f64::deserialize(deserializer).map(|seconds| seconds as u64)
}
