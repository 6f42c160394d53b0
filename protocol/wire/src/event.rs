//! Events and their encoding. An event is `head, [age], fields, [blob]`, and the head is `kind × 8 + 4 if a blob +
//! min(age, 2)`.
//!
//! Its age is the frame's tick less its own, and is written out if it is 2 or more.

use crate::fact::{entity, entity_field, index, index_field, padded};
use crate::limits::MAX_FIELDS;
use crate::number::{Reader, put_fields, put_varint};
use crate::numbered::numbered;
use crate::*;

numbered! {
    /// The number in an event's head. The head is a varint, so a kind above 15 merely takes a second byte.
    #[doc(hidden)]
    EventKind {
        Damage = 1,
        Heal = 2,
        Applied = 3,
        Removed = 4,
        Started = 5,
        Pushed = 6,
        Finished = 7,
        Stopped = 8,
        Died = 9,
        Revived = 10,
        Made = 11,
        Despawned = 12,
        Cue = 13,
        Fate = 14,
        Standing = 15,
    }
}

/// Something that happened in a room.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// Damage or healing was dealt.
    Hit(Hit),
    /// An effect was applied.
    Applied {
        /// Which effect it is.
        effect: EffectId,
        /// The entity that now holds it.
        holder: EntityId,
        /// The entity that applied it.
        source: Option<EntityId>,
        /// How many stacks it now has.
        stacks: u32,
        /// False if the holder already had it.
        fresh: bool,
    },
    /// An effect ended.
    Removed {
        /// Which effect it was.
        effect: EffectId,
        /// The entity that held it.
        holder: EntityId,
        /// How it ended.
        why: Removal,
        /// The entity that removed it.
        by: Option<EntityId>,
    },
    /// A cast began. An instant ability starts and finishes too.
    Started {
        /// The ability being cast.
        ability: AbilityId,
        /// The entity that casts it.
        caster: EntityId,
        /// What it is aimed at.
        aim: Aim,
    },
    /// A cast was pushed back.
    Pushed {
        /// The ability being cast.
        ability: AbilityId,
        /// The entity that casts it.
        caster: EntityId,
        /// The time that it lost, in millionths of a tick.
        by: Micros,
    },
    /// A cast completed.
    Finished {
        /// The ability that was cast.
        ability: AbilityId,
        /// The entity that cast it.
        caster: EntityId,
        /// What it was aimed at.
        aim: Aim,
    },
    /// A cast ended without finishing.
    Stopped {
        /// The ability that was being cast.
        ability: AbilityId,
        /// The entity that was casting it.
        caster: EntityId,
        /// Why it ended.
        reason: StopReason,
        /// The entity that stopped it.
        by: Option<EntityId>,
        /// The designer's words for the reason.
        message: Option<String>,
    },
    /// An entity died.
    Died {
        /// The entity that died.
        entity: EntityId,
        /// Its killer.
        by: Option<EntityId>,
        /// The ability or effect that killed it.
        cause: Cause,
    },
    /// A dead entity came back to life.
    Revived {
        /// The entity that was revived.
        entity: EntityId,
        /// The entity that revived it.
        by: Option<EntityId>,
    },
    /// An entity was spawned.
    Made {
        /// The new entity.
        entity: EntityId,
        /// Its archetype, or `None` if it only represents a side.
        archetype: Option<ArchetypeId>,
        /// Its seat, or its summoner's.
        owner: Option<SeatId>,
    },
    /// An entity left the room.
    Despawned {
        /// The entity that is gone.
        entity: EntityId,
    },
    /// The rules asked clients to show something, such as a warning.
    Cue {
        /// Which cue it is.
        cue: CueId,
        /// The entity whose rules gave it.
        entity: Option<EntityId>,
        /// Where to show it.
        at: Option<Point>,
    },
    /// A queued act or a planned entry started, or was dropped.
    Fate {
        /// The entity whose act it was.
        entity: EntityId,
        /// The number of its command, or 0 if it had none.
        number: u64,
        /// The ability that it would use.
        ability: AbilityId,
        /// `Ok` if it started, and otherwise why it did not.
        result: Result<(), Refused>,
    },
    /// The encounter began, ended or was reset.
    Standing(Standing),
}

/// Damage or healing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hit {
    /// True for healing, and false for damage.
    pub heal: bool,
    /// The entity that dealt it.
    pub source: Option<EntityId>,
    /// The entity that took it.
    pub target: EntityId,
    /// The ability or effect that dealt it.
    pub cause: Cause,
    /// Its tags, which are empty if its cause is a secret.
    pub tags: Vec<TagId>,
    /// Whether a rule dealt it, in answer to another event.
    pub triggered: bool,
    /// The client may not see the pool that it changed, so the four amounts are 0.
    pub hidden: bool,
    /// The amount before modifiers.
    pub raw: Micros,
    /// The amount after modifiers.
    pub amount: Micros,
    /// The part that shields took.
    pub absorbed: Micros,
    /// How far the pool moved.
    pub landed: Micros,
}

