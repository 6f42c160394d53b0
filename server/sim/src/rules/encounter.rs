//! Sets an encounter up, starts it, judges it and resets it.

use ledger_lang::Span;
use ledger_lang::catalog::*;
use ledger_lang::reason::{Refusal, Standing};

use super::applying::Application;
use super::budget::cost;
use super::spawn::Blueprint;
use super::{Access, EvalContext, Handle, SimContext, terrain};
use crate::input::{Denial, Mode};
use crate::limits::{MAX_CAUSE_WORK, MAX_CONDITION_WORK, MAX_SET_UP_WORK};
use crate::output::{Change, Event, Fault, FaultKind};
use crate::state::Fight;
use crate::timer_queue::TimerKind;
use crate::units::*;

pub fn update_encounter(access: Access) {
    let mut ctx = access.context();
    ctx.report_if_overworked();
    let is_due = ctx.timer_queue.begin_for_room(TimerKind::Encounter);
    if is_due && ctx.next_deadline().is_some_and(|tick| tick <= ctx.now()) {
        if ctx.room.is_over() {
            let _ = ctx.reset_encounter();
        } else {
            ctx.stop_everyone();
            ctx.fix_result();
        }
    }
    if ctx.scratch.dirty || (is_due && ctx.room.fight.as_ref().is_some_and(|fight| !fight.is_settled)) {
        ctx.check_encounter();
    } else if is_due {
        ctx.schedule_deadline();
    }
    ctx.follow_changes();
    ctx.end_run();
    if ctx.scratch.work > 0 {
        ctx.room.load.debt += ctx.scratch.work + cost::TICK;
    }
}

