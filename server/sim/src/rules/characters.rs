//! Brings characters into a room, and keeps their progress until a result or a departure has it.

use ledger_lang::catalog::AwardId;

use super::applying::Application;
use super::numbers::in_range;
use super::{Evaluated, Handle, SimContext};
use crate::character::{Character, Progress, SavedInstance, SavedParts};
use crate::ending::{Departure, Ending};
use crate::input::Denial;
use crate::output::Event;
use crate::state::{Awards, CooldownKey, size};
use crate::units::*;

impl SimContext<'_> {
    /// Refuses a character that could not be made whole.
    pub fn check_character(&self, character: &Character) -> Result<(), Denial> {
        let (catalog, limits) = (self.catalog(), self.room.setup.limits);
        if !character.fits(catalog) {
            return Err(Denial::BadCharacter);
        }
        let effects = catalog.archetypes[character.archetype].has.iter().chain(&character.effects);
        let effects = effects.chain(character.instances.iter().map(|instance| &instance.effect));
        let values = effects.clone().map(|&it| catalog.effects[it].keeps.len() + catalog.effects[it].beats.len());
        let (count, values) =
            (effects.count(), values.sum::<usize>() + catalog.stats.len() + catalog.links.len() + catalog.pools.len());
        let bytes = size::PLAYER + 2 * size::ENTITY + size::INSTANCE * count as u64 + size::VALUE * values as u64;
        let fits = self.index.instances + count <= limits.effects as usize && self.has_space_for(bytes);
        if fits { Ok(()) } else { Err(Denial::NoSpace) }
    }

    pub(super) fn restore_instance(&mut self, who: Handle, saved: &SavedInstance) {
        let SavedInstance { effect, stacks, remaining, ref keeps, innate } = *saved;
        let application = Application {
            source: Some(who),
            length: remaining,
            keeps,
            saved_stacks: Some(stacks),
            ..Application::of(effect)
        };
        self.apply_quietly(who, &application, innate);
    }

    /// The caller drops the crossings.
    pub(super) fn restore_pools_and_cooldowns(&mut self, who: Handle, character: &Character) {
        let damage = self.catalog().damage;
        let pools = character.pools.iter().filter(|&&(pool, value)| value > 0 || Some(pool) != damage);
        pools.for_each(|&(pool, value)| self.set_pool_quietly(who, pool, value));
        for (ability, returns) in &character.cooldowns {
            self.edit_cooldown(who, CooldownKey::Ability(*ability), |charges, now| {
                charges.returns = returns.iter().map(|&left| snap(now.saturating_add(left.max(0)))).collect();
            });
        }
    }

    pub(super) fn award(&mut self, who: Handle, award: AwardId, amount: Micros) -> Evaluated<()> {
        let (total, kinds) = (self.actor(who).awards.get(award), self.actor(who).awards.0.len());
        in_range(from_micros(total) + from_micros(amount))?;
        if amount != 0 {
            self.reserve(if total == 0 { size::CARD } else { 0 })?;
            self.scratch.work += kinds as u64;
            self.actor_mut(who).awards.add(award, amount);
            self.emit(Event::Awarded { award, actor: who.id(), amount });
        }
        Ok(())
    }

    fn progress(&self, id: SeatId) -> Option<Progress> {
        let seat = &self.room.seats[id.0 as usize];
        let parts = self.present(seat.actor).map(|who| SavedParts {
            actor: self.actor(who),
            stats: self.stats(who),
            pools: self.pools(who),
            effects: self.effects(who),
            cooldowns: self.cooldowns(who),
        });
        seat.progress(id, self.catalog(), self.now(), parts)
    }

    /// Notes in a seat what its actor has gained, before that actor goes.
    pub(super) fn keep_progress(&mut self, id: SeatId) {
        let Some(progress) = self.catalog().has_progress().then(|| self.progress(id)).flatten() else { return };
        self.scratch.work += 8 * progress.character.instances.len() as u64;
        let seat = &mut self.room.seats[id.0 as usize];
        (seat.character, seat.awards) = (Some(progress.character), progress.awards);
    }

    /// Gives the result of the fight in progress, if there is one. The next attempt goes on from the characters in it.
    pub(super) fn report_ending(&mut self) {
        let Some(ending) = Ending::of(self.room, &|seat| self.progress(seat)) else { return };
        self.output.push_ending(ending);
        if !self.catalog().has_progress() {
            return;
        }
        for id in (0..self.room.seats.len() as u32).map(SeatId) {
            self.keep_progress(id);
            let seat = &mut self.room.seats[id.0 as usize];
            (seat.awards, seat.reports) =
                (Awards::default(), seat.reports.saturating_add(seat.player.is_some().into()));
        }
    }

    pub(super) fn report_departure(&mut self, id: SeatId) {
        let departure = Departure::of(self.catalog, self.room, id, &|seat| self.progress(seat));
        self.output.departures.extend(departure);
    }
}
