//! Joins a room of a running `ledger serve`, and for ten seconds uses whatever it can on the first enemy.
//!
//! `cargo run -p ledger-client --example play -- [SERVER] [CA_FILE]`

use std::time::{Duration, Instant};

use ledger_client::wire::{Event, Hello, Intent, Targeting, Update, Verdict, View, from_micros};
use ledger_client::{Connector, Trust};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let argument = |position, default: &str| std::env::args().nth(position).unwrap_or(default.into());
    let trust = Trust::from_pem_file(argument(2, "ledger-data/cert.pem"))?;
    let connector = Connector::new(argument(1, "localhost:4433"), &trust)?;
    let mut client = connector.connect(Hello::join("example", "Ada")).await?;

    let started = Instant::now();
    while started.elapsed() < Duration::from_secs(10) {
        for update in client.next_frame().await? {
            let view = client.view();
            match update {
                Update::Verdict { number, verdict: Verdict::Refused(why) } => {
                    println!("command {number} was refused: {}", view.summary().explain(why));
                }
                Update::Event { tick, event: Event::Hit(hit) } if hit.source == view.me().map(|me| me.id()) => {
                    let target = view.entity(hit.target).map(|target| target.name()).unwrap_or_default();
                    println!("tick {tick}: {:.0} to {target}", from_micros(hit.landed).abs());
                }
                _ => {}
            }
        }
        if client.unanswered() == 0
            && let Some(intent) = choose(client.view())
        {
            client.send(intent)?;
        }
    }
    client.leave().await;
    println!("{:#?}", client.stats());
    Ok(())
}

fn choose(view: View) -> Option<Intent> {
    let me = view.me().filter(|me| !me.is_dead() && me.cast().is_none())?;
    let enemy = view.entities().find(|other| other.is_enemy_of(me) && !other.is_dead())?;
    let is_attack = |&id: &_| view.summary().ability(id).is_some_and(|info| info.targeting == Targeting::Enemy);
    let ability = me.grants().into_iter().filter(is_attack).find(|&id| me.can_use_at(id, enemy.id()).is_ok())?;
    Some(Intent::act(ability, enemy.id()))
}
