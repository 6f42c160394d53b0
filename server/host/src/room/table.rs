//! Who is connected to a room: seating them, hearing them, sending to them and seeing them out.

use std::collections::BTreeMap;
use std::sync::Arc;

use ledger_room::{ClientId, Entrant, Room};
use ledger_wire::{Close, CloseCode, Hello, Resume, SeatId, Secret};
use tokio::sync::Notify;

use super::Guest;
use super::faults::FaultLog;
use super::member::Member;
use crate::Service;
use crate::gate::Pass;
use crate::link::{Ending, Link};
use crate::secrets::are_equal;

pub(super) struct Table {
    service: Service,
    bell: Arc<Notify>,
    members: BTreeMap<ClientId, Member>,
    faults: FaultLog,
}

impl Table {
    pub fn new(service: Service, bell: Arc<Notify>) -> Self {
        Self { service, bell, members: BTreeMap::new(), faults: FaultLog::default() }
    }

    pub fn seat(&mut self, room: &mut Room, Guest { hello, mut link }: Guest) {
        let player = hello.player.clone();
        let entered = match hello.resume {
            _ if hello.watch => room.watch(),
            Some(resume) => self.resume(room, resume),
            None => self.join(room, hello, link.pass.take()),
        };
        match entered {
            Ok(id) => {
                tracing::debug!(client = ?id, ?player, "entered");
                self.members
                    .insert(id, Member::new(link, self.bell.clone(), self.service.limits().commands_per_second));
                self.service.counters().clients.inc();
            }
            Err(close) => self.service.dismiss(link, close.into()),
        }
    }

    fn join(&mut self, room: &mut Room, hello: Hello, pass: Option<Pass>) -> Result<ClientId, Close> {
        // Only a token proves that a player is the one who already sits under that name.
        if let Some(seat) = pass.as_ref().and_then(|_| room.seat_named(&hello.player)) {
            return self.take(room, seat);
        }
        let character = pass.map_or(Ok(None), |pass| pass.character(room.sim().catalog()))?;
        let id = room.join(Entrant { player: hello.player, wishes: hello.wishes, character, ..Entrant::default() })?;
        // A ticket names its seat, which is known only now.
        self.take(room, room.seat_of(id).ok_or(CloseCode::Internal)?)
    }

    fn resume(&mut self, room: &mut Room, resume: Resume) -> Result<ClientId, Close> {
        if !are_equal(&self.ticket(room, resume.seat)?, &resume.ticket) {
            return Err(CloseCode::CannotResume.into());
        }
        self.take(room, resume.seat)
    }

    fn ticket(&self, room: &Room, seat: SeatId) -> Result<Secret, Close> {
        let player = room.sim().seats().get(seat.index()).and_then(|seat| seat.player.as_deref());
        Ok(self.service.0.gate.secrets.ticket(room.sim().setup().seed, seat, player.ok_or(CloseCode::CannotResume)?))
    }

    /// Gives a player's seat and its ticket to a new client, in place of any that has them.
    fn take(&mut self, room: &mut Room, seat: SeatId) -> Result<ClientId, Close> {
        let (id, replaced) = room.resume(seat, self.ticket(room, seat)?)?;
        if let Some(replaced) = replaced {
            self.dismiss(replaced, CloseCode::Replaced.into());
        }
        Ok(id)
    }

    pub fn read(&mut self, room: &mut Room) {
        let mut ended = Vec::new();
        for (&id, member) in &mut self.members {
            ended.extend(member.read(id, room, self.service.counters()).err().map(|ending| (id, ending)));
        }
        self.see_out(room, ended);
    }

    /// Passes on what the last step brought: its frames to the clients, and its faults to the log.
    pub fn write(&mut self, room: &mut Room) {
        let (mut ended, mut sent) = (Vec::new(), 0);
        for (&id, member) in &mut self.members {
            let frame = room.outgoing_to(id);
            if frame.as_ref().is_some_and(|frame| frame.snapshot) {
                self.service.counters().snapshots.inc();
            }
            match member.write(frame, self.service.limits().backlog_bytes) {
                Ok(bytes) => sent += bytes as u64,
                Err(ending) => ended.push((id, ending)),
            }
        }
        self.service.counters().sent_bytes.inc_by(sent);
        self.faults.report(room, &self.service.counters().content_faults);
        self.see_out(room, ended);
    }

    /// A seat is held for a player whom the network failed, and for no other.
    fn see_out(&mut self, room: &mut Room, ended: Vec<(ClientId, Ending)>) {
        for (id, ending) in ended {
            match ending {
                Ending::Lost | Ending::Closed(Close { code: CloseCode::TooSlow, .. }) => room.disconnect(id),
                Ending::Closed(_) => room.leave(id),
            }
            self.dismiss(id, ending);
        }
    }

    pub fn dismiss_all(&mut self, code: CloseCode) {
        while let Some((&id, _)) = self.members.first_key_value() {
            self.dismiss(id, code.into());
        }
    }

    pub fn links(&self) -> impl Iterator<Item = (ClientId, &Link)> {
        self.members.iter().map(|(&id, member)| (id, &member.link))
    }

    pub fn dismiss(&mut self, id: ClientId, ending: Ending) {
        if let Some(member) = self.members.remove(&id) {
            let _span = tracing::debug_span!("client", ?id).entered();
            self.service.counters().clients.dec();
            self.service.dismiss(member.link, ending);
        }
    }
}
