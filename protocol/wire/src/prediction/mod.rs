//! Shows a player's commands before the server has answered them. `docs/clients/prediction.md` has the method.
//!
//! The forecast is made afresh from each frame and the commands that are still open, so taking one back is only
//! forgetting it.

mod acts;
mod forecast;
mod movement;

use std::ops::RangeInclusive;
use std::time::Duration;

use self::forecast::{Command, Forecast, ForecastEvent};
use self::movement::Goal;
use crate::replica::overlay::Overlay;
use crate::*;

/// Beyond this many seconds ahead, a prediction is wrong more than it helps.
const MAX_LEAD: f64 = 0.3;
/// The lead is whole ticks, and changes only when it is too long by an amount outside this range, so that it does not
/// flutter. It errs on the short side, since a long one shows a cooldown as over before it is.
const LEAD_ERROR: RangeInclusive<f64> = -1.1..=0.3;
/// A smaller gap is not worth easing.
const LEAST_GAP: f64 = 1e-4;

/// An instant, on the caller's clock.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    /// The time since any fixed moment.
    pub now: Duration,
    /// The time since the replica's last frame was due.
    pub since_frame: Duration,
}

/// All of a client's prediction. It reads no clock.
#[derive(Clone, Debug, Default)]
pub struct Predictor {
    /// Whether to give [`Update::Predicted`], [`Update::Confirmed`] and [`Update::TakenBack`].
    pub announces: bool,
    /// Those that have no verdict, or that the server has queued.
    commands: Vec<Command>,
    /// The last walk that the server accepted, which goes on after a dash or a push.
    goal: Option<Goal>,
    /// The smoothed seconds from a command to its verdict.
    latency: f64,
    lead: Tick,
    overlay: Overlay,
    events: Vec<ForecastEvent>,
    /// Where everyone was shown just before the present change.
    shown: Vec<(EntityId, Point)>,
}

impl Predictor {
    /// Returns the room as the player should see it.
    pub fn view<'a>(&'a self, replica: &'a Replica, time: Time) -> View<'a> {
        let (tick, fraction) = replica.tick_after(time.since_frame);
        View { replica, tick, overlay: Some(&self.overlay), fraction, seconds: time.now.as_secs_f64() }
    }

    /// Learns how long an answer took. With `is_smoothed` it counts for a quarter, and otherwise for all.
    pub fn note_latency(&mut self, latency: Duration, is_smoothed: bool) {
        self.latency += (latency.as_secs_f64().min(MAX_LEAD) - self.latency) / if is_smoothed { 4.0 } else { 1.0 };
    }

    /// Shows a command that has just been sent.
    pub fn send(&mut self, replica: &Replica, number: u64, intent: Intent, time: Time) {
        self.before_frame(replica, time);
        let tick = replica.tick_after(time.since_frame).0.saturating_add(self.lead);
        self.commands.push(Command {
            number,
            intent,
            tick,
            queued_until: None,
            may_have_run: false,
            shown: Vec::new(),
        });
        self.refresh(replica, time);
    }

    /// Call this before a message is applied to the replica.
    pub fn before_frame(&mut self, replica: &Replica, time: Time) {
        let mut shown = std::mem::take(&mut self.shown);
        shown.clear();
        shown.extend(self.view(replica, time).entities().map(|entity| (entity.id(), entity.position())));
        self.shown = shown;
        if !self.view(replica, time).me().is_some_and(Entity::is_moving) {
            self.goal.take_if(|goal| matches!(goal, Goal::To(_)));
        }
    }

    /// Call this after a message is applied, with its updates.
    pub fn after_frame(&mut self, replica: &Replica, updates: &mut Vec<Update>, time: Time) {
        let (me, is_welcome) = (replica.view().me(), updates.contains(&Update::Welcomed));
        if updates.contains(&Update::Snapshot) {
            let last_run = replica.welcome().filter(|_| is_welcome).map_or(0, |welcome| welcome.last_number);
            for command in &mut self.commands {
                command.may_have_run |= command.number <= last_run || command.queued_until.is_some();
            }
        }
        for at in 0..updates.len() {
            match updates[at] {
                Update::Verdict { number, verdict: Verdict::Queued } => {
                    let until = replica.tick().saturating_add(replica.summary().queue);
                    self.commands
                        .iter_mut()
                        .filter(|it| it.number == number)
                        .for_each(|it| it.queued_until = Some(until));
                }
                Update::Verdict { number, verdict } => {
                    self.settle(number, !matches!(verdict, Verdict::Refused(_)), updates)
                }
                Update::Event { event: Event::Fate { entity, number, result, .. }, .. }
                    if Some(entity) == self.overlay.entity =>
                {
                    self.settle(number, result.is_ok(), updates)
                }
                _ => {}
            }
        }
        // The fate of these was in a frame that a snapshot replaced.
        self.commands.retain(|command| command.queued_until.is_none_or(|until| replica.tick() <= until));
        let is_another = me.map(Entity::id) != self.overlay.entity;
        if is_another {
            self.take_back(|command| command.queued_until.is_some(), updates);
        }
        let is_over = replica.view().fight().is_some_and(|fight| fight.is_over());
        if is_welcome || is_another || is_over || me.is_none_or(|me| me.is_dead() || me.holds_any(|held| held.drives)) {
            self.goal = None;
        }
        // A verdict also waits half a step for the server's next, on average.
        let lead = (self.latency - 0.5 / STEPS_PER_SECOND as f64).max(0.0) * from_micros(replica.speed());
        if !LEAD_ERROR.contains(&(self.lead as f64 - lead)) {
            self.lead = (lead + LEAD_ERROR.end()) as Tick;
        }
        self.refresh(replica, time);
    }

