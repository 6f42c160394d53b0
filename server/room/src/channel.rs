//! Holds one step's bytes for each audience that has a client. They are encoded once, however many clients share them.

use ledger_sim::{ActorId, SeatId, Sim, Tick};
use ledger_wire::fact::{Fields, Key, Scope};
use ledger_wire::frame::{self, FactWriter, Tag};

use smallvec::{SmallVec, smallvec};

use crate::interest::Interest;
use crate::view::{self, View, Viewer, Visibility};
use crate::view_index::ViewIndex;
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

/// Which channel reaches whom.
#[derive(Debug, Default)]
struct Routes {
    /// Whether players' views have areas. A side then has a channel for each view, and views limit every channel.
    has_areas: bool,
    /// Otherwise, the channel of each side, sorted by side.
    sides: Vec<(ActorId, Narrow)>,
    /// With areas, the side of each view's players, and its channel.
    view_sides: Vec<Option<(ActorId, ChannelId)>>,
    /// The channel of each seat, indexed by seat.
    seats: Vec<Narrow>,
    /// The channel of each player's own actor, sorted by actor.
    players: Vec<(ActorId, ChannelId)>,
}

impl Routes {
    fn narrow(&self, audience: Audience) -> Narrow {
        match audience {
            Audience::Everyone => Narrow::default(),
            Audience::Side(side) => look_up(&self.sides, side),
            Audience::Seat(seat) => self.seats.get(seat.0 as usize).copied().unwrap_or_default(),
        }
    }

    /// The channel of an audience that this view limits.
    #[inline]
    fn in_view(&self, view: usize, audience: Audience) -> ChannelId {
        let id = match audience {
            Audience::Everyone => Some(Channels::id_of_view(view)),
            Audience::Side(side) => self.view_sides[view].filter(|it| it.0 == side).map(|it| it.1),
            Audience::Seat(_) => {
                Some(self.narrow(audience)).filter(|it| self.has_areas && it.view == Some(view)).map(|it| it.id)
            }
        };
        id.unwrap_or_default()
    }
}

#[derive(Debug)]
struct Buffers {
    /// The first is always empty. Each view's follows, and then the rest.
    all: Vec<Channel>,
    /// The channels that were written to in this step. Most seats' channels are not.
    used: Vec<ChannelId>,
}

impl Default for Buffers {
    fn default() -> Self {
        Self { all: vec![Channel::default()], used: Vec::new() }
    }
}

