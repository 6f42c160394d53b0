//! Runs the player's own entity forward from the last frame, through its open commands. Times are the server's.

use super::movement::Goal;
use crate::fact::ActorKind;
use crate::replica::overlay::{Overlay, OwnState};
use crate::*;

/// No true state changes more often than this between two commands.
const MAX_CHANGES: usize = 16;

#[derive(Clone, Debug)]
pub(super) struct Command {
    pub number: u64,
    pub intent: Intent,
    /// The tick on which it should reach the server.
    pub tick: Tick,
    /// The last tick on which it can start, once the server has queued it.
    pub queued_until: Option<Tick>,
    /// A snapshot may hold its effects already, so it only waits for its answer.
    pub may_have_run: bool,
    /// Its events that have come due.
    pub shown: Vec<Event>,
}

#[derive(Clone, Debug)]
pub(super) struct ForecastEvent {
    pub tick: Tick,
    pub number: u64,
    pub event: Event,
}

pub(super) struct Forecast<'a> {
    replica: &'a Replica,
    pub summary: &'a Summary,
    pub id: EntityId,
    pub now: Tick,
    overlay: Overlay,
    pub events: Vec<ForecastEvent>,
    /// Where it is walking, if that is known.
    pub goal: Option<Goal>,
    /// When its walk is laid out again.
    pub arrival: Option<Tick>,
    /// A dash or a push has hold of it until this tick.
    pub displaced_until: Tick,
    /// An act that waits, and the last tick on which it may start.
    pub queued: Option<(&'a Command, &'a Order, Tick)>,
}

impl<'a> Forecast<'a> {
    pub(super) fn run(
        replica: &'a Replica,
        commands: &'a [Command],
        goal: Option<Goal>,
    ) -> (Overlay, Vec<ForecastEvent>) {
        let Some(me) = replica.view().me() else { return Default::default() };
        let (id, now, summary, store) = (me.id(), replica.tick(), replica.summary(), &replica.store);
        let pools = store.list(ActorKind::Pool.into(), id.0).map(|pool: PoolState| pool.less(0, now, summary.rate));
        let charges = store.items(ActorKind::Cooldown.into(), id.0, 0..=u64::MAX).map(|(key, it)| (key.item, it));
        let (motion, cast, pools, charges) = (me.motion(), me.cast(), pools.collect(), charges.collect());
        let states = vec![OwnState { from: now, motion, cast, pools, charges, missiles: Vec::new() }];
        let overlay = Overlay { entity: Some(id), states, ..Default::default() };
        let (events, arrival, displaced_until, queued) = Default::default();
        let mut forecast = Self { replica, summary, id, now, overlay, events, goal, arrival, displaced_until, queued };

        if !me.is_dead() && !replica.view().fight().is_some_and(|fight| fight.is_over()) {
            forecast.notice_displacement();
            for command in commands.iter().filter(|command| !command.may_have_run && !me.holds_any(|held| held.drives))
            {
                forecast.run_until(command.tick);
                forecast.now = forecast.now.max(command.tick);
                forecast.take(command);
            }
            forecast.run_until(Tick::MAX);
        }
        (forecast.overlay, forecast.events)
    }

    pub(super) fn view(&self) -> View<'_> {
        View { overlay: Some(&self.overlay), ..self.replica.at(self.now) }
    }

    pub(super) fn me(&self) -> Entity<'_> {
        self.view().entity(self.id).expect("a forecast is of an entity that exists")
    }

    /// Returns the state from now on, to change.
    pub(super) fn state(&mut self) -> &mut OwnState {
        let states = &mut self.overlay.states;
        if let Some(last) = states.last().filter(|last| last.from < self.now) {
            states.push(OwnState { from: self.now, ..last.clone() });
        }
        states.last_mut().expect("a forecast starts with a state")
    }

    fn take(&mut self, command: &'a Command) {
        match &command.intent {
            Intent::Act(order) => self.act_or_queue(command, order),
            Intent::Cancel => {
                self.queued = None;
                self.stop_cast_if(|_| true);
            }
            Intent::Release if self.me().cast().is_some_and(|cast| cast.channelling) => {
                self.stop_cast_if(|info| info.releasable)
            }
            &Intent::WalkTo(point) => self.walk(Some(Goal::To(point))),
            &Intent::WalkToward(direction) => self.walk(Some(Goal::Toward(direction))),
            Intent::Halt => self.walk(None),
            _ => {}
        }
    }

    /// Makes the changes that time alone brings, up to and including a tick.
    fn run_until(&mut self, end: Tick) {
        for _ in 0..MAX_CHANGES {
            let changes: [(_, fn(&mut Self)); 3] = [
                (self.arrival, Self::lay_walk),
                (self.end_of_phase(), Self::end_phase),
                (self.turn_of_queued(), Self::start_queued),
            ];
            let due = changes.into_iter().filter_map(|(tick, change)| Some((tick?, change))).min_by_key(|it| it.0);
            let Some((tick, change)) = due.filter(|&(tick, _)| tick <= end) else { return };
            self.now = self.now.max(tick);
            change(self);
        }
    }
}
