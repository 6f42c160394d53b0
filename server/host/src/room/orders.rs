//! What an operator may ask of a room.

use ledger_room::Room;
use ledger_sim::{Input, Meter, SeatId, from_micros};
use ledger_wire::{Close, CloseCode};
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot::Sender;

use super::card::Card;
use super::table::Table;

pub(crate) enum Order {
    Inspect(Sender<Details>),
    /// Tells how many it removed.
    Kick(Whom, Sender<usize>),
    Restart(Restarted),
    Close,
}

/// Told once a new room has the name, or why none could.
pub(crate) type Restarted = Sender<Result<(), Close>>;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Whom {
    Player(String),
    Seat(u32),
    Client(u64),
}

#[derive(Debug, Serialize)]
pub(crate) struct Details {
    #[serde(flatten)]
    card: Card,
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
    meter: MeterFigures,
}

/// A meter in the content's own units.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct MeterFigures {
    damage: f64,
    healing: f64,
    taken: f64,
    deaths: u32,
}

impl From<Meter> for MeterFigures {
    fn from(Meter { damage, healing, taken, deaths }: Meter) -> Self {
        Self { damage: from_micros(damage), healing: from_micros(healing), taken: from_micros(taken), deaths }
    }
}

#[derive(Debug, Serialize)]
struct ClientDetails {
    client: u64,
    /// None for a spectator.
    seat: Option<u32>,
    address: Option<String>,
    round_trip_ms: Option<f64>,
}

pub(super) fn inspect(card: Card, room: &Room, table: &Table) -> Details {
    let roster = (0..).zip(room.sim().seats()).map(|(seat, held)| SeatDetails {
        seat,
        role: held.role.map(|role| room.summary().roles[role.0 as usize].clone()),
        player: held.player.clone(),
        meter: held.meter.into(),
    });
    let clients = table.links().map(|(id, link)| ClientDetails {
        client: id.number(),
        seat: room.seat_of(id).map(|seat| seat.0),
        address: link.connection().map(|connection| connection.remote_address().to_string()),
        round_trip_ms: link.connection().map(|connection| connection.rtt().as_micros() as f64 / 1e3),
    });
    Details { card, step: room.sim().steps(), roster: roster.collect(), clients: clients.collect() }
}

pub(super) fn kick(whom: &Whom, room: &mut Room, table: &mut Table) -> usize {
    let seats = (0..).zip(room.sim().seats()).filter(|(at, seat)| match whom {
        Whom::Player(name) => seat.player.as_ref() == Some(name),
        Whom::Seat(wanted) => wanted == at && seat.player.is_some(),
        Whom::Client(_) => false,
    });
    let mut seats: Vec<u32> = seats.map(|(at, _)| at).collect();
    let clients = table.links().map(|(id, _)| id).filter(|&id| match whom {
        Whom::Client(wanted) => id.number() == *wanted,
        _ => room.seat_of(id).is_some_and(|seat| seats.contains(&seat.0)),
    });
    let clients: Vec<_> = clients.collect();
    for &id in &clients {
        seats.retain(|&seat| room.seat_of(id).is_none_or(|taken| taken.0 != seat));
        room.leave(id);
        table.dismiss(id, CloseCode::Kicked.into());
    }
    // These were held for players who are not connected.
    for &seat in &seats {
        room.apply(Input::Leave(SeatId(seat)));
    }
    tracing::info!(?whom, removed = clients.len() + seats.len(), "kicked");
    clients.len() + seats.len()
}
