//! A whole run: fill the rooms, play, wait for the last verdicts, and report.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ledger_client::Client;
use ledger_wire::{Summary, TagId};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use crate::plan::{ARENA_PLAYERS, Plan};
use crate::progress::Progress;
use crate::report::{Relayed, Report};
use crate::rogue::{Rogue, Vice, quic_config};
use crate::route::{Roads, Route};
use crate::tactics::Tactics;
use crate::tally::Tally;
use crate::{churn, seating};

/// The most handshakes that may be under way at once.
const MAX_CONNECTING: usize = 16;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// What the bots of a run have in common.
pub(crate) struct Swarm {
    pub connecting: Semaphore,
    pub began: tokio::time::Instant,
    pub tactics: Tactics<TagId>,
    pub stands_in: bool,
    /// Every bot has joined, or has failed to.
    pub playing: AtomicBool,
    pub stopping: AtomicBool,
    tally: Mutex<Tally>,
}

impl Swarm {
    pub fn new(clients: u64, tactics: Tactics<TagId>, stands_in: bool) -> Arc<Self> {
        Arc::new(Self {
            connecting: Semaphore::new(MAX_CONNECTING),
            began: tokio::time::Instant::now(),
            tactics,
            stands_in,
            playing: false.into(),
            stopping: false.into(),
            tally: Mutex::new(Tally { clients, ..Tally::default() }),
        })
    }

    pub fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn connect(&self, route: &mut Route) -> Option<Client> {
        let _turn = self.connecting.acquire().await.ok().filter(|_| !self.stopping.load(Relaxed))?;
        route.enter().await.inspect_err(|error| self.tally().count_unconnected(error)).ok()
    }
}

/// Plays until the plan's time is up, or `interrupted` ends. An error is a mistake in the plan or in its files.
pub async fn run(plan: &Plan, interrupted: impl Future<Output = ()>) -> Result<Report, String> {
    plan.check()?;
    if plan.ramp {
        return Err("a plan with --ramp is for `ramp` to run".into());
    }
    let roads = Roads::new(plan)?;
    let rogue_config = quic_config(&roads.ca_pem)?;

    // The first bot learns the catalog and counts the seats for the rest.
    let mut first_route = Route::new(roads.clone(), 0, 0, None);
    let mut scout = match first_route.enter().await {
        Ok(scout) => scout,
        Err(error) => {
            let clients = u64::from(plan.raids * plan.players.unwrap_or(ARENA_PLAYERS));
            let mut tally = Tally { clients, ..Tally::default() };
            tally.count_unconnected(&error);
            return Ok(Report::new(&tally, Duration::ZERO));
        }
    };
    let summary = scout.replica().summary().clone();
    let tactics = match fit(plan, &roads.tactics, &summary) {
        Ok(tactics) => tactics,
        Err(error) => {
            scout.leave().await;
            return Err(error);
        }
    };
    let players = players(plan, &scout);
    let places = (0..plan.raids).flat_map(|raid| (0..players).map(move |place| (raid, place)));
    // A room's first bot reports its fights, so it never misbehaves.
    let vice = |(raid, place)| Vice::of(u64::from(raid * players + place), plan.misbehaving).filter(|_| place > 0);
    let swarm = Swarm::new(places.clone().filter(|&at| vice(at).is_none()).count() as u64, tactics, plan.stand_in);
    swarm.tally().allows_reconnects = plan.allow_reconnects;

    let mut bots = JoinSet::new();
    bots.spawn(behave(swarm.clone(), scout, first_route));
    for (raid, place) in places.skip(1) {
        let (swarm, mut route) = (swarm.clone(), Route::new(roads.clone(), raid, place, Some(&summary)));
        match vice((raid, place)) {
            Some(vice) => bots.spawn(Rogue::new(vice, route, rogue_config.clone()).play(swarm)),
            None => bots.spawn(async move {
                if let Some(client) = swarm.connect(&mut route).await {
                    behave(swarm, client, route).await;
                }
            }),
        };
    }
    let played = oversee(plan, &swarm, interrupted).await;
    swarm.stopping.store(true, Relaxed);
    bots.join_all().await;
    Ok(report(&roads, &swarm.tally(), played))
}

