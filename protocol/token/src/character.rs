//! The `character` claim. A result gives a character back in this same form.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What a player brings, such as gear and talents, by the catalog's names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
// A misspelt field would otherwise send a player into a fight without its gear.
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Character {
    /// The archetype that the character is built on.
    pub archetype: String,
    /// Any short value. It comes back unchanged with the saved character, so that a backend can refuse a stale save.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<Value>,
    /// The base values of stats, which replace the archetype's.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub bases: BTreeMap<String, f64>,
    /// Effects that it holds as it does an archetype's `has` effects.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<String>,
    /// The archetype's `has` effects that it no longer has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lacks: Vec<String>,
    /// Abilities beyond the archetype's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub grants: Vec<String>,
    /// The values of pools.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub pools: BTreeMap<String, f64>,
    /// For each ability, the seconds until each of its spent charges returns.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub cooldowns: BTreeMap<String, Vec<f64>>,
    /// Effects with values of their own, such as rolled items, the oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instances: Vec<Instance>,
}

/// One instance of an effect, which comes back as it was and runs no `on apply`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Instance {
    /// The effect's name.
    pub effect: String,
    /// Its stacks. The default is 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stacks: Option<u32>,
    /// The time that it has left. The default is the effect's own `lasts`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// Whether it stands for a `has` effect.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub innate: bool,
    /// Its `keep`s. Each is a number, a number of seconds, true or false, a name, or a point as three numbers.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub keeps: BTreeMap<String, Value>,
}

impl Character {
    /// Makes a character that adds nothing to its archetype.
    pub fn new(archetype: impl Into<String>) -> Self {
        let (revision, bases, effects, lacks, grants, pools, cooldowns, instances) = Default::default();
        Self { archetype: archetype.into(), revision, bases, effects, lacks, grants, pools, cooldowns, instances }
    }
}

impl Instance {
    /// Makes an instance with the effect's own values.
    pub fn new(effect: impl Into<String>) -> Self {
        Self { effect: effect.into(), stacks: None, seconds: None, innate: false, keeps: BTreeMap::new() }
    }
}
