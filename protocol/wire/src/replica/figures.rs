//! An ability's numbers as they are for one entity.

use crate::fact::ActorKind;
use crate::*;

/// An ability's numbers under one entity's ranks and modifiers. A figure is `None` if the ability lacks it, or the rules
/// work it out for each use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Figures {
    /// The highest rank at which it is granted, or 0 if it is not granted.
    pub rank: u32,
    /// How many uses it stores, or 0 if it has no cooldown of its own.
    pub charges: u32,
    /// Its reach from the caster's centre to the edge of the target's body.
    pub range: Option<Micros>,
    /// Its wind-up, in millionths of a tick.
    pub windup: Option<Micros>,
    /// Its channel, in millionths of a tick.
    pub channel: Option<Micros>,
    /// Its cooldown, in millionths of a tick.
    pub cooldown: Option<Micros>,
}

impl<'a> Entity<'a> {
    fn own_figures(self, ability: AbilityId) -> impl Iterator<Item = OwnFigure> + 'a {
        let item = u64::from(ability.0);
        self.view.replica.store.items(ActorKind::Figure.into(), self.id.0, item..=item).map(|(_, figure)| figure)
    }

    /// Returns an ability's present numbers. Only its owner is told of ranks and modifiers, so others get the summary's.
    pub fn figures(self, ability: AbilityId) -> Figures {
        let Some(&AbilityInfo { charges, range, windup, channel, cooldown, .. }) = self.view.summary().ability(ability)
        else {
            return Figures::default();
        };
        let mut figures = Figures { rank: self.is_granted(ability).into(), charges, range, windup, channel, cooldown };
        for OwnFigure { figure, value, .. } in self.own_figures(ability) {
            match figure {
                Figure::Rank => figures.rank = value as u32,
                Figure::Charges => figures.charges = value as u32,
                Figure::Range => figures.range = Some(value),
                Figure::Windup => figures.windup = Some(value),
                Figure::Channel => figures.channel = Some(value),
                Figure::Cooldown => figures.cooldown = Some(value),
                Figure::Cost | Figure::Other(_) => {}
            }
        }
        figures
    }

    /// Returns what an ability would now take from one of its pools, or `None` if the rules work that out for each use.
    pub fn cost(self, ability: AbilityId, pool: PoolId) -> Option<Micros> {
        let own = self.own_figures(ability).find(|own| (own.figure, own.pool) == (Figure::Cost, pool));
        own.map(|own| own.value).or_else(|| self.view.summary().ability(ability)?.cost(pool))
    }
}
