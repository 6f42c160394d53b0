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
    /// The direction of the last walk that the server accepted, which goes on after a dash or a push.
    direction: Option<[Micros; 2]>,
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
        self.commands.push(Command { number, intent, tick, is_queued: false, shown: Vec::new() });
        self.refresh(replica, time);
    }

    /// Call this before a message is applied to the replica.
    pub fn before_frame(&mut self, replica: &Replica, time: Time) {
        let mut shown = std::mem::take(&mut self.shown);
        shown.clear();
        shown.extend(self.view(replica, time).entities().map(|entity| (entity.id(), entity.position())));
        self.shown = shown;
    }

    /// Call this after a message is applied, with its updates.
    pub fn after_frame(&mut self, replica: &Replica, updates: &mut Vec<Update>, time: Time) {
        let me = replica.view().me();
        let mut happened = Vec::new();
        for at in 0..updates.len() {
            let (number, has_happened) = match updates[at] {
                Update::Verdict { number, verdict: Verdict::Queued } => {
                    self.commands.iter_mut().for_each(|command| command.is_queued |= command.number == number);
                    continue;
                }
                Update::Verdict { number, verdict } => (number, !matches!(verdict, Verdict::Refused(_))),
                Update::Event { event: Event::Fate { entity, number, result, .. }, .. }
                    if me.is_some_and(|me| me.id() == entity) =>
                {
                    (number, result.is_ok())
                }
                _ => continue,
            };
            let Some(command) = self.commands.extract_if(.., |command| command.number == number).next() else {
                continue;
            };
            match (command.intent, has_happened) {
                (Intent::WalkToward(direction), true) => self.direction = Some(direction),
                (Intent::WalkTo(_) | Intent::Halt, true) => self.direction = None,
                (_, true) => happened.extend(command.shown.into_iter().map(|event| (number, event))),
                (Intent::Act(Order { ability, .. }), false) if self.announces && !command.shown.is_empty() => {
                    updates.push(Update::TakenBack { number, ability })
                }
                _ => {}
            }
        }
        happened.iter().filter(|_| self.announces).for_each(|(number, event)| confirm(updates, *number, event));
        // A snapshot may stand in for the frame that held a queued act's fate.
        if updates.contains(&Update::Snapshot) {
            self.commands.retain(|command| !command.is_queued);
        }
        if updates.contains(&Update::Welcomed) || me.is_none_or(Entity::is_dead) {
            self.direction = None;
        }
        // A verdict also waits half a step for the server's next, on average.
        let lead = (self.latency - 0.5 / STEPS_PER_SECOND as f64).max(0.0) * from_micros(replica.speed());
        if !LEAD_ERROR.contains(&(self.lead as f64 - lead)) {
            self.lead = (lead + LEAD_ERROR.end()) as Tick;
        }
        self.refresh(replica, time);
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
        (self.overlay, self.events) = Forecast::run(replica, &self.commands, self.direction);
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
