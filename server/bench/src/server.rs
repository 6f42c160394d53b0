//! Measures the whole server, beside a bare one that only sends the same packets.

mod bot;
mod journals;
mod process;
mod run;
mod threads;
mod workload;

use std::time::Duration;

use ledger_loadtest::Tactics;
use ledger_room::Room;
use ledger_sim::Sim;
use ledger_token::SigningKey;

use self::journals::Journals;
use self::process::Metrics;
use self::run::{Harness, Run, Traffic};
pub use self::threads::threads;
use self::workload::{CLIENTS, RAIDS, SEATS, window_seconds};
use crate::Outcome;
use crate::figure::Figure;
use crate::raid::Raid;

/// How far a bare server's traffic may be from that of the runs that it repeats, over all rounds.
const TRAFFIC_TOLERANCE: f64 = 0.05;
/// At a higher rate, a thousand clients and their server need more than two cores.
const CROWD_SEND_RATE: u32 = 20;

fn harness(raid: &Raid) -> Outcome<Harness> {
    let room = Room::new("raid", Sim::new(raid.catalog.clone(), raid.setup.clone())?);
    let tactics = Tactics::parse(ledger_content::TACTICS)?.resolve(room.summary())?.into();
    Ok(Harness { journals: Journals::of(raid)?, tactics, key: SigningKey::generate() })
}

pub fn measure(raid: &Raid, rounds: usize) -> Outcome<Vec<Figure>> {
    tokio::runtime::Runtime::new()?.block_on(run_rounds(&harness(raid)?, rounds))
}

/// Compares a client of the siege with one of the standard raid.
pub fn crowd(raid: &Raid, rounds: usize) -> Outcome<Vec<Figure>> {
    let (harness, (journal, seats), runtime) =
        (harness(raid)?, journals::of_siege(raid)?, tokio::runtime::Runtime::new()?);
    let mut bytes = Figure::new("crowd_bytes", "B a client a second", 2.0);
    let mut cpu = Figure::new("crowd_cpu", "µs a client a second", 1.5);
    for _ in 0..rounds {
        let siege = runtime.block_on(harness.rooms(std::slice::from_ref(&journal), seats, CROWD_SEND_RATE))?;
        let raids = runtime.block_on(harness.raids(CROWD_SEND_RATE))?;
        let each = |run: &Run, total: f64| total / run.logs.len() as f64;
        let each_second = |run: &Run, total: f64| each(run, total) / window_seconds();
        let sent = |run: &Run| Outcome::Ok(each_second(run, run.metrics.get("ledger_sent_bytes_total")?));
        bytes.add_round(sent(&siege)?, sent(&raids)?);
        cpu.add_round(each(&siege, siege.cores * 1e6), each(&raids, raids.cores * 1e6));
        for (whose, run) in [("siege", &siege), ("raids", &raids)] {
            let total = |count: fn(&bot::BotLog) -> usize| run.logs.iter().map(count).sum::<usize>() as f64;
            add_traffic(&mut bytes, whose, run.traffic);
            bytes.add_extra(&format!("{whose}_hits_seen_per_client_s"), each_second(run, total(|it| it.hits as usize)));
            cpu.add_extra(&format!("{whose}_commands_per_client_s"), each_second(run, total(|it| it.latencies.len())));
        }
        cpu.add_extra("siege_steps_per_s", siege.metrics.get("ledger_steps_total")? / window_seconds());
        cpu.add_extra("siege_kib_per_client", siege.kib_per_client);
    }
    Ok(vec![bytes, cpu])
}

