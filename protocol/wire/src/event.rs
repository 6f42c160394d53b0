//! What happened. An event is `head, [age], fields, [blob]`, and the head is `kind × 8 + 4 if a blob + min(age, 2)`.
//!
//! Its age is the frame's tick less its own, and is written out if it is 2 or more.

use crate::fact::{entity, entity_field, index, index_field, padded};
use crate::limits::MAX_FIELDS;
use crate::number::{Reader, put_fields, put_varint};
use crate::*;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    Hit(Hit),
    /// `fresh` is false when it was applied again.
    Applied {
        effect: EffectId,
        holder: EntityId,
        source: Option<EntityId>,
        stacks: u32,
        fresh: bool,
    },
    Removed {
        effect: EffectId,
        holder: EntityId,
        why: Removal,
        by: Option<EntityId>,
    },
    /// Of instants too.
    Started {
        ability: AbilityId,
        caster: EntityId,
        aim: Aim,
    },
    /// `by` is in millionths of a tick.
    Pushed {
        ability: AbilityId,
        caster: EntityId,
        by: Micros,
    },
    Finished {
        ability: AbilityId,
        caster: EntityId,
        aim: Aim,
    },
    Stopped {
        ability: AbilityId,
        caster: EntityId,
        reason: StopReason,
        by: Option<EntityId>,
        message: Option<String>,
    },
    Died {
        entity: EntityId,
        by: Option<EntityId>,
        cause: Cause,
    },
    Revived {
        entity: EntityId,
        by: Option<EntityId>,
    },
    Made {
        entity: EntityId,
        archetype: Option<ArchetypeId>,
        owner: Option<SeatId>,
    },
    Despawned {
        entity: EntityId,
    },
    Cue {
        cue: CueId,
        entity: Option<EntityId>,
        at: Option<Point>,
    },
    /// A queued act or a planned entry started, or came to nothing. `number` is its command's, or 0 if it had none.
    Fate {
        entity: EntityId,
        number: u64,
        ability: AbilityId,
        result: Result<(), Refused>,
    },
    Standing(Standing),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hit {
    pub heal: bool,
    pub source: Option<EntityId>,
    pub target: EntityId,
    pub cause: Cause,
    pub tags: Vec<TagId>,
    /// A rule dealt it.
    pub triggered: bool,
    /// The client may not see the pool that it changed, so the four amounts are 0.
    pub hidden: bool,
    /// As dealt.
    pub raw: Micros,
    /// What the rules left of it.
    pub amount: Micros,
    pub absorbed: Micros,
    /// The pool's real change.
    pub landed: Micros,
}

/// The ability or effect that did something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// The encounter, the engine, or an effect that not everyone may see.
    #[default]
    Unknown,
    Ability(AbilityId),
    Effect(EffectId),
}

impl Cause {
    fn to_field(self) -> i64 {
        match self {
            Self::Unknown => 0,
            Self::Ability(ability) => i64::from(ability.0) * 2 + 1,
            Self::Effect(effect) => i64::from(effect.0) * 2 + 2,
        }
    }

    fn from_field(field: i64) -> Self {
        match field {
            ..=0 => Self::Unknown,
            _ if field % 2 == 1 => Self::Ability(AbilityId((field / 2) as u32)),
            _ => Self::Effect(EffectId((field / 2 - 1) as u32)),
        }
    }
}

const HAS_BLOB: u64 = 4;

impl Hit {
    fn to_fields(&self) -> fact::Fields {
        let flags = i64::from(self.triggered) | i64::from(self.hidden) << 1;
        let (source, target, cause) = (entity_field(self.source), self.target.0 as i64, self.cause.to_field());
        let (changed, over) = (self.amount.wrapping_sub(self.raw), self.amount.wrapping_sub(self.landed));
        padded(&[source, target, cause, self.raw, changed, over, flags, self.absorbed])
    }

    fn from_fields(heal: bool, f: &[i64], blob: &[u8]) -> Result<Self, WireError> {
        let (mut reader, mut tags) = (Reader(blob), Vec::new());
        while !reader.is_empty() {
            tags.push(TagId(reader.varint()? as u32));
        }
        let amount = f[3].wrapping_add(f[4]);
        Ok(Self {
            heal,
            source: entity(f[0]),
            target: EntityId(f[1] as u64),
            cause: Cause::from_field(f[2]),
            tags,
            raw: f[3],
            amount,
            landed: amount.wrapping_sub(f[5]),
            triggered: f[6] & 1 != 0,
            hidden: f[6] & 2 != 0,
            absorbed: f[7],
        })
    }
}

