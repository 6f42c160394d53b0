//! What an operator may ask of a room.

use ledger_host_storage::MeterTotals;
use ledger_lang::catalog::{PoolId, Quantity, StatId};
use ledger_room::Room;
use ledger_sim::{ActorId, Input, SeatId, Tick};
use ledger_wire::{Close, CloseCode};
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot::Sender;

use super::info::RoomInfo;
use crate::session::Sessions;

pub enum RoomCommand {
    Inspect(Sender<RoomDetails>),
    /// The reply is the number of clients and held seats that were removed.
    Kick(KickTarget, Sender<usize>),
    Explain(Question, Sender<Option<Vec<String>>>),
    Restart(RestartReply),
    Close,
}

/// The reply comes once a new room has the name, or says why none could open.
pub(super) type RestartReply = Sender<Result<(), Close>>;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KickTarget {
    Player(String),
    Seat(u32),
    Client(u64),
}

/// What a designer has clicked: a stat or a pool of an entity, or a line of the log.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Question {
    Stat { entity: ActorId, stat: u32 },
    Pool { entity: ActorId, pool: u32 },
    Tick { tick: Tick, entities: Vec<ActorId> },
}

pub(super) fn explain(question: &Question, room: &mut Room) -> Option<Vec<String>> {
    match *question {
        Question::Stat { entity, stat } => room.explain_quantity(entity, Quantity::Stat(StatId(stat))),
        Question::Pool { entity, pool } => room.explain_quantity(entity, Quantity::Pool(PoolId(pool))),
        Question::Tick { tick, ref entities } => room.explain_tick(tick, entities),
    }
}

#[derive(Debug, Serialize)]
pub struct RoomDetails {
    #[serde(flatten)]
    info: RoomInfo,
    step: u64,
    roster: Vec<SeatDetails>,
    clients: Vec<ClientDetails>,
}

#[derive(Debug, Serialize)]
struct SeatDetails {
    seat: u32,
    role: Option<String>,
    player: Option<String>,
    #[serde(flatten)]
    meter: MeterTotals,
}

#[derive(Debug, Serialize)]
struct ClientDetails {
    client: u64,
    /// A spectator has no seat.
    seat: Option<u32>,
    address: Option<String>,
    round_trip_ms: Option<f64>,
    /// For how long the client's stream has been full.
    lag_ms: u128,
}

pub(super) fn inspect(info: RoomInfo, room: &Room, sessions: &Sessions) -> RoomDetails {
    let roster = (0..).zip(room.sim().seats()).map(|(seat, held)| SeatDetails {
        seat,
        role: held.role.map(|role| room.summary().roles[role.0 as usize].clone()),
        player: held.player.clone(),
        meter: held.meter.into(),
    });
    let clients = sessions.links().map(|(id, link)| ClientDetails {
        client: id.number(),
        seat: room.seat_of(id).map(|seat| seat.0),
        address: link.path().map(|path| path.address.to_string()),
        round_trip_ms: link.path().map(|path| path.round_trip.as_micros() as f64 / 1e3),
        lag_ms: link.lag().as_millis(),
    });
    RoomDetails { info, step: room.sim().steps(), roster: roster.collect(), clients: clients.collect() }
}

pub(super) fn kick(target: &KickTarget, room: &mut Room, sessions: &mut Sessions) -> usize {
    let seats = (0..).zip(room.sim().seats()).filter(|(at, seat)| match target {
        KickTarget::Player(name) => seat.player.as_ref() == Some(name),
        KickTarget::Seat(wanted) => wanted == at && seat.player.is_some(),
        KickTarget::Client(_) => false,
    });
    let mut seats: Vec<u32> = seats.map(|(at, _)| at).collect();
    let clients = sessions.links().map(|(id, _)| id).filter(|&id| match target {
        KickTarget::Client(wanted) => id.number() == *wanted,
        _ => room.seat_of(id).is_some_and(|seat| seats.contains(&seat.0)),
    });
    let clients: Vec<_> = clients.collect();
    for &id in &clients {
        seats.retain(|&seat| room.seat_of(id).is_none_or(|taken| taken.0 != seat));
        room.leave(id);
        sessions.disconnect(id, CloseCode::Kicked.into());
    }
    // The remaining seats were held for players who are not connected.
    for &seat in &seats {
        room.apply(Input::Leave(SeatId(seat)));
    }
    tracing::info!(whom = ?target, removed = clients.len() + seats.len(), "kicked");
    clients.len() + seats.len()
}
