//! What a room's clients were told, step by step, as `ledger-bench` writes it.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub enum Audience {
    Everyone,
    Side(u64),
    Client(usize),
}

/// A fact's audience and key. `docs/clients/protocol.md` has the kinds and their fields.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Name {
    pub audience: Audience,
    pub kind: u8,
    pub subject: u64,
    pub item: u64,
    pub slot: u64,
}

#[derive(Deserialize)]
pub struct Step {
    /// The clients whose side changed.
    pub sides: Vec<(usize, Option<u64>)>,
    /// A removed fact has no fields.
    pub facts: Vec<(Name, Option<Vec<i64>>)>,
    /// The events are already encoded.
    pub events: Vec<(Audience, Vec<u8>)>,
}

#[derive(Deserialize)]
pub struct Script {
    pub clients: usize,
    /// The first is the joining snapshot.
    pub steps: Vec<Step>,
    /// What the first client holds at the end.
    pub last_facts: Vec<(Name, Vec<i64>)>,
}
