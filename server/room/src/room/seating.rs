//! How clients join, watch, disconnect, resume and leave.

use ledger_lang::Catalog;
use ledger_lang::catalog::{ArchetypeId, RoleId};
use ledger_sim::{Character, Denial, Input, Join, Mode, Reply, SeatId};
use ledger_wire::limits::MAX_NAME_BYTES;
use ledger_wire::{self as wire, Close, CloseCode, PROTOCOL_VERSION, Secret, Welcome, Wishes};

use super::Room;
use crate::client::Client;
use crate::limits::MAX_SPECTATORS;
use crate::presence::{ClientId, Presence};
use crate::view::Vantage;

/// A player's request for a seat.
#[derive(Clone, Debug, Default)]
pub struct JoinRequest {
    pub player: String,
    pub wishes: Wishes,
    pub character: Option<Character>,
    /// Goes into the welcome, for the client to resume with. The host makes it and checks it.
    pub ticket: Secret,
}

/// Chooses what a new room runs: the named encounter, or else the catalog's first, or else an open arena.
pub fn mode(catalog: &Catalog, encounter: Option<&str>) -> Result<Mode, Close> {
    let found = catalog.encounters.iter().find(|(_, each)| encounter.is_none_or(|name| each.name == name));
    match (found, encounter) {
        (Some((id, _)), _) => Ok(Mode::Encounter(id)),
        (None, None) => Ok(Mode::Arena),
        (None, Some(_)) => {
            let names = catalog.encounters.values().map(|encounter| &*encounter.name);
            Err(unknown(CloseCode::NoSuchEncounter, "encounter", names))
        }
    }
}

/// The message lists the valid names. It does not echo the name that was asked for, which is untrusted text.
fn unknown<'a>(code: CloseCode, what: &str, names: impl Iterator<Item = &'a str>) -> Close {
    const MOST_NAMED: usize = 16;
    let names = names.take(MOST_NAMED).collect::<Vec<_>>().join(", ");
    Close::new(
        code,
        format!("there is no such {what}: the catalog has {}", if names.is_empty() { "none" } else { &names }),
    )
}

impl Room {
    /// Seats a player. Its welcome and snapshot go out with the next step.
    pub fn join(&mut self, request: JoinRequest) -> Result<ClientId, Close> {
        let ticket = request.ticket.clone();
        self.seat(self.request(request)?, ticket)
    }

    pub(super) fn request(&self, JoinRequest { player, wishes, character, .. }: JoinRequest) -> Result<Join, Close> {
        if !wire::is_valid_name(&player) {
            let rule = format!("a player's name is 1 to {MAX_NAME_BYTES} bytes, with no control characters");
            return Err(Close::new(CloseCode::BadName, rule));
        }
        let role = wishes.role.map(|name| self.role_named(&name)).transpose()?;
        let archetype = wishes.archetype.map(|name| self.archetype_named(&name)).transpose()?;
        let seat = wishes.seat.map(|seat| SeatId(seat.0));
        Ok(Join { player, seat, role, archetype, side: wishes.side, character })
    }

    pub(super) fn seat(&mut self, join: Join, ticket: Secret) -> Result<ClientId, Close> {
        match self.apply(Input::Join(join)) {
            Reply::Seated(seat) => Ok(self.admit(Some(seat), Vantage::Neutral, ticket)),
            Reply::Denied(denial @ (Denial::Full | Denial::SeatIsDead | Denial::NoSpace)) => {
                Err(Close::new(CloseCode::RoomFull, denial.to_string()))
            }
            Reply::Denied(Denial::BadCharacter) => Err(CloseCode::BadCharacter.into()),
            Reply::Denied(denial) => Err(Close::new(CloseCode::NoSuchSeat, denial.to_string())),
            Reply::Done | Reply::Verdict(_) | Reply::Repeated(_) => Err(CloseCode::Internal.into()),
        }
    }

    fn role_named(&self, name: &str) -> Result<RoleId, Close> {
        let names = self.summary.roles.iter().map(String::as_str);
        let role = self.summary.find_role(name).ok_or_else(|| unknown(CloseCode::NoSuchSeat, "role", names))?;
        Ok(RoleId(role.0))
    }

    fn archetype_named(&self, name: &str) -> Result<ArchetypeId, Close> {
        let names = self.summary.archetypes.iter().filter(|info| info.playable).map(|info| &*info.name);
        let found = self.summary.find_archetype(name);
        Ok(ArchetypeId(found.ok_or_else(|| unknown(CloseCode::NoSuchSeat, "archetype", names))?.0))
    }

    pub fn watch(&mut self, vantage: Vantage) -> Result<ClientId, Close> {
        if self.spectators() >= MAX_SPECTATORS {
            return Err(Close::new(CloseCode::RoomFull, format!("the room has {MAX_SPECTATORS} spectators")));
        }
        self.publisher.touch_spectators();
        Ok(self.admit(None, vantage, Secret::default()))
    }

