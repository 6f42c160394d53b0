//! Who is connected to a room: seating them, hearing them, sending to them and seeing them out.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use ledger_room::{ClientId, Entrant, Room};
use ledger_wire::{Close, CloseCode, Hello, Resume, SeatId, Secret, is_valid_name};
use tokio::sync::Notify;
use tokio::time::Instant;

use super::Guest;
use super::faults::FaultLog;
use super::member::Member;
use super::pacer::Beat;
use crate::Service;
use crate::gate::Pass;
use crate::link::{Ending, Link};
use crate::metrics::Usage;
use crate::secrets::are_equal;

/// A little under the second that a quiet room sleeps for, so that each of its turns takes a sample.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(950);

pub(super) struct Table {
    service: Service,
    bell: Arc<Notify>,
    /// Boxed, since a tree's nodes are half empty.
    members: BTreeMap<ClientId, Box<Member>>,
    faults: FaultLog,
    next_sample: Instant,
}

impl Table {
    pub fn new(service: Service, bell: Arc<Notify>) -> Self {
        Self { service, bell, members: BTreeMap::new(), faults: FaultLog::default(), next_sample: Instant::now() }
    }

    pub fn seat(&mut self, room: &mut Room, Guest { hello, mut link }: Guest) {
        let (name, resumed, stand_in) = (hello.player.clone(), hello.resume.is_some(), hello.stand_in);
        let entered = match hello.resume {
            _ if hello.watch => room.watch(),
            Some(resume) => self.resume(room, resume),
            None => self.join(room, hello, link.pass.take()),
        };
        match entered {
            Ok(id) => {
                room.set_stand_in(id, stand_in);
                let seat = room.seat_of(id);
                // Nothing has checked the name in the hello of a spectator, or of a player with a ticket.
                let player = match seat {
                    Some(seat) => room.sim().seats().get(seat.index()).and_then(|seat| seat.player.clone()),
                    None => Some(name).filter(|name| is_valid_name(name)),
                };
                tracing::info!(client = id.number(), player, seat = seat.map(|seat| seat.0), resumed, "joined");
                let rate = self.service.limits().commands_per_second;
                self.members.insert(id, Member::new(link, player, self.bell.clone(), rate).into());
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
        let entrant = Entrant { player: hello.player, wishes: hello.wishes, character, ..Entrant::default() };
        let (id, displaced) =
            if hello.stand_in { (room.join(entrant)?, None) } else { room.join_or_displace(entrant)? };
        if let Some(displaced) = displaced {
            self.dismiss(displaced, CloseCode::Displaced.into());
        }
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

    /// Passes on what the last step brought: its frames to the clients, and its faults to the log. Tells how many
    /// steps may be slept through before a frame that is held must leave.
    pub fn write(&mut self, room: &mut Room, beat: Beat) -> u64 {
        let (mut ended, mut sent, mut patience) = (Vec::new(), 0, u64::MAX);
        for (&id, member) in &mut self.members {
            let frame = room.outgoing_to(id);
            if frame.as_ref().is_some_and(|frame| frame.snapshot) {
                self.service.counters().snapshots.inc();
            }
            match member.write(frame, beat, self.service.limits().backlog_bytes) {
                Ok(bytes) => sent += bytes as u64,
                Err(ending) => ended.push((id, ending)),
            }
            patience = patience.min(member.pacer.wait(beat).map_or(u64::MAX, |steps| steps - 1));
        }
        self.service.counters().sent_bytes.inc_by(sent);
        self.faults.report(room, &self.service.counters().content_faults);
        self.see_out(room, ended);
        self.sample_if_due();
        patience
    }

    /// It rides on the room's turns, and never wakes it.
    fn sample_if_due(&mut self) {
        let now = Instant::now();
        if now < self.next_sample {
            return;
        }
        self.next_sample = now + SAMPLE_INTERVAL;
        let (counters, mut total) = (self.service.counters(), Usage::default());
        for member in self.members.values_mut() {
            member.count_backlog(member.stuck_bytes(), counters);
            if let Some((usage, round_trip)) = member.link.sample() {
                total += usage;
                counters.round_trip_seconds.observe(round_trip.as_secs_f64());
            }
        }
        counters.traffic.count(total);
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
        if let Some(mut member) = self.members.remove(&id) {
            let _span = tracing::error_span!("client", client = id.number()).entered();
            tracing::info!(player = member.player, reason = ending.reason(), "left");
            member.count_backlog(0, self.service.counters());
            self.service.counters().clients.dec();
            self.service.dismiss(member.link, ending);
        }
    }
}
