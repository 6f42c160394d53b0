//! A room's simulation as its host sees it: inputs and steps go in, and events and changes come out.

use std::sync::Arc;

use bevy_app::SubApp;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemState;
use ledger_lang::catalog::{PoolId, StatId};
use ledger_lang::{Catalog, Span};

use crate::character::{Character, Progress};
use crate::ending::{Departure, Ending};
use crate::explanation::{PoolExplanation, StatExplanation};
use crate::handle::Handle;
use crate::input::*;
use crate::limits::{LAST_TICK, MAX_DEBT, MAX_EVENTS, WORK_PER_STEP};
use crate::output::{FaultKind, Output};
use crate::rules::{Access, EntityIndex, Runtime, SimContext, Tempo};
use crate::save::snapshot::{RestoreError, Snapshot};
use crate::secret::Secret;
use crate::state::*;
use crate::units::*;
use crate::view::ActorView;
use crate::{rules, schedule};

/// What one tick takes from [`Room::accumulator`].
const TICK_COST: u64 = STEPS_PER_SECOND * MILLION as u64;

/// Why an encounter cannot be set up, with the line to blame.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(String);

impl SetupError {
    fn new(catalog: &Catalog, span: Span, why: impl std::fmt::Display) -> Self {
        Self(format!("{}: the encounter cannot be set up: {why}", catalog.sources.locate(span)))
    }
}

/// One room. The thread that runs it needs [`crate::limits::STACK_BYTES`] of stack.
pub struct Sim {
    app: SubApp,
    tick: Schedule,
    access: SystemState<Access<'static, 'static>>,
    catalog: Arc<Catalog>,
    has_time_rules: bool,
}

impl Sim {
    /// Fails if the encounter cannot be set up whole.
    ///
    /// # Panics
    /// If the setup names an encounter that the catalog does not have.
    pub fn new(catalog: Arc<Catalog>, setup: Setup) -> Result<Self, SetupError> {
        Self::with_characters(catalog, setup, &[])
    }

    /// The same, with characters that brains play in some of the encounter's seats.
    pub fn with_characters(
        catalog: Arc<Catalog>,
        setup: Setup,
        characters: &[(SeatId, Character)],
    ) -> Result<Self, SetupError> {
        Self::check_setup(&catalog, &setup)?;
        let mut sim = Self::around(catalog, Room::new(setup));
        for (SeatId(seat), character) in characters {
            let mut ctx = sim.context();
            ctx.list_seats();
            let found =
                ctx.check_character(character).and(ctx.room.seats.get_mut(*seat as usize).ok_or(Denial::NoSuchSeat));
            found.map_err(|denial| SetupError(format!("seat {seat}: {denial}")))?.character = Some(character.clone());
        }
        match sim.with_context(|ctx| ctx.set_up_encounter(1)) {
            Ok(()) => Ok(sim),
            Err(fault) => Err(SetupError::new(&sim.catalog, fault.span, fault.kind)),
        }
    }

    /// The part of [`Self::new`]'s checks that runs no rules: every seat and `make` line must fit in the room.
    pub fn check_setup(catalog: &Catalog, setup: &Setup) -> Result<(), SetupError> {
        let Mode::Encounter(id) = setup.mode else { return Ok(()) };
        let (encounter, limit) = (&catalog.encounters[id], setup.limits.entities);
        let seats = encounter.seats.iter().filter(|seats| !setup.without.contains(&seats.role));
        let needed = encounter.made_count() as u64 + seats.map(|seats| u64::from(seats.count)).sum::<u64>();
        if needed > limit.into() {
            let why = format_args!("it needs {needed} entities, and a room may hold {limit}");
            return Err(SetupError::new(catalog, encounter.span, why));
        }
        Ok(())
    }

    fn around(catalog: Arc<Catalog>, room: Room) -> Self {
        let has_time_rules = rules::has_time_rules(&catalog, &room);
        catalog.terrain_of(room.encounter()).inspect(|(_, terrain)| terrain.prepare());
        let mut app = SubApp::new();
        app.insert_resource(Runtime::new(catalog.clone(), &room)).insert_resource(room);
        let access = SystemState::new(app.world_mut());
        Self { app, tick: schedule::tick(&catalog), access, catalog, has_time_rules }
    }

    /// Runs a closure on the simulation between two ticks, as one cause.
    pub(crate) fn with_context<T>(&mut self, run: impl FnOnce(&mut SimContext) -> T) -> T {
        self.run_between_ticks(run, |_| {})
    }

