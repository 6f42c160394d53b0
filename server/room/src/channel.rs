//! Holds one step's bytes for each audience that has a client. They are encoded once, however many clients share them.

use ledger_sim::{ActorId, SeatId};
use ledger_wire::fact::Scope;
use ledger_wire::frame::{self, FactWriter, Tag};

use smallvec::{SmallVec, smallvec};

use crate::view::{View, Viewer};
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
    /// How many events it holds. An amendment names its event by this count.
    pub event_count: usize,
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
        (self.fact_writer, self.event_count) = Default::default();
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

/// A client, as far as its channels go.
pub(crate) struct Member {
    pub viewer: Viewer,
    pub seat: Option<SeatId>,
    pub actor: Option<ActorId>,
    pub side: Option<ActorId>,
}

/// The channel of a side or of a seat.
#[derive(Clone, Copy, Debug, Default)]
struct Narrow {
    id: ChannelId,
    /// The position of the view that all its clients have, if they have the same.
    view: Option<usize>,
    /// For a seat, its side.
    side: Option<ActorId>,
}

#[derive(Debug)]
pub(crate) struct Channels {
    /// The first is always empty. Each view's follows, and then the rest.
    all: Vec<Channel>,
    /// What is for everyone is written once for each of these.
    pub views: Vec<View>,
    /// The channel of each side, sorted by side.
    sides: Vec<(ActorId, Narrow)>,
    /// The channel of each seat, indexed by seat.
    seats: Vec<Narrow>,
    /// The channel of each player's own actor, sorted by actor.
    players: Vec<(ActorId, ChannelId)>,
    /// The channels that were written to in this step. Most seats' channels are not.
    used: Vec<ChannelId>,
}

impl Default for Channels {
    fn default() -> Self {
        let (views, sides, seats, players, used) = Default::default();
        Self { all: vec![Channel::default()], views, sides, seats, players, used }
    }
}

impl std::ops::Index<ChannelId> for Channels {
    type Output = Channel;

    fn index(&self, id: ChannelId) -> &Channel {
        &self.all[id.0 as usize]
    }
}

impl Channels {
    /// Assigns channels to these clients. Call [`Self::clear`] first.
    pub fn open(&mut self, members: impl Iterator<Item = Member> + Clone) {
        let mut old = std::mem::take(&mut self.views);
        for Member { viewer, .. } in members.clone() {
            if self.view_of(viewer).is_none() {
                let kept = old.iter().position(|view| view.viewer == viewer).map(|at| old.swap_remove(at));
                self.views.push(kept.unwrap_or_else(|| View::new(viewer)));
            }
        }
        let mut last = ChannelId::default();
        let mut take = |scope| {
            last.0 += 1;
            self.all.resize_with(self.all.len().max(last.0 as usize + 1), Channel::default);
            self.all[last.0 as usize].scope = scope;
            last
        };
        self.views.iter().for_each(|_| _ = take(Scope::Everyone));
        self.sides.clear();
        self.seats.clear();
        self.players.clear();
        for Member { viewer, seat, actor, side } in members {
            let Some(at) = seat.map(|seat| seat.0 as usize) else { continue };
            let (id, view) = (take(Scope::Seat), self.views.iter().position(|view| view.viewer == viewer));
            self.seats.resize(self.seats.len().max(at + 1), Narrow::default());
            self.seats[at] = Narrow { id, view, side };
            self.players.extend(actor.map(|actor| (actor, id)));
            match side.map(|side| (side, self.sides.binary_search_by_key(&side, |entry| entry.0))) {
                Some((_, Ok(at))) => _ = self.sides[at].1.view.take_if(|shared| Some(*shared) != view),
                Some((side, Err(at))) => {
                    self.sides.insert(at, (side, Narrow { id: take(Scope::Side), view, side: None }))
                }
                None => {}
            }
        }
        self.players.sort_unstable_by_key(|entry| entry.0);
    }

    pub fn view_of(&self, viewer: Viewer) -> Option<usize> {
        self.views.iter().position(|view| view.viewer == viewer)
    }

    pub fn id_of_view(view: usize) -> ChannelId {
        ChannelId(view as u32 + 1)
    }

    fn narrow(&self, audience: Audience) -> Narrow {
        match audience {
            Audience::Everyone => Narrow::default(),
            Audience::Side(side) => look_up(&self.sides, side),
            Audience::Seat(seat) => self.seats.get(seat.0 as usize).copied().unwrap_or_default(),
        }
    }

    /// For a side or a seat.
    pub fn find(&self, audience: Audience) -> ChannelId {
        self.narrow(audience).id
    }

    /// Calls `write` for each channel of an audience that has a client. Everyone has one for each view.
    #[inline(always)]
    pub fn write_to(&mut self, audience: Audience, mut write: impl FnMut(Option<&View>, &mut Channel)) {
        if audience == Audience::Everyone {
            for at in 0..self.views.len() {
                let (view, channel) = self.of_view(at);
                write(Some(view), channel);
            }
        } else if let Some(channel) = self.get_mut(self.find(audience)) {
            write(None, channel);
        }
    }

    #[inline]
    pub fn of_view(&mut self, at: usize) -> (&View, &mut Channel) {
        self.get_mut(Self::id_of_view(at));
        (&self.views[at], &mut self.all[at + 1])
    }

    /// The channels by which to reach a side or a seat, such that the clients of each have one view, and those views.
    pub fn by_view(&self, audience: Audience) -> SmallVec<[(ChannelId, usize); 4]> {
        match (self.narrow(audience), audience) {
            (Narrow { id, view: Some(view), .. }, _) => smallvec![(id, view)],
            (_, Audience::Side(side)) => self
                .seats
                .iter()
                .filter(|seat| seat.side == Some(side))
                .filter_map(|it| Some((it.id, it.view?)))
                .collect(),
            _ => SmallVec::new(),
        }
    }

    /// Returns the channel of the client whose own actor this is.
    pub fn of_player(&mut self, actor: ActorId) -> Option<&mut Channel> {
        self.get_mut(look_up(&self.players, actor))
    }

    /// Returns `None` for the channel that is always empty.
    #[inline]
    pub fn get_mut(&mut self, id: ChannelId) -> Option<&mut Channel> {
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

fn look_up<T: Copy + Default>(sorted: &[(ActorId, T)], actor: ActorId) -> T {
    sorted.binary_search_by_key(&actor, |entry| entry.0).map_or(T::default(), |at| sorted[at].1)
}
