//! Planning, unplanning, and starting what was planned.

use ledger_lang::catalog::{Channel, PileId};
use ledger_lang::reason::Refusal;

use super::{Access, Handle, SimContext};
use crate::input::{Order, Refused};
use crate::output::Part;
use crate::state::{Credit, Layout, Placement, TimelineEntry, size};
use crate::timer_queue::TimerKind;
use crate::units::*;

pub fn run_timelines(access: Access) {
    access.context().for_each_due(TimerKind::Timeline, |ctx, who| while ctx.try_first_entry(who).is_some() {});
}

impl SimContext<'_> {
    fn layout(&self, who: Handle) -> Layout {
        Layout::new(self.cast(who).running.as_deref(), self.timeline(who), self.now())
    }

    pub(super) fn plan(
        &mut self,
        who: Handle,
        order: &Order,
        spot: Option<Micros>,
        number: u64,
        credit: Credit,
    ) -> Result<(), Refused> {
        let from_hand = self.check_access(who, order.ability, false)?;
        let (entry, placement) = self.unless_refused(|ctx| {
            let (eval, serial) = ctx.draft_cast(who, order, from_hand, credit)?;
            let placement = ctx.check_spot(who, order, spot)?;
            let cast = ctx.read_phases(who, serial, &eval).ok_or(Refusal::Fault)?;
            let full = cast.full_windup + cast.channel.unwrap_or(0);
            let order = Order { aim: cast.target, ..order.clone() };
            Ok((
                TimelineEntry {
                    order,
                    length: full,
                    full,
                    shortest: cast.shortest,
                    from_hand,
                    number,
                    credit: cast.credit,
                },
                placement,
            ))
        })?;
        if from_hand {
            self.take_card(who, order.ability);
        }
        if placement.resize != 0 {
            self.resize_before(who, placement.index, |length, _| length + placement.resize);
        }
        self.grow(size::ROW);
        self.timeline_mut(who).0.insert(placement.index, entry);
        self.after_timeline_change(who);
        Ok(())
    }

    fn check_spot(&self, who: Handle, order: &Order, spot: Option<Micros>) -> Result<Placement, Refusal> {
        let planned = self.timeline(who).0.len();
        let open = matches!(self.catalog().abilities[order.ability].channel, Some(Channel::Open));
        let placement = spot.map_or(Some(Placement { index: planned, resize: 0 }), |spot| self.layout(who).place(spot));
        let placement = placement.filter(|_| !open).ok_or(Refusal::BadSpot)?;
        if planned < self.room.setup.limits.timeline as usize { Ok(placement) } else { Err(Refusal::TimelineFull) }
    }

    /// Gives the entry or cast just before this position a new length, from its length and its full one, if it is
    /// `cancellable`.
    fn resize_before(&mut self, who: Handle, index: usize, resize: impl FnOnce(Micros, Micros) -> Micros) {
        if let Some(before) = index.checked_sub(1) {
            let entry = &mut self.timeline_mut(who).0[before];
            if entry.shortest.is_some() {
                entry.length = resize(entry.length, entry.full);
            }
        } else if self.cast(who).running.as_deref().is_some_and(|cast| cast.shortest.is_some()) {
            self.edit_cast(who, |cast| cast.length = cast.length.map(|length| resize(length, cast.full_windup)));
        }
    }

    fn after_timeline_change(&mut self, who: Handle) {
        self.mark_changed(who, Part::Timeline);
        self.retry_waiting_acts(who);
    }

    pub(super) fn unplan(&mut self, who: Handle, start: Micros) -> Result<(), Refusal> {
        let index = self.layout(who).starts().position(|entry| entry == start).ok_or(Refusal::BadSpot)?;
        self.take_back(who, index);
        Ok(())
    }

    pub(super) fn unplan_all(&mut self, who: Handle) {
        (0..self.timeline(who).0.len()).for_each(|_| self.take_back(who, 0));
    }

    fn take_back(&mut self, who: Handle, index: usize) {
        self.drop_entry(who, index, Refusal::Replaced.into(), PileId::HAND);
        self.resize_before(who, index, |_, full| full);
    }

    /// Drops every planned entry, and the queued act.
    pub(super) fn drop_plans(&mut self, who: Handle, why: Refusal) {
        self.drop_queued(who, why);
        (0..self.timeline(who).0.len()).for_each(|_| self.drop_entry(who, 0, why.into(), PileId::DISCARDS));
    }

    fn drop_entry(&mut self, who: Handle, index: usize, why: Refused, card_to: PileId) {
        let entry = self.timeline_mut(who).0.remove(index);
        if entry.from_hand {
            self.put_card(who, card_to, entry.order.ability);
        }
        self.emit_fate(who, entry.number, entry.order.ability, Err(why));
        self.after_timeline_change(who);
    }

    /// None once a cast runs, an entry waits, or nothing is planned.
    fn try_first_entry(&mut self, who: Handle) -> Option<()> {
        let entry = self.timeline(who).0.first().filter(|_| self.cast(who).running.is_none())?.clone();
        match self.check_act(who, &entry.order, entry.from_hand, entry.credit) {
            Ok(checked) => {
                self.timeline_mut(who).0.remove(0);
                self.mark_changed(who, Part::Timeline);
                self.emit_fate(who, entry.number, entry.order.ability, Ok(()));
                self.casting_mut(who, checked.serial)?.from_hand = entry.from_hand;
                self.start(who, checked, (entry.length < entry.full).then_some(entry.length));
            }
            Err(Refused { reason: Refusal::Blocked, .. }) => return None,
            Err(Refused { reason: Refusal::Cooldown, .. }) => {
                self.wake(TimerKind::Timeline, who, self.ready_tick(who, entry.order.ability));
                return None;
            }
            Err(refused) => self.drop_entry(who, 0, refused, PileId::DISCARDS),
        }
        Some(())
    }
}
