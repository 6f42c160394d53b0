//! An ability's numbers as they are for one entity, to show to its owner.

use ledger_lang::catalog::*;
use smallvec::SmallVec;

use super::ActorView;
use crate::state::Stats;
use crate::units::*;

/// It leaves out what secrets do. A figure is `None` if the ability lacks it, or it depends on more than the entity's
/// own stats and ranks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Figures {
    /// 0 for a card that is not granted.
    pub rank: u32,
    /// 0 if it has no cooldown.
    pub charges: u32,
    pub range: Option<Micros>,
    pub windup: Option<Micros>,
    pub channel: Option<Micros>,
    pub cooldown: Option<Micros>,
    /// What the entity itself pays, once for each pool.
    pub costs: SmallVec<[(PoolId, Option<Micros>); 4]>,
}

impl ActorView<'_> {
    pub fn figures(&self, id: AbilityId) -> Figures {
        let (ability, talents) = (&self.catalog.abilities[id], &self.part::<Stats>().talents);
        let modification = |figure| talents.shown_modification(self.catalog, id, figure);
        let modified = |figure, own: f64| to_micros(modification(figure).map_or(own, |it| it.apply(own)));
        let read = |figure, own: Option<&Property<Num>>| Some(modified(figure, self.evaluate(&own?.value)?));
        let mut costs = SmallVec::<[(PoolId, Option<f64>); 4]>::new();
        for cost in ability.own_costs() {
            let amount = self.evaluate(&cost.amount.value).map(|amount| amount.max(0.0));
            match costs.iter_mut().find(|sum| sum.0 == cost.pool) {
                Some((_, sum)) => *sum = sum.zip(amount).map(|(sum, amount)| sum + amount),
                None => costs.push((cost.pool, amount)),
            }
        }
        let (cooldown, charges) = (ability.cooldown.as_ref(), modification(Figure::Charges));
        Figures {
            rank: self.shown_rank(id),
            charges: cooldown.map_or(0, |own| charges.map_or(own.charges, |it| it.apply_to_charges(own.charges))),
            range: read(Figure::Range, ability.range.as_ref()),
            windup: read(Figure::Windup, ability.windup.as_ref()),
            channel: read(Figure::Channel, ability.timed_channel()),
            cooldown: read(Figure::Cooldown, cooldown.map(|cooldown| &cooldown.length)),
            costs: costs.into_iter().map(|(pool, sum)| (pool, sum.map(|sum| modified(Figure::Cost, sum)))).collect(),
        }
    }

    fn shown_rank(&self, ability: AbilityId) -> u32 {
        match self.part::<Stats>().talents.rank(ability) {
            // The owner is told what it can use, whatever grants that.
            Some(state) => state.shown.max(state.rank.min(1)),
            None => crate::rules::grants(self.catalog, self.part(), self.part()).any(|it| it == ability).into(),
        }
    }

    fn evaluate(&self, number: &Num) -> Option<f64> {
        let stat = |stat: StatId| {
            (self.catalog.stats[stat].seen_by != SeenBy::None).then(|| &self.part::<Stats>().each[stat.index()])
        };
        let read = |leaf: &Num| match *leaf {
            Num::Stat(Ent::Holder, id) => Some(from_micros(stat(id)?.value)),
            Num::Base(Ent::Holder, id) => Some(from_micros(stat(id)?.base)),
            Num::Rank(Ent::Holder, AbilityExpr::Const(ability)) => Some(self.shown_rank(ability?).into()),
            Num::ArchetypeName(Ent::Holder) => Some(self.catalog.archetypes[self.archetype()?].symbol.0.into()),
            _ => None,
        };
        Evaluator::new(&read).number(number)
    }
}
