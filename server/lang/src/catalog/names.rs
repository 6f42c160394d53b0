//! The names behind ids. Files store these, so that they do not depend on how a compiler numbers declarations.

use std::borrow::Cow;

use super::Catalog;
use super::ids::*;

impl Catalog {
    /// The name of an id, which no other id of its kind has. None if the id is out of range.
    #[inline]
    pub fn name_of(&self, kind: IdKind, index: u32) -> Option<Cow<'_, str>> {
        let name = match kind {
            IdKind::StatId => &self.stats.get(StatId(index))?.name,
            IdKind::PoolId => &self.pools.get(PoolId(index))?.name,
            IdKind::LinkId => &self.links.get(LinkId(index))?.name,
            IdKind::TableId => &self.tables.get(TableId(index))?.name,
            IdKind::PileId => &self.piles.get(PileId(index))?.name,
            IdKind::StageId => &self.stages.get(StageId(index))?.name,
            IdKind::TagId => &self.tags.get(TagId(index))?.name,
            IdKind::GroupId => &self.groups.get(GroupId(index))?.name,
            IdKind::CueId => &self.cues.get(CueId(index))?.name,
            IdKind::QuestionId => &self.questions.get(QuestionId(index))?.name,
            IdKind::RoleId => &self.roles.get(RoleId(index))?.name,
            IdKind::EffectId => &self.effects.get(EffectId(index))?.name,
            IdKind::AbilityId => &self.abilities.get(AbilityId(index))?.name,
            IdKind::ArchetypeId => &self.archetypes.get(ArchetypeId(index))?.name,
            IdKind::EncounterId => &self.encounters.get(EncounterId(index))?.name,
            IdKind::AwardId => &self.awards.get(AwardId(index))?.name,
            IdKind::DoorId => &self.doors.get(DoorId(index))?.name,
            IdKind::SymbolId => &self.symbols.get(SymbolId(index))?.name,
            // A rule has no name of its own, so it goes by its effect and its place there.
            IdKind::RuleId => {
                let effect = &self.effects[self.rules.get(RuleId(index))?.effect];
                return Some(format!("{}#{}", effect.name, effect.rules.binary_search(&RuleId(index)).ok()?).into());
            }
            // Only compiled expressions hold these.
            IdKind::KeepName | IdKind::MapId | IdKind::MarkId => return None,
        };
        Some(name.into())
    }
}
