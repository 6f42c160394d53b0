//! How busy a fight is, as one replica sees it.

use ledger_wire::{Standing, Tick, View, moment};
use serde::{Deserialize, Serialize};

/// Averages over the time for which the first room's fights ran, in seconds of game time.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RaidCounts {
    pub room: String,
    pub entities: f64,
    pub hits_per_s: f64,
    pub effects_held: f64,
    pub entities_moving: f64,
    pub commands_per_s: f64,
}

#[derive(Default)]
pub struct RaidCounter {
    room: Option<String>,
    /// When the last sample was taken, if a fight was running then.
    sampled: Option<Tick>,
    seconds: f64,
    /// Each of these three is a sum of a count times the seconds for which it lasted.
    entities: f64,
    effects: f64,
    moving: f64,
    hits: u64,
    commands: u64,
}

impl RaidCounter {
    pub fn sample(&mut self, room: &str, view: View) {
        self.room.get_or_insert_with(|| room.into());
        let is_running = view.fight().is_none_or(|fight| fight.standing == Standing::Running);
        let Some(last) = std::mem::replace(&mut self.sampled, is_running.then(|| view.tick())) else { return };
        let seconds = view.summary().seconds(moment(view.tick().saturating_sub(last)));
        self.seconds += seconds;
        for entity in view.entities() {
            self.entities += seconds;
            self.effects += seconds * entity.effects().count() as f64;
            self.moving += if entity.is_moving() { seconds } else { 0.0 };
        }
    }

    pub fn count_hit(&mut self) {
        self.hits += u64::from(self.sampled.is_some());
    }

    pub fn count_command(&mut self) {
        self.commands += u64::from(self.sampled.is_some());
    }

    pub fn counts(&self) -> Option<RaidCounts> {
        let mean = |sum: f64| (sum / self.seconds * 10.0).round() / 10.0;
        (self.seconds > 0.0).then(|| RaidCounts {
            room: self.room.clone().unwrap_or_default(),
            entities: mean(self.entities),
            hits_per_s: mean(self.hits as f64),
            effects_held: mean(self.effects),
            entities_moving: mean(self.moving),
            commands_per_s: mean(self.commands as f64),
        })
    }
}
