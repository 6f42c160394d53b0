//! Replicates the script on its standard input with bevy_replicon, and prints what that cost as JSON.
//!
//! With `--check`, a real client follows it, and must end in the script's last state.

mod checker;
mod layout;
mod protocol;
mod script;
mod server;

use serde::Serialize;

use crate::checker::Checker;
use crate::script::Script;
use crate::server::Server;

/// The totals over all clients and all steps after the first.
#[derive(Default, Serialize)]
struct Report {
    seconds: f64,
    state_bytes: usize,
    event_bytes: usize,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut checker = match std::env::args().nth(1).as_deref() {
        None => None,
        Some("--check") => Some(Checker::new()),
        Some(_) => return Err("usage: replicon-baseline [--check] < SCRIPT".into()),
    };
    let script: Script = serde_json::from_str(&std::io::read_to_string(std::io::stdin())?)?;
    let (mut server, mut report) = (Server::new(script.clients), Report::default());
    for (at, step) in script.steps.iter().enumerate() {
        let took = server.run(step);
        if let Some(checker) = &mut checker {
            checker.follow(&server, step)?;
        }
        if at > 0 {
            report.seconds += took.as_secs_f64();
            for (_, channel, message) in &server.sent {
                let total = if server::is_state(*channel) { &mut report.state_bytes } else { &mut report.event_bytes };
                *total += message.len();
            }
        }
    }
    if let Some(checker) = checker {
        checker.check(&server, &script.last_facts)?;
    }
    println!("{}", serde_json::to_string(&report)?);
    Ok(())
}
