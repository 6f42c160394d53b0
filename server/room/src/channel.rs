//! Holds one step's bytes for each audience that has a client. They are encoded once, however many clients share them.

use ledger_sim::{ActorId, SeatId};
use ledger_wire::fact::Scope;
use ledger_wire::frame::{self, FactWriter, Tag};

use crate::visibility::Audience;

/// A buffer that has held a snapshot shrinks back to this size.
pub(crate) const KEPT_BYTES: usize = 256;

#[derive(Debug, Default)]
pub(crate) struct Channel {
    /// The bodies of its records.
    pub facts: Vec<u8>,
    pub events: Vec<u8>,
    pub amends: Vec<u8>,
    pub fact_writer: FactWriter,
    /// The finished records, for a client that was in this audience in the last step.
    pub changes: Vec<u8>,
    /// The records with every fact in them. They are made only when a client needs them.
    pub snapshot: Option<Vec<u8>>,
    /// The same without the events, for a client that is catching up.
    pub state: Option<Vec<u8>>,
    /// Its share of the last hash.
    pub hash: u64,
    /// On a seat's channel, whether this step holds something that should be sent without pacing.
    pub urgent: bool,
    scope: Scope,
    /// Whether it is listed in [`Channels::used`].
    is_used: bool,
}

impl Channel {
    pub fn is_empty(&self) -> bool {
        self.facts.is_empty() && self.events.is_empty() && self.amends.is_empty()
    }

    fn clear(&mut self) {
        for bytes in [&mut self.facts, &mut self.events, &mut self.amends, &mut self.changes] {
            bytes.clear();
            if self.snapshot.is_some() || self.state.is_some() {
                bytes.shrink_to(KEPT_BYTES);
            }
        }
        self.fact_writer = FactWriter::default();
        (self.snapshot, self.state, self.hash, self.urgent, self.is_used) = (None, None, 0, false, false);
    }

    /// Appends its records, with these facts.
    pub fn write(&self, facts: &[u8], out: &mut Vec<u8>) {
        frame::put_list(out, frame::facts_tag(self.scope), facts);
        frame::put_list(out, Tag::Events, &self.events);
        frame::put_list(out, Tag::Amends, &self.amends);
    }
}

/// Identifies a channel until [`Channels::open`] is next called. The default is a channel that is always empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ChannelId(u32);

impl ChannelId {
    pub const EVERYONE: Self = Self(1);
}

#[derive(Debug)]
pub(crate) struct Channels {
    all: Vec<Channel>,
    /// The channel of each side, sorted by side.
    sides: Vec<(ActorId, ChannelId)>,
    /// The channel of each seat, indexed by seat.
    seats: Vec<ChannelId>,
    /// The channel of each player's own actor, sorted by actor.
    players: Vec<(ActorId, ChannelId)>,
    /// The channels that were written to in this step. Most seats' channels are not.
    used: Vec<ChannelId>,
}

impl Default for Channels {
    fn default() -> Self {
        let (sides, seats, players, used) = Default::default();
        Self { all: vec![Channel::default(), Channel::default()], sides, seats, players, used }
    }
}

impl std::ops::Index<ChannelId> for Channels {
    type Output = Channel;

    fn index(&self, id: ChannelId) -> &Channel {
        &self.all[id.0 as usize]
    }
}

impl Channels {
    /// Assigns channels to these seats and their sides. Each item is a seat, its actor and its side. Call
    /// [`Self::clear`] first.
    pub fn open(&mut self, members: impl Iterator<Item = (SeatId, Option<ActorId>, Option<ActorId>)>) {
        let mut last = ChannelId::EVERYONE;
        let mut take = |scope| {
            last.0 += 1;
            self.all.resize_with(self.all.len().max(last.0 as usize + 1), Channel::default);
            self.all[last.0 as usize].scope = scope;
            last
        };
        self.sides.clear();
        self.seats.clear();
        self.players.clear();
        for (seat, actor, side) in members {
            let (at, id) = (seat.0 as usize, take(Scope::Seat));
            self.seats.resize(self.seats.len().max(at + 1), ChannelId::default());
            self.seats[at] = id;
            self.players.extend(actor.map(|actor| (actor, id)));
            if let Some(side) = side
                && let Err(at) = self.sides.binary_search_by_key(&side, |entry| entry.0)
            {
                self.sides.insert(at, (side, take(Scope::Side)));
            }
        }
        self.players.sort_unstable_by_key(|entry| entry.0);
    }

    pub fn find(&self, audience: Audience) -> ChannelId {
        match audience {
            Audience::Everyone => ChannelId::EVERYONE,
            Audience::Side(side) => look_up(&self.sides, side),
            Audience::Seat(seat) => self.seats.get(seat.0 as usize).copied().unwrap_or_default(),
        }
    }

    /// Returns `None` if the audience has no client.
    pub fn get_mut(&mut self, audience: Audience) -> Option<&mut Channel> {
        self.mark_used(self.find(audience))
    }

    /// Returns the channel of the client whose own actor this is.
    pub fn of_player(&mut self, actor: ActorId) -> Option<&mut Channel> {
        self.mark_used(look_up(&self.players, actor))
    }

    fn mark_used(&mut self, id: ChannelId) -> Option<&mut Channel> {
        let channel = (id != ChannelId::default()).then(|| &mut self.all[id.0 as usize])?;
        if !std::mem::replace(&mut channel.is_used, true) {
            self.used.push(id);
        }
        Some(channel)
    }

    pub fn clear(&mut self) {
        self.used.drain(..).for_each(|id| self.all[id.0 as usize].clear());
    }

    /// Wraps each channel's bodies in their records.
    pub fn finish_records(&mut self) {
        for id in &self.used {
            let channel = &mut self.all[id.0 as usize];
            let mut changes = std::mem::take(&mut channel.changes);
            channel.write(&channel.facts, &mut changes);
            channel.changes = changes;
        }
    }
}

fn look_up(sorted: &[(ActorId, ChannelId)], actor: ActorId) -> ChannelId {
    sorted.binary_search_by_key(&actor, |entry| entry.0).map_or(ChannelId::default(), |at| sorted[at].1)
}
