//! One run: a new server process, its clients, and what it used in the measured window.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use cpu_time::ProcessTime;
use ledger_baselines::trace::Trace;
use ledger_client::{Connector, Trust};
use ledger_loadtest::Tactics;
use ledger_token::{Claims, DEFAULT_AUDIENCE, SigningKey};
use ledger_wire::{Hello, Replica, Secret, Splitter, TagId};
use quinn::Connection;
use tempfile::TempDir;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

use super::bot::{self, Behaviour, Bot, BotLog};
use super::journals::{self, Journals, player_name, room_name};
use super::process::{self, Metrics, Process};
use super::workload::{CLIENTS, RAIDS, SEATS, WINDOW, window_seconds};
use crate::Outcome;

pub struct Harness {
    pub journals: Journals,
    pub tactics: Arc<Tactics<TagId>>,
    pub key: SigningKey,
}

#[derive(Default)]
pub struct Run {
    /// The server's CPU seconds for each second.
    pub cores: f64,
    /// The same for the clients, which share the machine.
    pub client_cores: f64,
    pub resident_kib: f64,
    /// The memory that each client adds to a new process that has no rooms.
    pub kib_per_client: f64,
    pub traffic: Traffic,
    pub metrics: Metrics,
    pub logs: Vec<BotLog>,
}

/// The traffic of one client in one second, as the clients count it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub bytes_down: f64,
    pub packets_down: f64,
    pub packets_up: f64,
}

impl Harness {
    pub async fn raids(&self, send_rate: u32) -> Outcome<Run> {
        self.rooms(&self.journals.rooms, SEATS, send_rate).await
    }

    /// Recovers a room from each journal, and fills its seats.
    pub async fn rooms(&self, journals: &[Vec<u8>], seats: usize, send_rate: u32) -> Outcome<Run> {
        let data = temp_folder()?;
        let empty_kib = Process::start(&mut self.ledger(temp_folder()?.path(), send_rate)?)?.resident_kib()?;
        journals::write(journals, data.path())?;
        let server = Process::start(&mut self.ledger(data.path(), send_rate)?)?;
        self.play(server, empty_kib, data.path(), [journals.len(), seats], |_| Behaviour::Plays).await
    }

    /// Each client watches a room of its own, whose fight therefore never starts.
    pub async fn idle_rooms(&self) -> Outcome<Run> {
        let data = temp_folder()?;
        let (secret, secret_file) = ("the-secret-of-a-benchmark", data.path().join("admin-secret"));
        std::fs::write(&secret_file, secret)?;
        let server = Process::start(self.ledger(data.path(), 60)?.arg("--admin-secret-file").arg(secret_file))?;
        let empty_kib = server.resident_kib()?;
        (0..CLIENTS).try_for_each(|room| server.open_room(&room_name(room), secret))?;
        self.play(server, empty_kib, data.path(), [CLIENTS, 1], |_| Behaviour::Idles).await
    }

    pub async fn bare_quinn(&self, reference: &Run) -> Outcome<Run> {
        let data = temp_folder()?;
        let server = Process::start(&mut bare(reference, data.path())?)?;
        let empty_kib = server.resident_kib()?;
        self.play(server, empty_kib, data.path(), [RAIDS, SEATS], |bot| {
            Behaviour::Repeats(reference.logs[bot].decisions.clone())
        })
        .await
    }

