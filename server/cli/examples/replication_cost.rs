//! What replicating the built-in raid costs: `cargo run --release -p ledger-server --example replication_cost`.
//!
//! The load tester's bots play every seat. A second simulation takes the same inputs with no room around it, and the
//! difference in time is the cost of building and encoding the frames.

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ledger_lang::Memory;
use ledger_loadtest::{Mind, Tactics};
use ledger_room::{Entrant, Room};
use ledger_sim::{Setup, Sim};
use ledger_wire::*;

const STEPS: u32 = 3_600;

fn main() -> Result<(), Box<dyn Error>> {
    let compiled = ledger_lang::compile(ledger_content::RAID, &Memory::new(ledger_content::FILES.iter().copied()));
    let catalog = Arc::new(compiled.value.ok_or("the raid does not compile")?);
    let setup = Setup::new(ledger_room::mode(&catalog, None)?, 1);
    let (mut room, mut bare) = (Room::new("raid", Sim::new(catalog.clone(), setup.clone())), Sim::new(catalog, setup));
    let tactics = Tactics::parse(ledger_content::TACTICS)?.fit(room.summary())?;
    let mut clients = Vec::new();
    while let Ok(id) = room.join(Entrant { player: format!("bot {}", clients.len()), ..Entrant::default() }) {
        clients.push((id, Replica::new(), Mind::new(clients.len() as u64)));
    }
    let (mut whole, mut rules, mut bytes, mut hits, mut commands) = (Duration::ZERO, Duration::ZERO, 0, 0, 0);
    let (mut message, mut splitter, mut updates) = (Vec::new(), Splitter::for_server_messages(), Vec::new());
    for step in 0..STEPS as usize {
        for (id, replica, mind) in clients.iter_mut().skip(step % 10).step_by(10) {
            if let Some(intent) = mind.decide(replica, room.sim().now(), &tactics) {
                commands += 1;
                room.submit(*id, commands, intent)?;
            }
        }
        let start = Instant::now();
        room.step();
        whole += start.elapsed();
        for (_, input) in room.inputs() {
            bare.apply(input);
        }
        let start = Instant::now();
        bare.step();
        rules += start.elapsed();
        hits += bare.output().events.iter().filter(|(_, event)| matches!(event, ledger_sim::Event::Hit(_))).count();
        bare.clear_output();
        for (id, replica, mind) in &mut clients {
            let Some(outgoing) = room.outgoing_to(*id) else { continue };
            bytes += if outgoing.snapshot { 0 } else { outgoing.len() };
            message.clear();
            updates.clear();
            outgoing.write_to(&mut message);
            splitter.push(&message);
            replica.apply(splitter.next_message()?.ok_or("a message is cut short")?, &mut updates)?;
            updates.iter().for_each(|update| mind.note(update, replica));
        }
    }
    let (seconds, desyncs) = (u64::from(STEPS) / STEPS_PER_SECOND, clients.iter().map(|each| each.1.desyncs()));
    println!("{} clients, {} hits and {} commands a second", clients.len(), hits as u64 / seconds, commands / seconds);
    println!(
        "{:.1} B a client a step, {} desyncs",
        bytes as f64 / f64::from(STEPS) / clients.len() as f64,
        desyncs.sum::<u64>()
    );
    println!(
        "{:.1?} a step for frames, beside {:.1?} for the rules",
        whole.saturating_sub(rules) / STEPS,
        rules / STEPS
    );
    Ok(())
}
