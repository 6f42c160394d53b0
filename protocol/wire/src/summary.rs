//! What a client is told of the catalog. An id is a position in one of these lists.
//!
//! A figure that the rules work out for each use is absent. What is seen by none keeps its place and nothing else.

use serde::{Deserialize, Serialize};

use crate::limits::MAX_SERVER_MESSAGE_BYTES;
use crate::number::put_varint;
use crate::*;

/// The fields of a structure that travel in the Extras record.
#[doc(hidden)]
pub trait HasExtras {
    /// The number and the name of each.
    const EXTRAS: &[(u64, &str)];

    fn put_extras(&self, out: &mut Vec<u8>);

    /// Sets one field, or does nothing if the number is unknown.
    fn read_extra(&mut self, number: u64, value: &[u8]) -> Result<(), WireError>;
}

/// Declares the summary's structures. The fields in the first braces are sent by position, so that list must never
/// change. A new field goes in `extras`, under the next free number.
macro_rules! structures {
    ($(
        $(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* }
        $(+ extras { $($(#[$extra_doc:meta])* $number:literal => $extra:ident: $extra_type:ty,)* })?
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
            $($($(#[$extra_doc])* #[serde(skip)] pub $extra: $extra_type,)*)?
        }

        $(
            #[allow(unused_variables, clippy::ptr_arg, reason = "a structure may have no extras")]
            impl HasExtras for $name {
                const EXTRAS: &[(u64, &str)] = &[$(($number, stringify!($extra))),*];

                fn put_extras(&self, out: &mut Vec<u8>) {
                    $(if self.$extra != <$extra_type>::default() {
                        put_varint(out, $number);
                        let start = out.len();
                        codec::encode(&self.$extra, out);
                        framing::prefix_length(out, start);
                    })*
                }

                fn read_extra(&mut self, number: u64, value: &[u8]) -> Result<(), WireError> {
                    $(if number == $number {
                        self.$extra = codec::decode::<_, MAX_SERVER_MESSAGE_BYTES>(value)?;
                    })*
                    Ok(())
                }
            }
        )?
    )*};
}

structures! {
    /// What a client is told of the catalog. An id is a position in one of its lists.
    Summary {
        /// Ticks in a second of game time.
        rate: u32,
        /// The encounter's name, or `None` in an open arena.
        encounter: Option<String>,
        /// The arena's corners: the least x and y, and then the greatest.
        arena: Option<[[Micros; 2]; 2]>,
        /// The pool that hits change, and whose emptying kills.
        damage: Option<PoolId>,
        /// The link whose value is an entity's side.
        allegiance: Option<LinkId>,
        /// The stat that is walking speed, in units a second. None if nothing walks.
        movement: Option<StatId>,
        /// Whether a running cast blocks instant abilities too.
        slot_all: bool,
        /// How many ticks early an act may be sent and still be queued.
        queue: Tick,
        /// Whether the game is played on timelines: it has foresight, or abilities that a plan can cut short.
        plans: bool,
        /// The stats.
        stats: Vec<Guarded>,
        /// The pools.
        pools: Vec<Guarded>,
        /// The tables.
        tables: Vec<Guarded>,
        /// The hand, the draw pile, the discards, and then the catalog's own piles.
        piles: Vec<Guarded>,
        /// The names of the links.
        links: Vec<String>,
        /// The names of the tags.
        tags: Vec<String>,
        /// The names of the shared cooldowns.
        groups: Vec<String>,
        /// The names of the cues.
        cues: Vec<String>,
        /// The names of the roles.
        roles: Vec<String>,
        /// The questions that the rules may ask.
        questions: Vec<QuestionInfo>,
        /// The effects.
        effects: Vec<EffectInfo>,
        /// The abilities.
        abilities: Vec<AbilityInfo>,
        /// The archetypes.
        archetypes: Vec<ArchetypeInfo>,
    } + extras {
        /// The names of a match's sides. It is empty unless the encounter is a match.
        1 => sides: Vec<String>,
        /// The obstacles, if the room has any.
        2 => map: Option<MapInfo>,
        /// The stat that is how far an entity sees for its side, if the game has team vision.
        3 => vision: Option<StatId>,
        /// The stat that is how fast an entity's casts run, if they do not all run at 1.
        4 => clock: Option<StatId>,
    }

    /// A room's obstacles. Each point is an x and a y.
    MapInfo {
        /// Its name in the catalog.
        name: String,
        /// The least and the greatest corner of a map from a Tiled file, in which y runs downward.
        edge: Option<[[Micros; 2]; 2]>,
        /// Lines with no thickness.
        walls: Vec<Vec<[Micros; 2]>>,
        /// The outlines of what is filled, and of the holes in it. None crosses another.
        blocks: Vec<Vec<[Micros; 2]>>,
        /// The round obstacles.
        pillars: Vec<Pillar>,
        /// [`View::is_open`] tells which are open.
        doors: Vec<DoorInfo>,
    }

    /// A round obstacle.
    Pillar {
        /// Its centre.
        centre: [Micros; 2],
        /// Its radius.
        radius: Micros,
    }

    /// A line that is a wall while it is closed.
    DoorInfo {
        /// Its name in the catalog.
        name: String,
        /// Its two ends.
        ends: [[Micros; 2]; 2],
    }

    /// Ground of a fixed size that an ability acts on, to show while it is cast.
    AreaInfo {
        /// Its shape.
        shape: AreaShape,
        /// Its radius or its length.
        length: Micros,
        /// The width of a line or a missile, or the degrees of a cone.
        breadth: Micros,
        /// Whether a circle lies round the aim, and not round the caster.
        at_aim: bool,
        /// Whether it acts on its caster's enemies.
        hostile: bool,
        /// Whether it spares those whom an obstacle hides from its centre, or from its caster if it is no circle.
        needs_sight: bool,
    }

    /// A dash that depends only on the aim.
    DashInfo {
        /// Its speed, in units a second.
        speed: Micros,
        /// How far it goes. With `None`, it goes to the aim.
        distance: Option<Micros>,
        /// Whether it goes the way that its caster faces, and not toward the aim.
        along_facing: bool,
        /// Whether it ends where it touches the entity that it is aimed at.
        follows: bool,
        /// Whether it passes through obstacles.
        passes_obstacles: bool,
        /// Whether its caster makes it even while held still.
        unstoppable: bool,
    }

    /// A stat, a pool, a table or a pile.
    Guarded {
        /// Its name, which is empty if nobody may see it.
        name: String,
        /// Who is sent its values.
        seen_by: SeenBy,
    }

    /// A question that the rules may ask a player.
    QuestionInfo {
        /// Its name in the catalog.
        name: String,
        /// The words to show.
        text: String,
    }

    /// What clients know of an effect.
    EffectInfo {
        /// Its name, which is empty if nobody may see it.
        name: String,
        /// Who is sent its instances.
        seen_by: SeenBy,
        /// Its tags.
        tags: Vec<TagId>,
        /// Its holder cannot use abilities that have any of these tags.
        blocks: Vec<TagId>,
        /// If present, its holder cannot move, and can use only abilities that have one of these tags.
        stuns_except: Option<Vec<TagId>>,
        /// Whether it stops its holder from walking.
        roots: bool,
        /// What its rules may do.
        hints: Hints,
    } + extras {
        /// Whether it outlives its holder's death.
        1 => persists: bool,
        /// The name to show, or "" if the catalog gives none.
        2 => display_name: String,
        /// Its description, or "".
        3 => text: String,
        /// The key of its icon, or "".
        4 => icon: String,
        /// Whether it takes its holder out of its player's control.
        5 => drives: bool,
        /// Whether it keeps enemies from aiming at its holder.
        6 => untargetable: bool,
    }

    /// What clients know of an ability. A figure that the rules work out for each use is `None`.
    /// [`Entity::figures`] has the figures as they are for one entity.
    AbilityInfo {
        /// Its name.
        name: String,
        /// Its tags.
        tags: Vec<TagId>,
        /// What it can be aimed at.
        targeting: Targeting,
        /// Its reach from the caster's centre to the edge of the target's body.
        range: Option<Micros>,
        /// The choices that an order for it makes.
        takes: Vec<Choice>,
        /// What the caster itself pays.
        costs: Vec<Cost>,
        /// The message of each requirement.
        requires: Vec<String>,
        /// Its cooldown, in millionths of a tick.
        cooldown: Option<Micros>,
        /// How many uses it stores, or 0 if it has no cooldown of its own.
        charges: u32,
        /// The shared cooldowns that it starts and waits for.
        shares: Vec<GroupId>,
        /// Its wind-up, in millionths of a tick.
        windup: Option<Micros>,
        /// Its channel, in millionths of a tick.
        channel: Option<Micros>,
        /// Whether it has neither a wind-up nor a channel.
        instant: bool,
        /// Whether it channels until it is released or stopped. If so, it cannot be planned.
        open: bool,
        /// Whether it may be used during another cast.
        off_cast: bool,
        /// Whether moving stops it.
        interrupted_by_moving: bool,
        /// Whether it ignores interrupts.
        uninterruptible: bool,
        /// Whether its channel may be finished early.
        releasable: bool,
        /// Whether a plan may cut it short.
        cancellable: bool,
        /// Whether it launches a missile.
        flies: bool,
        /// What its rules may do.
        hints: Hints,
    } + extras {
        /// The name to show, or "" if the catalog gives none.
        1 => display_name: String,
        /// Its description, or "".
        2 => text: String,
        /// The key of its icon, or "".
        3 => icon: String,
        /// Whether an obstacle between the caster and the aim refuses it.
        4 => needs_sight: bool,
        /// The ground that it acts on, as far as the catalog fixes that.
        5 => areas: Vec<AreaInfo>,
        /// Whether nothing turns its caster while it is cast.
        6 => holds_facing: bool,
        /// Whether its cooldown begins when it starts, and not when it goes off.
        7 => cooldown_from_start: bool,
        /// The length of each of `shares`, in millionths of a tick.
        8 => share_lengths: Vec<Option<Micros>>,
        /// The pools that pay when it starts, and not when it goes off.
        9 => paid_at_start: Vec<PoolId>,
        /// Whether `windup` is absent because the rules work it out.
        10 => computes_windup: bool,
        /// Whether `channel` is absent because the rules work it out.
        11 => computes_channel: bool,
        /// The dash that its caster always makes when it goes off.
        12 => dash: Option<DashInfo>,
        /// The speed of the missile that it always launches when it goes off, in units a second.
        13 => missile_speed: Option<Micros>,
/// Whether its own rules may stop it when it starts or goes off.
14 => may_fail: bool,
    }

    /// A whole number, or a card from a pile.
    Choice {
        /// Its name in the catalog.
        name: String,
        /// The pile to choose a card from, or `None` for a number.
        pile: Option<PileId>,
        /// The lowest number allowed.
        low: Option<i64>,
        /// The highest number allowed.
        high: Option<i64>,
    }

    /// What an ability takes from one of its caster's pools.
    Cost {
        /// The pool that pays.
        pool: PoolId,
        /// How much it pays.
        amount: Option<Micros>,
    }

    /// What the rules of an ability or an effect may do, for bots and icons. An ability's `damages` and `heals` include
    /// those of the public effects that it applies.
    Hints {
        /// It may deal damage.
        damages: bool,
        /// It may heal.
        heals: bool,
        /// It may stop a cast.
        interrupts: bool,
        /// It may revive the dead.
        revives: bool,
        /// It may spawn entities.
        summons: bool,
        /// It may act on every entity of a selection.
        area: bool,
        /// The public effects that it applies directly.
        applies: Vec<EffectId>,
        /// The public effects that it removes by name.
        removes: Vec<EffectId>,
        /// The tags by which it removes effects.
        removes_tagged: Vec<TagId>,
    }

    /// What clients know of an archetype.
    ArchetypeInfo {
        /// Its name.
        name: String,
        /// The archetype that it extends.
        parent: Option<ArchetypeId>,
        /// The radius of its body.
        radius: Micros,
        /// The abilities that it starts with.
        grants: Vec<AbilityId>,
        /// Whether it has abilities or cards.
        playable: bool,
    } + extras {
        /// The name to show, or "" if the catalog gives none.
        1 => display_name: String,
        /// Its description, or "".
        2 => text: String,
        /// The key of its icon, or "".
        3 => icon: String,
    }
}

impl AbilityInfo {
    /// Returns the sum of its costs on a pool, or `None` if the rules work one of them out.
    pub fn cost(&self, pool: PoolId) -> Option<Micros> {
        let mut costs = self.costs.iter().filter(|cost| cost.pool == pool);
        costs.try_fold(0, |sum: Micros, cost| Some(sum.saturating_add(cost.amount?.max(0))))
    }
}

macro_rules! lookups {
    ($($list:ident: $id:ident, $find:ident, $name:ident, |$item:ident| $text:expr;)*) => {
        impl Summary {$(
            #[doc = concat!("Looks a name up in `", stringify!($list), "`.")]
            pub fn $find(&self, name: &str) -> Option<$id> {
                let at = self.$list.iter().position(|$item| $text == *name && !name.is_empty())?;
                Some($id(at as u32))
            }

            /// Returns the name that has this id, or "" if there is none.
            pub fn $name(&self, id: $id) -> &str {
                self.$list.get(id.index()).map_or("", |$item| &$text)
            }
        )*}
    };
}

lookups! {
    stats: StatId, find_stat, stat_name, |item| item.name;
    pools: PoolId, find_pool, pool_name, |item| item.name;
    tables: TableId, find_table, table_name, |item| item.name;
    piles: PileId, find_pile, pile_name, |item| item.name;
    links: LinkId, find_link, link_name, |item| item[..];
    tags: TagId, find_tag, tag_name, |item| item[..];
    cues: CueId, find_cue, cue_name, |item| item[..];
    roles: RoleId, find_role, role_name, |item| item[..];
    questions: QuestionId, find_question, question_name, |item| item.name;
    effects: EffectId, find_effect, effect_name, |item| item.name;
    abilities: AbilityId, find_ability, ability_name, |item| item.name;
    archetypes: ArchetypeId, find_archetype, archetype_name, |item| item.name;
}

impl Summary {
    /// Looks an ability up.
    pub fn ability(&self, id: AbilityId) -> Option<&AbilityInfo> {
        self.abilities.get(id.index())
    }

    /// Looks an effect up.
    pub fn effect(&self, id: EffectId) -> Option<&EffectInfo> {
        self.effects.get(id.index())
    }

    /// Looks an archetype up.
    pub fn archetype(&self, id: ArchetypeId) -> Option<&ArchetypeInfo> {
        self.archetypes.get(id.index())
    }

    /// Returns a refusal in the designer's words if it has any, and otherwise in the standard ones.
    pub fn explain(&self, refused: Refused) -> String {
        let own = refused.requirement.and_then(|(ability, line)| self.ability(ability)?.requires.get(line as usize));
        own.cloned().unwrap_or_else(|| refused.reason.to_string())
    }

    /// Converts millionths of a tick to seconds of game time.
    pub fn seconds(&self, time: Micros) -> f64 {
        from_micros(time) / f64::from(self.rate.max(1))
    }
}
