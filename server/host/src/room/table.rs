//! Who is connected to a room: seating them, hearing them, sending to them and seeing them out.

use std::collections::BTreeMap;
use std::sync::Arc;

use ledger_room::{ClientId, Entrant, Room};
use ledger_wire::{Close, CloseCode, Hello, Resume, SeatId, Secret};
use subtle::ConstantTimeEq;
use tokio::sync::Notify;

use super::Guest;
use super::faults::FaultLog;
use super::member::Member;
use crate::Service;
use crate::link::Ending;
use crate::service::random;

pub(super) struct Table {
    service: Service,
    bell: Arc<Notify>,
    members: BTreeMap<ClientId, Member>,
    /// What each seat's latest player was given, to take it back with.
    tickets: BTreeMap<SeatId, Secret>,
    faults: FaultLog,
}

impl Table {
    pub fn new(service: Service, bell: Arc<Notify>) -> Self {
        Self { service, bell, members: BTreeMap::new(), tickets: BTreeMap::new(), faults: FaultLog::default() }
    }

    pub fn seat(&mut self, room: &mut Room, Guest { hello, link }: Guest) {
        let player = hello.player.clone();
        let entered = match hello.resume {
            _ if hello.watch => room.watch(),
            Some(resume) => self.resume(room, resume),
            None => self.join(room, hello),
        };
        match entered {
            Ok(id) => {
                tracing::debug!(client = ?id, ?player, "entered");
                self.members.insert(id, Member::new(link, self.bell.clone()));
                self.service.counters().clients.inc();
            }
            Err(close) => self.service.dismiss(link, close.into()),
        }
    }

    fn join(&mut self, room: &mut Room, hello: Hello) -> Result<ClientId, Close> {
        let ticket = Secret(format!("{:032x}", u128::from_le_bytes(random()?)));
        let entrant = Entrant { player: hello.player, wishes: hello.wishes, ticket: ticket.clone(), character: None };
        let id = room.join(entrant)?;
        self.tickets.extend(room.seat_of(id).map(|seat| (seat, ticket)));
        Ok(id)
    }

    fn resume(&mut self, room: &mut Room, resume: Resume) -> Result<ClientId, Close> {
        let proves = |given: &Secret| given.0.as_bytes().ct_eq(resume.ticket.0.as_bytes()).into();
        if !self.tickets.get(&resume.seat).is_some_and(proves) {
            return Err(CloseCode::CannotResume.into());
        }
        let (id, replaced) = room.resume(resume.seat, resume.ticket)?;
        if let Some(replaced) = replaced {
            self.dismiss(replaced, CloseCode::Replaced.into());
        }
        Ok(id)
    }

    pub fn read(&mut self, room: &mut Room) {
        let mut ended = Vec::new();
        for (&id, member) in &mut self.members {
            ended.extend(member.read(id, room).err().map(|ending| (id, ending)));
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

    fn dismiss(&mut self, id: ClientId, ending: Ending) {
        if let Some(member) = self.members.remove(&id) {
            let _span = tracing::debug_span!("client", ?id).entered();
            self.service.counters().clients.dec();
            self.service.dismiss(member.link, ending);
        }
    }
}