impl Event {
    fn to_fields(&self) -> (u64, fact::Fields) {
        let id = |entity: EntityId| entity.0 as i64;
        let aimed = |ability: AbilityId, caster, aim: Aim| {
            let (target, [x, y, z]) = aim.to_fields();
            padded(&[id(caster), ability.0.into(), target, x, y, z])
        };
        match *self {
            Self::Hit(ref hit) => (1 + u64::from(hit.heal), hit.to_fields()),
            Self::Applied { effect, holder, source, stacks, fresh } => {
                (3, padded(&[id(holder), effect.0.into(), entity_field(source), stacks.into(), (!fresh).into()]))
            }
            Self::Removed { effect, holder, why, by } => {
                (4, padded(&[id(holder), effect.0.into(), why.code().into(), entity_field(by)]))
            }
            Self::Started { ability, caster, aim } => (5, aimed(ability, caster, aim)),
            Self::Pushed { ability, caster, by } => (6, padded(&[id(caster), ability.0.into(), by])),
            Self::Finished { ability, caster, aim } => (7, aimed(ability, caster, aim)),
            Self::Stopped { ability, caster, reason, by, .. } => {
                (8, padded(&[id(caster), ability.0.into(), reason.code().into(), entity_field(by)]))
            }
            Self::Died { entity, by, cause } => (9, padded(&[id(entity), entity_field(by), cause.to_field()])),
            Self::Revived { entity, by } => (10, padded(&[id(entity), entity_field(by)])),
            Self::Made { entity, archetype, owner } => {
                (11, padded(&[id(entity), index_field(archetype.map(|id| id.0)), index_field(owner.map(|id| id.0))]))
            }
            Self::Despawned { entity } => (12, padded(&[id(entity)])),
            Self::Cue { cue, entity, at } => {
                let [x, y, z] = at.unwrap_or_default();
                (13, padded(&[entity_field(entity), cue.0.into(), at.is_some().into(), x, y, z]))
            }
            Self::Fate { entity, number, ability, result } => {
                let [reason, of, line] = result.err().map_or([0; 3], Refused::to_fields);
                (14, padded(&[id(entity), ability.0.into(), number as i64, reason, of, line]))
            }
            Self::Standing(standing) => (15, padded(&[standing.code().into()])),
        }
    }

    /// Appends it, as having happened on `tick`, for a frame of the tick `now`.
    pub fn encode(&self, tick: Tick, now: Tick, out: &mut Vec<u8>) {
        let ((kind, fields), age) = (self.to_fields(), now.saturating_sub(tick));
        let (tags, text) = match self {
            Self::Hit(hit) => (&hit.tags[..], None),
            Self::Stopped { message, .. } => (&[][..], message.as_deref()),
            _ => (&[][..], None),
        };
        let has_blob = !tags.is_empty() || text.is_some();
        put_varint(out, kind * 8 + u64::from(has_blob) * HAS_BLOB + age.min(2));
        if age >= 2 {
            put_varint(out, age);
        }
        put_fields(out, &fields, &padded(&[]), now);
        if has_blob {
            let start = out.len();
            tags.iter().for_each(|tag| put_varint(out, tag.0.into()));
            out.extend_from_slice(text.unwrap_or_default().as_bytes());
            framing::prefix_length(out, start);
        }
    }

    /// None for a kind that this version does not know.
    pub(crate) fn decode(reader: &mut Reader, now: Tick) -> Result<Option<(Tick, Self)>, WireError> {
        let head = reader.varint()?;
        let age = if head & 3 < 2 { head & 3 } else { reader.varint()? };
        let mut f = [0; MAX_FIELDS];
        reader.fields(&mut f, now)?;
        let blob = if head & HAS_BLOB == 0 { None } else { Some(reader.blob()?) };
        let (who, ability, effect) = (EntityId(f[0] as u64), AbilityId(f[1] as u32), EffectId(f[1] as u32));
        let event = match head / 8 {
            kind @ (1 | 2) => Self::Hit(Hit::from_fields(kind == 2, &f, blob.unwrap_or_default())?),
            3 => Self::Applied { effect, holder: who, source: entity(f[2]), stacks: f[3] as u32, fresh: f[4] == 0 },
            4 => Self::Removed { effect, holder: who, why: (f[2] as u32).into(), by: entity(f[3]) },
            5 => Self::Started { ability, caster: who, aim: Aim::from_fields(f[2], &f[3..]) },
            6 => Self::Pushed { ability, caster: who, by: f[2] },
            7 => Self::Finished { ability, caster: who, aim: Aim::from_fields(f[2], &f[3..]) },
            8 => {
                let message = blob.map(|text| String::from_utf8_lossy(text).into_owned());
                Self::Stopped { ability, caster: who, reason: (f[2] as u32).into(), by: entity(f[3]), message }
            }
            9 => Self::Died { entity: who, by: entity(f[1]), cause: Cause::from_field(f[2]) },
            10 => Self::Revived { entity: who, by: entity(f[1]) },
            11 => Self::Made { entity: who, archetype: index(f[1]).map(ArchetypeId), owner: index(f[2]).map(SeatId) },
            12 => Self::Despawned { entity: who },
            13 => {
                let at = (f[2] != 0).then_some([f[3], f[4], f[5]]);
                Self::Cue { cue: CueId(f[1] as u32), entity: entity(f[0]), at }
            }
            14 => {
                let result = if f[3] == 0 { Ok(()) } else { Err(Refused::from_fields(&f[3..])) };
                Self::Fate { entity: who, number: f[2] as u64, ability, result }
            }
            15 => Self::Standing((f[0] as u32).into()),
            _ => return Ok(None),
        };
        Ok(Some((now.saturating_sub(age), event)))
    }
}
