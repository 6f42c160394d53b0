//! The built-in raid, embedded so that the binaries run from any folder.

macro_rules! embedded {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../", $path)))),*]
    };
}

/// The path in [`FILES`] of the raid's catalog.
pub const RAID: &str = "raid/raid.ledger";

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
    "raid/sump.ledger"
];

/// How the load tester's bots play each of the raid's roles, as TOML.
pub const TACTICS: &str = include_str!("../raid/bots.toml");
