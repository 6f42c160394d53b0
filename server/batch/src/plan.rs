//! The settings of a batch, and the errors that they can have.

use std::time::Duration;

use ledger_lang::Catalog;
use ledger_lang::catalog::EncounterId;
use ledger_sim::{Character, Mode, SeatId, Setup};

/// The number of runs is bounded, because the result of each is kept.
pub const MAX_RUNS: u32 = 1_000_000;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// This defaults to the catalog's first encounter.
    pub encounter: Option<String>,
    /// Roles whose seats are left out.
    pub without: Vec<String>,
    /// Characters for the brains to play, each in a role's seats or in the seat with that number.
    pub characters: Vec<(String, Character)>,
    /// What the report is to say was changed.
    pub changes: Vec<String>,
    pub seed: u64,
    pub runs: u32,
    /// A fight that lasts longer than this in game time is undecided.
    pub limit: Duration,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            encounter: None,
            without: Vec::new(),
            characters: Vec::new(),
            changes: Vec::new(),
            seed: 1,
            runs: 100,
            limit: Duration::from_secs(30 * 60),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    #[error("the catalog has no encounter to play")]
    NoEncounter,
    #[error("the catalog has no encounter named {name}; it has {known}")]
    UnknownEncounter { name: String, known: String },
    #[error("{encounter} has no role named {name}; it has {known}")]
    UnknownRole { encounter: String, name: String, known: String },
    #[error(
        "{place}: nobody would play the {role} seats, as {archetype} has no `think`; add one, or leave the role out"
    )]
    NoBrain { place: String, role: String, archetype: String },
    #[error("{encounter} has no role or seat {name}; it has {roles}, in {seats} seats that count from 0")]
    UnknownSeat { encounter: String, name: String, roles: String, seats: usize },
    #[error("the number of runs must be from 1 to {MAX_RUNS}")]
    Runs,
    #[error("the limit must be at least one tick")]
    Limit,
}

impl Plan {
    pub(crate) fn find_encounter(&self, catalog: &Catalog) -> Result<EncounterId, PlanError> {
        let (first, _) = catalog.encounters.iter().next().ok_or(PlanError::NoEncounter)?;
        let Some(name) = &self.encounter else { return Ok(first) };
        catalog.encounter_named(name).ok_or_else(|| PlanError::UnknownEncounter {
            name: name.clone(),
            known: listed(catalog.encounters.values().map(|encounter| &encounter.name)),
        })
    }

    /// Returns the setup that all runs share. Each run replaces the seed.
    pub(crate) fn setup(&self, catalog: &Catalog, id: EncounterId) -> Result<Setup, PlanError> {
        let encounter = &catalog.encounters[id];
        let mut setup = Setup::new(Mode::Encounter(id), self.seed);
        for name in &self.without {
            let role = catalog.role_named(name).filter(|&role| encounter.seats.iter().any(|seats| seats.role == role));
            setup.without.push(role.ok_or_else(|| PlanError::UnknownRole {
                encounter: encounter.name.clone(),
                name: name.clone(),
                known: listed(encounter.seats.iter().map(|seats| &catalog.roles[seats.role].name)),
            })?);
        }
        // The setup is hashed, and the order of the flags must not change the hash.
        setup.without.sort_unstable();
        setup.without.dedup();
        for seats in encounter.seats.iter().filter(|seats| !setup.without.contains(&seats.role)) {
            let archetype = &catalog.archetypes[seats.archetype];
            if archetype.thinks.is_empty() {
                return Err(PlanError::NoBrain {
                    place: catalog.sources.locate(seats.spec.span).to_string(),
                    role: catalog.roles[seats.role].name.clone(),
                    archetype: archetype.name.clone(),
                });
            }
        }
        Ok(setup)
    }

    pub(crate) fn seat_characters(
        &self,
        catalog: &Catalog,
        id: EncounterId,
        setup: &Setup,
    ) -> Result<Vec<(SeatId, Character)>, PlanError> {
        let encounter = &catalog.encounters[id];
        let lines = encounter.seats.iter().filter(|seats| !setup.without.contains(&seats.role));
        let roles = Vec::from_iter(lines.flat_map(|seats| (0..seats.count).map(|_| &catalog.roles[seats.role].name)));
        let mut seated = Vec::new();
        for (name, character) in &self.characters {
            let (archetype, before) = (&catalog.archetypes[character.archetype], seated.len());
            let seats = (0..).zip(&roles).filter(|(seat, role)| **role == name || name.parse() == Ok(*seat));
            seated.extend(seats.map(|(seat, _)| (SeatId(seat), character.clone())));
            if seated.len() == before {
                let (encounter, name, seats) = (encounter.name.clone(), name.clone(), roles.len());
                return Err(PlanError::UnknownSeat { encounter, name, seats, roles: listed(roles.into_iter()) });
            }
            if archetype.thinks.is_empty() {
                let place = catalog.sources.locate(archetype.span).to_string();
                return Err(PlanError::NoBrain { place, role: name.clone(), archetype: archetype.name.clone() });
            }
        }
        Ok(seated)
    }
}

fn listed<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let mut distinct = Vec::new();
    for name in names.map(String::as_str) {
        if !distinct.contains(&name) {
            distinct.push(name);
        }
    }
    if distinct.is_empty() { "none".into() } else { distinct.join(", ") }
}
