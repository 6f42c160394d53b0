//! Times a calm room's verdicts while another room's player uses a costly ability. `make soak-neighbor` runs it.

use std::error::Error;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use ledger_client::{Connector, Trust};
use ledger_wire::{Aim, Hello, Intent};
use tokio::time::{Instant, sleep};

#[derive(Parser)]
struct Flags {
    server: SocketAddr,
    ca: PathBuf,
    /// The other room's player uses these in turn, one a second
    #[arg(required = true)]
    abilities: Vec<String>,
    #[arg(long, default_value = "12s", value_parser = humantime::parse_duration)]
    duration: Duration,
}

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// It ends only by an error, such as being dropped by the server.
async fn be_heavy(connector: Connector, abilities: Vec<String>) -> Outcome<()> {
    let mut client = connector.connect(Hello::join("heavy", "Mal")).await?;
    for name in abilities.iter().cycle() {
        let ability = client.replica().summary().find_ability(name).ok_or(format!("there is no ability {name}"))?;
        client.send(Intent::act(ability, Aim::Nothing))?;
        let next = Instant::now() + Duration::from_secs(1);
        while let Ok(frame) = tokio::time::timeout_at(next, client.next_frame()).await {
            frame?;
        }
    }
    Ok(())
}

/// Each room's client has a thread, so that decoding the heavy room's frames is not timed.
#[tokio::main(worker_threads = 1)]
async fn main() -> Outcome<()> {
    let Flags { server, ca, abilities, duration } = Flags::parse();
    let connector = Connector::new(server, &Trust::from_pem_file(ca)?)?.reconnect_for(Duration::ZERO);
    let heavy = tokio::spawn(be_heavy(connector.clone(), abilities));
    let calm = async move {
        let mut client = connector.connect(Hello::join("calm", "Ada")).await?;
        let (began, mut waits) = (Instant::now(), Vec::new());
        while began.elapsed() < duration {
            // The pauses differ, so that commands come at every point of a step.
            sleep(Duration::from_millis(waits.len() as u64 % 17)).await;
            let sent = Instant::now();
            client.ask(Intent::Cancel).await?;
            waits.push(sent.elapsed().as_secs_f64() * 1e3);
        }
        Outcome::Ok(waits)
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut waits = tokio::task::spawn_blocking(move || runtime.block_on(calm)).await??;
    if heavy.is_finished() {
        heavy.await??;
    }
    waits.sort_by(f64::total_cmp);
    let [p50, p99, most] = [50, 99, 100].map(|percent| waits[(waits.len() - 1) * percent / 100]);
    println!("verdicts {}: p50 {p50:.1} ms, p99 {p99:.1} ms, most {most:.1} ms", waits.len());
    Ok(())
}
