//! A room in a few words, for lists of rooms.

use ledger_lang::reason::Standing;
use ledger_room::Room;
use ledger_sim::{Mode, Sim};
use ring::digest::{SHA256, digest};
use serde::Serialize;

use super::Origin;
use crate::content::catalog_hash;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Card {
    pub name: String,
    pub catalog: String,
    /// None in an open arena, as is the fight.
    pub encounter: Option<String>,
    pub fight: Option<FightCard>,
    pub seats: usize,
    /// Those whose seats are held for them included.
    pub players: usize,
    pub spectators: usize,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct FightCard {
    pub id: String,
    pub attempt: u64,
    pub standing: &'static str,
}

impl Card {
    /// Of a room that has yet to run.
    pub(super) fn new(name: &str, origin: &Origin) -> Self {
        let (catalog, setup) = match origin {
            Origin::New(catalog, setup) => (catalog, setup),
            Origin::Recovered(sim) => (sim.catalog(), sim.setup()),
        };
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
        };
        match &mut self.fight {
            Some(card) if card.attempt == fight.attempt => card.standing = standing,
            card => {
                let id = fight_id(&self.name, sim, fight.attempt);
                *card = Some(FightCard { id, attempt: fight.attempt, standing });
            }
        }
    }
}

/// The same after a recovery, and different for every other fight. It does not give the seed away.
pub(crate) fn fight_id(room: &str, sim: &Sim, attempt: u64) -> String {
    let subject = [&sim.setup().seed.to_le_bytes()[..], &attempt.to_le_bytes(), room.as_bytes()].concat();
    digest(&SHA256, &subject).as_ref()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
