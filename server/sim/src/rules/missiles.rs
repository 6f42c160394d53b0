//! Missiles: a use that goes on after its cast, and after its caster.

use ledger_lang::catalog::{Aim, Block, Launch, Point};

use super::{Access, EvalContext, Evaluated, Handle, SimContext, sweeps};
use crate::input::Target;
use crate::output::{Change, FaultKind};
use crate::state::{Casting, Missile, Size};
use crate::timer_queue::TimerKind;
use crate::units::*;

/// Lands the missiles that cannot miss.
pub fn land_missiles(access: Access) {
    let mut ctx = access.context();
    let (now, lands) = (ctx.now(), |missile: &Missile| missile.sweep.is_none().then_some(missile.lands));
    ctx.timer_queue.begin_for_room(TimerKind::Land);
    ctx.begin_phase();
    while !ctx.scratch.halted
        && let Some(at) = ctx.room.missiles.iter().position(|missile| lands(missile).is_some_and(|tick| tick <= now))
    {
        ctx.scratch.work += 2 * ctx.room.missiles.len() as u64;
        let missile = ctx.room.missiles.remove(at);
        ctx.land(missile);
        ctx.end_cause();
    }
    if let Some(next) = ctx.room.missiles.iter().filter_map(lands).min() {
        ctx.timer_queue.wake_room(TimerKind::Land, next);
    }
}

impl SimContext<'_> {
    /// It leaves from the caster, unless another place is given. It does nothing for an ability that does not fly.
    pub(super) fn launch(
        &mut self,
        who: Handle,
        serial: Serial,
        from: Option<(FixedPoint, Option<ActorId>)>,
        eval: &EvalContext,
    ) -> Option<()> {
        let (catalog, now) = (self.catalog(), self.now());
        let ability = &catalog.abilities[self.casting(who, serial)?.ability];
        let (flies, (from, origin)) = (ability.flies.as_ref()?, from.unwrap_or_else(|| (self.spot(who), None)));
        let (speed, length) = (self.property(flies, eval), distance(from_fixed(from), self.locate(eval.target)?));
        let ticks = if self.room.missiles.len() >= self.room.setup.limits.entities as usize {
            Err(FaultKind::TooManyEntities)
        } else if speed <= 0.0 {
            Err(FaultKind::DivisionByZero)
        } else {
            let reserved = self.reserve(self.casting(who, serial)?.size());
            reserved.map(|()| due_tick(to_micros(length / speed * f64::from(catalog.rate))).max(1))
        };
        let lands = now + self.report_fault(ticks, flies.span)?;
        let serial_of_its_own = self.room.next_serial();
        let mut cast = self.casting(who, serial)?.left_behind(serial_of_its_own, now);
        if catalog.has_strikes && ability.channel.is_some() {
            cast.notes.get_or_insert_default().origin = Some(serial);
        }
        let mut missile = Missile { caster: who.id(), from, origin, launched: now, lands, cast, sweep: None };
        match &ability.sweep {
            Some(sweep) => sweeps::aim(self, &mut missile, sweep, speed / f64::from(catalog.rate), eval)?,
            None => self.timer_queue.wake_room(TimerKind::Land, lands),
        }
        self.room.missiles.push(missile);
        self.record_change(Change::Missile(serial_of_its_own));
        Some(())
    }

    /// Launches an ability's missile with no use of it, and so with no check, cost or cooldown.
    pub(super) fn launch_by_statement(
        &mut self,
        caster: Handle,
        launch: &Launch,
        eval: &mut EvalContext,
    ) -> Evaluated<()> {
        let (from, origin) = match &launch.from {
            None => (Some(self.coordinates(caster)), None),
            Some(Point::Of(of)) => self.entity(of, eval)?.map(|of| (self.coordinates(of), of.id())).unzip(),
            Some(from) => (self.place(from, eval)?, eval.target.actor().filter(|_| matches!(from, Point::Target))),
        };
        let target = match &launch.aim {
            Aim::Entity(at) => self.entity(at, eval)?.map(|at| Target::Actor(at.id())),
            Aim::Point(at) => self.place(at, eval)?.map(|at| Target::Point(to_fixed(at))),
        };
        let Some((from, target)) = from.zip(target) else { return Ok(()) };
        let given = launch.parameters.iter().map(|(keep, value)| Ok((*keep, self.value(value, eval)?)));
        let (given, ability) = (given.collect::<Evaluated<Vec<_>>>()?, &self.catalog().abilities[launch.ability]);
        self.scratch.work += super::budget::cost::MECHANIC;
        let mut cast = Casting::new(self.room.next_serial(), launch.ability, ability, target, self.now());
        cast.credit = self.credit_for(Some(caster), eval.credit.filter(|_| eval.source == Some(caster)));
        let (eval, serial) = (EvalContext::of_cast(caster, &cast), cast.serial);
        self.scratch.detached.add(cast);
        self.read_keeps(&ability.keeps, &given, &eval);
        self.launch(caster, serial, Some((to_fixed(from), origin)), &eval);
        Ok(())
    }

    fn land(&mut self, Missile { caster, cast, .. }: Missile) {
        self.record_change(Change::Missile(cast.serial));
        let Some(caster) = self.find(caster) else { return };
        let (eval, ability) = (EvalContext::of_cast(caster, &cast), &self.catalog().abilities[cast.ability]);
        self.scratch.detached.add(cast);
        self.run_on_hit(&ability.on_hit, &eval);
    }

    /// Runs them between the `before Struck` and the `after Struck` rules.
    pub(super) fn run_on_hit(&mut self, sections: &[Block], eval: &EvalContext) {
        let Some(target) = self.aimed_at(eval) else { return self.run_sections(sections, eval) };
        if let Some(strike) = self.begin_strike(target, eval) {
            self.run_sections(sections, eval);
            self.raise(strike);
        }
    }
}
