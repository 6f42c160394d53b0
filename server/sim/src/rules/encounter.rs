//! Sets an encounter up, starts it, judges it and resets it.

use ledger_lang::catalog::*;
use ledger_lang::reason::{Refusal, Standing};

use super::{Access, Frame, Rules};
use crate::agenda::Duty;
use crate::ending::Ending;
use crate::input::{Denial, Mode};
use crate::output::{Change, Event};
use crate::state::Fight;
use crate::units::*;

pub fn judge_encounter(access: Access) {
    let mut rules = access.rules();
    if rules.agenda.begin_for_room(Duty::Judge) {
        if rules.reset_tick().is_some_and(|tick| tick <= rules.now()) {
            let _ = rules.reset_encounter();
        }
        rules.judge();
    } else {
        rules.judge_if_stirred();
    }
}

impl<'w> Rules<'w> {
    pub(super) fn encounter(&self) -> Option<&'w Encounter> {
        self.room.fight.as_ref().map(|fight| &self.catalog().encounters[fight.encounter])
    }

    /// Does nothing in a room with no encounter.
    pub fn set_up_encounter(&mut self, attempt: u64) {
        let Mode::Encounter(id) = self.room.setup.mode else { return };
        let (standing, since) = (Standing::Waiting, self.now());
        self.room.fight = Some(Fight { encounter: id, attempt, standing, since, started: None, named: Vec::new() });
        self.note(Change::Fight);
        self.emit(Event::Standing(standing));
        for (at, (_, making)) in self.catalog().encounters[id].makes.iter().enumerate() {
            self.make_named(at, making);
        }
        self.set_up_seats();
    }

    fn make_named(&mut self, at: usize, making: &Property<Making>) {
        let name = |rules: &mut Self, who| {
            if let Some(fight) = &mut rules.room.fight {
                fight.named.resize(at + 1, None);
                fight.named[at] = who;
            }
        };
        name(self, None);
        let made = self.scoped(&Frame::default(), |rules, frame| rules.blueprint(&making.value, frame));
        let made = made.and_then(|blueprint| {
            self.make_then(blueprint, |rules, who| {
                name(rules, Some(who.id()));
                let own =
                    making.value.links.iter().filter(|(_, to)| matches!(to, Ent::Named(name) if *name as usize == at));
                own.for_each(|(link, _)| rules.set_link(who, *link, Some(who)));
            })
        });
        self.unless_faulted(made, making.span);
        self.end_cause();
    }

    pub(super) fn start_encounter(&mut self) -> Result<(), Denial> {
        let encounter =
            self.encounter().filter(|_| self.room.standing() == Standing::Waiting).ok_or(Denial::NotWaiting)?;
        self.come_to(Standing::Running);
        self.everyone().into_iter().for_each(|who| self.wake_brain(who));
        self.run_sections(&encounter.on_start, &Frame::default());
        self.end_cause();
        Ok(())
    }

    fn end_encounter(&mut self, standing: Standing, sections: &[Block]) {
        self.come_to(standing);
        for who in self.everyone() {
            self.drop_plans(who, Refusal::Over);
            self.walk(who, None);
        }
        self.run_sections(sections, &Frame::default());
        self.end_cause();
        if let Some(ending) = Ending::of(self.room) {
            self.output.push_ending(ending);
        }
    }

    fn come_to(&mut self, standing: Standing) {
        let now = self.now();
        if let Some(fight) = &mut self.room.fight {
            (fight.standing, fight.since) = (standing, now);
            fight.started.get_or_insert(now);
        }
        self.note(Change::Fight);
        self.emit(Event::Standing(standing));
    }

    pub(super) fn reset_encounter(&mut self) -> Result<(), Denial> {
        let attempt = self.room.fight.as_ref().ok_or(Denial::NoEncounter)?.attempt;
        if let Some(ending) = Ending::cut_short(self.room) {
            self.output.push_ending(ending);
        }
        self.everyone().into_iter().rev().for_each(|who| self.vanish(who));
        for at in 0..self.room.missiles.len() {
            self.note(Change::Missile(self.room.missiles[at].cast.serial));
        }
        self.room.missiles.clear();
        self.roster.recycle(|_| false);
        self.end_cause();
        self.set_up_encounter(attempt + 1);
        Ok(())
    }

    fn reset_tick(&self) -> Option<Tick> {
        let fight =
            self.room.fight.as_ref().filter(|fight| matches!(fight.standing, Standing::Won | Standing::Lost))?;
        Some(fight.since.saturating_add(self.encounter()?.resets_after?.max(1)))
    }

    pub fn judge_if_stirred(&mut self) {
        if self.scratch.stirred {
            self.judge();
        }
    }

    fn judge(&mut self) {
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
            self.agenda.wake_room(Duty::Judge, tick);
        }
    }

    /// One that time alone can meet, as things stand, is tested again on the next tick.
    fn is_met(&mut self, condition: &Condition) -> bool {
        self.scratch.read_the_time = false;
        let met = self.test(&condition.test, &Frame::default()) == Some(true);
        self.end_cause();
        if self.scratch.read_the_time && !met {
            self.agenda.wake_room(Duty::Judge, 0);
        }
        met
    }
}
