//! Charges and shared cooldowns.

use ledger_lang::catalog::{Ability, AbilityId, Cooldown, Figure};

use super::{EvalContext, Handle, SimContext};
use crate::output::Part;
use crate::state::{Charges, CooldownKey, size};
use crate::units::*;

impl SimContext<'_> {
    pub(super) fn charges(&self, who: Handle, ability: AbilityId) -> usize {
        let Some(Cooldown { charges, .. }) = self.catalog().abilities[ability].cooldown else { return 1 };
        self.modification(who, ability, Figure::Charges).map_or(charges, |it| it.apply_to_charges(charges)) as usize
    }

    /// The time until its next charge returns, and 0 with none out.
    pub(super) fn recharge(&self, who: Handle, ability: AbilityId) -> Micros {
        let next = self.cooldowns(who).spent(CooldownKey::Ability(ability), self.now()).first();
        next.map_or(0, |next| next - moment(self.now()))
    }

    /// When it will have a charge, if it has none now.
    fn next_charge(&self, who: Handle, ability: AbilityId) -> Option<Micros> {
        let spent = self.cooldowns(who).spent(CooldownKey::Ability(ability), self.now());
        spent.first()?;
        spent.get(spent.len().checked_sub(self.charges(who, ability))?).copied()
    }

    pub(super) fn own_cooldown_left(&self, who: Handle, ability: AbilityId) -> Micros {
        self.next_charge(who, ability).map_or(0, |time| time - moment(self.now()))
    }

    /// The tick from which neither its own cooldown nor a shared one holds it.
    pub(super) fn ready_tick(&self, who: Handle, ability: AbilityId) -> Tick {
        let groups = self.catalog().abilities[ability].shares.iter().map(|(group, _)| CooldownKey::Group(*group));
        let shared = groups.filter_map(|key| self.cooldowns(who).spent(key, self.now()).last().copied());
        shared.chain(self.next_charge(who, ability)).max().map_or(0, due_tick)
    }

    pub(super) fn edit_cooldown(&mut self, who: Handle, key: CooldownKey, edit: impl FnOnce(&mut Charges, Micros)) {
        let now = self.now();
        let keys = self.cooldowns(who).0.len();
        edit(self.cooldowns_mut(who).current(key, now), moment(now));
        self.scratch.work += keys as u64;
        self.grow(if self.cooldowns(who).0.len() > keys { size::ROW } else { size::CARD });
        self.mark_changed(who, Part::Cooldown(key));
        self.retry_waiting_acts(who);
    }

    /// Spends a charge, if its cooldown is one that begins at this point of the use.
    pub(super) fn begin_cooldown(&mut self, who: Handle, ability: AbilityId, starting: bool, eval: &EvalContext) {
        let cooldown = self.catalog().abilities[ability].cooldown.as_ref();
        let Some(cooldown) = cooldown.filter(|cooldown| cooldown.from_start == starting) else { return };
        let length @ 1.. = self.modified_length(who, ability, Figure::Cooldown, &cooldown.length, eval) else { return };
        self.edit_cooldown(who, CooldownKey::Ability(ability), |charges, now| {
            let from = charges.returns.last().copied().unwrap_or(now);
            charges.returns.push(snap(from.saturating_add(length)));
        });
    }

    pub(super) fn begin_shared_cooldowns(
        &mut self,
        who: Handle,
        ability: &Ability,
        serial: Serial,
        eval: &EvalContext,
    ) {
        for (group, length) in &ability.shares {
            let length @ 1.. = self.length(length, eval) else { continue };
            self.edit_cooldown(who, CooldownKey::Group(*group), |charges, now| {
                let ends = now.saturating_add(length).max(charges.returns.pop().unwrap_or(0));
                charges.returns.push(ends);
                charges.begun_by = serial;
            });
        }
    }

    /// Those that this use began, and no later one has.
    pub(super) fn clear_shared_cooldowns(&mut self, who: Handle, ability: &Ability, serial: Serial) {
        for key in ability.shares.iter().map(|(group, _)| CooldownKey::Group(*group)) {
            if self.cooldowns(who).get(key).is_some_and(|charges| charges.begun_by == serial) {
                self.edit_cooldown(who, key, |charges, _| charges.returns.clear());
            }
        }
    }

    pub(super) fn reset_cooldown(&mut self, who: Handle, ability: AbilityId) {
        let key = CooldownKey::Ability(ability);
        if !self.cooldowns(who).spent(key, self.now()).is_empty() {
            self.edit_cooldown(who, key, |charges, _| charges.returns.clear());
        }
    }

    /// Sets the time until the next charge, and the later ones move with it. With none spent, it spends one.
    pub(super) fn set_cooldown(&mut self, who: Handle, ability: AbilityId, left: Micros) {
        let key = CooldownKey::Ability(ability);
        if left <= 0 && self.cooldowns(who).spent(key, self.now()).is_empty() {
            return;
        }
        self.edit_cooldown(who, key, |charges, now| {
            if charges.returns.is_empty() {
                charges.returns.push(now);
            }
            let shift = left - (charges.returns[0] - now);
            charges.returns.iter_mut().for_each(|time| *time = snap(time.saturating_add(shift).max(now)));
        });
    }
}
