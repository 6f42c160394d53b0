//! What led to each death, read from the combat log alone.

use std::collections::{HashMap, VecDeque};

use ledger_sim::Tick;
use serde::Deserialize;

const RECAP_HITS: usize = 10;

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Death {
    pub tick: Tick,
    pub victim: String,
    pub killer: Option<String>,
    pub cause: Option<String>,
    /// The last ten of this life, oldest first.
    pub hits: Vec<RecapHit>,
}

/// A hit or a heal.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RecapHit {
    pub tick: Tick,
    pub is_heal: bool,
    pub source: Option<String>,
    pub cause: Option<String>,
    /// After all rules. What did not land was overkill, or overhealing.
    pub amount: f64,
    pub absorbed: f64,
    pub landed: f64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    tick: Tick,
    event: String,
    target: String,
    source: Option<String>,
    cause: Option<String>,
    amount: f64,
    absorbed: f64,
    landed: f64,
}

pub fn recap(log: impl Iterator<Item = String>) -> impl Iterator<Item = Death> {
    let mut lives = HashMap::<String, VecDeque<RecapHit>>::new();
    // Lines of other shapes are of other events.
    log.filter_map(|line| serde_json::from_str(&line).ok()).filter_map(move |line| {
        let Line { tick, event, target, source, cause, amount, absorbed, landed } = line;
        match event.as_str() {
            "damage" | "heal" => {
                let hits = lives.entry(target).or_default();
                if hits.len() == RECAP_HITS {
                    hits.pop_front();
                }
                hits.push_back(RecapHit { tick, is_heal: event == "heal", source, cause, amount, absorbed, landed });
                None
            }
            "despawned" => lives.remove(&target).and(None),
            "died" => {
                let hits = lives.remove(&target).unwrap_or_default().into();
                Some(Death { tick, victim: target, killer: source, cause, hits })
            }
            _ => None,
        }
    })
}
