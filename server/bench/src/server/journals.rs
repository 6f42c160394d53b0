//! Journals from which a server recovers its rooms in mid-fight.

use std::path::Path;
use std::time::Duration;

use ledger_journal::{Recorder, write_replay};
use ledger_room::{JoinRequest, Room};
use ledger_sim::{Input, Setup, Sim};
use ledger_wire::STEPS_PER_SECOND;

use super::workload::{LENGTH, RAIDS};
use crate::Outcome;
use crate::figure::cpu;
use crate::raid::Raid;

const SIEGE_STEPS: u64 = 20 * STEPS_PER_SECOND;

pub struct Journals {
    /// The fight is cut into equal parts, and room N starts in the middle of part N, so the rooms sample the whole
    /// fight.
    pub rooms: Vec<Vec<u8>>,
    whole: Vec<u8>,
    attempt: u64,
    length: Duration,
}

pub fn room_name(room: usize) -> String {
    format!("raid-{room}")
}

pub fn player_name(seat: usize) -> String {
    format!("bot-{}", seat + 1)
}

pub fn write(journals: &[Vec<u8>], data: &Path) -> Outcome<()> {
    let folder = data.join("rooms");
    std::fs::create_dir_all(&folder)?;
    for (room, journal) in journals.iter().enumerate() {
        std::fs::write(folder.join(room_name(room) + ".journal"), journal)?;
    }
    Ok(())
}

/// Returns the journal of a siege that brains have played until it is in full swing, and its number of seats.
pub fn of_siege(raid: &Raid) -> Outcome<(Vec<u8>, usize)> {
    let setup = Setup::new(ledger_room::mode(&raid.catalog, Some(ledger_content::CROWD_ENCOUNTER))?, raid.setup.seed);
    let mut room = Room::new(&room_name(0), Sim::new(raid.catalog.clone(), setup)?);
    room.apply(Input::Start);
    (0..SIEGE_STEPS).for_each(|_| room.step());
    let (seats, mut journal) = (room.sim().seats().len(), Vec::new());
    for seat in 0..seats {
        room.join(JoinRequest { player: player_name(seat), ..JoinRequest::default() })?;
    }
    Recorder::begin(room.name(), room.sim(), &mut journal);
    Ok((journal, seats))
}

impl Journals {
    pub fn of(raid: &Raid) -> Outcome<Self> {
        let (mut playback, mut whole) = (raid.playback(), Vec::new());
        let (mut recorder, mut rooms, mut finished) =
            (Recorder::begin("raid", &playback.sim, &mut whole), Vec::new(), Vec::new());
        let half_a_run = (LENGTH.as_secs_f64() * STEPS_PER_SECOND as f64) as usize / 2;
        for (step, inputs) in raid.steps.iter().enumerate() {
            if step + half_a_run == raid.steps.len() * (2 * rooms.len() + 1) / (2 * RAIDS) && rooms.len() < RAIDS {
                let mut journal = Vec::new();
                Recorder::begin(&room_name(rooms.len()), &playback.sim, &mut journal);
                rooms.push(journal);
            }
            let inputs: Vec<_> = inputs.iter().map(|input| (playback.sim.steps(), input.clone())).collect();
            finished.extend(playback.step_and_inspect(step, |sim| recorder.record(sim, &inputs, &mut whole)));
        }
        let attempt = *finished.first().filter(|_| rooms.len() == RAIDS).ok_or("the raid's fight is too short")?;
        let length = Duration::from_secs_f64(raid.steps.len() as f64 / STEPS_PER_SECOND as f64);
        Ok(Self { rooms, whole, attempt, length })
    }

    /// Returns the share of a core that writing replays would take. It is measured apart, since no fight ends within a
    /// run.
    pub fn cores_for_replays(&self) -> Outcome<f64> {
        let mut made = Ok(());
        let took = cpu(|| made = write_replay(std::io::Cursor::new(&self.whole), self.attempt, Vec::new()));
        made?;
        Ok(RAIDS as f64 * took.div_duration_f64(self.length))
    }
}
