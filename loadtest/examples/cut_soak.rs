//! Cuts spectators' networks for up to 14 s, and times how soon each is current again. `make soak-cut` runs it.
//!
//! A spectator is current when it has every frame that an uncut one had a one-way delay and 50 ms earlier. Each also
//! sends a command early in its cut, and waits for the verdict.

use std::error::Error;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use ledger_client::{Client, Connector, Trust};
use ledger_loadtest::Relay;
use ledger_wire::{Hello, Intent};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

const CUTS_MS: [u64; 9] = [700, 1_500, 2_600, 3_800, 5_000, 7_300, 9_100, 11_600, 14_000];
const POLL: Duration = Duration::from_millis(5);
const SLACK: Duration = Duration::from_millis(50);
const SETTLE: Duration = Duration::from_secs(3);
const GIVE_UP: Duration = Duration::from_secs(20);

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

#[derive(Clone, Parser)]
struct Flags {
    server: SocketAddr,
    ca: PathBuf,
    room: String,
    /// The delay each way
    #[arg(value_parser = humantime::parse_duration)]
    delay: Duration,
}

/// A spectator behind a relay, and one with a direct connection to compare it with.
struct Pair {
    cut: Client,
    direct: Client,
    /// The step of the direct spectator at each poll.
    history: Vec<(Instant, u64)>,
}

impl Pair {
    async fn poll(&mut self) -> Outcome<()> {
        sleep(POLL).await;
        while self.direct.try_next()?.is_some() {}
        while self.cut.try_next()?.is_some() {}
        self.history.push((Instant::now(), self.direct.replica().step()));
        Ok(())
    }

    async fn poll_for(&mut self, time: Duration) -> Outcome<()> {
        let start = Instant::now();
        while start.elapsed() < time {
            self.poll().await?;
        }
        Ok(())
    }

    fn is_current(&self, delay: Duration) -> bool {
        let due = self.history.iter().rfind(|(at, _)| at.elapsed() >= delay + SLACK);
        due.is_some_and(|&(_, step)| self.cut.replica().step() >= step)
    }
}

/// Returns the times from the network's return until the replica was current, and until the verdict came.
async fn measure(Flags { server, ca, room, delay }: Flags, length: Duration) -> Outcome<[Duration; 2]> {
    let (trust, relay) = (Trust::from_pem_file(ca)?, Relay::with_delay(server, delay)?);
    let cut = Connector::new(relay.address, &trust)?.connect(Hello::watch(&room)).await?;
    let direct = Connector::new(server, &trust)?.connect(Hello::watch(&room)).await?;
    let mut pair = Pair { cut, direct, history: Vec::new() };
    pair.poll_for(SETTLE).await?;
    relay.set_down(true);
    pair.cut.send(Intent::Halt)?;
    pair.poll_for(length).await?;
    relay.set_down(false);
    let (back, mut current, mut answered) = (Instant::now(), None, None);
    while current.and(answered).is_none() && back.elapsed() < GIVE_UP {
        pair.poll().await?;
        current = current.or(pair.is_current(delay).then(|| back.elapsed()));
        answered = answered.or((pair.cut.unanswered() == 0).then(|| back.elapsed()));
    }
    pair.poll_for(SETTLE / 2).await?;
    if pair.cut.stats().desyncs > 0 {
        return Err("a replica failed its hash check".into());
    }
    Ok([current, answered].map(|time| time.unwrap_or(GIVE_UP)))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Outcome<()> {
    let flags = Flags::parse();
    let cases = CUTS_MS.map(|ms| (ms, measure(flags.clone(), Duration::from_millis(ms))));
    let cases = JoinSet::from_iter(cases.into_iter().map(|(ms, case)| async move { (ms, case.await) }));
    let mut worst = [0; 2];
    for (ms, outcome) in cases.join_all().await {
        let [current, answered] = outcome?.map(|time| time.as_millis());
        println!("cut {ms} ms: current after {current} ms, answered after {answered} ms");
        worst = [worst[0].max(current), worst[1].max(answered)];
    }
    println!("worst case: current after {} ms, answered after {} ms", worst[0], worst[1]);
    Ok(())
}
