//! The summary of a room that lists of rooms show.

use ledger_host_storage::{catalog_hash, fight_id};
use ledger_lang::reason::Standing;
use ledger_room::Room;
use ledger_sim::Mode;
use serde::Serialize;

use super::source::RoomSource;

#[derive(Clone, Debug, Serialize)]
pub struct RoomInfo {
    pub name: String,
    pub catalog: String,
    /// An open arena has no encounter and no fight.
    pub encounter: Option<String>,
    pub fight: Option<FightInfo>,
    pub seats: usize,
    /// This includes disconnected players whose seats are held.
    pub players: usize,
    pub spectators: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct FightInfo {
    pub id: String,
    pub attempt: u64,
    pub standing: &'static str,
}

impl RoomInfo {
    /// Describes a room that has yet to run.
    pub(super) fn new(name: &str, source: &RoomSource) -> Self {
        let (catalog, setup) = (source.catalog(), source.setup());
        let encounter = if let Mode::Encounter(id) = setup.mode { catalog.encounters.get(id) } else { None };
        let (catalog, encounter) = (catalog_hash(catalog), encounter.map(|encounter| encounter.name.to_string()));
        Self { name: name.to_owned(), catalog, encounter, fight: None, seats: 0, players: 0, spectators: 0 }
    }

    pub(super) fn update(&mut self, room: &Room) {
        let sim = room.sim();
        (self.seats, self.players, self.spectators) = (sim.seats().len(), room.players(), room.spectators());
        let Some(fight) = sim.fight() else { return };
        let standing = match fight.standing {
            Standing::Waiting => "waiting",
            Standing::Running => "running",
            Standing::Won => "won",
            Standing::Lost => "lost",
            Standing::Drawn => "drawn",
        };
        match &mut self.fight {
            Some(info) if info.attempt == fight.attempt => info.standing = standing,
            info => {
                let id = fight_id(&self.name, sim, fight.attempt);
                *info = Some(FightInfo { id, attempt: fight.attempt, standing });
            }
        }
    }
}