/// The ability or effect that did something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// The encounter, the engine, or an effect that not everyone may see.
    #[default]
    Unknown,
    /// An ability did it.
    Ability(AbilityId),
    /// An effect did it.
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
    fn to_fields(&self) -> (EventKind, fact::Fields) {
        let id = |entity: EntityId| entity.0 as i64;
        let aimed = |ability: AbilityId, caster, aim: Aim| {
            let (target, [x, y, z]) = aim.to_fields();
            padded(&[id(caster), ability.0.into(), target, x, y, z])
        };
        match *self {
            Self::Hit(ref hit) => (if hit.heal { EventKind::Heal } else { EventKind::Damage }, hit.to_fields()),
            Self::Applied { effect, holder, source, stacks, fresh } => (
                EventKind::Applied,
                padded(&[id(holder), effect.0.into(), entity_field(source), stacks.into(), (!fresh).into()]),
            ),
            Self::Removed { effect, holder, why, by } => {
                (EventKind::Removed, padded(&[id(holder), effect.0.into(), why.code().into(), entity_field(by)]))
            }
            Self::Started { ability, caster, aim } => (EventKind::Started, aimed(ability, caster, aim)),
            Self::Pushed { ability, caster, by } => (EventKind::Pushed, padded(&[id(caster), ability.0.into(), by])),
            Self::Finished { ability, caster, aim } => (EventKind::Finished, aimed(ability, caster, aim)),
            Self::Stopped { ability, caster, reason, by, .. } => {
                (EventKind::Stopped, padded(&[id(caster), ability.0.into(), reason.code().into(), entity_field(by)]))
            }
            Self::Died { entity, by, cause } => {
                (EventKind::Died, padded(&[id(entity), entity_field(by), cause.to_field()]))
            }
            Self::Revived { entity, by } => (EventKind::Revived, padded(&[id(entity), entity_field(by)])),
            Self::Made { entity, archetype, owner } => (
                EventKind::Made,
                padded(&[id(entity), index_field(archetype.map(|id| id.0)), index_field(owner.map(|id| id.0))]),
            ),
            Self::Despawned { entity } => (EventKind::Despawned, padded(&[id(entity)])),
            Self::Cue { cue, entity, at } => {
                let [x, y, z] = at.unwrap_or_default();
                (EventKind::Cue, padded(&[entity_field(entity), cue.0.into(), at.is_some().into(), x, y, z]))
            }
            Self::Fate { entity, number, ability, result } => {
                let [reason, of, line] = result.err().map_or([0; 3], Refused::to_fields);
                (EventKind::Fate, padded(&[id(entity), ability.0.into(), number as i64, reason, of, line]))
            }
            Self::Standing(standing) => (EventKind::Standing, padded(&[standing.code().into()])),
        }
    }

    /// Appends an event that happened on `tick` to a frame of the tick `now`.
    #[doc(hidden)]
    pub fn encode(&self, tick: Tick, now: Tick, out: &mut Vec<u8>) {
        let ((kind, fields), age) = (self.to_fields(), now.saturating_sub(tick));
        let (tags, text) = match self {
            Self::Hit(hit) => (&hit.tags[..], None),
            Self::Stopped { message, .. } => (&[][..], message.as_deref()),
            _ => (&[][..], None),
        };
        let has_blob = !tags.is_empty() || text.is_some();
        put_varint(out, kind as u64 * 8 + u64::from(has_blob) * HAS_BLOB + age.min(2));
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

    /// Returns `None` for a kind that this version does not know.
    pub(crate) fn decode(reader: &mut Reader, now: Tick) -> Result<Option<(Tick, Self)>, WireError> {
        let head = reader.varint()?;
        let age = if head & 3 < 2 { head & 3 } else { reader.varint()? };
        let mut f = [0; MAX_FIELDS];
        reader.fields(&mut f, now)?;
        let blob = if head & HAS_BLOB == 0 { None } else { Some(reader.blob()?) };
        let (who, ability, effect) = (EntityId(f[0] as u64), AbilityId(f[1] as u32), EffectId(f[1] as u32));
        let Some(kind) = EventKind::from_code(head / 8) else { return Ok(None) };
        let event = match kind {
            EventKind::Damage | EventKind::Heal => {
                Self::Hit(Hit::from_fields(kind == EventKind::Heal, &f, blob.unwrap_or_default())?)
            }
            EventKind::Applied => {
                Self::Applied { effect, holder: who, source: entity(f[2]), stacks: f[3] as u32, fresh: f[4] == 0 }
            }
            EventKind::Removed => Self::Removed { effect, holder: who, why: (f[2] as u32).into(), by: entity(f[3]) },
            EventKind::Started => Self::Started { ability, caster: who, aim: Aim::from_fields(f[2], &f[3..]) },
            EventKind::Pushed => Self::Pushed { ability, caster: who, by: f[2] },
            EventKind::Finished => Self::Finished { ability, caster: who, aim: Aim::from_fields(f[2], &f[3..]) },
            EventKind::Stopped => {
                let message = blob.map(|text| String::from_utf8_lossy(text).into_owned());
                Self::Stopped { ability, caster: who, reason: (f[2] as u32).into(), by: entity(f[3]), message }
            }
            EventKind::Died => Self::Died { entity: who, by: entity(f[1]), cause: Cause::from_field(f[2]) },
            EventKind::Revived => Self::Revived { entity: who, by: entity(f[1]) },
            EventKind::Made => {
                Self::Made { entity: who, archetype: index(f[1]).map(ArchetypeId), owner: index(f[2]).map(SeatId) }
            }
            EventKind::Despawned => Self::Despawned { entity: who },
            EventKind::Cue => {
                let at = (f[2] != 0).then_some([f[3], f[4], f[5]]);
                Self::Cue { cue: CueId(f[1] as u32), entity: entity(f[0]), at }
            }
            EventKind::Fate => {
                let result = if f[3] == 0 { Ok(()) } else { Err(Refused::from_fields(&f[3..])) };
                Self::Fate { entity: who, number: f[2] as u64, ability, result }
            }
            EventKind::Standing => Self::Standing((f[0] as u32).into()),
        };
        Ok(Some((now.saturating_sub(age), event)))
    }
}
