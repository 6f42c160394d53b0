//! What a room's catalog names. An id is a position in one of its lists.

use std::ffi::c_char;

use super::LedgerPoint;

/// Something that a catalog declares. Text that it lacks, or that is secret, is empty.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerName {
    pub name: *const c_char,
    /// The name to show, which is `name` unless the catalog gives another.
    pub display_name: *const c_char,
    pub text: *const c_char,
    pub icon: *const c_char,
    pub tags: *const i32,
    pub tag_count: u32,
}

/// A list of what a catalog declares.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerNames {
    pub items: *const LedgerName,
    pub item_count: u32,
}

/// Ground that an ability acts on, to show while it is cast.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerArea {
    /// A LEDGER_AREA_SHAPE code.
    pub shape: u32,
    /// Its radius or its length.
    pub length: f64,
    /// The width of a line or a missile, or the degrees of a cone.
    pub breadth: f64,
    /// Whether a circle lies round the aim, and not round the caster.
    pub at_aim: bool,
    /// Whether it acts on its caster's enemies.
    pub hostile: bool,
}

/// A whole number or a card that an order for an ability chooses.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerChoice {
    pub name: *const c_char,
    /// The pile to choose a card from, or -1 for a number.
    pub pile: i32,
    /// The lowest number allowed, or NaN if the rules work it out.
    pub low: f64,
    pub high: f64,
}

/// How an ability is used.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerAbility {
    /// A LEDGER_TARGETING code.
    pub targeting: u32,
    pub areas: *const LedgerArea,
    pub area_count: u32,
    pub choices: *const LedgerChoice,
    pub choice_count: u32,
}

/// A straight line on the ground.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerSegment {
    pub from: LedgerPoint,
    pub to: LedgerPoint,
}

/// A round obstacle.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerPillar {
    pub centre: LedgerPoint,
    pub radius: f64,
}

/// A line that is a wall while it is closed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerDoor {
    pub name: *const c_char,
    pub line: LedgerSegment,
}

/// What a room's catalog names, and its map. It stays valid until the handle is closed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerCatalog {
    /// Null in an open arena.
    pub encounter: *const c_char,
    pub abilities: LedgerNames,
    /// One for each of `abilities`.
    pub ability_details: *const LedgerAbility,
    pub effects: LedgerNames,
    pub archetypes: LedgerNames,
    pub pools: LedgerNames,
    pub stats: LedgerNames,
    pub links: LedgerNames,
    pub tables: LedgerNames,
    pub piles: LedgerNames,
    pub tags: LedgerNames,
    pub cues: LedgerNames,
    pub roles: LedgerNames,
    pub questions: LedgerNames,
    /// The sides of a match.
    pub sides: LedgerNames,
    /// The pool that hits change, or -1.
    pub damage_pool: i32,
    /// From the arena's least corner to its greatest, or null if it has no edge.
    pub arena: *const LedgerSegment,
    /// The walls, and the outlines of the blocks.
    pub walls: *const LedgerSegment,
    pub wall_count: u32,
    pub pillars: *const LedgerPillar,
    pub pillar_count: u32,
    pub doors: *const LedgerDoor,
    pub door_count: u32,
}
