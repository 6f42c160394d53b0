//! All of a room's sessions.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use ledger_host_common::secrets_match;
use ledger_host_transport::{Connections, Disconnect, Link, SendBatch};
use ledger_room::{ClientId, JoinRequest, Room};
use ledger_wire::{Close, CloseCode, Hello, Resume, SeatId, Secret, is_valid_name};
use tokio::sync::Notify;
use tokio::time::Instant;

use super::client::Session;
use super::metrics::SessionMetrics;
use super::pacer::SendSchedule;
use super::tickets::Tickets;
use crate::auth::VerifiedToken;

/// This is a little under the second that an idle room sleeps for, so that it takes a sample each time that it wakes.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(950);

/// A client that has sent its hello and is waiting to enter its room.
pub(crate) struct PendingClient {
    pub hello: Hello,
    pub token: Option<VerifiedToken>,
    pub link: Link,
}

/// What the sessions of every room share.
pub(crate) struct SessionContext {
    pub connections: Arc<Connections>,
    pub tickets: Tickets,
    pub metrics: SessionMetrics,
    pub commands_per_second: u32,
    pub backlog_bytes: usize,
}

pub(crate) struct Sessions {
    context: Arc<SessionContext>,
    wakeup: Arc<Notify>,
    /// The sessions are boxed, since a B-tree's nodes are half empty.
    sessions: BTreeMap<ClientId, Box<Session>>,
    /// The clients that cannot follow the room to another server.
    fixed: BTreeSet<ClientId>,
    next_sample: Instant,
    /// The address of every player since the room was last empty, or `None` if they differ or one is unknown.
    sole_address: Option<IpAddr>,
}

impl Sessions {
    pub(crate) fn new(context: Arc<SessionContext>, wakeup: Arc<Notify>) -> Self {
        Self {
            context,
            wakeup,
            sessions: BTreeMap::new(),
            fixed: BTreeSet::new(),
            next_sample: Instant::now(),
            sole_address: None,
        }
    }

    /// Returns whether the client entered.
    pub(crate) fn admit(&mut self, room: &mut Room, PendingClient { hello, token, link }: PendingClient) -> bool {
        let had_players = room.players() > 0;
        let can_move = hello.can_move;
        let (name, resumed, stand_in) = (hello.player.clone(), hello.resume.is_some(), hello.stand_in);
        let entered = match hello.resume {
            _ if hello.watch => room.watch(token.map(|token| token.vantage).unwrap_or_default()),
            Some(resume) => self.resume(room, resume),
            None => self.join(room, hello, token),
        };
        let has_entered = entered.is_ok();
        match entered {
            Ok(id) => {
                room.set_stand_in(id, stand_in);
                let seat = room.seat_of(id);
                if seat.is_some() {
                    self.sole_address = link.network().filter(|&it| !had_players || self.sole_address == Some(it));
                }
                // Nothing has checked the name in the hello of a spectator, or of a player with a ticket.
                let player = match seat {
                    Some(seat) => room.sim().seats().get(seat.index()).and_then(|seat| seat.player.clone()),
                    None => Some(name).filter(|name| is_valid_name(name)),
                };
                tracing::info!(client = id.number(), player, seat = seat.map(|seat| seat.0), resumed, "joined");
                let rate = self.context.commands_per_second;
                self.sessions.insert(id, Session::new(link, player, self.wakeup.clone(), rate).into());
                self.fixed.extend((!can_move).then_some(id));
                self.context.metrics.clients.inc();
            }
            Err(close) => self.context.connections.disconnect(link, close.into()),
        }
        has_entered
    }

    /// Returns the address that the room stays open for, if nobody is connected and all its held seats are for one.
    pub(crate) fn held_for(&self, room: &Room) -> Option<IpAddr> {
        self.sole_address.filter(|_| self.sessions.is_empty() && room.players() > 0)
    }

    fn join(&mut self, room: &mut Room, hello: Hello, token: Option<VerifiedToken>) -> Result<ClientId, Close> {
        // Only a token proves that a player is the one who already sits under that name.
        if let Some(seat) = token.as_ref().and_then(|_| room.seat_named(&hello.player)) {
            return self.take_seat(room, seat);
        }
        let character = token.map_or(Ok(None), |token| token.character(room.sim().catalog()))?;
        let request = JoinRequest { player: hello.player, wishes: hello.wishes, character, ..JoinRequest::default() };
        let (id, displaced) =
            if hello.stand_in { (room.join(request)?, None) } else { room.join_or_displace(request)? };
        if let Some(displaced) = displaced {
            self.disconnect(displaced, CloseCode::Displaced.into());
        }
        // A ticket names its seat, which is known only now.
        self.take_seat(room, room.seat_of(id).ok_or(CloseCode::Internal)?)
    }

