//! The built-in raid and the games that `ledger new` starts from, embedded so that the binaries run from any folder.

macro_rules! embedded {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../", $path)))),*]
    };
}

/// The path in [`FILES`] of the raid's catalog.
pub const RAID: &str = "raid/raid.ledger";

/// The built-in catalog's encounter for a thousand players.
pub const CROWD_ENCOUNTER: &str = "Siege";

/// The raid's catalog and all that it includes, as path and text.
pub const FILES: &[(&str, &str)] = embedded![
    "raid/classes/blade.ledger",
    "raid/classes/grovekeeper.ledger",
    "raid/classes/mender.ledger",
    "raid/classes/pyromancer.ledger",
    "raid/classes/ranger.ledger",
    "raid/classes/warden.ledger",
    "raid/combat.ledger",
    "raid/kiln.ledger",
    "raid/monster.ledger",
    "raid/raid.ledger",
    "raid/raider.ledger",
    "raid/siege.ledger",
    "raid/soldiers.ledger",
    "raid/sump.ledger"
];

/// How the load tester's bots play each of the raid's roles, as TOML.
pub const TACTICS: &str = include_str!("../raid/bots.toml");

/// A game that `ledger new` can start from.
pub struct Game {
    pub name: &'static str,
    /// Each file's path in the game's folder, and its text.
    pub files: &'static [(&'static str, &'static str)],
}

impl Game {
    /// The path of its catalog.
    pub fn catalog(&self) -> String {
        format!("{}.ledger", if self.name == GAMES[0].name { "game" } else { self.name })
    }
}

/// The first is the default.
pub const GAMES: &[Game] = include!(concat!(env!("OUT_DIR"), "/games.rs"));
