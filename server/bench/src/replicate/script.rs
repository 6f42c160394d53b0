//! Writes down what a room's clients are told, for the baseline to tell again. Its `script.rs` reads this.

use std::collections::{BTreeMap, BTreeSet};

use ledger_room::{ClientId, Room};
use ledger_wire::Replica;
use ledger_wire::fact::{Key, Scope};
use serde::Serialize;

use super::records::{events_in, records_of};
use crate::Outcome;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
enum Audience {
    Everyone,
    Side(u64),
    Client(usize),
}

/// Its audience, kind, subject, item and slot.
type Name = (Audience, u8, u64, u64, u64);

#[derive(Default, Serialize)]
struct Step {
    /// The clients whose side changed.
    sides: Vec<(usize, Option<u64>)>,
    /// One that is gone has no fields.
    facts: Vec<(Name, Option<Vec<i64>>)>,
    events: Vec<(Audience, Vec<u8>)>,
}

#[derive(Serialize)]
struct Script {
    clients: usize,
    steps: Vec<Step>,
    /// What the first client holds at the end.
    last_facts: Vec<(Name, Vec<i64>)>,
}

pub struct Recorder {
    /// Only the first is given what is for everyone, which would be the same in all.
    replicas: Vec<Replica>,
    sides: Vec<Option<u64>>,
    told: BTreeMap<Audience, BTreeMap<Key, Vec<i64>>>,
    steps: Vec<Step>,
}

impl Recorder {
    pub fn new(clients: usize) -> Self {
        let (replicas, sides) = (vec![Replica::new(); clients], vec![None; clients]);
        Self { replicas, sides, told: BTreeMap::new(), steps: Vec::new() }
    }

    pub fn record(&mut self, room: &Room, clients: &[ClientId]) -> Outcome<()> {
        let (mut step, mut heard) = (Step::default(), BTreeSet::new());
        for (client, &id) in clients.iter().enumerate() {
            let Some(message) = room.outgoing_to(id) else { continue };
            let [own, everyone, side, seat] = records_of(&message);
            let everyone = if client == 0 { everyone } else { &[] };
            self.replicas[client].apply(&[own, everyone, side, seat].concat(), &mut Vec::new())?;
            let on = side_of(room, id);
            if std::mem::replace(&mut self.sides[client], on) != on {
                step.sides.push((client, on));
            }
            let pieces = [(Scope::Everyone, everyone), (Scope::Side, side), (Scope::Seat, &[own, seat].concat())];
            for (scope, records) in pieces {
                let audience = self.audience(client, scope);
                if !records.is_empty() && heard.insert(audience) {
                    self.note_facts(client, scope, &mut step);
                    step.events.push((audience, events_in(records)));
                }
            }
        }
        step.events.retain(|(_, events)| !events.is_empty());
        self.steps.push(step);
        Ok(())
    }

    fn audience(&self, client: usize, scope: Scope) -> Audience {
        match scope {
            Scope::Everyone => Audience::Everyone,
            Scope::Side => Audience::Side(self.sides[client].unwrap_or_default()),
            Scope::Seat => Audience::Client(client),
        }
    }

    fn note_facts(&mut self, client: usize, scope: Scope, step: &mut Step) {
        let audience = self.audience(client, scope);
        let told = self.told.entry(audience).or_default();
        let (mut old, first) = (told.iter().peekable(), step.facts.len());
        for (_, key, fields) in self.replicas[client].facts().filter(|fact| fact.0 == scope) {
            while let Some((&gone, _)) = old.next_if(|(was, _)| **was < key) {
                step.facts.push((name(audience, gone), None));
            }
            if old.next_if(|(was, _)| **was == key).is_none_or(|(_, was)| was != fields) {
                step.facts.push((name(audience, key), Some(fields.to_vec())));
            }
        }
        step.facts.extend(old.map(|(&gone, _)| (name(audience, gone), None)));
        for &((_, kind, subject, item, slot), ref fields) in &step.facts[first..] {
            let key = Key { kind, subject, item, slot };
            match fields {
                Some(fields) => told.insert(key, fields.clone()),
                None => told.remove(&key),
            };
        }
    }

    /// The script, as JSON.
    pub fn finish(self) -> Outcome<Vec<u8>> {
        let first = self.replicas.first().ok_or("the raid has no clients")?;
        if first.desyncs() > 0 || first.hash_checks() == 0 {
            return Err("a replica of the raid did not match the room's hashes".into());
        }
        let facts = first.facts().map(|(scope, key, fields)| (name(self.audience(0, scope), key), fields.to_vec()));
        let last_facts = facts.collect();
        Ok(serde_json::to_vec(&Script { clients: self.replicas.len(), steps: self.steps, last_facts })?)
    }
}

fn name(audience: Audience, key: Key) -> Name {
    (audience, key.kind, key.subject, key.item, key.slot)
}

fn side_of(room: &Room, client: ClientId) -> Option<u64> {
    let seat = room.sim().seats().get(room.seat_of(client)?.index())?;
    Some(room.sim().actor(seat.actor?)?.side()?.0)
}
