//! The standard raid, recorded: one whole fight of the built-in encounter, with the load tester's bots in every seat.

use std::sync::Arc;

use ledger_batch::Counts;
use ledger_lang::reason::Standing;
use ledger_lang::{Catalog, Memory};
use ledger_loadtest::{BotAi, Tactics};
use ledger_room::{JoinRequest, Room};
use ledger_sim::{Input, Setup, Sim};
use ledger_wire::{Intent, Replica, STEPS_PER_SECOND, Splitter};

use crate::Outcome;
use crate::playback::Playback;

const SEED: u64 = 1;
/// The load tester's bots make a decision about this often.
const THINK_EVERY_STEPS: usize = 6;
const MAX_STEPS: usize = 20 * 60 * STEPS_PER_SECOND as usize;

/// The sender's index in the order of joining, the command's number, and its intent.
pub type Command = (usize, u64, Intent);

pub struct Raid {
    pub catalog: Arc<Catalog>,
    pub setup: Setup,
    /// The inputs that were applied before each step. The first step's include the joins.
    pub steps: Vec<Vec<Input>>,
    /// The commands of each step, as the clients sent them.
    pub commands: Vec<Vec<Command>>,
    pub counts: Counts,
    /// Every playback must end with this state hash.
    pub last_hash: u64,
}

impl Raid {
    pub fn standard() -> Outcome<Self> {
        let compiled = ledger_lang::compile(ledger_content::RAID, &Memory::new(ledger_content::FILES.iter().copied()));
        Self::of(Arc::new(compiled.value.ok_or("the raid does not compile")?))
    }

    /// The same, for a catalog that is made from the built-in one.
    pub fn of(catalog: Arc<Catalog>) -> Outcome<Self> {
        let setup = Setup::new(ledger_room::mode(&catalog, None)?, SEED);
        let mut commands = Vec::new();
        let steps = play(Room::new("raid", Sim::new(catalog.clone(), setup.clone())?), &mut commands)?;
        let (counts, last_hash) = Playback::new(&catalog, &setup, &steps).count(|_| Ok(()))?;
        Ok(Self { catalog, setup, steps, commands, counts, last_hash })
    }

    pub fn playback(&self) -> Playback<'_> {
        Playback::new(&self.catalog, &self.setup, &self.steps)
    }
}

fn play(mut room: Room, commands: &mut Vec<Vec<Command>>) -> Outcome<Vec<Vec<Input>>> {
    let tactics = Tactics::parse(ledger_content::TACTICS)?.resolve(room.summary())?;
    let mut bots = Vec::new();
    while let Ok(id) = room.join(JoinRequest { player: format!("bot-{}", bots.len() + 1), ..JoinRequest::default() }) {
        bots.push((id, Replica::new(), BotAi::new(bots.len() as u64)));
    }
    let (mut steps, mut number) = (Vec::new(), 0);
    let (mut splitter, mut updates) = (Splitter::for_server_messages(), Vec::new());
    while room.sim().fight().is_some_and(|fight| matches!(fight.standing, Standing::Waiting | Standing::Running)) {
        if steps.len() == MAX_STEPS {
            return Err("the raid's fight does not end".into());
        }
        let mut sent = Vec::new();
        let deciding = bots.iter_mut().enumerate().skip(steps.len() % THINK_EVERY_STEPS).step_by(THINK_EVERY_STEPS);
        for (client, (id, replica, ai)) in deciding {
            if let Some(intent) = ai.decide(replica.at(room.sim().now()), &tactics) {
                number += 1;
                sent.push((client, number, intent.clone()));
                room.submit(*id, number, intent)?;
            }
        }
        commands.push(sent);
        room.step();
        steps.push(room.inputs().iter().map(|(_, input)| input.clone()).collect());
        for (id, replica, ai) in &mut bots {
            let Some(outgoing) = room.outgoing_to(*id) else { continue };
            outgoing.pieces.iter().for_each(|piece| splitter.push(piece));
            replica.apply(splitter.next_message()?.ok_or("a message is cut short")?, &mut updates)?;
            updates.drain(..).for_each(|update| ai.note(&update, replica));
        }
    }
    Ok(steps)
}