    fn resume(&mut self, room: &mut Room, resume: Resume) -> Result<ClientId, Close> {
        if !secrets_match(&self.ticket(room, resume.seat)?, &resume.ticket) {
            return Err(CloseCode::CannotResume.into());
        }
        self.take_seat(room, resume.seat)
    }

    fn ticket(&self, room: &Room, seat: SeatId) -> Result<Secret, Close> {
        let taken = room.sim().seats().get(seat.index()).and_then(|seat| Some((seat.tenure, seat.player.as_deref()?)));
        let (tenure, player) = taken.ok_or(CloseCode::CannotResume)?;
        Ok(self.context.tickets.issue(room.sim().setup().seed, seat, tenure, player))
    }

    /// Gives a player's seat and its ticket to a new client, in place of any that has them.
    fn take_seat(&mut self, room: &mut Room, seat: SeatId) -> Result<ClientId, Close> {
        let (id, replaced) = room.resume(seat, self.ticket(room, seat)?)?;
        if let Some(replaced) = replaced {
            self.disconnect(replaced, CloseCode::Replaced.into());
        }
        Ok(id)
    }

    pub(crate) fn read(&mut self, room: &mut Room) {
        let mut ended = Vec::new();
        for (&id, session) in &mut self.sessions {
            ended.extend(session.read(id, room, &self.context.metrics).err().map(|cause| (id, cause)));
        }
        self.remove_ended(room, ended);
    }

    /// Sends the last step's frames. Returns how many steps the room may sleep before a held frame must be sent.
    pub(crate) fn write(&mut self, room: &mut Room, schedule: SendSchedule) -> u64 {
        let (mut ended, mut sent, mut max_sleep) = (Vec::new(), 0, u64::MAX);
        let mut batch = SendBatch::default();
        for (&id, session) in &mut self.sessions {
            match session.write(id, room, schedule, &mut batch, self.context.backlog_bytes, &self.context.metrics) {
                Ok(bytes) => sent += bytes as u64,
                Err(cause) => ended.push((id, cause)),
            }
            max_sleep = max_sleep.min(session.max_sleep(schedule));
        }
        drop(batch);
        self.context.metrics.sent_bytes.inc_by(sent);
        self.remove_ended(room, ended);
        self.sample_if_due();
        max_sleep
    }

    /// Samples are taken only while the room is awake anyway.
    fn sample_if_due(&mut self) {
        let now = Instant::now();
        if now < self.next_sample {
            return;
        }
        self.next_sample = now + SAMPLE_INTERVAL;
        for session in self.sessions.values_mut() {
            session.count_backlog(session.blocked_bytes(), &self.context.metrics);
        }
        self.context.connections.sample(self.sessions.values_mut().map(|session| &mut session.link));
    }

    /// Removes the clients whose links have ended. A seat is held only if the client was lost or stopped reading.
    fn remove_ended(&mut self, room: &mut Room, ended: Vec<(ClientId, Disconnect)>) {
        for (id, cause) in ended {
            match cause {
                Disconnect::Lost | Disconnect::Closed(Close { code: CloseCode::TooSlow, .. }) => room.disconnect(id),
                Disconnect::Closed(_) => room.leave(id),
            }
            self.disconnect(id, cause);
        }
    }

    pub(crate) fn disconnect_all(&mut self, code: CloseCode) {
        while let Some((&id, _)) = self.sessions.first_key_value() {
            // A released client gives up at a code that it does not know.
            let is_unknown = code == CloseCode::Moved && self.fixed.contains(&id);
            self.disconnect(id, if is_unknown { CloseCode::ShuttingDown } else { code }.into());
        }
    }

    pub(crate) fn can_all_move(&self) -> bool {
        self.fixed.is_empty()
    }

    pub(crate) fn links(&self) -> impl Iterator<Item = (ClientId, &Link)> {
        self.sessions.iter().map(|(&id, session)| (id, &session.link))
    }

    pub(crate) fn disconnect(&mut self, id: ClientId, cause: Disconnect) {
        if let Some(mut session) = self.sessions.remove(&id) {
            let _span = tracing::error_span!("client", client = id.number()).entered();
            tracing::info!(player = session.player, reason = cause.reason(), "left");
            self.fixed.remove(&id);
            session.uncount(&self.context.metrics);
            self.context.metrics.clients.dec();
            self.context.connections.disconnect(session.link, cause);
        }
    }
}