    /// Gives a player's seat to a new connection, whose right to it the host has checked. Returns the new client, and
    /// any that it replaces. The host must close the replaced client's connection.
    pub fn resume(&mut self, seat: wire::SeatId, ticket: Secret) -> Result<(ClientId, Option<ClientId>), Close> {
        let replaced = match self.presences.get(seat.index()) {
            None | Some(Presence::Free) => return Err(CloseCode::CannotResume.into()),
            Some(Presence::Held { .. }) => None,
            Some(Presence::Connected(client)) => self.clients.remove_entry(client).map(|(id, _)| id),
        };
        self.end_steering(SeatId(seat.0));
        Ok((self.admit(Some(SeatId(seat.0)), Vantage::Neutral, ticket), replaced))
    }

    fn admit(&mut self, seat: Option<SeatId>, vantage: Vantage, ticket: Secret) -> ClientId {
        self.last_client += 1;
        let id = ClientId(self.last_client);
        self.clients.insert(id, Client::new(seat, vantage, self.welcome(seat, ticket)));
        if let Some(seat) = seat {
            self.set_presence(seat, Presence::Connected(id));
            self.limit_pause();
        }
        id
    }

    fn welcome(&self, seat: Option<SeatId>, ticket: Secret) -> Welcome {
        Welcome {
            version: PROTOCOL_VERSION,
            room: self.name.clone(),
            seat: seat.map(|seat| wire::SeatId(seat.0)),
            last_number: seat.and_then(|seat| self.sim.seats().get(seat.0 as usize)).map_or(0, |seat| seat.last_number),
            ticket,
        }
    }

    /// Removes a client whose connection is gone. Its seat is held for the grace period, and then given up.
    pub fn disconnect(&mut self, client: ClientId) {
        if let Some(seat) = self.clients.remove(&client).and_then(|client| client.seat) {
            self.set_presence(seat, Presence::Held { since: self.age() });
            self.end_steering(seat);
        }
    }

    /// Ends any walk toward a direction that the seat's last connection began.
    pub(super) fn end_steering(&mut self, seat: SeatId) {
        if self.steering.remove(&seat) {
            self.apply(Input::Disconnect(seat));
        }
    }

    /// Removes a client, and gives up its seat at once.
    pub fn leave(&mut self, client: ClientId) {
        if let Some(seat) = self.clients.remove(&client).and_then(|client| client.seat) {
            self.apply(Input::Leave(seat));
        }
    }

    /// Sets how many steps a disconnected player's seat is held for.
    pub fn set_grace(&mut self, steps: u64) {
        self.grace_steps = steps;
    }

    /// Returns `None` for a spectator.
    pub fn seat_of(&self, client: ClientId) -> Option<wire::SeatId> {
        self.clients.get(&client)?.seat.map(|seat| wire::SeatId(seat.0))
    }

    /// The first seat whose player has this name.
    pub fn seat_named(&self, player: &str) -> Option<wire::SeatId> {
        let at = self.sim.seats().iter().position(|seat| seat.player.as_deref() == Some(player))?;
        Some(wire::SeatId(at as u32))
    }

    /// Counts the connected clients, including spectators.
    pub fn clients(&self) -> usize {
        self.clients.len()
    }

    pub fn spectators(&self) -> usize {
        self.clients.values().filter(|client| client.seat.is_none()).count()
    }

    /// Counts the players, including those whose seats are only held.
    pub fn players(&self) -> usize {
        self.presences.iter().filter(|&&presence| presence != Presence::Free).count()
    }

    /// Whether the room has no client, and holds no seat for one.
    pub fn is_deserted(&self) -> bool {
        self.clients.is_empty() && self.presences.iter().all(|&presence| presence == Presence::Free)
    }

    pub(super) fn set_presence(&mut self, seat: SeatId, presence: Presence) {
        let at = seat.0 as usize;
        self.presences.resize(self.presences.len().max(at + 1), Presence::Free);
        self.presences[at] = presence;
        self.publisher.touch_seat(seat);
    }

    /// Frees a seat after the simulation has removed its player.
    pub(super) fn vacate(&mut self, seat: SeatId) {
        let Some(&presence) = self.presences.get(seat.0 as usize) else { return };
        let welcome = self.welcome(None, Secret::default());
        if let Presence::Connected(id) = presence
            && let Some(client) = self.clients.get_mut(&id)
        {
            (client.seat, client.welcome) = (None, Some(welcome));
        }
        self.stand_ins.remove(&seat);
        self.steering.remove(&seat);
        self.set_presence(seat, Presence::Free);
    }

    fn release_step(&self, presence: Presence) -> Option<u64> {
        if let Presence::Held { since } = presence { Some(since.saturating_add(self.grace_steps)) } else { None }
    }

    pub(super) fn first_release_step(&self) -> Option<u64> {
        self.presences.iter().filter_map(|&presence| self.release_step(presence)).min()
    }

    pub(super) fn release_overdue_seats(&mut self) {
        for at in 0..self.presences.len() {
            if self.release_step(self.presences[at]).is_some_and(|step| step <= self.age()) {
                self.apply(Input::Leave(SeatId(at as u32)));
            }
        }
    }
}
