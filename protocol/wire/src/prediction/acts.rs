//! Forecasts the use of an ability: the queue, its phases, its costs and its cooldowns.

use super::forecast::{Command, Forecast, ForecastEvent};
use crate::*;

/// Returns the ticks that a cast takes over this much of its own time, or `None` if its clock stands.
fn ticks_for(time: Micros, cast: &Cast) -> Option<Tick> {
    (cast.clock > 0).then(|| (time.saturating_sub(1_000).max(1) as Tick).div_ceil(cast.clock as Tick))
}

impl<'a> Forecast<'a> {
    fn can_aim(&self, ability: AbilityId, aim: Aim) -> bool {
        let needs_sight = self.summary.ability(ability).is_some_and(|info| info.needs_sight);
        self.me().can_aim(ability, aim).is_ok() && (!needs_sight || self.has_in_sight(aim))
    }

    /// An act that has been shown keeps its aim until its verdict, so that it does not flicker at the edge of its range.
    fn has_aim(&self, command: &Command, order: &Order) -> bool {
        !command.shown.is_empty() || self.can_aim(order.ability, order.aim)
    }

    pub(super) fn act_or_queue(&mut self, command: &'a Command, order: &'a Order) {
        let until = self.now.saturating_add(self.summary.queue);
        match self.me().can_use(order.ability) {
            _ if !self.has_aim(command, order) => {}
            Ok(()) => _ = self.start(command.number, order),
            Err(Refusal::Busy | Refusal::Cooldown) if self.possible_from(order).is_some_and(|tick| tick <= until) => {
                self.queued = Some((command, order, until))
            }
            Err(_) => {}
        }
    }

    /// Returns the tick from which neither a cast nor a cooldown will be in an order's way.
    fn possible_from(&self, order: &Order) -> Option<Tick> {
        let me = self.me();
        let busy = match me.blocking_cast(self.summary.ability(order.ability)?) {
            Some(cast) if self.summary.ability(cast.ability)?.open => return None,
            Some(cast) => ticks_for(cast.total_remaining_at(self.now), &cast)?,
            None => 0,
        };
        Some(self.now.saturating_add(busy.max(me.cooldown(order.ability))))
    }

    pub(super) fn turn_of_queued(&self) -> Option<Tick> {
        let (_, order, until) = self.queued?;
        Some(self.possible_from(order).unwrap_or(until).min(until))
    }

    pub(super) fn start_queued(&mut self) {
        if let Some((command, order, _)) = self.queued.take()
            && self.me().can_use(order.ability).is_ok()
            && self.has_aim(command, order)
        {
            self.start(command.number, order);
        }
    }

    /// It does nothing if the length of a phase is unknown.
    fn start(&mut self, number: u64, &Order { ability, aim, .. }: &Order) -> Option<()> {
        let (info, me, tick, caster) = (self.summary.ability(ability)?, self.me(), self.now, self.id);
        let figures = me.figures(ability);
        let windup = figures.windup.or((!info.computes_windup).then_some(0))?;
        let then = figures.channel.or((!info.computes_channel).then_some(0))?;
        let clock = self.summary.clock.and_then(|stat| me.stat(stat)).unwrap_or(MILLION).max(0);
        let there = self.view().locate(aim);
        let aim = match (info.targeting, there) {
            (Targeting::Own, _) => Aim::Entity(caster),
            (Targeting::Point, Some(there)) => Aim::Point(there),
            _ => aim,
        };
        there.inspect(|&there| self.face(there));
        let cast = Cast { ability, aim, since: tick, clock, length: Some(windup), then, ..Cast::default() };
        self.events.push(ForecastEvent { tick, number, event: Event::Started { ability, caster, aim } });
        if !info.instant {
            self.state().cast = Some(cast);
        } else if !info.may_fail {
            self.events.push(ForecastEvent { tick, number, event: Event::Finished { ability, caster, aim } });
        }
        self.spend(ability, info, true);
        for (at, &group) in info.shares.iter().enumerate() {
            self.begin_shared_cooldown(group, info.share_lengths.get(at).copied().flatten());
        }
        (windup == 0).then(|| self.go_off(cast, info))
    }

    /// A cast that plans follow is left to the server, which starts the next of them.
    pub(super) fn end_of_phase(&self) -> Option<Tick> {
        let me = self.me();
        let cast = me.cast().filter(|_| me.plans().next().is_none())?;
        Some(cast.since.saturating_add(ticks_for(cast.length?.saturating_sub(cast.elapsed), &cast)?))
    }

    pub(super) fn end_phase(&mut self) {
        let Some(cast) = self.me().cast() else { return };
        match self.summary.ability(cast.ability).filter(|_| !cast.channelling) {
            Some(info) if self.can_aim(cast.ability, cast.aim) => self.go_off(cast, info),
            _ => self.stop_cast_if(|_| true),
        }
    }

    fn go_off(&mut self, cast: Cast, info: &AbilityInfo) {
        self.spend(cast.ability, info, false);
        if !info.instant {
            let (since, length) = (self.now, (!info.open).then_some(cast.then));
            let channel = Cast { channelling: true, elapsed: 0, since, length, then: 0, leeway: None, ..cast };
            self.state().cast = (length != Some(0)).then_some(channel);
        }
        self.launch(cast.ability, info, cast.aim);
        info.dash.iter().for_each(|dash| self.dash(dash, cast.aim));
    }

    /// Stopping a wind-up gives back the shared cooldowns.
    pub(super) fn stop_cast_if(&mut self, is_of_kind: impl Fn(&AbilityInfo) -> bool) {
        let Some(cast) = self.me().cast() else { return };
        let Some(info) = self.summary.ability(cast.ability).filter(|info| is_of_kind(info)) else { return };
        let state = self.state();
        state.cast = None;
        for &group in info.shares.iter().filter(|_| !cast.channelling) {
            state.charges.retain(|&(item, _)| item != CooldownKey::Group(group).item());
        }
    }

    /// Pays the costs and spends the charge that are due at the start, or else on going off.
    fn spend(&mut self, ability: AbilityId, info: &AbilityInfo, is_starting: bool) {
        let (now, rate, key) = (self.now, self.summary.rate, CooldownKey::Ability(ability));
        for at in 0..self.state().pools.len() {
            let pool = self.state().pools[at];
            let cost = self.me().cost(ability, pool.pool).unwrap_or(0);
            if info.paid_at_start.contains(&pool.pool) == is_starting {
                self.state().pools[at] = pool.less(cost, now, rate);
            }
        }
        let length = self.me().figures(ability).cooldown.filter(|_| info.cooldown_from_start == is_starting);
        if let Some(length @ 1..) = length {
            let last = self.me().spent_charges(key).last().unwrap_or(Charge { began: now, returns: moment(now) });
            self.state().charges.push((key.item(), Charge { returns: last.returns.saturating_add(length), ..last }));
        }
    }

    /// A length that the rules work out is taken to be what it was the last time.
    fn begin_shared_cooldown(&mut self, group: GroupId, length: Option<Micros>) {
        let (began, item, charges) = (self.now, CooldownKey::Group(group).item(), &mut self.state().charges);
        let last = charges.extract_if(.., |it| it.0 == item).last().map(|(_, charge)| charge);
        let length = length.or(last.map(|last| last.returns.saturating_sub(moment(last.began))));
        charges.push((item, Charge { began, returns: moment(began).saturating_add(length.unwrap_or(0)) }));
    }
}