/// Returns the number of bots for each room.
pub(crate) fn players(plan: &Plan, scout: &Client) -> u32 {
    let seats = scout.replica().summary().encounter.as_ref().map(|_| scout.view().seats().count() as u32);
    plan.players.or(seats).unwrap_or(ARENA_PLAYERS)
}

async fn behave(swarm: Arc<Swarm>, client: Client, route: Route) {
    match route.roads.plan.churn {
        true => churn::play(swarm, client, route).await,
        false => seating::play(swarm, client, route).await,
    }
}

/// Tactics from `--tactics` must match the catalog. The built-in ones are dropped if they do not.
pub(crate) fn fit(plan: &Plan, tactics: &Tactics, summary: &Summary) -> Result<Tactics<TagId>, String> {
    if plan.one_fight && summary.encounter.is_none() {
        return Err("--one-fight needs an encounter, and this server runs an open arena".into());
    }
    tactics.fit(summary).or_else(|error| match &plan.tactics {
        Some(path) => Err(format!("{}: {error}", path.display())),
        None => Ok(Tactics::none()),
    })
}

/// Starts play when all have joined, and shows progress until it should stop. Returns how long the bots played.
async fn oversee(plan: &Plan, swarm: &Swarm, interrupted: impl Future<Output = ()>) -> Duration {
    let (mut progress, mut interrupted) = (Progress::new(plan.quiet), pin!(interrupted));
    let mut began: Option<Instant> = None;
    while tokio::time::timeout(PROGRESS_INTERVAL, &mut interrupted).await.is_err() {
        let cues = std::mem::take(&mut swarm.tally().cues);
        cues.iter().filter(|_| plan.one_fight).for_each(|cue| progress.announce(cue));
        let tally = swarm.tally();
        if tally.connected + tally.unconnected < tally.clients {
            let text = format!("joining: {} of {}", tally.connected, tally.clients);
            progress.show(tally.connected as f64 / tally.clients as f64, text);
            continue;
        }
        swarm.playing.store(true, Relaxed);
        let played = began.get_or_insert_with(Instant::now).elapsed();
        let is_over = plan.one_fight && tally.first_fight.is_some();
        if played >= plan.longest() || is_over || tally.disconnects == tally.connected {
            break;
        }
        let (filled, text) = status(plan, &tally, played);
        drop(tally);
        progress.show(filled, text);
    }
    began.map_or(Duration::ZERO, |began| began.elapsed())
}

fn status(plan: &Plan, tally: &Tally, played: Duration) -> (f64, String) {
    match &tally.glimpse {
        Some(glimpse) if plan.one_fight => (glimpse.fullness(), glimpse.to_string()),
        None if plan.one_fight => (1.0, "waiting for the fight to start".into()),
        _ => {
            let (bots, commands, desyncs) = (tally.connected - tally.disconnects, tally.commands, tally.desyncs);
            let time = format!("{}/{} s", played.as_secs(), plan.longest().as_secs());
            let text = format!("{time}  {bots} bots, {commands} commands, {desyncs} desyncs");
            (played.div_duration_f64(plan.longest()), text)
        }
    }
}

fn report(Roads { plan, packets, .. }: &Roads, tally: &Tally, played: Duration) -> Report {
    let mut report = Report::new(tally, played);
    report.churn = plan.churn.then_some(tally.churn);
    let (packets, dropped) = (packets.packets.load(Relaxed), packets.dropped.load(Relaxed));
    report.relay = plan.needs_relay().then_some(Relayed { packets, dropped });
    if plan.one_fight {
        report.fight = tally.first_fight.clone();
        report.failures.extend(report.fight.is_none().then(|| "the fight did not end".to_owned()));
    }
    report
}
