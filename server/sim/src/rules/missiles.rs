//! Missiles: a use that goes on after its cast, and after its caster.

use super::space::distance;
use super::{Access, EvalContext, Handle, SimContext};
use crate::output::{Change, FaultKind};
use crate::state::{Casting, Missile, Size};
use crate::timer_queue::TimerKind;
use crate::units::*;

pub fn land_missiles(access: Access) {
    let mut ctx = access.context();
    let now = ctx.now();
    ctx.timer_queue.begin_for_room(TimerKind::Land);
    ctx.begin_phase();
    while !ctx.scratch.halted
        && let Some(at) = ctx.room.missiles.iter().position(|missile| missile.lands <= now)
    {
        ctx.scratch.work += 2 * ctx.room.missiles.len() as u64;
        let missile = ctx.room.missiles.remove(at);
        ctx.land(missile);
        ctx.end_cause();
    }
    if let Some(next) = ctx.room.missiles.iter().map(|missile| missile.lands).min() {
        ctx.timer_queue.wake_room(TimerKind::Land, next);
    }
}

impl SimContext<'_> {
    /// Does nothing for an ability that does not fly.
    pub(super) fn launch(&mut self, who: Handle, serial: Serial, eval: &EvalContext) -> Option<()> {
        let (catalog, now) = (self.catalog(), self.now());
        let flies = catalog.abilities[self.casting(who, serial)?.ability].flies.as_ref()?;
        let (speed, length) = (self.property(flies, eval), distance(self.coordinates(who), self.locate(eval.target)?));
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
        let mut cast = Casting { serial: serial_of_its_own, ended: true, ..self.casting(who, serial)?.clone() };
        cast.settle(now);
        cast.clock = 0;
        let missile = Missile { caster: who.id(), from: self.spot(who), launched: now, lands, cast };
        self.room.missiles.push(missile);
        self.record_change(Change::Missile(serial_of_its_own));
        self.timer_queue.wake_room(TimerKind::Land, lands);
        Some(())
    }

    fn land(&mut self, Missile { caster, cast, .. }: Missile) {
        self.record_change(Change::Missile(cast.serial));
        let Some(caster) = self.find(caster) else { return };
        let (eval, ability) = (EvalContext::of_cast(caster, &cast), &self.catalog().abilities[cast.ability]);
        self.scratch.detached.add(cast);
        let Some(target) = self.aimed_at(&eval) else { return self.run_sections(&ability.on_hit, &eval) };
        if let Some(strike) = self.begin_strike(target, &eval) {
            self.run_sections(&ability.on_hit, &eval);
            self.raise(strike);
        }
    }
}
