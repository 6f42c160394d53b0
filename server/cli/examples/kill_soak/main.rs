//! Kills a server under a full raid of bots, again and again, and checks that nothing that a bot saw is lost.
//!
//! `cargo run --release -p ledger-server --example kill_soak -- target/release/ledger`

mod audit;
mod bot;
mod server;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use clap::Parser;
use ledger_client::{Connector, Trust};
use ledger_loadtest::Tactics;
use ledger_wire::Hello;

use self::audit::CrashRecord;
use self::bot::{Bot, BotState};
use self::server::Server;

const ROOM: &str = "raid";
/// The longest wait for anything that should happen by itself.
const TIMEOUT: Duration = Duration::from_secs(60);

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
struct Args {
    /// The `ledger` program
    ledger: PathBuf,
    #[arg(long, env = "KILLS", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=1_000))]
    kills: u32,
    /// Chooses the moments of the kills, and how long the server stays down
    #[arg(long, env = "SEED", default_value_t = 1)]
    seed: u64,
    /// Cuts so many bytes off the journal at each kill, to show that the soak can fail
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    cut_journal: u64,
}

fn main() -> ExitCode {
    let (args, folder) = (Args::parse(), tempfile::tempdir().expect("a temporary folder"));
    let Err(problem) = soak(&args, folder.path()) else { return ExitCode::SUCCESS };
    eprintln!("FAILED: {problem}\nThe server's data and log are in {}", folder.keep().display());
    ExitCode::FAILURE
}

fn soak(args: &Args, folder: &Path) -> Outcome {
    let mut server = Server::start(&args.ledger, folder, "127.0.0.1:0")?;
    let runtime = tokio::runtime::Runtime::new()?;
    let raid = Raid(runtime.block_on(join(&server, args.seed))?);
    raid.await_hashes()?;

    // Audits run beside the raid, so that their time does not decide when the next kill comes.
    let (to_audit, crash) = mpsc::channel::<CrashRecord>();
    let auditor = thread::Builder::new().stack_size(ledger_sim::limits::STACK_BYTES);
    let auditor = auditor.spawn(|| crash.into_iter().filter(|crash| !audit::report(crash)).count())?;
    let mut rng = fastrand::Rng::with_seed(args.seed);
    let played = (1..=args.kills).try_for_each(|kill| -> Outcome {
        thread::sleep(Duration::from_micros(rng.u64(..3_000_000)));
        let reconnects = raid.each(|state| state.reconnects);
        server.kill()?;
        let (killed, journal) = (Instant::now(), server.journal(args.cut_journal)?);
        thread::sleep(Duration::from_millis(rng.u64(..500)));
        server = Server::start(&args.ledger, folder, &server.address)?;
        let ready = Instant::now();
        raid.wait_for("notice", |bot, state| state.disconnects > reconnects[bot])?;
        let noticed = ready.elapsed();
        raid.wait_for("come back", |bot, state| state.reconnects > reconnects[bot])?;
        let sessions = raid.each(|state| std::mem::take(&mut state.sessions)).into_iter().flatten().collect();
        to_audit.send(CrashRecord {
            kill,
            journal,
            sessions,
            down: ready - killed,
            noticed,
            returned: ready.elapsed(),
        })?;
        raid.await_hashes()
    });
    raid.each(|state| state.is_stopping = true);
    let played = played.and_then(|()| raid.wait_for("get a last verdict", |_, state| state.unanswered.is_none()));
    drop((runtime, server, to_audit));
    let failed = auditor.join().map_err(|_| "an audit panicked")?;
    played?;
    if failed > 0 {
        return Err(format!("something was lost at {failed} of {} kills", args.kills).into());
    }
    let commands: u64 = raid.each(|state| state.commands).iter().sum();
    println!("{} kills: nothing lost, no desync, and one verdict for each of {commands} commands", args.kills);
    Ok(())
}

/// Puts a bot in every seat.
async fn join(server: &Server, seed: u64) -> Outcome<Vec<Arc<Mutex<BotState>>>> {
    let connector = Connector::new(&server.address, &Trust::from_pem_file(&server.ca)?)?.reconnect_for(TIMEOUT);
    let (tactics, mut states) = (Tactics::parse(ledger_content::TACTICS)?, Vec::new());
    loop {
        let index = states.len();
        let mut client = connector.connect(Hello::join(ROOM, format!("bot-{}", index + 1))).await?;
        client.set_prediction(ledger_client::Prediction::Off);
        let (seats, tactics) = (client.view().seats().count(), tactics.resolve(client.replica().summary())?);
        let bot = Bot::new(client, tactics, seed << 16 | index as u64);
        states.push(bot.state.clone());
        tokio::spawn(bot.play());
        if states.len() >= seats {
            return Ok(states);
        }
    }
}

struct Raid(Vec<Arc<Mutex<BotState>>>);

impl Raid {
    fn each<T>(&self, mut read: impl FnMut(&mut BotState) -> T) -> Vec<T> {
        self.0.iter().map(|state| read(&mut bot::lock(state))).collect()
    }

    /// Waits until something holds of every bot. Any bot's failure ends the wait.
    fn wait_for(&self, what: &str, holds: impl Fn(usize, &BotState) -> bool) -> Outcome {
        let start = Instant::now();
        loop {
            if let Some(failure) = self.each(|state| state.failure.clone()).into_iter().flatten().next() {
                return Err(failure.into());
            }
            match self.0.iter().enumerate().filter(|(bot, state)| !holds(*bot, &bot::lock(state))).count() {
                0 => return Ok(()),
                late if start.elapsed() > TIMEOUT => return Err(format!("{late} bots did not {what}").into()),
                _ => thread::sleep(Duration::from_millis(5)),
            }
        }
    }

    /// Waits until the room has moved on and every replica has checked a new hash.
    fn await_hashes(&self) -> Outcome {
        let reached = self.each(|state| state.step).into_iter().max().unwrap_or(0);
        self.wait_for("check a hash", |_, state| state.hashed_step > reached)
    }
}
