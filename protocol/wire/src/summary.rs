//! What a client is told of the catalog. An id is a position in one of these lists.
//!
//! A figure that the rules work out for each use is absent. What is seen by none keeps its place and nothing else.

use serde::{Deserialize, Serialize};

use crate::*;

macro_rules! described {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }
    )*};
}

described! {
    Summary {
        /// Ticks in a second of game time.
        rate: u32,
        /// None in an open arena.
        encounter: Option<String>,
        /// The least and the greatest x and y.
        arena: Option<[[Micros; 2]; 2]>,
        /// The pool that hits change, and whose emptying kills.
        damage: Option<PoolId>,
        /// The link whose value is an entity's side.
        allegiance: Option<LinkId>,
        /// The stat that is walking speed, in units a second. None if nothing walks.
        movement: Option<StatId>,
        /// A running cast holds off instants too.
        slot_all: bool,
        /// How many ticks early an act may be sent and still be queued.
        queue: Tick,
        /// The game is played by planning: it has foresight, or abilities that a plan can cut short.
        plans: bool,
        stats: Vec<Guarded>,
        pools: Vec<Guarded>,
        tables: Vec<Guarded>,
        piles: Vec<Guarded>,
        links: Vec<String>,
        tags: Vec<String>,
        groups: Vec<String>,
        cues: Vec<String>,
        roles: Vec<String>,
        questions: Vec<QuestionInfo>,
        effects: Vec<EffectInfo>,
        abilities: Vec<AbilityInfo>,
        archetypes: Vec<ArchetypeInfo>,
    }

    /// A stat, a pool, a table or a pile.
    Guarded {
        name: String,
        seen_by: SeenBy,
    }

    QuestionInfo {
        name: String,
        text: String,
    }

    EffectInfo {
        name: String,
        seen_by: SeenBy,
        tags: Vec<TagId>,
        /// It refuses abilities that have any of these tags.
        blocks: Vec<TagId>,
        /// It refuses moving, and all abilities but those with one of these tags.
        stuns_except: Option<Vec<TagId>>,
        roots: bool,
        hints: Hints,
    }

    AbilityInfo {
        name: String,
        tags: Vec<TagId>,
        targeting: Targeting,
        /// To the edge of the target's body.
        range: Option<Micros>,
        takes: Vec<Choice>,
        /// What the caster itself pays.
        costs: Vec<Cost>,
        /// The message of each requirement.
        requires: Vec<String>,
        /// In millionths of a tick, as are `windup` and `channel`.
        cooldown: Option<Micros>,
        /// 0 if it has no cooldown.
        charges: u32,
        shares: Vec<GroupId>,
        windup: Option<Micros>,
        channel: Option<Micros>,
        instant: bool,
        /// It channels until it is released or stopped, so it cannot be planned.
        open: bool,
        off_cast: bool,
        interrupted_by_moving: bool,
        uninterruptible: bool,
        releasable: bool,
        cancellable: bool,
        flies: bool,
        hints: Hints,
    }

    /// A whole number, or a card from a pile.
    Choice {
        name: String,
        pile: Option<PileId>,
        low: Option<i64>,
        high: Option<i64>,
    }

    Cost {
        pool: PoolId,
        amount: Option<Micros>,
    }

    /// What its statements may do, with those of the public effects that it applies: enough for a bot or an icon.
    Hints {
        damages: bool,
        heals: bool,
        interrupts: bool,
        revives: bool,
        summons: bool,
        /// It does something to all of a selection.
        area: bool,
        /// What it applies itself.
        applies: Vec<EffectId>,
        removes: Vec<EffectId>,
        removes_tagged: Vec<TagId>,
    }

    ArchetypeInfo {
        name: String,
        parent: Option<ArchetypeId>,
        radius: Micros,
        grants: Vec<AbilityId>,
        /// It has abilities or cards.
        playable: bool,
    }
}

macro_rules! lookups {
    ($($list:ident: $id:ident, $find:ident, $name:ident, |$item:ident| $text:expr;)*) => {
        impl Summary {$(
            pub fn $find(&self, name: &str) -> Option<$id> {
                let at = self.$list.iter().position(|$item| $text == *name && !name.is_empty())?;
                Some($id(at as u32))
            }

            /// Empty if there is none.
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
    pub fn ability(&self, id: AbilityId) -> Option<&AbilityInfo> {
        self.abilities.get(id.index())
    }

    pub fn effect(&self, id: EffectId) -> Option<&EffectInfo> {
        self.effects.get(id.index())
    }

    pub fn archetype(&self, id: ArchetypeId) -> Option<&ArchetypeInfo> {
        self.archetypes.get(id.index())
    }

    /// A refusal in the designer's words if it has any, and otherwise in ours.
    pub fn explain(&self, refused: Refused) -> String {
        let own = refused.requirement.and_then(|(ability, line)| self.ability(ability)?.requires.get(line as usize));
        own.cloned().unwrap_or_else(|| refused.reason.to_string())
    }

    /// Millionths of a tick as seconds of game time.
    pub fn seconds(&self, time: Micros) -> f64 {
        from_micros(time) / f64::from(self.rate.max(1))
    }
}
