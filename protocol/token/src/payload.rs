//! Reads a token's claims as JSON libraries write them, and names a claim that has the wrong form.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::character::{Character, Instance};
use crate::claims::{Claims, MAX_SECONDS};
use crate::rejection::Rejection;

const TEXT: &str = "a string";
const NAMES: &str = "a list of strings";
const SECONDS: &str = "a number of seconds since 1970, and not of milliseconds";
const ROLE: &str = "one role's name; if the issuer uses it for something else, add `seat_role`";
const NUMBERS: &str = "an object of numbers";
const CHARACTER: &str = "an object with no fields but `archetype`, `revision`, `bases`, `effects`, `lacks`, `grants`, \
    `pools`, `cooldowns` and `instances`";
const INSTANCES: &str = "a list of objects, each with an `effect` and no other fields but `stacks`, `seconds`, `innate` \
    and `keeps`";
const MAX_REVISION_BYTES: usize = 256;

/// Returns the claims, and the `nbf` time in seconds.
pub(crate) fn read(mut payload: Value) -> Result<(Claims, Option<u64>), Rejection> {
    remove_nulls(&mut payload);
    let Value::Object(map) = payload else { return Err(Rejection::Malformed) };
    let mut fields = Fields { map, wrong: |name, form| Rejection::BadClaim { name, form } };
    // Some issuers put a `role` of their own in every token.
    let (role, role_form) = if fields.map.contains_key("seat_role") { ("seat_role", TEXT) } else { ("role", ROLE) };
    let claims = Claims {
        expires: fields.required("exp", SECONDS, seconds)?,
        audiences: fields.required("aud", "a string or a list of strings", one_or_many)?,
        player: fields.required("sub", TEXT, typed)?,
        room: fields.required("room", TEXT, typed)?,
        encounter: fields.optional("encounter", TEXT, typed)?,
        seat: fields.optional("seat", "a whole number from 0", whole)?,
        role: fields.optional(role, role_form, typed)?,
        side: fields.optional("side", "a whole number from 0", whole)?,
        spectator: fields.optional("spectator", "true or false", typed)?.unwrap_or(false),
        character: fields.map.remove("character").map_or(Ok(None), character)?,
    };
    Ok((claims, fields.optional("nbf", SECONDS, seconds)?))
}

fn character(value: Value) -> Result<Option<Character>, Rejection> {
    let wrong = |name, form| Rejection::BadCharacter { name, form };
    let map = match value {
        _ if is_empty(&value) => return Ok(None),
        Value::Object(map) => map,
        _ => return Err(wrong("character", CHARACTER)),
    };
    let mut fields = Fields { map, wrong };
    let archetype = fields.optional("character.archetype", TEXT, typed)?;
    let bases = fields.optional("character.bases", NUMBERS, typed)?.unwrap_or_default();
    let effects = fields.optional("character.effects", NAMES, typed)?.unwrap_or_default();
    let lacks = fields.optional("character.lacks", NAMES, typed)?.unwrap_or_default();
    let grants = fields.optional("character.grants", NAMES, typed)?.unwrap_or_default();
    let revision = fields.optional("character.revision", "at most 256 bytes of JSON", short)?;
    let pools = fields.optional("character.pools", NUMBERS, typed)?.unwrap_or_default();
    let cooldowns = fields.optional("character.cooldowns", "an object of lists of seconds", typed)?.unwrap_or_default();
    let instances = fields.optional::<Vec<Value>>("character.instances", INSTANCES, typed)?.unwrap_or_default();
    let instances = instances.into_iter().map(instance).collect::<Result<_, _>>()?;
    // A misspelt field would otherwise send a player into a fight without its gear.
    if !fields.map.is_empty() {
        return Err(wrong("character", CHARACTER));
    }
    let archetype = archetype.ok_or(wrong("character.archetype", "an archetype's name"))?;
    Ok(Some(Character { archetype, revision, bases, effects, lacks, grants, pools, cooldowns, instances }))
}

fn instance(value: Value) -> Result<Instance, Rejection> {
    let wrong = |name, form| Rejection::BadCharacter { name, form };
    let malformed = wrong("character.instances", INSTANCES);
    let Value::Object(map) = value else { return Err(malformed) };
    let mut fields = Fields { map, wrong };
    let instance = Instance {
        effect: fields.optional("character.instances.effect", TEXT, typed)?.ok_or(malformed)?,
        stacks: fields.optional("character.instances.stacks", "a whole number", whole)?,
        seconds: fields.optional("character.instances.seconds", "a number", typed)?,
        innate: fields.optional("character.instances.innate", "true or false", typed)?.unwrap_or(false),
        keeps: fields.optional("character.instances.keeps", "an object", typed)?.unwrap_or_default(),
    };
    if fields.map.is_empty() { Ok(instance) } else { Err(malformed) }
}

/// The fields of an object that have yet to be read.
struct Fields {
    map: Map<String, Value>,
    wrong: fn(&'static str, &'static str) -> Rejection,
}

type Parse<T> = fn(Value) -> Option<T>;

impl Fields {
    fn required<T>(&mut self, name: &'static str, form: &'static str, parse: Parse<T>) -> Result<T, Rejection> {
        parse(self.map.remove(name).ok_or(Rejection::Missing(name))?).ok_or((self.wrong)(name, form))
    }

    /// The field's name is the last part of `path`.
    fn optional<T>(&mut self, path: &'static str, form: &'static str, parse: Parse<T>) -> Result<Option<T>, Rejection> {
        let name = path.rsplit_once('.').map_or(path, |(_, name)| name);
        let value = self.map.remove(name).filter(|value| !is_empty(value));
        value.map(|value| parse(value).ok_or((self.wrong)(path, form))).transpose()
    }
}

fn remove_nulls(value: &mut Value) {
    if let Value::Object(map) = value {
        map.retain(|_, value| !value.is_null());
        map.values_mut().for_each(remove_nulls);
    } else if let Value::Array(items) = value {
        items.iter_mut().for_each(remove_nulls);
    }
}

/// Go writes an unset string as `""` and an unset struct as an object of such values. PHP writes an empty map as `[]`.
fn is_empty(value: &Value) -> bool {
    match value {
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.values().all(is_empty),
        _ => false,
    }
}

fn typed<T: DeserializeOwned>(value: Value) -> Option<T> {
    serde_json::from_value(value).ok()
}

fn short(value: Value) -> Option<Value> {
    (value.to_string().len() <= MAX_REVISION_BYTES).then_some(value)
}

fn one_or_many(value: Value) -> Option<Vec<String>> {
    if value.is_array() { typed(value) } else { Some(vec![typed(value)?]) }
}

/// The JWT standard allows a fraction of a second.
fn seconds(value: Value) -> Option<u64> {
    Some(value.as_f64()? as u64).filter(|&seconds| seconds <= MAX_SECONDS)
}

/// A language that has only floats may write 1 as `1.0`.
fn whole(value: Value) -> Option<u32> {
    let number = value.as_f64()?;
    Some(number as u32).filter(|&whole| f64::from(whole) == number)
}
