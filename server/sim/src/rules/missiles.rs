//! Missiles: a use that goes on after its cast, and after its caster.

use super::space::distance;
use super::{Access, Frame, Handle, Rules};
use crate::agenda::Duty;
use crate::output::{Change, FaultKind};
use crate::state::{Casting, Missile};
use crate::units::*;

pub fn land_missiles(access: Access) {
    let mut rules = access.rules();
    let now = rules.now();
    rules.agenda.begin_for_room(Duty::Land);
    while let Some(at) = rules.room.missiles.iter().position(|missile| missile.lands <= now) {
        let missile = rules.room.missiles.remove(at);
        rules.land(missile);
        rules.end_cause();
    }
    if let Some(next) = rules.room.missiles.iter().map(|missile| missile.lands).min() {
        rules.agenda.wake_room(Duty::Land, next);
    }
}

impl Rules<'_> {
    /// Does nothing for an ability that does not fly.
    pub(super) fn launch(&mut self, who: Handle, serial: Serial, frame: &Frame) -> Option<()> {
        let (catalog, now) = (self.catalog(), self.now());
        let flies = catalog.abilities[self.casting(who, serial)?.ability].flies.as_ref()?;
        let (speed, length) =
            (self.property(flies, frame), distance(self.whereabouts(who), self.locate(frame.target)?));
        let ticks = if self.room.missiles.len() >= self.room.setup.limits.entities as usize {
            Err(FaultKind::TooManyEntities)
        } else if speed <= 0.0 {
            Err(FaultKind::DivisionByZero)
        } else {
            Ok(due_tick(to_micros(length / speed * f64::from(catalog.rate))).max(1))
        };
        let lands = now + self.unless_faulted(ticks, flies.span)?;
        let serial_of_its_own = self.room.next_serial();
        let mut cast = Casting { serial: serial_of_its_own, ended: true, ..self.casting(who, serial)?.clone() };
        cast.settle(now);
        cast.clock = 0;
        let missile = Missile { caster: who.id(), from: self.spot(who), launched: now, lands, cast };
        self.room.missiles.push(missile);
        self.note(Change::Missile(serial_of_its_own));
        self.agenda.wake_room(Duty::Land, lands);
        Some(())
    }

    fn land(&mut self, Missile { caster, cast, .. }: Missile) {
        self.note(Change::Missile(cast.serial));
        let Some(caster) = self.find(caster) else { return };
        let (frame, ability) = (Frame::of_cast(caster, &cast), &self.catalog().abilities[cast.ability]);
        self.scratch.loose.add(cast);
        self.run_sections(&ability.on_hit, &frame);
    }
}
