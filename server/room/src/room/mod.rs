//! The room itself, which takes inputs and runs steps.

mod commands;
mod explanations;
mod recovery_pause;
mod seating;
mod stand_ins;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use ledger_sim::{Departure, Ending, Event, Fault, Input, Intent, Reply, SeatId, Sim, Tick};
use ledger_wire::Summary;

use self::recovery_pause::RecoveryPause;
pub use self::seating::{JoinRequest, mode};
use crate::client::{Client, Feed, Outgoing};
use crate::facts::WorldView;
use crate::limits::DEFAULT_GRACE_STEPS;
use crate::presence::{ClientId, Presence};
use crate::publish::Publisher;
use crate::summary::summarise;

/// A simulation and the clients who play or watch it. Its thread needs [`ledger_sim::limits::STACK_BYTES`] of stack.
pub struct Room {
    name: String,
    sim: Sim,
    summary: Summary,
    clients: BTreeMap<ClientId, Client>,
    last_client: u64,
    /// This is indexed by seat.
    presences: Vec<Presence>,
    /// The seats, connected or held, whose players will give them up.
    stand_ins: BTreeSet<SeatId>,
    /// The seats whose players may be holding a direction, which must not outlast their connections.
    steering: BTreeSet<SeatId>,
    grace_steps: u64,
    recovery_pause: RecoveryPause,
    publisher: Publisher,
    /// The inputs since the last frame, and those that it reflects.
    unpublished: Vec<(u64, Input)>,
    published: Vec<(u64, Input)>,
    faults: Vec<Fault>,
    endings: Vec<Ending>,
    departures: Vec<Departure>,
    dropped_events: u64,
    /// The latest events, while tracing is on.
    traced: Option<VecDeque<(Tick, Event)>>,
}

impl Room {
    /// Takes a new simulation, or a restored one, whose players' seats are held for them.
    pub fn new(name: &str, mut sim: Sim) -> Self {
        sim.track_changes(true);
        let summary = summarise(&sim);
        let held = Presence::Held { since: sim.steps() };
        let taken = (0..).map(SeatId).zip(sim.seats()).filter(|(_, seat)| seat.player.is_some());
        Self {
            steering: taken.map(|(id, _)| id).collect(),
            name: name.to_owned(),
            presences: sim.seats().iter().map(|seat| seat.player.as_ref().map_or(Presence::Free, |_| held)).collect(),
            publisher: Publisher::new(&sim, &summary),
            sim,
            summary,
            clients: BTreeMap::new(),
            last_client: 0,
            stand_ins: BTreeSet::new(),
            grace_steps: DEFAULT_GRACE_STEPS,
            recovery_pause: RecoveryPause::default(),
            unpublished: Vec::new(),
            published: Vec::new(),
            faults: Vec::new(),
            endings: Vec::new(),
            departures: Vec::new(),
            dropped_events: 0,
            traced: None,
        }
    }

    /// Applies an input. Joins, leaves and commands all pass through here. A seat that is filled here is held until a
    /// client resumes it, and a client whose seat is emptied here is welcomed again as a spectator.
    pub fn apply(&mut self, input: Input) -> Reply {
        let reply = self.sim.apply(&input);
        match (&input, reply) {
            (_, Reply::Denied(_) | Reply::Repeated(_)) => return reply,
            (_, Reply::Seated(seat)) => self.set_presence(seat, Presence::Held { since: self.age() }),
            (&Input::Leave(seat), _) => self.vacate(seat),
            (&Input::Command { seat, intent: Intent::WalkToward(_), .. }, _) => _ = self.steering.insert(seat),
            _ => {}
        }
        self.unpublished.push((self.sim.steps(), input));
        reply
    }

    /// Runs a sixtieth of a second, and makes each client's message.
    pub fn step(&mut self) {
        self.run_steps(1);
    }

