//! What has happened since the last poll.

use std::ffi::c_char;

use super::LedgerAim;

/// What an event is. Each names the fields that it sets. Ignore a kind that you do not know.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LedgerEventKind {
    /// `other` hit `entity`, by `ability` or `effect`, with the amounts, `tags`, `triggered` and `hidden`.
    Damage,
    /// As for damage.
    Heal,
    /// `other` applied `effect` to `entity`, which now has `stacks`. With `again`, it held it already.
    Applied,
    /// `effect` left `entity`, by `other`. `code` is a LEDGER_REMOVAL.
    Removed,
    /// `entity` started `ability` at `aim`.
    Started,
    /// The cast of `ability` by `entity` lost `amount` seconds.
    Pushed,
    /// `entity` finished `ability` at `aim`.
    Finished,
    /// The cast of `ability` by `entity` was stopped by `other`. `code` is a LEDGER_STOP_REASON, with `text`.
    Stopped,
    /// `other` killed `entity`, by `ability` or `effect`.
    Died,
    /// `other` revived `entity`.
    Revived,
    /// `entity` was spawned.
    Made,
    /// `entity` left the room.
    Despawned,
    /// The rules of `entity` gave the cue `code`, perhaps at the point in `aim`.
    Cue,
    /// The fight came to the LEDGER_STANDING in `code`.
    Standing,
    /// The command `number` was run. A queued act gets this when it starts.
    Done,
    /// The command `number` waits for its turn.
    Queued,
    /// The command `number` did nothing. `code` is a LEDGER_REFUSAL, with `text`.
    Refused,
    /// Nobody can say whether the command `number` ran before a reconnection.
    Forgotten,
    /// What was predicted of `ability`, for the command `number`, did not happen.
    TakenBack,
    /// All state was replaced, and events may have been missed.
    Snapshot,
}

/// Who says that an event happened. To play each once, skip those that are confirmed.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LedgerOrigin {
    Server,
    /// The client expects it of the command `number`.
    Predicted,
    /// The server says so of an event that was predicted.
    Confirmed,
}

/// Something that happened. An entity is 0 and an id is -1 where there is none, or it is secret.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerEvent {
    pub kind: LedgerEventKind,
    pub origin: LedgerOrigin,
    pub number: u64,
    pub entity: u64,
    pub other: u64,
    pub ability: i32,
    pub effect: i32,
    pub code: u32,
    pub stacks: u32,
    /// Words for a player, or null.
    pub text: *const c_char,
    pub aim: LedgerAim,
    /// A hit before its modifiers.
    pub raw: f64,
    /// A hit after its modifiers.
    pub amount: f64,
    /// The part that shields took.
    pub absorbed: f64,
    /// How far the pool moved.
    pub landed: f64,
    pub tags: *const i32,
    pub tag_count: u32,
    /// A rule dealt the hit, in answer to another event.
    pub triggered: bool,
    /// The player may not see the pool, so the amounts are 0.
    pub hidden: bool,
    pub again: bool,
}
