//! Replicates the script on its standard input with bevy_replicon, and prints what that cost as JSON.
//!
//! With `--check`, a real client follows it, and must end in the script's last state.

mod layout;
mod protocol;
mod script;
mod server;
mod witness;

use serde::Serialize;

use crate::script::Script;
use crate::server::Server;
use crate::witness::Witness;

/// The totals over all clients and all steps after the first.
#[derive(Default, Serialize)]
struct Report {
    seconds: f64,
    state_bytes: usize,
    event_bytes: usize,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut witness = match std::env::args().nth(1).as_deref() {
        None => None,
        Some("--check") => Some(Witness::new()),
        Some(_) => return Err("usage: replicon-baseline [--check] < SCRIPT".into()),
    };
    let script: Script = serde_json::from_str(&std::io::read_to_string(std::io::stdin())?)?;
    let (mut server, mut report) = (Server::new(script.clients), Report::default());
    for (at, step) in script.steps.iter().enumerate() {
        let took = server.run(step);
        if let Some(witness) = &mut witness {
            witness.follow(&server, step)?;
        }
        if at > 0 {
            report.seconds += took.as_secs_f64();
            for (_, channel, message) in &server.sent {
                let total = if server::is_state(*channel) { &mut report.state_bytes } else { &mut report.event_bytes };
                *total += message.len();
            }
        }
    }
    if let Some(witness) = witness {
        witness.check(&server, &script.last_facts)?;
    }
    println!("{}", serde_json::to_string(&report)?);
    Ok(())
}