    fn ledger(&self, data: &Path, send_rate: u32) -> Outcome<Command> {
        let (mut command, key) = (process::command("ledger")?, data.join("token-key.pub"));
        std::fs::write(&key, self.key.public_pem())?;
        command.args(["serve", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--no-overload-control"]);
        command.arg("--data").arg(data).arg("--token-key").arg(key).arg(format!("--send-rate={send_rate}"));
        Ok(command)
    }

    async fn play(
        &self,
        server: Process,
        empty_kib: f64,
        data: &Path,
        [rooms, seats]: [usize; 2],
        behaviour: impl Fn(usize) -> Behaviour,
    ) -> Outcome<Run> {
        let address = server.address("listen").ok_or("the server printed no address")?;
        let connector = Connector::new(address, &Trust::from_pem_file(data.join("cert.pem"))?)?;
        let (mut bots, is_bare) = (Vec::new(), server.address("http").is_none());
        // A recovered room is paused until it is full, so the last seats of all rooms are taken together.
        let mut numbers: Vec<_> = (0..rooms * seats).collect();
        numbers.sort_by_key(|number| number % seats);
        for batch in numbers.chunks(RAIDS) {
            let joining = batch.iter().map(|&number| {
                let (connector, mut hello) = (connector.clone(), self.hello(number / seats, number % seats));
                hello.watch = matches!(behaviour(number), Behaviour::Idles);
                tokio::spawn(async move { Ok((number, Bot::join(&connector, hello, number, is_bare).await?)) })
            });
            bots.extend(all(joining.collect()).await?);
        }
        bots.sort_by_key(|(number, _)| *number);
        let (connections, began): (Vec<_>, _) =
            (bots.iter().map(|(_, it)| it.connection.clone()).collect(), Instant::now());
        let play = |(number, bot): (_, Bot)| tokio::spawn(bot.play(behaviour(number), self.tactics.clone(), began));
        let playing = bots.into_iter().map(play).collect();
        let run = measure(&server, &connections, began).await?;
        let logs = all(playing).await?;
        if logs.iter().any(|log| log.desyncs > 0 || log.hash_checks == 0) {
            return Err("a client's replica was not found to match its room".into());
        }
        Ok(Run { kib_per_client: (run.resident_kib - empty_kib) / logs.len() as f64, logs, ..run })
    }

    fn hello(&self, room: usize, seat: usize) -> Hello {
        let mut hello = Hello::join(room_name(room), player_name(seat));
        let claims = Claims::new(DEFAULT_AUDIENCE, &hello.player, &hello.room, Duration::from_mins(10));
        hello.token = Some(Secret(self.key.mint(&claims)));
        hello
    }
}

pub async fn bare_udp(reference: &Run) -> Outcome<Run> {
    let data = temp_folder()?;
    let server = Process::start(bare(reference, data.path())?.arg("--udp"))?;
    let (address, mut sockets) = (server.address("listen").ok_or("the server printed no address")?, Vec::new());
    for number in 0..CLIENTS {
        sockets.push(bot::join_by_udp(address, number).await?);
    }
    let (began, bots) = (Instant::now(), sockets.into_iter().zip(&reference.logs));
    let playing =
        bots.map(|(socket, it)| tokio::spawn(bot::repeat_by_udp(socket, it.decisions.clone(), began))).collect();
    let mut run = measure(&server, &[], began).await?;
    run.traffic.packets_down = all(playing).await?.iter().sum::<u64>() as f64 / CLIENTS as f64 / window_seconds();
    Ok(run)
}

pub async fn measure(server: &Process, connections: &[Connection], began: Instant) -> Outcome<Run> {
    let sample = async |at| {
        sleep_until(began + at).await;
        let (now, cpu_seconds) = (Instant::now(), server.cpu_seconds()?);
        let stats: Vec<_> = connections.iter().map(Connection::stats).collect();
        let totals = stats.iter().map(|it| [it.udp_rx.bytes, it.udp_rx.datagrams, it.udp_tx.datagrams]);
        let totals = totals.fold([0; 3], |sum, more| std::array::from_fn(|at| sum[at] + more[at]));
        Outcome::Ok((now, cpu_seconds, totals, server.metrics()?))
    };
    let (start, cpu_before, before, earlier_metrics) = sample(WINDOW.start).await?;
    let own_time = ProcessTime::now();
    let (end, cpu_after, after, mut metrics) = sample(WINDOW.end).await?;
    metrics.add(&earlier_metrics, -1.0);
    let seconds = (end - start).as_secs_f64();
    let [bytes_down, packets_down, packets_up] =
        std::array::from_fn(|at| (after[at] - before[at]) as f64 / connections.len().max(1) as f64 / seconds);
    let (cores, traffic) = ((cpu_after - cpu_before) / seconds, Traffic { bytes_down, packets_down, packets_up });
    let client_cores = own_time.elapsed().as_secs_f64() / seconds;
    Ok(Run { cores, client_cores, resident_kib: server.resident_kib()?, traffic, metrics, ..Run::default() })
}

fn bare(reference: &Run, data: &Path) -> Outcome<Command> {
    let (mut command, path) = (process::command("ledger-bare")?, data.join("trace"));
    trace(&reference.logs)?.save(&path)?;
    command.arg(path).arg(data);
    Ok(command)
}

/// Splits what each client received into messages, and finds the step of each.
fn trace(logs: &[BotLog]) -> Outcome<Trace> {
    let (mut trace, mut updates) = (Trace::default(), Vec::new());
    for room in logs.chunks(SEATS) {
        let (full_at, mut steps) = (room.iter().map(|log| log.first_step).max().unwrap_or(0), Vec::new());
        for (seat, BotLog { received, .. }) in room.iter().enumerate() {
            let (mut splitter, mut replica) = (Splitter::for_server_messages(), Replica::new());
            let (mut rest, mut greeting) = (received.as_slice(), Vec::new());
            splitter.push(received);
            while let Some(message) = splitter.next_message()? {
                replica.apply(message, &mut updates)?;
                updates.clear();
                let bytes = rest.split_off(..rest.len() - splitter.pending()).expect("they came from there");
                match replica.step().checked_sub(full_at + 1).map(|step| step as usize) {
                    None => greeting.extend(bytes),
                    Some(step) => {
                        steps.resize(steps.len().max(step + 1), Vec::new());
                        steps[step].push((seat, bytes.to_vec()));
                    }
                }
            }
            trace.greetings.push(greeting);
        }
        trace.rooms.push(steps);
    }
    Ok(trace)
}

/// Makes a folder beside the programs. The system's temporary folder may be in memory, where a sync costs nothing.
pub fn temp_folder() -> Outcome<TempDir> {
    Ok(tempfile::tempdir_in(process::folder()?)?)
}

async fn all<T>(tasks: Vec<JoinHandle<Outcome<T>>>) -> Outcome<Vec<T>> {
    let mut results = Vec::new();
    for task in tasks {
        results.push(task.await??);
    }
    Ok(results)
}