impl Buffers {
    #[inline]
    fn get_mut(&mut self, id: ChannelId) -> Option<&mut Channel> {
        let channel = (id != ChannelId::default()).then(|| &mut self.all[id.0 as usize])?;
        if !std::mem::replace(&mut channel.is_used, true) {
            self.used.push(id);
        }
        Some(channel)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Channels {
    buffers: Buffers,
    /// What is for everyone is written once for each of these. They are sorted by viewer.
    pub views: Vec<View>,
    view_index: ViewIndex,
    routes: Routes,
    is_indexed: bool,
}

impl std::ops::Index<ChannelId> for Channels {
    type Output = Channel;

    fn index(&self, id: ChannelId) -> &Channel {
        &self.buffers.all[id.0 as usize]
    }
}

impl Channels {
    /// Assigns channels to these clients. Call [`Self::clear`] first.
    pub fn open(&mut self, members: impl Iterator<Item = Member> + Clone) {
        let mut viewers = Vec::from_iter(members.clone().map(|member| member.viewer));
        viewers.sort_unstable();
        viewers.dedup();
        let mut old = std::mem::take(&mut self.views).into_iter().peekable();
        self.views.extend(viewers.iter().map(|&viewer| {
            while old.next_if(|view| view.viewer < viewer).is_some() {}
            old.next_if(|view| view.viewer == viewer).unwrap_or_else(|| View::new(viewer))
        }));
        let (mut last, all) = (ChannelId::default(), &mut self.buffers.all);
        let mut take = |scope| {
            last.0 += 1;
            all.resize_with(all.len().max(last.0 as usize + 1), Channel::default);
            all[last.0 as usize].scope = scope;
            last
        };
        viewers.iter().for_each(|_| _ = take(Scope::Everyone));
        let has_areas = viewers.iter().any(|viewer| viewer.area.is_some());
        let mut routes = Routes { has_areas, view_sides: vec![None; viewers.len()], ..Routes::default() };
        for Member { viewer, seat, actor, side } in members {
            let Some(at) = seat.map(|seat| seat.0 as usize) else { continue };
            let (id, view) = (take(Scope::Seat), viewers.binary_search(&viewer).ok());
            routes.seats.resize(routes.seats.len().max(at + 1), Narrow::default());
            routes.seats[at] = Narrow { id, view, side };
            routes.players.extend(actor.map(|actor| (actor, id)));
            let Some(side) = side else { continue };
            match (view.filter(|_| has_areas), routes.sides.binary_search_by_key(&side, |entry| entry.0)) {
                (Some(view), _) => _ = routes.view_sides[view].get_or_insert_with(|| (side, take(Scope::Side))),
                (None, Ok(at)) => _ = routes.sides[at].1.view.take_if(|shared| Some(*shared) != view),
                (None, Err(at)) => routes.sides.insert(at, (side, Narrow { id: take(Scope::Side), view, side: None })),
            }
        }
        routes.players.sort_unstable_by_key(|entry| entry.0);
        (self.routes, self.is_indexed) = (routes, false);
    }

    /// Begins a step for each view. The entities are looked over only if `may_differ`, which it must after [`Self::open`].
    pub fn update_views(&mut self, sim: &Sim, interest: Option<&Interest>, may_differ: bool) {
        self.views.iter_mut().for_each(View::keep);
        let (mut visibility, mut missile_ends) = (None::<Visibility>, None);
        for view in self.views.iter_mut().filter(|view| may_differ && !view.is_all_seeing()) {
            visibility.take_if(|visibility| visibility.sight != view.viewer.sight);
            let visibility = visibility.get_or_insert_with(|| Visibility::new(sim, view.viewer.sight));
            view.look(visibility, interest, missile_ends.get_or_insert_with(|| view::despawned_missile_ends(sim)));
            self.is_indexed &= !view.has_changed();
        }
        if !std::mem::replace(&mut self.is_indexed, true) {
            self.view_index.rebuild(&self.views);
        }
    }

    pub fn view_of(&self, viewer: Viewer) -> Option<usize> {
        self.views.binary_search_by_key(&viewer, |view| view.viewer).ok()
    }

    pub fn id_of_view(view: usize) -> ChannelId {
        ChannelId(view as u32 + 1)
    }

    fn is_limited_by_view(&self, audience: Audience) -> bool {
        audience == Audience::Everyone || self.routes.has_areas
    }

    /// Returns the channel by which a client with this view hears of an audience, and the view if that limits it.
    pub fn find(&self, view: usize, audience: Audience) -> (ChannelId, Option<&View>) {
        match self.is_limited_by_view(audience) {
            true => (self.routes.in_view(view, audience), Some(&self.views[view])),
            false => (self.routes.narrow(audience).id, None),
        }
    }

    /// Calls `write` for each channel of an audience that may be told of a subject, with the view that limits it.
    #[inline(always)]
    pub fn write_to(
        &mut self,
        audience: Audience,
        subject: impl FnOnce() -> Option<ActorId>,
        mut write: impl FnMut(Option<&View>, &mut Channel),
    ) {
        let own_view;
        let views = match audience {
            _ if !self.is_limited_by_view(audience) => {
                return self.get_mut(self.routes.narrow(audience).id).into_iter().for_each(|it| write(None, it));
            }
            Audience::Seat(_) => {
                own_view = self.routes.narrow(audience).view;
                own_view.as_slice()
            }
            Audience::Everyone | Audience::Side(_) => self.view_index.of(subject),
        };
        for &at in views {
            if let Some(channel) = self.buffers.get_mut(self.routes.in_view(at, audience)) {
                write(Some(&self.views[at]), channel);
            }
        }
    }

    /// Calls `write` with each view that has changed, and a way to add a fact to any channel that it limits.
    pub fn write_to_changed(&mut self, now: Tick, mut write: impl FnMut(&View, &mut PutFact)) {
        for (at, view) in self.views.iter().enumerate().filter(|(_, view)| view.has_changed()) {
            write(view, &mut |audience, key, fields| {
                if let Some(channel) = self.buffers.get_mut(self.routes.in_view(at, audience)) {
                    channel.fact_writer.put(&mut channel.facts, key, None, fields, now);
                }
            });
        }
    }

    /// The channels by which to tell a side or a seat of a subject, such that the clients of each have one view, and
    /// those views.
    pub fn by_view(&self, audience: Audience, subject: Option<ActorId>) -> SmallVec<[(ChannelId, usize); 4]> {
        match (self.routes.narrow(audience), audience) {
            (Narrow { id, view: Some(view), .. }, _) => smallvec![(id, view)],
            (_, Audience::Side(_)) if self.routes.has_areas => {
                self.view_index.of(|| subject).iter().map(|&view| (self.routes.in_view(view, audience), view)).collect()
            }
            (_, Audience::Side(side)) => {
                let seats = self.routes.seats.iter().filter(|seat| seat.side == Some(side));
                seats.filter_map(|it| Some((it.id, it.view?))).collect()
            }
            _ => SmallVec::new(),
        }
    }

    /// Returns the channel of the client whose own actor this is.
    pub fn of_player(&mut self, actor: ActorId) -> Option<&mut Channel> {
        self.get_mut(look_up(&self.routes.players, actor))
    }

    /// Returns `None` for the channel that is always empty.
    #[inline]
    pub fn get_mut(&mut self, id: ChannelId) -> Option<&mut Channel> {
        self.buffers.get_mut(id)
    }

    pub fn clear(&mut self) {
        let Buffers { all, used } = &mut self.buffers;
        used.drain(..).for_each(|id| all[id.0 as usize].clear());
    }

    /// Wraps each channel's bodies in their records.
    pub fn finish_records(&mut self) {
        for id in &self.buffers.used {
            let channel = &mut self.buffers.all[id.0 as usize];
            let mut changes = std::mem::take(&mut channel.changes);
            channel.write(&channel.facts, &mut changes);
            channel.changes = changes;
        }
    }
}

/// Adds a fact for an audience, or with no fields removes it.
pub(crate) type PutFact<'a> = dyn FnMut(Audience, &Key, Option<&Fields>) + 'a;

fn look_up<T: Copy + Default>(sorted: &[(ActorId, T)], actor: ActorId) -> T {
    sorted.binary_search_by_key(&actor, |entry| entry.0).map_or(T::default(), |at| sorted[at].1)
}
