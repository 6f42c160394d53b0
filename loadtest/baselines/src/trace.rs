//! What a server sent to each of its clients, and when, for a bare server to send again.

use std::error::Error;
use std::fs::File;
use std::io::{BufReader, BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use bincode::config::standard;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep_until};

pub type Failure = Box<dyn Error + Send + Sync>;

const STEPS_PER_SECOND: u32 = 60;

/// Clients are numbered through the rooms, in order. Each begins by sending its number, as four bytes, big-endian.
#[derive(Default, Serialize, Deserialize)]
pub struct Trace {
    /// What each client is sent as it joins.
    pub greetings: Vec<Vec<u8>>,
    /// For each room, its steps from when all have joined.
    pub rooms: Vec<Vec<Step>>,
}

/// The messages of one step, each with the index of its recipient in the room.
pub type Step = Vec<(usize, Vec<u8>)>;

impl Trace {
    pub fn save(&self, path: &Path) -> Result<(), Failure> {
        let mut file = BufWriter::new(File::create(path)?);
        bincode::serde::encode_into_std_write(self, &mut file, standard())?;
        Ok(file.flush()?)
    }

    pub fn load(path: &Path) -> Result<Self, Failure> {
        Ok(bincode::serde::decode_from_std_read(&mut BufReader::new(File::open(path)?), standard())?)
    }

    pub fn clients_per_room(&self) -> usize {
        self.greetings.len() / self.rooms.len()
    }

    /// Rooms are spread evenly across the step.
    pub(crate) async fn await_step(&self, began: Instant, room: usize, step: usize) {
        let place = step as f64 + room as f64 / self.rooms.len() as f64;
        sleep_until(began + Duration::from_secs_f64(place) / STEPS_PER_SECOND).await;
    }
}