    /// Takes back every open command, when no answer will come.
    pub fn forget(&mut self, replica: &Replica, updates: &mut Vec<Update>) {
        self.take_back(|_| true, updates);
        (self.overlay, self.events) = Forecast::run(replica, &[], None);
        self.overlay.bring_forward(self.lead);
    }

    fn settle(&mut self, number: u64, has_happened: bool, updates: &mut Vec<Update>) {
        if !has_happened {
            return self.take_back(|command| command.number == number, updates);
        }
        for command in self.commands.extract_if(.., |command| command.number == number) {
            match command.intent {
                Intent::WalkToward(_) if command.may_have_run => {}
                Intent::WalkToward(direction) => self.goal = Some(Goal::Toward(direction)),
                Intent::WalkTo(point) => self.goal = Some(Goal::To(point)),
                Intent::Halt => self.goal = None,
                _ => command.shown.iter().filter(|_| self.announces).for_each(|event| confirm(updates, number, event)),
            }
        }
    }

    fn take_back(&mut self, is_lost: impl Fn(&Command) -> bool, updates: &mut Vec<Update>) {
        for Command { number, intent, shown, .. } in self.commands.extract_if(.., |command| is_lost(command)) {
            if let Intent::Act(Order { ability, .. }) = intent
                && self.announces
                && !shown.is_empty()
            {
                updates.push(Update::TakenBack { number, ability });
            }
        }
    }

    /// Gives an [`Update::Predicted`] for each event that has come due.
    pub fn announce(&mut self, replica: &Replica, time: Time, mut give: impl FnMut(Update)) {
        let now = || replica.tick_after(time.since_frame).0.saturating_add(self.lead);
        for ForecastEvent { number, event, .. } in self.events.extract_if(.., |it| it.tick <= now()) {
            let Some(command) = self.commands.iter_mut().find(|command| command.number == number) else { continue };
            if !command.shown.iter().any(|shown| is_same(shown, &event)) {
                command.shown.push(event.clone());
                self.announces.then(|| give(Update::Predicted { number, event }));
            }
        }
    }

    /// Makes the forecast again, and eases everyone from where they were shown.
    fn refresh(&mut self, replica: &Replica, time: Time) {
        (self.overlay, self.events) = Forecast::run(replica, &self.commands, self.goal);
        self.overlay.bring_forward(self.lead);
        let view = self.view(replica, time);
        let gap = |&(id, before): &(EntityId, Point)| {
            let entity = view.entity(id)?;
            let (after, speed) = (entity.position(), view.summary().movement.and_then(|stat| entity.stat(stat)));
            let gap = [0, 1].map(|axis| from_micros(before[axis]) - from_micros(after[axis]));
            // More than a second's walk is a teleport.
            let longest = from_micros(speed.unwrap_or(0)).max(1.0);
            (LEAST_GAP..=longest).contains(&gap[0].hypot(gap[1])).then_some((id, gap))
        };
        self.overlay.gaps = self.shown.iter().filter_map(gap).collect();
        self.overlay.gaps_since = time.now.as_secs_f64();
    }
}

/// Whether two events tell of the same thing, though their aims may differ.
fn is_same(one: &Event, other: &Event) -> bool {
    use Event::{Finished, Started};
    matches!(
        (one, other),
        (Started { ability, caster, .. }, Started { ability: used, caster: by, .. })
        | (Finished { ability, caster, .. }, Finished { ability: used, caster: by, .. })
            if (ability, caster) == (used, by)
    )
}

fn confirm(updates: &mut [Update], number: u64, predicted: &Event) {
    for update in updates {
        if let Update::Event { tick, event } = update
            && is_same(event, predicted)
        {
            return *update = Update::Confirmed { number, tick: *tick, event: event.clone() };
        }
    }
}
