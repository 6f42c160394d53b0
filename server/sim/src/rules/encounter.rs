//! Sets an encounter up, starts it, judges it and resets it.

use ledger_lang::catalog::*;
use ledger_lang::reason::{Refusal, Standing};

use super::{Access, EvalContext, SimContext};
use crate::ending::Ending;
use crate::input::{Denial, Mode};
use crate::output::{Change, Event};
use crate::state::Fight;
use crate::timer_queue::TimerKind;
use crate::units::*;

pub fn update_encounter(access: Access) {
    let mut ctx = access.context();
    if ctx.timer_queue.begin_for_room(TimerKind::Encounter) {
        if ctx.reset_tick().is_some_and(|tick| tick <= ctx.now()) {
            let _ = ctx.reset_encounter();
        }
        ctx.check_encounter();
    } else {
        ctx.check_encounter_if_dirty();
    }
}

impl<'w> SimContext<'w> {
    pub(super) fn encounter(&self) -> Option<&'w Encounter> {
        self.room.fight.as_ref().map(|fight| &self.catalog().encounters[fight.encounter])
    }

    /// Does nothing in a room with no encounter.
    pub fn set_up_encounter(&mut self, attempt: u64) {
        let Mode::Encounter(id) = self.room.setup.mode else { return };
        let (standing, since) = (Standing::Waiting, self.now());
        self.room.fight = Some(Fight { encounter: id, attempt, standing, since, started: None, named: Vec::new() });
        self.record_change(Change::Fight);
        self.emit(Event::Standing(standing));
        for (at, (_, spec)) in self.catalog().encounters[id].makes.iter().enumerate() {
            self.make_named(at, spec);
        }
        self.set_up_seats();
    }

    fn make_named(&mut self, at: usize, spec: &Property<SpawnSpec>) {
        let name = |ctx: &mut Self, who| {
            if let Some(fight) = &mut ctx.room.fight {
                fight.named.resize(at + 1, None);
                fight.named[at] = who;
            }
        };
        name(self, None);
        let made = self.scoped(&EvalContext::default(), |ctx, eval| ctx.blueprint(&spec.value, eval));
        let made = made.and_then(|blueprint| {
            self.make_then(blueprint, |ctx, who| {
                name(ctx, Some(who.id()));
                let own =
                    spec.value.links.iter().filter(|(_, to)| matches!(to, Ent::Named(name) if *name as usize == at));
                own.for_each(|(link, _)| ctx.set_link(who, *link, Some(who)));
            })
        });
        self.report_fault(made, spec.span);
        self.end_cause();
    }

    pub(super) fn start_encounter(&mut self) -> Result<(), Denial> {
        let encounter =
            self.encounter().filter(|_| self.room.standing() == Standing::Waiting).ok_or(Denial::NotWaiting)?;
        self.set_standing(Standing::Running);
        self.everyone().into_iter().for_each(|who| self.wake_brain(who));
        self.run_sections(&encounter.on_start, &EvalContext::default());
        self.end_cause();
        Ok(())
    }

    fn end_encounter(&mut self, standing: Standing, sections: &[Block]) {
        self.set_standing(standing);
        for who in self.everyone() {
            self.drop_plans(who, Refusal::Over);
            self.walk(who, None);
        }
        self.run_sections(sections, &EvalContext::default());
        self.end_cause();
        if let Some(ending) = Ending::of(self.room) {
            self.output.push_ending(ending);
        }
    }

    fn set_standing(&mut self, standing: Standing) {
        let now = self.now();
        if let Some(fight) = &mut self.room.fight {
            (fight.standing, fight.since) = (standing, now);
            fight.started.get_or_insert(now);
        }
        self.record_change(Change::Fight);
        self.emit(Event::Standing(standing));
    }

    pub(super) fn reset_encounter(&mut self) -> Result<(), Denial> {
        let attempt = self.room.fight.as_ref().ok_or(Denial::NoEncounter)?.attempt;
        if let Some(ending) = Ending::cut_short(self.room) {
            self.output.push_ending(ending);
        }
        self.everyone().into_iter().rev().for_each(|who| self.remove_entity(who));
        for at in 0..self.room.missiles.len() {
            self.record_change(Change::Missile(self.room.missiles[at].cast.serial));
        }
        self.room.missiles.clear();
        self.index.recycle(|_| false);
        self.end_cause();
        self.set_up_encounter(attempt + 1);
        Ok(())
    }

    fn reset_tick(&self) -> Option<Tick> {
        let fight =
            self.room.fight.as_ref().filter(|fight| matches!(fight.standing, Standing::Won | Standing::Lost))?;
        Some(fight.since.saturating_add(self.encounter()?.resets_after?.max(1)))
    }

    pub fn check_encounter_if_dirty(&mut self) {
        if self.scratch.dirty {
            self.check_encounter();
        }
    }

    fn check_encounter(&mut self) {
        let Some(encounter) = self.encounter() else { return };
        if self.room.standing() == Standing::Waiting {
            let anyone_seated = self.room.seats.iter().any(|seat| seat.player.is_some());
            if encounter.starts.as_ref().map_or(anyone_seated, |starts| self.is_met(starts)) {
                let _ = self.start_encounter();
            }
        }
        if self.room.standing() == Standing::Running {
            if encounter.lost.as_ref().is_some_and(|lost| self.is_met(lost)) {
                self.end_encounter(Standing::Lost, &encounter.on_loss);
            } else if encounter.won.as_ref().is_some_and(|won| self.is_met(won)) {
                self.end_encounter(Standing::Won, &encounter.on_win);
            }
        }
        if let Some(tick) = self.reset_tick() {
            self.timer_queue.wake_room(TimerKind::Encounter, tick);
        }
    }

    /// One that time alone can meet, as things stand, is tested again on the next tick.
    fn is_met(&mut self, condition: &Condition) -> bool {
        self.scratch.depends_on_time = false;
        let met = self.test(&condition.test, &EvalContext::default()) == Some(true);
        self.end_cause();
        if self.scratch.depends_on_time && !met {
            self.timer_queue.wake_room(TimerKind::Encounter, 0);
        }
        met
    }
}
