//! One step's bytes for each audience that has a client in it, encoded once however many it has.

use std::collections::BTreeMap;

use ledger_sim::{ActorId, SeatId};
use ledger_wire::frame::{self, tag};

use crate::audience::Audience;

#[derive(Debug, Default)]
pub(crate) struct Channel {
    /// The bodies of its records.
    pub facts: Vec<u8>,
    pub events: Vec<u8>,
    pub amends: Vec<u8>,
    /// Its records, for a client that was in it last step.
    pub changes: Vec<u8>,
    /// Its records with every fact in them, made only when a client needs that.
    pub whole: Option<Vec<u8>>,
    /// Its share of the last hash.
    pub hash: u64,
    /// Of a seat: something in this step should not wait.
    pub urgent: bool,
}

impl Channel {
    pub fn is_silent(&self) -> bool {
        self.facts.is_empty() && self.events.is_empty() && self.amends.is_empty()
    }

    fn clear(&mut self) {
        for bytes in [&mut self.facts, &mut self.events, &mut self.amends, &mut self.changes] {
            bytes.clear();
        }
        (self.whole, self.hash, self.urgent) = (None, 0, false);
    }

    /// Appends its records, with these facts.
    pub fn write(&self, audience: Audience, facts: &[u8], out: &mut Vec<u8>) {
        frame::put_list(out, frame::facts_tag(audience.scope()), facts);
        frame::put_list(out, tag::EVENTS, &self.events);
        frame::put_list(out, tag::AMENDS, &self.amends);
    }
}

#[derive(Debug, Default)]
pub(crate) struct Channels {
    pub everyone: Channel,
    sides: BTreeMap<ActorId, Channel>,
    seats: Vec<Option<Channel>>,
}

impl Channels {
    /// Keeps a channel for just these seats and sides.
    pub fn open(&mut self, members: impl Iterator<Item = (SeatId, Option<ActorId>)>) {
        self.sides.clear();
        self.seats.clear();
        for (seat, side) in members {
            let at = seat.0 as usize;
            self.seats.resize_with(self.seats.len().max(at + 1), || None);
            self.seats[at] = Some(Channel::default());
            self.sides.extend(side.map(|side| (side, Channel::default())));
        }
    }

    pub fn get(&self, audience: Audience) -> Option<&Channel> {
        match audience {
            Audience::Everyone => Some(&self.everyone),
            Audience::Side(side) => self.sides.get(&side),
            Audience::Seat(seat) => self.seats.get(seat.0 as usize)?.as_ref(),
        }
    }

    pub fn get_mut(&mut self, audience: Audience) -> Option<&mut Channel> {
        match audience {
            Audience::Everyone => Some(&mut self.everyone),
            Audience::Side(side) => self.sides.get_mut(&side),
            Audience::Seat(seat) => self.seats.get_mut(seat.0 as usize)?.as_mut(),
        }
    }

    fn each(&mut self, mut visit: impl FnMut(Audience, &mut Channel)) {
        visit(Audience::Everyone, &mut self.everyone);
        self.sides.iter_mut().for_each(|(&side, channel)| visit(Audience::Side(side), channel));
        for (seat, channel) in (0..).zip(&mut self.seats) {
            channel.iter_mut().for_each(|channel| visit(Audience::Seat(SeatId(seat)), channel));
        }
    }

    pub fn clear(&mut self) {
        self.each(|_, channel| channel.clear());
    }

    /// Makes records of the bodies.
    pub fn seal(&mut self) {
        self.each(|audience, channel| {
            if !channel.is_silent() {
                let mut changes = std::mem::take(&mut channel.changes);
                channel.write(audience, &channel.facts, &mut changes);
                channel.changes = changes;
            }
        });
    }
}
