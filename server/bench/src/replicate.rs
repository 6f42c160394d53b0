//! Measures the cost of sending a tick's changes to clients.

mod records;
mod script;

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use ledger_room::{ClientId, JoinRequest, Room};
use ledger_sim::{Input, Sim};
use serde::Deserialize;

use self::records::Traffic;
use self::script::Recorder;
use crate::Outcome;
use crate::figure::{Figure, cpu};
use crate::raid::Raid;

/// Where `make bench` leaves the baseline, from this program's folder.
const BASELINE: &str = "../baselines/release/replicon-baseline";

/// What the baseline did, in all the steps after the first.
#[derive(Deserialize)]
struct Report {
    seconds: f64,
    state_bytes: u64,
    event_bytes: u64,
}

pub fn measure(raid: &Raid, rounds: usize) -> Outcome<Vec<Figure>> {
    let mut replay = Replay::new(raid)?;
    let (mut recorder, mut traffic) = (Recorder::new(replay.clients.len()), Traffic::default());
    for step in 0..raid.steps.len() {
        replay.run_rules(step)?;
        replay.publish();
        recorder.record(&replay.room, &replay.clients)?;
        replay.room.outgoing().for_each(|(_, message)| traffic.count(&message));
    }
    replay.check()?;
    println!("The raid's messages have the digest {:016x}", traffic.digest());
    let script = recorder.finish()?;
    run_baseline(&script, &["--check"])?;

    let steps = (raid.steps.len() - 1) as f64;
    let for_each_client = |total: u64| total as f64 / steps / replay.clients.len() as f64;
    let micros = |seconds: f64| seconds * 1e6 / steps;
    let mut time = Figure::new("replicate_cpu", "µs a tick", 0.015);
    let mut bytes = Figure::new("replicate_bytes", "B a client a tick", 0.6);
    for round in 0..rounds {
        let early = (round % 2 == 0).then(|| publishing(raid)).transpose()?;
        let theirs = run_baseline(&script, &[])?;
        let ours = early.map_or_else(|| publishing(raid), Ok)?;
        time.add_round(micros(ours.as_secs_f64()), micros(theirs.seconds));
        time.add_extra("ours_room_less_rules_us", micros(room_minus_rules(raid)?));
        time.add_extra("urgent_share_of_messages", traffic.urgent as f64 / traffic.messages as f64);
        time.add_extra("messages_a_client_a_tick", for_each_client(traffic.messages));
        bytes.add_round(for_each_client(traffic.state_bytes), for_each_client(theirs.state_bytes));
        bytes.add_extra("ours_with_events_bytes", for_each_client(traffic.state_bytes + traffic.event_bytes));
        bytes.add_extra("baseline_with_events_bytes", for_each_client(theirs.state_bytes + theirs.event_bytes));
    }
    Ok(vec![time, bytes])
}

/// Returns the time spent in the part of each step that comes after the rules.
fn publishing(raid: &Raid) -> Outcome<Duration> {
    let (mut replay, mut took) = (Replay::new(raid)?, Duration::ZERO);
    replay.run_rules(0)?;
    replay.publish();
    for step in 1..raid.steps.len() {
        replay.run_rules(step)?;
        took += cpu(|| replay.publish());
    }
    replay.check().map(|()| took)
}

/// Measures the same cost in seconds, as a room's time minus the rules' time. This is noisier, but includes joins,
/// verdicts and change tracking.
fn room_minus_rules(raid: &Raid) -> Outcome<f64> {
    let (mut replay, mut outcome) = (Replay::new(raid)?, Ok(()));
    let room = cpu(|| {
        outcome = (0..raid.steps.len()).try_for_each(|step| replay.run_rules(step).map(|()| replay.publish()));
    });
    let mut playback = raid.playback();
    let rules = cpu(|| (0..raid.steps.len()).for_each(|step| playback.step(step)));
    outcome.map(|()| room.as_secs_f64() - rules.as_secs_f64())
}

/// The recorded raid in a room, with a client in each seat.
struct Replay<'a> {
    raid: &'a Raid,
    room: Room,
    clients: Vec<ClientId>,
    buffers: Vec<Vec<u8>>,
}

impl<'a> Replay<'a> {
    fn new(raid: &'a Raid) -> Outcome<Self> {
        let mut room = Room::new("raid", Sim::new(raid.catalog.clone(), raid.setup.clone())?);
        let mut clients = Vec::new();
        for input in raid.steps.iter().flatten() {
            if let Input::Join(join) = input {
                clients.push(room.join(JoinRequest { player: join.player.clone(), ..JoinRequest::default() })?);
            }
        }
        Ok(Self { raid, room, buffers: vec![Vec::new(); clients.len()], clients })
    }

    fn run_rules(&mut self, step: usize) -> Outcome<()> {
        for (client, number, intent) in &self.raid.commands[step] {
            self.room.submit(self.clients[*client], *number, intent.clone())?;
        }
        self.room.catch_up(1);
        Ok(())
    }

    fn publish(&mut self) {
        self.room.run_steps(0);
        for ((_, message), buffer) in self.room.outgoing().zip(&mut self.buffers) {
            buffer.clear();
            message.write_to(buffer);
        }
        std::hint::black_box(&self.buffers);
    }

    fn check(&self) -> Outcome<()> {
        let is_same = self.room.sim().state_hash() == self.raid.last_hash;
        is_same.then_some(()).ok_or("the room did not play the recorded raid".into())
    }
}

fn run_baseline(script: &[u8], flags: &[&str]) -> Outcome<Report> {
    let program = std::env::current_exe()?.with_file_name(BASELINE);
    let mut child = (Command::new(&program).args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn())
        .map_err(|error| format!("{}, which `make bench` builds: {error}", program.display()))?;
    let written = child.stdin.take().ok_or("the baseline has no input")?.write_all(script);
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err(format!("the replicon baseline failed: {}", output.status).into());
    }
    written?;
    Ok(serde_json::from_slice(&output.stdout)?)
}
