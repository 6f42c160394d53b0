//! The room at one instant. Times are seconds of game time.

use std::ffi::c_char;

use super::*;

/// The state of a client's connection.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LedgerStatus {
    Connecting,
    Live,
    /// The room stands as it was, and commands are not sent.
    Reconnecting,
    /// This and the rest are final. No connection could be made.
    Unreachable,
    /// The server's certificate failed verification.
    Untrusted,
    /// The server refused the client or ended the connection, and gave `close_code`.
    Closed,
    /// Reconnecting failed or is off.
    Lost,
    /// The server cannot be understood, or the options cannot be sent.
    Failed,
}

/// A resource that an entity has.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerPool {
    pub pool: i32,
    pub value: f64,
    pub max: f64,
    /// What it gains each second.
    pub regen: f64,
}

/// A stat, or a cost on a pool.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerAmount {
    pub id: i32,
    pub value: f64,
}

/// A link to an entity, or a table's row about one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerRow {
    pub id: i32,
    pub entity: u64,
    /// It is 0 for a link.
    pub value: f64,
}

/// One instance of an effect.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerEffect {
    pub effect: i32,
    pub stacks: u32,
    pub source: u64,
    /// It is infinite if the effect is untimed.
    pub remaining: f64,
    /// From when it was last applied.
    pub length: f64,
}

/// An ability that is being cast.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct LedgerCast {
    /// It is -1 if no cast is running.
    pub ability: i32,
    /// Whether it is past its wind-up.
    pub channelling: bool,
    pub aim: LedgerAim,
    pub elapsed: f64,
    /// Of this phase. It is infinite in an open channel.
    pub length: f64,
}

/// An entry of a timeline, which follows the running cast.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerPlan {
    pub ability: i32,
    pub aim: LedgerAim,
    /// From now. It is what `ledger_unplan` takes.
    pub start: f64,
    pub length: f64,
}

/// How many of one card a pile holds.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerCards {
    pub pile: i32,
    pub ability: i32,
    pub count: u32,
}

/// Someone or something in the room. What the player may not see is left out.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerEntity {
    pub id: u64,
    /// Its player's name, or else its archetype's.
    pub name: *const c_char,
    pub archetype: i32,
    /// Its seat, or its summoner's, or -1.
    pub owner: i32,
    pub dead: bool,
    pub moving: bool,
    /// Of the player's entity.
    pub is_ally: bool,
    pub is_enemy: bool,
    /// A number that its whole side shares, or 0.
    pub side: u64,
    /// Its rank among the entities to show most prominently, such as bosses, or -1.
    pub focus: i32,
    pub position: LedgerPoint,
    /// A direction of length 1.
    pub facing: LedgerPoint,
    pub radius: f64,
    pub cast: LedgerCast,
    pub pools: *const LedgerPool,
    pub pool_count: u32,
    pub stats: *const LedgerAmount,
    pub stat_count: u32,
    pub links: *const LedgerRow,
    pub link_count: u32,
    pub rows: *const LedgerRow,
    pub row_count: u32,
    pub effects: *const LedgerEffect,
    pub effect_count: u32,
    pub plans: *const LedgerPlan,
    pub plan_count: u32,
    pub cards: *const LedgerCards,
    pub card_count: u32,
}

/// One of the player's abilities, with its present figures. One that it lacks, or that the rules work out, is NaN.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerSlot {
    pub ability: i32,
    /// The LEDGER_REFUSAL that it would get now with any aim, or 0.
    pub refusal: u32,
    pub rank: u32,
    /// In hand. An ability with no cooldown has 1.
    pub charges: u32,
    pub max_charges: u32,
    /// Until it has a charge and its shared cooldowns are over.
    pub ready_in: f64,
    pub cooldown: f64,
    pub windup: f64,
    pub channel: f64,
    pub range: f64,
    pub costs: *const LedgerAmount,
    pub cost_count: u32,
}

/// A question that awaits the player.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerPrompt {
    pub question: i32,
    pub low: i64,
    pub high: i64,
    pub remaining: f64,
}

/// An ability in flight.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerMissile {
    pub ability: i32,
    pub caster: u64,
    pub aim: LedgerAim,
    pub position: LedgerPoint,
}

/// A place for one player, with its totals in this fight.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerSeat {
    /// Null if it is empty, or a brain has it.
    pub player: *const c_char,
    pub connected: bool,
    pub id: i32,
    pub role: i32,
    pub side: u32,
    pub entity: u64,
    pub damage: f64,
    pub healing: f64,
    pub taken: f64,
    pub deaths: u32,
}

/// One attempt at an encounter.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct LedgerFight {
    /// From 1. It is 0 in an open arena.
    pub attempt: u64,
    /// A LEDGER_STANDING code.
    pub standing: u32,
    /// The side that has won a match, or -1.
    pub winner: i32,
    /// Since it started.
    pub seconds: f64,
    /// The time that the winners have left to act in, or 0.
    pub looting: f64,
}

/// Totals since the client was made.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerStats {
    pub bytes_sent: u64,
    pub bytes_received: u64,
    pub hash_checks: u64,
    pub desyncs: u64,
    pub reconnects: u64,
    /// In seconds.
    pub round_trip: f64,
}

/// All that a client knows. It and what it points to stay valid until the next poll or the close.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerFrame {
    pub status: LedgerStatus,
    /// A LEDGER_CLOSE_CODE.
    pub close_code: u32,
    /// Why it is reconnecting or has ended, or null.
    pub reason: *const c_char,
    /// In this one frame, it asks the game to find out where the room is, and to call `ledger_move_to`.
    pub asks_location: bool,
    /// Null until it has joined. The pointer changes only if the catalog does.
    pub catalog: *const LedgerCatalog,
    /// It is -1 for a spectator.
    pub seat: i32,
    /// The secret with which another client can take that seat back, or null.
    pub ticket: *const c_char,
    /// The room's age, in seconds of game time, as all times here are.
    pub time: f64,
    /// The ratio of game time to real time, which is 0 while time is held.
    pub pace: f64,
    pub fight: LedgerFight,
    /// The player's own among `entities`, or null.
    pub me: *const LedgerEntity,
    /// The oldest first.
    pub entities: *const LedgerEntity,
    pub entity_count: u32,
    /// The player's abilities in the order for an action bar, and then the cards in its hand.
    pub slots: *const LedgerSlot,
    pub slot_count: u32,
    pub prompts: *const LedgerPrompt,
    pub prompt_count: u32,
    /// The times from now at which a plan may go, in a game that has plans.
    pub spots: *const f64,
    pub spot_count: u32,
    pub missiles: *const LedgerMissile,
    pub missile_count: u32,
    pub seats: *const LedgerSeat,
    pub seat_count: u32,
    /// One for each of the catalog's doors.
    pub open_doors: *const bool,
    pub door_count: u32,
    /// Since the last poll, in order.
    pub events: *const LedgerEvent,
    pub event_count: u32,
    pub stats: LedgerStats,
}