async fn run_rounds(harness: &Harness, rounds: usize) -> Outcome<Vec<Figure>> {
    let mut cpu = Figure::new("server_cpu", "% of a core", 0.9);
    let mut memory = Figure::new("server_memory", "KiB a client", 1.0);
    let mut pacing = Figure::new("paced_cpu", "% of a core", None);
    let (mut delays, mut paced_delays, mut traffic) = (Delays::default(), Delays::default(), Vec::new());
    let mut last: Option<Run> = None;
    for _ in 0..rounds {
        // When the bare server goes first, it repeats the round before, which began from the same journals.
        let earlier = last.take();
        let (ours, bare, paced) = match &earlier {
            None => {
                let (paced, ours) = (harness.raids(20).await?, harness.raids(60).await?);
                let bare = harness.bare_quinn(&ours).await?;
                (ours, bare, paced)
            }
            Some(reference) => {
                let bare = harness.bare_quinn(reference).await?;
                (harness.raids(60).await?, bare, harness.raids(20).await?)
            }
        };
        let (udp, idle) = (run::bare_udp(&ours).await?, harness.idle_rooms().await?);
        let replays = harness.journals.cores_for_replays()?;

        cpu.add_round(100.0 * (ours.cores + replays), 100.0 * bare.cores);
        cpu.add_extra("ours_replays_percent", 100.0 * replays);
        cpu.add_extra("plain_udp_percent", 100.0 * udp.cores);
        cpu.add_extra("plain_udp_packets_down_per_client_s", udp.traffic.packets_down);
        cpu.add_extra("idle_320_rooms_percent", 100.0 * idle.cores);
        cpu.add_extra(
            "idle_steps_per_room_s",
            idle.metrics.get("ledger_steps_total")? / CLIENTS as f64 / window_seconds(),
        );
        add_traffic(&mut cpu, "ours", ours.traffic);
        add_traffic(&mut cpu, "baseline", bare.traffic);
        add_counts(&mut cpu, &ours)?;
        memory.add_round(ours.kib_per_client, bare.kib_per_client);
        memory.add_extra("plain_udp_whole_process_mib", udp.resident_kib / 1024.0);
        memory.add_extra("baseline_whole_process_mib", bare.resident_kib / 1024.0);
        memory.add_extra("ours_whole_process_mib", ours.resident_kib / 1024.0);
        memory.add_extra("idle_room_with_client_kib", idle.kib_per_client);
        pacing.add_round(100.0 * (paced.cores + replays), 100.0 * (ours.cores + replays));
        add_traffic(&mut pacing, "paced", paced.traffic);
        add_counts(&mut pacing, &paced)?;
        delays.add(&ours);
        paced_delays.add(&paced);
        traffic.push((earlier.as_ref().unwrap_or(&ours).traffic, bare.traffic));
        last = earlier.is_none().then_some(ours);
    }
    check_agreement(&traffic)?;
    delays.add_to(&mut cpu)?;
    paced_delays.add_to(&mut pacing)?;
    Ok(vec![cpu, memory, pacing])
}

fn add_traffic(figure: &mut Figure, whose: &str, traffic: Traffic) {
    figure.add_extra(&format!("{whose}_bytes_down_per_client_s"), traffic.bytes_down);
    figure.add_extra(&format!("{whose}_packets_down_per_client_s"), traffic.packets_down);
    figure.add_extra(&format!("{whose}_packets_up_per_client_s"), traffic.packets_up);
}

fn add_counts(figure: &mut Figure, run: &Run) -> Outcome<()> {
    let total = |count: fn(&bot::BotLog) -> u64| run.logs.iter().map(count).sum::<u64>() as f64;
    let raid_seconds = RAIDS as f64 * window_seconds();
    figure.add_extra("raid_steps_per_s", run.metrics.get("ledger_steps_total")? / raid_seconds);
    figure.add_extra("raid_hits_per_s", total(|it| it.hits) / SEATS as f64 / raid_seconds);
    figure.add_extra("raid_commands_per_s", total(|it| it.latencies.len() as u64) / raid_seconds);
    figure.add_extra("clients_percent", 100.0 * run.client_cores);
    figure.add_extra("hash_checks", total(|it| it.hash_checks));
    figure.add_extra("desyncs", total(|it| it.desyncs));
    if run.metrics.get("ledger_journal_bytes_total")? == 0.0 {
        return Err("the server wrote no journal".into());
    }
    Ok(())
}

fn check_agreement(pairs: &[(Traffic, Traffic)]) -> Outcome<()> {
    let ratio = |of: fn(&Traffic) -> f64| {
        pairs.iter().map(|(_, bare)| of(bare)).sum::<f64>() / pairs.iter().map(|(ours, _)| of(ours)).sum::<f64>()
    };
    let ratios @ [bytes, down, up] =
        [ratio(|it| it.bytes_down), ratio(|it| it.packets_down), ratio(|it| it.packets_up)];
    println!("Against ours, the bare server sent {bytes:.3}x the bytes in {down:.3}x the packets, and read {up:.3}x");
    match ratios.iter().all(|ratio| (ratio - 1.0).abs() <= TRAFFIC_TOLERANCE) {
        true => Ok(()),
        false => Err("the bare server's traffic is too unlike ours to compare: is the machine busy?".into()),
    }
}

/// Delays are pooled over all rounds, since one round has too few samples for its tail.
#[derive(Default)]
struct Delays {
    verdicts: Vec<Duration>,
    metrics: Metrics,
}

impl Delays {
    fn add(&mut self, run: &Run) {
        self.verdicts.extend(run.logs.iter().flat_map(|log| &log.latencies));
        self.metrics.add(&run.metrics, 1.0);
    }

    fn add_to(mut self, figure: &mut Figure) -> Outcome<()> {
        self.verdicts.sort();
        for percent in [50, 99] {
            let latency = self.verdicts.get(self.verdicts.len() * percent / 100).ok_or("no command was answered")?;
            figure.add_extra(&format!("verdict_p{percent}_ms"), latency.as_secs_f64() * 1e3);
        }
        for percent in [99.0, 99.9] {
            let bound = self.metrics.quantile("ledger_tick_lateness_seconds", percent / 100.0)?;
            figure.add_extra(&format!("tick_lateness_p{percent}_at_most_ms"), bound * 1e3);
        }
        Ok(())
    }
}