    /// The same, for work that the room's steps must pay for.
    fn with_charged_context<T>(&mut self, run: impl FnOnce(&mut SimContext) -> T) -> T {
        self.run_between_ticks(run, |ctx| {
            let debt = ctx.room.load.debt;
            ctx.room.load.debt += ctx.scratch.work;
            if debt <= MAX_DEBT && ctx.room.load.debt > MAX_DEBT {
                ctx.report_costliest(FaultKind::Slowed);
            }
        })
    }

    fn run_between_ticks<T>(&mut self, run: impl FnOnce(&mut SimContext) -> T, charge: fn(&mut SimContext)) -> T {
        let mut ctx = self.context();
        ctx.scratch.begin_run();
        let result = run(&mut ctx);
        ctx.end_cause();
        ctx.check_encounter_if_dirty();
        ctx.follow_changes();
        charge(&mut ctx);
        ctx.end_run();
        if ctx.scratch.should_measure {
            self.measure();
        }
        result
    }

    fn context(&mut self) -> SimContext<'_> {
        rules::prepare(self.app.world_mut());
        self.access.get_mut(self.app.world_mut()).expect("a room has all its resources").context()
    }

    #[cold]
    fn measure(&mut self) {
        self.runtime_mut().scratch.should_measure = false;
        rules::measure(self.app.world_mut());
    }

    /// Takes an input now, between steps.
    pub fn apply(&mut self, input: &Input) -> Reply {
        self.with_charged_context(|ctx| ctx.take_input(input))
    }

    /// Runs a sixtieth of a second: no tick, one or several, by the catalog's `rate`, `pace` and `waits while`.
    pub fn step(&mut self) {
        self.run_steps(1);
    }

    /// The same as so many calls of [`Self::step`], but idle time costs nothing.
    pub fn run_steps(&mut self, steps: u64) {
        let mut left = steps;
        while left > 0 {
            let together = self.run_some_steps(left);
            left -= together;
            let room = self.room_mut();
            room.step = room.step.saturating_add(together);
            room.load.debt = room.load.debt.saturating_sub(together.saturating_mul(WORK_PER_STEP));
            room.load.command_work = 0;
        }
    }

    /// Runs the ticks of one step, or passes over as many as `most` idle steps. Returns how many steps that was.
    fn run_some_steps(&mut self, most: u64) -> u64 {
        if self.is_in_debt() {
            return 1;
        }
        let mut tempo = self.tempo();
        if tempo.has_due_act {
            self.with_charged_context(|ctx| ctx.try_queued_while_held());
            tempo = Tempo { is_constant: false, ..self.tempo() };
        }
        let together = if most > 1 && tempo.is_constant {
            self.idle_steps_at(tempo).map_or(most, |idle| idle.clamp(1, most))
        } else {
            1
        };
        let earned = u128::from(self.time_per_step(tempo)) * u128::from(together);
        let room = self.room_mut();
        room.count_tempo(tempo, together);
        let (now, accumulator) = (room.now, u128::from(room.accumulator) + earned);
        room.accumulator = (accumulator % u128::from(TICK_COST)) as u64;
        self.run_ticks(now, (accumulator / u128::from(TICK_COST)).min(LAST_TICK.into()) as u64, tempo);
        together
    }

    /// Whether the room has worked so hard that its time must wait.
    fn is_in_debt(&self) -> bool {
        self.room().load.debt > MAX_DEBT
    }

    /// The same as [`Self::step`], but with everyone woken for everything first. It is slow, and is what tests hold
    /// the timer queue against.
    #[doc(hidden)]
    pub fn step_without_skipping(&mut self) {
        self.with_context(|ctx| ctx.wake_everyone());
        self.step();
    }

    /// What one step adds to [`Room::accumulator`].
    fn time_per_step(&self, tempo: Tempo) -> u64 {
        tempo.pace as u64 * u64::from(self.catalog.rate)
    }

    /// Runs ticks for as long as the tempo stays what it was.
    fn run_ticks(&mut self, mut now: Tick, ticks: u64, tempo: Tempo) {
        let end = (now + ticks).min(LAST_TICK);
        while now < end {
            let limit = if tempo.watches_time { now + 1 } else { end };
            let ran = self.run_next_tick(&mut now, limit);
            if !tempo.is_constant && (tempo.watches_time || (ran && self.runtime().scratch.dirty)) && now < end {
                let next = self.tempo();
                self.room_mut().count_tempo(next, 1);
                if next.pace != tempo.pace {
                    return;
                }
            }
            let debt = self.room().load.debt;
            if debt > MAX_DEBT + if now < end { 0 } else { WORK_PER_STEP } {
                // The scratch is still that of the work that ran up the debt, so it knows the line.
                return self.context().report_costliest(FaultKind::Slowed);
            }
        }
    }

    /// Skips idle ticks, and runs one if any is due before `limit`. Returns whether it did, and keeps `now` the room's.
    fn run_next_tick(&mut self, now: &mut Tick, limit: Tick) -> bool {
        let Runtime { timer_queue, scratch, .. } = self.runtime_mut();
        let busy = timer_queue.next_busy_tick().unwrap_or(Tick::MAX).min(limit);
        if busy < limit {
            scratch.begin_run();
        }
        if busy > *now {
            *now = busy;
            timer_queue.idle_at(busy);
            self.app.world_mut().resource_mut::<Room>().now = busy;
        }
        if busy == limit {
            return false;
        }
        rules::prepare(self.app.world_mut());
        self.tick.run(self.app.world_mut());
        *now += 1;
        let Runtime { timer_queue, scratch, .. } = self.runtime_mut();
        timer_queue.idle_at(*now);
        if scratch.should_measure {
            self.measure();
        }
        true
    }

    /// Runs ticks whatever `waits while` and `pace` say, and returns how many. It stops short only to let events be
    /// taken before they overflow, or at [`LAST_TICK`].
    pub fn advance(&mut self, ticks: u64) -> u64 {
        let start = self.now();
        let end = start.saturating_add(ticks).min(LAST_TICK);
        let mut now = start;
        while now < end {
            self.room_mut().load = Load { debt: 0, command_work: 0, ..self.room().load };
            self.run_next_tick(&mut now, end);
            if self.output().events.len() >= MAX_EVENTS / 8 {
                break;
            }
        }
        now - start
    }

    fn tempo(&mut self) -> Tempo {
        if self.has_time_rules { self.with_context(|ctx| ctx.tempo()) } else { Tempo::STEADY }
    }

    /// Game time to real time as the next step will run it, in millionths: 0 while time holds.
    pub fn pace(&mut self) -> Micros {
        if self.is_in_debt() { 0 } else { self.tempo().pace }
    }

    /// How many steps are sure to change nothing but the time, if no input comes. None if that is all of them.
    pub fn idle_steps(&mut self) -> Option<u64> {
        let tempo = self.tempo();
        if self.is_in_debt() || tempo.has_due_act { Some(0) } else { self.idle_steps_at(tempo) }
    }

    fn idle_steps_at(&self, tempo: Tempo) -> Option<u64> {
        if tempo.pace == 0 {
            return None;
        }
        let busy = if tempo.is_constant { self.runtime().timer_queue.next_busy_tick()? } else { self.now() };
        let price = u128::from(busy - self.now() + 1) * u128::from(TICK_COST) - u128::from(self.room().accumulator);
        Some((price.div_ceil(self.time_per_step(tempo).into()) - 1).min(u64::MAX.into()) as u64)
    }

    pub fn output(&self) -> &Output {
        &self.runtime().output
    }

    pub fn clear_output(&mut self) {
        self.runtime_mut().output.clear();
    }

    /// Whether [`Output::changes`] is filled. Off in a new or restored room.
    pub fn track_changes(&mut self, on: bool) {
        self.runtime_mut().output.track_changes = on;
    }

    /// Whether hits are reported stage by stage. Off in a new or restored room.
    pub fn trace(&mut self, on: bool) {
        self.runtime_mut().output.trace = on;
    }

    /// None if there is no such entity or stat.
    pub fn explain_stat(&mut self, actor: ActorId, stat: StatId) -> Option<StatExplanation> {
        rules::explain_stat(&mut self.context(), actor, stat)
    }

    /// None if the entity has no such pool.
    pub fn explain_pool(&mut self, actor: ActorId, pool: PoolId) -> Option<PoolExplanation> {
        rules::explain_pool(&mut self.context(), actor, pool)
    }

    /// The whole state, in a form that does not depend on how the World is laid out.
    pub fn save(&self) -> Vec<u8> {
        self.snapshot().to_bytes(&self.catalog)
    }

    /// The same without the room's secret, so that it can run this attempt and tells nothing of any later one.
    pub fn save_for_replay(&self, attempt: u64) -> Vec<u8> {
        let Setup { seed, secret, .. } = self.setup();
        Snapshot { secret: secret.disclose(*seed, attempt), ..self.snapshot() }.to_bytes(&self.catalog)
    }

    /// A number that stands for the key of one attempt's random numbers.
    pub fn seed_of(&self, attempt: u64) -> u64 {
        self.setup().secret.key(self.setup().seed, attempt)[0]
    }

    /// Gives a new secret to a room whose random numbers others may know. Take a snapshot next, since it is no input.
    pub fn replace_secret(&mut self, secret: Secret) {
        let room = self.room_mut();
        room.rng.rekey(secret.key(room.setup.seed, room.fight.as_ref().map_or(0, |fight| fight.attempt)));
        room.setup.secret = secret;
    }

    /// Whether the room has lately worked harder than it may on average.
    pub fn is_overworked(&self) -> bool {
        self.room().load.debt > WORK_PER_STEP
    }

    /// An upper bound on the size of the state, in bytes by a fixed tariff.
    pub fn size(&self) -> u64 {
        self.room().load.size + self.room().load.grown
    }

    pub fn restore(catalog: Arc<Catalog>, bytes: &[u8]) -> Result<Self, RestoreError> {
        let saved = Snapshot::from_bytes(&catalog, bytes)?;
        let mut sim = Self::around(catalog, saved.room);
        rules::insert_saved(sim.app.world_mut(), saved.actors).ok_or(RestoreError::Damaged)?;
        sim.with_context(|ctx| ctx.rebuild_indexes());
        Ok(sim)
    }

    pub fn state_hash(&self) -> u64 {
        self.snapshot().hash(&self.catalog)
    }

    fn snapshot(&self) -> Snapshot<&Room, ComponentsRef<'_>> {
        let components = |who| ComponentsRef::of(self.world().entity(self.runtime().index.entity(who)));
        let actors = rules::kept_entities(self.world()).into_iter().map(|who| (who.id(), components(who)));
        Snapshot { room: self.room(), secret: self.setup().secret.clone(), actors: actors.collect() }
    }

    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    pub fn setup(&self) -> &Setup {
        &self.room().setup
    }

    pub fn now(&self) -> Tick {
        self.room().now
    }

    /// How many steps have been run.
    pub fn steps(&self) -> u64 {
        self.room().step
    }

    /// None if there is no such entity, or it has been despawned.
    pub fn actor(&self, id: ActorId) -> Option<ActorView<'_>> {
        let index = &self.runtime().index;
        let view = self.view(index, index.find(id)?);
        (view.part::<Actor>().life != Life::Gone).then_some(view)
    }

    /// Whether an event may yet name this entity, even though it has been despawned.
    pub fn remembers(&self, id: ActorId) -> bool {
        self.runtime().index.find(id).is_some()
    }

    /// In spawn order.
    pub fn actors(&self) -> impl ExactSizeIterator<Item = ActorView<'_>> {
        let index = &self.runtime().index;
        index.present.iter().map(|member| self.view(index, member.who))
    }

    /// By [`SeatId`].
    pub fn seats(&self) -> &[Seat] {
        &self.room().seats
    }

    /// None without an encounter.
    pub fn fight(&self) -> Option<&Fight> {
        self.room().fight.as_ref()
    }

    /// How the fight would end if it were cut short now. None if none is in progress.
    pub fn ending_if_cut_short(&self) -> Option<Ending> {
        Ending::of(self.room(), &|seat| self.progress(seat))
    }

    /// The progress that no result would have, if the room ended now.
    pub fn departures_if_closed(&self) -> Vec<Departure> {
        let seats = (0..self.seats().len() as u32).filter(|_| !self.fight().is_some_and(Fight::is_in_progress));
        seats
            .filter_map(|id| Departure::of(&self.catalog, self.room(), SeatId(id), &|seat| self.progress(seat)))
            .collect()
    }

    fn progress(&self, id: SeatId) -> Option<Progress> {
        let seat = &self.seats()[id.0 as usize];
        seat.progress(
            id,
            &self.catalog,
            self.now(),
            seat.actor.and_then(|actor| self.actor(actor)).map(|it| it.saved_parts()),
        )
    }

    /// The map in use.
    pub fn map(&self) -> Option<&ledger_lang::catalog::Map> {
        self.catalog.terrain_of(self.room().encounter()).map(|(map, _)| map)
    }

    /// By their positions in [`Self::map`].
    pub fn closed_doors(&self) -> &ledger_geometry::DoorSet {
        &self.runtime().index.closed_doors
    }

    pub fn missiles(&self) -> &[Missile] {
        &self.room().missiles
    }

    fn view(&self, index: &EntityIndex, who: Handle) -> ActorView<'_> {
        ActorView {
            id: who.id(),
            entity: self.world().entity(index.entity(who)),
            catalog: &self.catalog,
            now: self.now(),
        }
    }

    fn runtime(&self) -> &Runtime {
        self.world().resource()
    }

    fn runtime_mut(&mut self) -> &mut Runtime {
        self.app.world_mut().resource_mut::<Runtime>().into_inner()
    }

    fn room_mut(&mut self) -> &mut Room {
        self.app.world_mut().resource_mut::<Room>().into_inner()
    }

    fn world(&self) -> &World {
        self.app.world()
    }

    pub(crate) fn room(&self) -> &Room {
        self.world().resource()
    }
}
