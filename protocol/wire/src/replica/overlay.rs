//! What a client shows in place of the server's facts.

use std::collections::BTreeMap;

use crate::*;

/// A correction shrinks to about a third in this many seconds.
const EASING: f64 = 0.1;

/// The forecast of the player's own entity, and the corrections of everyone's positions.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overlay {
    pub entity: Option<EntityId>,
    /// How many ticks ahead of the room that entity is shown. Its states' times are this much earlier than the server's.
    pub lead: Tick,
    /// In the order of time. Each holds until the next.
    pub states: Vec<OwnState>,
    /// The gaps between what was shown and what the server then said, in whole units.
    pub gaps: BTreeMap<EntityId, [f64; 2]>,
    /// When the gaps were measured, in seconds.
    pub gaps_since: f64,
}

/// The facts about the player's own entity that its commands change.
#[derive(Clone, Debug, Default)]
pub(crate) struct OwnState {
    pub from: Tick,
    pub motion: Motion,
    pub cast: Option<Cast>,
    pub pools: Vec<PoolState>,
    /// Each has the item of its [`CooldownKey`].
    pub charges: Vec<(u64, Charge)>,
    /// Those that the server has yet to tell of.
    pub missiles: Vec<Missile>,
}

impl Overlay {
    pub(crate) fn state(&self, tick: Tick) -> Option<&OwnState> {
        self.states.iter().rfind(|state| state.from <= tick).or(self.states.first())
    }

    /// Returns what is left of an entity's gap.
    pub(crate) fn gap(&self, entity: EntityId, seconds: f64) -> [Micros; 2] {
        let share = || ((self.gaps_since - seconds).min(0.0) / EASING).exp();
        self.gaps.get(&entity).map_or([0; 2], |gap| gap.map(|part| to_micros(part * share())))
    }

    /// Moves the states earlier, so that each reads on a tick as it did `lead` ticks later.
    pub(crate) fn bring_forward(&mut self, lead: Tick) {
        self.lead = lead;
        let earlier = |tick: &mut Tick| *tick = tick.saturating_sub(lead);
        for OwnState { from, motion, cast, pools, charges, .. } in &mut self.states {
            [from, &mut motion.since, &mut motion.until].into_iter().for_each(earlier);
            cast.iter_mut().for_each(|cast| earlier(&mut cast.since));
            pools.iter_mut().for_each(|pool| earlier(&mut pool.since));
            for (_, charge) in charges {
                earlier(&mut charge.began);
                charge.returns = charge.returns.saturating_sub(moment(lead));
            }
        }
    }
}
