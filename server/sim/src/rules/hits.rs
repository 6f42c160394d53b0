//! Damage and healing, and what `before` rules do to them.

use ledger_lang::Span;
use ledger_lang::catalog::*;
use ledger_lang::reason::Standing;

use super::bounds::Blame;
use super::hearing::Happening;
use super::numbers::in_range;
use super::sections::Exit;
use super::{Frame, Handle, Rules};
use crate::output::{Cause, Event, Hit, Trace};
use crate::state::Meter;
use crate::units::*;

impl Rules<'_> {
    /// Tells what landed.
    pub(super) fn hit(
        &mut self,
        target: Handle,
        heal: bool,
        raw: Micros,
        blame: Blame,
        triggered: bool,
        span: Span,
    ) -> Micros {
        let pool = self.catalog().damage.filter(|&pool| self.pools(target).get(pool).is_some());
        let Some(pool) = pool.filter(|_| raw > 0 && self.is_alive(target)) else { return 0 };
        let Blame { source, cause, tags } = blame;
        if !heal && self.is_immune(target, &tags) {
            return 0;
        }
        let ids = (source.map(|source| source.id()), target.id());
        self.trace(|| Trace::Begun { heal, source: ids.0, target: ids.1, amount: raw, tags: tags.clone(), span });
        let name = match cause {
            Cause::Ability(ability) => Some(EventName::Ability(ability)),
            Cause::Effect(effect) => Some(EventName::Effect(effect)),
            Cause::Other => None,
        };
        let kind = if heal { EventKind::Heal } else { EventKind::Damage };
        let flag = triggered.then_some(EventFlag::Triggered);
        let happening = Happening { tags, flag, raw, amount: raw, ..Happening::new(kind, name, source, Some(target)) };
        self.during(happening, |rules, event| {
            if !rules.hear_before(event, |rules| rules.is_alive(target)) {
                rules.trace(|| Trace::Cancelled);
                return 0;
            }
            let Happening { amount, absorbed, ref tags, .. } = rules.scratch.happenings[event];
            let blame = Blame { source, cause, tags: tags.clone() };
            let crossings = rules.scratch.crossings.len();
            let landed = rules.shift_pool_quietly(target, pool, if heal { amount } else { -amount }).abs();
            rules.scratch.happenings[event].landed = landed;
            rules.meter_hit(source, target, heal, landed);
            let tags = blame.tags.clone();
            let hit = Hit { heal, source: ids.0, target: ids.1, cause, tags, triggered, raw, amount, absorbed, landed };
            rules.emit(Event::Hit(hit));
            rules.raise_crossings(crossings, &blame);
            rules.hear_after(event);
            landed
        })
    }

    pub(super) fn is_immune(&self, who: Handle, tags: &TagSet) -> bool {
        self.effects(who).immune.intersects(tags)
    }

    fn trace(&mut self, trace: impl FnOnce() -> Trace) {
        if self.output.trace {
            self.emit(Event::Trace(trace()));
        }
    }

    /// Changes the hit, or the length of the applying, that a `before` rule hears.
    pub(super) fn adjust(&mut self, adjustment: &Adjustment, span: Span, frame: &mut Frame) -> Result<(), Exit> {
        let (Some(event), Some(rule), Some(holder)) = (frame.event, frame.rule, frame.holder) else { return Ok(()) };
        let Happening { kind, source, target, amount: from, .. } = self.scratch.happenings[event];
        let set_amount = |rules: &mut Self, from, to: Micros| {
            rules.scratch.happenings[event].amount = to.max(0);
            if kind != EventKind::Applied {
                rules.trace(|| Trace::Adjusted { rule, holder: holder.id(), span, from, to: to.max(0) });
            }
        };
        let to = match adjustment {
            Adjustment::Scale(factor) => to_micros(in_range(from_micros(from) * self.number(factor, frame)?)?),
            Adjustment::Add(amount) => to_micros(in_range(from_micros(from) + self.number(amount, frame)?)?),
            Adjustment::Tag(tag) => {
                let given = TagSet::from_iter([*tag]);
                let immune = kind == EventKind::Damage && target.is_some_and(|target| self.is_immune(target, &given));
                let happening = &mut self.scratch.happenings[event];
                happening.tags.insert(*tag);
                happening.cancelled |= immune;
                from
            }
            Adjustment::Cancel => {
                self.scratch.happenings[event].cancelled = true;
                set_amount(self, from, 0);
                return Err(Exit::Section);
            }
            Adjustment::Absorb(place) => {
                let Some(place) = self.resolve(place, Some(holder), frame)? else { return Ok(()) };
                let blame = Blame { source, cause: Cause::Other, tags: self.scratch.happenings[event].tags.clone() };
                for place in self.each_of(place) {
                    let from = self.scratch.happenings[event].amount;
                    let taken = self.held_in(place).map_or(0, to_micros).clamp(0, from);
                    let absorbed = &mut self.scratch.happenings[event].absorbed;
                    *absorbed = absorbed.saturating_add(taken);
                    set_amount(self, from, from - taken);
                    self.gain(place, -from_micros(taken), &blame)?;
                }
                return Ok(());
            }
        };
        set_amount(self, from, to);
        Ok(())
    }

    fn meter_hit(&mut self, source: Option<Handle>, target: Handle, heal: bool, landed: Micros) {
        let add = |total: &mut Micros| *total = total.saturating_add(landed);
        let counts = |source: &Handle| heal || !self.related(Relation::Allies, *source, target);
        let seat = source.filter(counts).and_then(|source| self.actor(source).owner);
        if let Some(meter) = self.meter(seat) {
            add(if heal { &mut meter.healing } else { &mut meter.damage });
        }
        if let Some(meter) = self.meter(self.seat_of(target).filter(|_| !heal)) {
            add(&mut meter.taken);
        }
    }

    /// None once the fight is over.
    pub(super) fn meter(&mut self, seat: Option<SeatId>) -> Option<&mut Meter> {
        let seat = seat.filter(|_| matches!(self.room.standing(), Standing::Waiting | Standing::Running))?;
        self.room.seats.get_mut(seat.0 as usize).map(|seat| &mut seat.meter)
    }
}