    /// Runs several steps, and makes one message for them all.
    pub fn run_steps(&mut self, steps: u64) {
        self.catch_up(steps);
        self.release_overdue_seats();
        self.unpause_if_ready();
        let pace = if self.is_paused() { 0 } else { self.sim.pace() };
        let world = WorldView { sim: &self.sim, pace, presences: &self.presences, stand_ins: &self.stand_ins };
        self.publisher.publish(&world, &mut self.clients);
        let output = self.sim.output();
        self.faults.clear();
        self.faults.extend(output.events.iter().filter_map(|(_, event)| match event {
            Event::Fault(fault) => Some(*fault),
            _ => None,
        }));
        self.endings.clone_from(&output.endings);
        self.departures.clone_from(&output.departures);
        self.dropped_events += output.dropped_events;
        self.keep_traced_events();
        self.sim.clear_output();
        std::mem::swap(&mut self.unpublished, &mut self.published);
        self.unpublished.clear();
    }

    /// Runs the steps that a room slept through, before it is given an input. It makes no message, so whatever happened
    /// in them goes with the next.
    pub fn catch_up(&mut self, steps: u64) {
        if !self.skip_if_paused(steps) {
            self.sim.run_steps(steps);
        }
    }

    /// Returns how many steps are sure to have nothing to do or to send if no input comes, or `None` if there is no
    /// limit.
    pub fn idle_steps(&mut self) -> Option<u64> {
        let output = self.sim.output();
        let unsent = !(self.unpublished.is_empty() && output.events.is_empty() && output.changes.is_empty());
        if unsent || self.clients.values().any(Client::is_waiting) {
            return Some(0);
        }
        let held = self.first_release_step().map(|step| step.saturating_sub(self.age() + 1));
        if self.is_paused() {
            let wait = self.pause_steps_left().into_iter().chain(held).min();
            return Some(wait.filter(|_| !self.publisher.has_changes()).unwrap_or(0));
        }
        let quiet = (!self.clients.is_empty()).then(|| self.publisher.quiet_steps(&self.sim));
        [self.sim.idle_steps(), quiet, held].into_iter().flatten().min()
    }

    /// Schedules a snapshot for a client. It goes with the next step, but no sooner than a second after the last one.
    pub fn resync(&mut self, client: ClientId) {
        if let Some(client) = self.clients.get_mut(&client) {
            client.wants_resync = true;
        }
    }

    /// Takes back the last step's message to a client that has no room for it. The client is sent nothing more, and its
    /// verdicts are kept, until [`Room::unsuspend`].
    pub fn suspend(&mut self, client: ClientId) {
        self.clients.get_mut(&client).map(Client::suspend);
    }

    /// Brings a suspended client up to date with the next step, by a snapshot that holds its verdicts and no events.
    pub fn unsuspend(&mut self, client: ClientId) {
        if let Some(client) = self.clients.get_mut(&client) {
            client.feed = Feed::CatchingUp;
        }
    }

    /// The last step's messages. Send them before anything else is done to the room.
    pub fn outgoing(&self) -> impl Iterator<Item = (ClientId, Outgoing<'_>)> {
        self.clients.iter().filter_map(|(&id, client)| Some((id, client.outgoing(&self.publisher.channels)?)))
    }

    /// Returns `None` if the last step had nothing to send to this client.
    pub fn outgoing_to(&self, client: ClientId) -> Option<Outgoing<'_>> {
        self.clients.get(&client)?.outgoing(&self.publisher.channels)
    }

    /// The inputs that the last step's messages are the first to reflect, each with how many steps had been run when
    /// it was applied. A journal of these gives the same room again.
    pub fn inputs(&self) -> &[(u64, Input)] {
        &self.published
    }

    /// The content's faults in the last step, and in the inputs before it.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// The fights that ended in the last step, and in the inputs before it.
    pub fn endings(&self) -> &[Ending] {
        &self.endings
    }

    /// The players who took progress out of the room in the last step, and in the inputs before it.
    pub fn departures(&self) -> &[Departure] {
        &self.departures
    }

    /// Returns how many events have been dropped in all, because one message could not hold them.
    pub fn dropped_events(&self) -> u64 {
        self.dropped_events
    }

    pub fn sim(&self) -> &Sim {
        &self.sim
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    pub fn name(&self) -> &str {
        &self.name
    }
}
