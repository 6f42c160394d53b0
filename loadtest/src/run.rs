//! A whole run: fill the rooms, play, wait for the last verdicts, and report.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use ledger_client::Client;
use ledger_wire::TagId;
use tokio::task::JoinSet;

use crate::counters::Counters;
use crate::dialer::{DialConfig, Dialer};
use crate::misbehaving::{MisbehavingBot, MisbehaviourKind, quic_config};
use crate::plan::{ARENA_PLAYERS, Plan};
use crate::progress::Progress;
use crate::report::{Relayed, Report};
use crate::swarm::Swarm;
use crate::tactics::Tactics;
use crate::{churn, seating};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// Plays until the plan's time is up, or `interrupted` ends. An error is a mistake in the plan or in its files.
pub async fn run(plan: &Plan, interrupted: impl Future<Output = ()>) -> Result<Report, String> {
    plan.check()?;
    if plan.ramp {
        return Err("a plan with --ramp is for `ramp` to run".into());
    }
    let dial_config = DialConfig::new(plan)?;
    let raw_quic_config = quic_config(&dial_config.ca_pem)?;

    // The first bot learns the catalog and counts the seats for the rest.
    let mut first_dialer = Dialer::new(dial_config.clone(), 0, 0, None);
    let mut first_client = match first_dialer.join().await {
        Ok(first_client) => first_client,
        Err(error) => {
            let clients = u64::from(plan.raids * plan.players.unwrap_or(ARENA_PLAYERS));
            let mut counters = Counters { clients, ..Counters::default() };
            counters.count_unconnected(&error);
            return Ok(Report::new(&counters, Duration::ZERO));
        }
    };
    let summary = first_client.replica().summary().clone();
    let tactics = resolve_tactics(&dial_config, &mut first_client).await?;
    let players = players(plan, &first_client);
    let indices = (0..plan.raids).flat_map(|raid| (0..players).map(move |index| (raid, index)));
    // A room's first bot reports its fights, so it never misbehaves.
    let kind =
        |(raid, index)| MisbehaviourKind::of(u64::from(raid * players + index), plan.misbehaving).filter(|_| index > 0);
    let swarm = Swarm::new(indices.clone().filter(|&at| kind(at).is_none()).count() as u64, tactics, plan.stand_in);
    swarm.counters().allows_reconnects = plan.allow_reconnects;

    let mut bots = JoinSet::new();
    bots.spawn(play_normally(swarm.clone(), first_client, first_dialer));
    for (raid, index) in indices.skip(1) {
        let (swarm, mut dialer) = (swarm.clone(), Dialer::new(dial_config.clone(), raid, index, Some(&summary)));
        match kind((raid, index)) {
            Some(kind) => bots.spawn(MisbehavingBot::new(kind, dialer, raw_quic_config.clone()).play(swarm)),
            None => bots.spawn(async move {
                if let Some(client) = swarm.connect(&mut dialer).await {
                    play_normally(swarm, client, dialer).await;
                }
            }),
        };
    }
    let played = supervise(plan, &swarm, interrupted).await;
    swarm.stopping.store(true, Relaxed);
    bots.join_all().await;
    Ok(report(&dial_config, &swarm.counters(), played))
}

/// Returns the number of bots for each room.
pub(crate) fn players(plan: &Plan, first_client: &Client) -> u32 {
    let seats = first_client.replica().summary().encounter.as_ref().map(|_| first_client.view().seats().count() as u32);
    plan.players.or(seats).unwrap_or(ARENA_PLAYERS)
}

async fn play_normally(swarm: Arc<Swarm>, client: Client, dialer: Dialer) {
    match dialer.dial_config.plan.churn {
        true => churn::play(swarm, client, dialer).await,
        false => seating::play(swarm, client, dialer).await,
    }
}

/// Resolves the tactics against the first client's catalog. If the run cannot go on, that client leaves.
///
/// Tactics from `--tactics` must match the catalog. The built-in ones are dropped if they do not.
pub(crate) async fn resolve_tactics(
    DialConfig { plan, tactics, .. }: &DialConfig,
    first_client: &mut Client,
) -> Result<Tactics<TagId>, String> {
    let summary = first_client.replica().summary();
    let resolved = if plan.one_fight && summary.encounter.is_none() {
        Err("--one-fight needs an encounter, and this server runs an open arena".into())
    } else {
        tactics.resolve(summary).or_else(|error| match &plan.tactics {
            Some(path) => Err(format!("{}: {error}", path.display())),
            None => Ok(Tactics::none()),
        })
    };
    if resolved.is_err() {
        first_client.leave().await;
    }
    resolved
}

/// Starts play when all have joined, and shows progress until it should stop. Returns how long the bots played.
async fn supervise(plan: &Plan, swarm: &Swarm, interrupted: impl Future<Output = ()>) -> Duration {
    let (mut progress, mut interrupted) = (Progress::new(plan.quiet), pin!(interrupted));
    let mut began: Option<Instant> = None;
    while tokio::time::timeout(PROGRESS_INTERVAL, &mut interrupted).await.is_err() {
        let cues = std::mem::take(&mut swarm.counters().cues);
        cues.iter().filter(|_| plan.one_fight).for_each(|cue| progress.announce(cue));
        let counters = swarm.counters();
        if counters.connected + counters.unconnected < counters.clients {
            let text = format!("joining: {} of {}", counters.connected, counters.clients);
            progress.show(counters.connected as f64 / counters.clients as f64, text);
            continue;
        }
        swarm.playing.store(true, Relaxed);
        let played = began.get_or_insert_with(Instant::now).elapsed();
        let is_over = plan.one_fight && counters.first_fight.is_some();
        if played >= plan.longest() || is_over || counters.disconnects == counters.connected {
            break;
        }
        let (filled, text) = status(plan, &counters, played);
        drop(counters);
        progress.show(filled, text);
    }
    began.map_or(Duration::ZERO, |began| began.elapsed())
}

fn status(plan: &Plan, counters: &Counters, played: Duration) -> (f64, String) {
    match &counters.fight_status {
        Some(fight_status) if plan.one_fight => (fight_status.fraction_left(), fight_status.to_string()),
        None if plan.one_fight => (1.0, "waiting for the fight to start".into()),
        _ => {
            let (bots, commands, desyncs) =
                (counters.connected - counters.disconnects, counters.commands, counters.desyncs);
            let time = format!("{}/{} s", played.as_secs(), plan.longest().as_secs());
            let text = format!("{time}  {bots} bots, {commands} commands, {desyncs} desyncs");
            (played.div_duration_f64(plan.longest()), text)
        }
    }
}

fn report(DialConfig { plan, packets, .. }: &DialConfig, counters: &Counters, played: Duration) -> Report {
    let mut report = Report::new(counters, played);
    report.churn = plan.churn.then_some(counters.churn);
    report.predicted = plan.predict.then_some(counters.predicted);
    let [packets, bytes, dropped] = [&packets.packets, &packets.bytes, &packets.dropped].map(|it| it.load(Relaxed));
    report.relay = plan.needs_relay().then_some(Relayed { packets, bytes, dropped });
    if plan.one_fight {
        report.fight = counters.first_fight.clone();
        report.failures.extend(report.fight.is_none().then(|| "the fight did not end".to_owned()));
    }
    report
}