impl<'w> SimContext<'w> {
    pub(super) fn encounter(&self) -> Option<&'w Encounter> {
        self.room.fight.as_ref().map(|fight| &self.catalog().encounters[fight.encounter])
    }

    /// Returns the first fault that left the encounter incomplete. It does nothing in a room with no encounter.
    pub fn set_up_encounter(&mut self, attempt: u64) -> Result<(), Fault> {
        let Mode::Encounter(id) = self.room.setup.mode else { return Ok(()) };
        let (standing, since) = (Standing::Waiting, self.now());
        self.room.rng.rekey(self.room.setup.secret.key(self.room.setup.seed, attempt));
        self.room.fight = Some(Fight {
            encounter: id,
            attempt,
            standing,
            since,
            started: None,
            named: Vec::new(),
            faults: 0,
            winner: None,
            looting_until: None,
            rules_holder: None,
            departed: Vec::new(),
            is_incomplete: false,
            is_settled: false,
        });
        self.record_change(Change::Fight);
        self.emit(Event::Standing(standing));
        self.scratch.limit_fault = None;
        self.with_allowance(MAX_SET_UP_WORK, |ctx| {
            let encounter = &ctx.catalog().encounters[id];
            let made = encounter
                .makes
                .iter()
                .enumerate()
                .map(|(at, (_, spec))| ctx.make_named(at, spec))
                .fold(Ok(()), Result::and);
            let made = made.and(ctx.make_rules_holder(encounter)).and(ctx.check_limits(encounter.span));
            if let Some(fight) = &mut ctx.room.fight {
                fight.is_incomplete = made.is_err();
            }
            ctx.set_up_seats();
            made.and(ctx.check_limits(encounter.span))
        })
    }

    fn make_rules_holder(&mut self, encounter: &Encounter) -> Result<(), Fault> {
        let made = encounter.rules.map(|_| self.make(Blueprint::default())).transpose();
        if let Some((holder, fight)) = self.report_fault(made, encounter.span).flatten().zip(self.room.fight.as_mut()) {
            fight.rules_holder = Some(holder.id());
        }
        made.map(drop).map_err(|kind| Fault { kind, span: encounter.span })
    }

    fn rules_holder(&self) -> Option<Handle> {
        self.present(self.room.fight.as_ref()?.rules_holder)
    }

    /// Fails if a limit has cut the setting up short.
    fn check_limits(&mut self, span: Span) -> Result<(), Fault> {
        if self.scratch.halted && self.scratch.limit_fault.is_none() {
            self.report(Fault { kind: FaultKind::TooMuchWork, span });
        }
        self.scratch.limit_fault.map_or(Ok(()), Err)
    }

    fn make_named(&mut self, at: usize, spec: &Property<SpawnSpec>) -> Result<(), Fault> {
        let name = |ctx: &mut Self, who| {
            if let Some(fight) = &mut ctx.room.fight {
                fight.named.resize(at + 1, None);
                fight.named[at] = who;
            }
        };
        name(self, None);
        let made = self.scoped(&EvalContext::default(), |ctx, eval| ctx.placed_blueprint(&spec.value, eval));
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
        made.map(drop).map_err(|kind| Fault { kind, span: spec.span })
    }

    pub(super) fn start_encounter(&mut self) -> Result<(), Denial> {
        let encounter =
            self.encounter().filter(|_| self.room.standing() == Standing::Waiting).ok_or(Denial::NotWaiting)?;
        if self.room.fight.as_ref().is_some_and(|fight| fight.is_incomplete) {
            return Err(Denial::Incomplete);
        }
        self.set_standing(Standing::Running);
        self.everyone().into_iter().for_each(|who| self.wake_brain(who));
        self.with_allowance(MAX_CAUSE_WORK, |ctx| {
            if let Some((rules, holder)) = encounter.rules.zip(ctx.rules_holder()) {
                ctx.apply_quietly(holder, &Application::of(rules), true);
            }
            ctx.run_sections(&encounter.on_start, &EvalContext::default());
        });
        Ok(())
    }

    fn decide(&mut self, encounter: &Encounter, standing: Standing, winner: Option<u32>) {
        let (sections, looting) = match standing {
            Standing::Won => (&encounter.on_win, encounter.looting),
            Standing::Lost => (&encounter.on_loss, 0),
            _ => (&encounter.on_draw, 0),
        };
        self.set_standing(standing);
        if let Some(fight) = &mut self.room.fight {
            // Even with no looting, what the sections do is part of the result.
            (fight.winner, fight.looting_until) = (winner, Some(fight.since.saturating_add(looting)));
        }
        if let Some(holder) = self.rules_holder() {
            self.remove_entity(holder);
        }
        if looting == 0 {
            self.stop_everyone();
        }
        self.with_allowance(MAX_CAUSE_WORK, |ctx| ctx.run_sections(sections, &EvalContext::default()));
        if looting == 0 {
            self.fix_result();
        }
    }

    fn stop_everyone(&mut self) {
        for who in self.everyone() {
            self.drop_plans(who, Refusal::Over);
            self.walk(who, None);
        }
    }

    fn fix_result(&mut self) {
        self.report_ending();
        if let Some(fight) = &mut self.room.fight
            && fight.looting_until.take() != Some(fight.since)
        {
            self.record_change(Change::Fight);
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
        let was_in_progress = self.room.fight.as_ref().is_some_and(Fight::is_in_progress);
        self.report_ending();
        for who in self.everyone().into_iter().rev() {
            // That result has had the actor's awards.
            self.actor_mut(who).awards.0.retain(|_| !was_in_progress);
            self.remove_entity(who);
        }
        for at in 0..self.room.missiles.len() {
            self.record_change(Change::Missile(self.room.missiles[at].cast.serial));
        }
        self.room.missiles.clear();
        self.room.orphaned_prompts.clear();
        terrain::reset_doors(self);
        (self.room.load.size, self.room.load.grown) = (0, 0);
        self.sweep();
        self.index.recycle(|_| false);
        self.end_cause();
        // Its fault has been reported, and an incomplete fight does not start.
        let _ = self.set_up_encounter(attempt + 1);
        Ok(())
    }

    /// The end of the looting, or else the reset.
    fn next_deadline(&self) -> Option<Tick> {
        let fight = self.room.fight.as_ref().filter(|fight| fight.standing.is_decided())?;
        let encounter = self.encounter()?;
        let fixed = fight.since.saturating_add(if fight.standing == Standing::Won { encounter.looting } else { 0 });
        fight.looting_until.or_else(|| Some(fixed.saturating_add(encounter.resets_after?.max(1))))
    }

    pub fn check_encounter_if_dirty(&mut self) {
        if self.scratch.dirty {
            self.check_encounter();
        }
    }

    /// Returns the outcome, if there is one yet, with the side that has won. Sides that win together draw.
    fn judge(&mut self, encounter: &Encounter) -> Option<(Standing, Option<u32>)> {
        if encounter.lost.as_ref().is_some_and(|lost| self.is_met(lost)) {
            return Some((Standing::Lost, None));
        }
        let mut winners = (0..).zip(&encounter.sides).filter(|(_, (_, won))| self.is_met(won)).map(|(side, _)| side);
        match (winners.next(), winners.next()) {
            (Some(side), None) => Some((Standing::Won, Some(side))),
            (Some(_), Some(_)) => Some((Standing::Drawn, None)),
            _ if encounter.won.as_ref().is_some_and(|won| self.is_met(won)) => Some((Standing::Won, None)),
            _ => encounter.drawn.as_ref().is_some_and(|drawn| self.is_met(drawn)).then_some((Standing::Drawn, None)),
        }
    }

    fn check_encounter(&mut self) {
        let (Some(encounter), Some(fight)) = (self.encounter(), &mut self.room.fight) else { return };
        fight.is_settled = true;
        if self.room.standing() == Standing::Waiting {
            let anyone_seated = self.room.seats.iter().any(|seat| seat.player.is_some());
            if encounter.starts.as_ref().map_or(anyone_seated, |starts| self.is_met(starts)) {
                let _ = self.start_encounter();
            }
        }
        if self.room.standing() == Standing::Running
            && let Some((standing, winner)) = self.judge(encounter)
        {
            self.decide(encounter, standing, winner);
        }
        self.schedule_deadline();
    }

    fn schedule_deadline(&mut self) {
        if let Some(tick) = self.next_deadline() {
            self.timer_queue.wake_room(TimerKind::Encounter, tick);
        }
    }

    /// One that time alone can meet, as things stand, is tested again on the next tick.
    fn is_met(&mut self, condition: &Condition) -> bool {
        self.scratch.depends_on_time = false;
        let met = self.with_allowance(MAX_CONDITION_WORK, |ctx| {
            ctx.blame(condition.test.span);
            ctx.test(&condition.test, &EvalContext::default()) == Some(true)
        });
        if let Some(fight) = self.room.fight.as_mut().filter(|_| self.scratch.depends_on_time && !met) {
            fight.is_settled = false;
            self.timer_queue.wake_room(TimerKind::Encounter, 0);
        }
        met
    }
}
