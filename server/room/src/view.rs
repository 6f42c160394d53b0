//! Which entities a client is shown. Clients that must see the same ones share a view, and so its bytes.

use ledger_sim::{ActorId, ActorView, SeatId, Sim};
use smallvec::SmallVec;

use crate::visibility::Subjects;

/// Whose eyes a spectator has. It is told none of their secrets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Vantage {
    /// It sees only what every side that has a seat sees.
    #[default]
    Neutral,
    Seat(u32),
    /// A side as a joiner names it.
    Side(u32),
    /// It sees everyone, which is only for a fight that has ended.
    Replay,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Viewer {
    #[default]
    AllSeeing,
    Neutral,
    Side(ActorId),
    Seat(SeatId),
}

fn actor_in(sim: &Sim, seat: SeatId) -> Option<ActorView<'_>> {
    sim.actor(sim.seats().get(seat.0 as usize)?.actor?)
}

/// Whether allies may see different things, because stealth ends at a distance and no team vision joins what they see.
pub(crate) fn is_sight_personal(sim: &Sim) -> bool {
    let catalog = sim.catalog();
    let has_distance = || catalog.effects.values().any(|it| it.hidden.is_some_and(|hidden| hidden.beyond.is_some()));
    catalog.hides && catalog.vision.is_none() && has_distance()
}

impl Viewer {
    pub fn of(sim: &Sim, vantage: Vantage, is_sight_personal: bool) -> Self {
        let side_of = |seat| actor_in(sim, seat)?.side().map(Self::Side);
        match vantage {
            _ if !sim.catalog().hides => Self::AllSeeing,
            Vantage::Replay => Self::AllSeeing,
            Vantage::Neutral => Self::Neutral,
            Vantage::Seat(seat) => {
                side_of(SeatId(seat)).filter(|_| !is_sight_personal).unwrap_or(Self::Seat(SeatId(seat)))
            }
            Vantage::Side(side) => {
                let seats = (0..).map(SeatId).zip(sim.seats()).filter(|(_, seat)| seat.side == side);
                seats.map(|(id, _)| id).find_map(side_of).unwrap_or(Self::Neutral)
            }
        }
    }
}

type Group<'a> = SmallVec<[ActorView<'a>; 8]>;

/// Those through whom a side sees. Under team vision they all see alike, so one will do.
fn members(sim: &Sim, side: ActorId) -> Group<'_> {
    let members = sim.actors().filter(|actor| actor.side() == Some(side));
    let bodies =
        members.filter(|actor| sim.catalog().vision.is_some() || actor.id() != side || !actor.pools().is_empty());
    bodies.take(if sim.catalog().vision.is_some() { 1 } else { usize::MAX }).collect()
}

/// One group for each side that has a seat. An entity on no side is a group by itself.
fn seated_sides(sim: &Sim) -> SmallVec<[Group<'_>; 2]> {
    let mut sides = SmallVec::<[Group; 2]>::new();
    for actor in sim.seats().iter().filter_map(|seat| sim.actor(seat.actor?)) {
        match actor.side() {
            Some(side) if sides.iter().any(|group| group.first().is_some_and(|it| it.side() == Some(side))) => {}
            Some(side) => sides.push(members(sim, side)),
            None => sides.push(smallvec::smallvec![actor]),
        }
    }
    sides
}

#[derive(Debug)]
pub(crate) struct View {
    pub viewer: Viewer,
    /// The entities that were shown in the last step, that are in this one, and that are in both. Each is sorted.
    was: Vec<ActorId>,
    is: Vec<ActorId>,
    both: Vec<ActorId>,
    /// It has shown nothing yet, and all its clients are due a snapshot.
    is_new: bool,
    /// `was` and `both` hold only if this step shows other entities than the last.
    has_changed: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum When {
    Before,
    Throughout,
    Now,
}

impl View {
    pub fn new(viewer: Viewer) -> Self {
        Self { viewer, was: Vec::new(), is: Vec::new(), both: Vec::new(), is_new: true, has_changed: false }
    }

    fn shown(&self, when: When) -> &[ActorId] {
        match when {
            When::Before if self.has_changed() => &self.was,
            When::Throughout if self.has_changed() => &self.both,
            _ => &self.is,
        }
    }

    #[inline]
    pub fn is_all_seeing(&self) -> bool {
        self.viewer == Viewer::AllSeeing
    }

    #[inline]
    pub fn shows(&self, when: When, subjects: impl FnOnce() -> Subjects) -> bool {
        self.is_all_seeing() || subjects().iter().flatten().all(|it| self.shown(when).binary_search(it).is_ok())
    }

    /// Whether this step's events may name an entity: it is shown, or was until it was despawned.
    pub fn may_name(&self, sim: &Sim, actor: ActorId) -> bool {
        let shows = |when| self.shows(when, || [Some(actor), None, None]);
        shows(When::Now) || (shows(When::Before) && sim.actor(actor).is_none())
    }

    pub fn has_changed(&self) -> bool {
        self.has_changed
    }

    /// The entities that were shown only before this step, or only are now.
    pub fn only(&self, when: When) -> impl Iterator<Item = ActorId> {
        self.shown(when).iter().copied().filter(|it| self.shown(When::Throughout).binary_search(it).is_err())
    }

    /// Begins a step. The entities are looked over only if `may_differ`.
    pub fn update(&mut self, sim: &Sim, may_differ: bool) {
        self.has_changed = false;
        if self.is_all_seeing() || !(may_differ || self.is_new) {
            return;
        }
        std::mem::swap(&mut self.was, &mut self.is);
        self.is.clear();
        self.look(sim);
        self.has_changed = !std::mem::take(&mut self.is_new) && self.was != self.is;
        self.both.clear();
        self.both.extend(self.is.iter().filter(|it| self.was.binary_search(it).is_ok()));
    }

    fn look(&mut self, sim: &Sim) {
        let own = match self.viewer {
            Viewer::Side(side) => Some(members(sim, side)),
            Viewer::Seat(seat) => actor_in(sim, seat).map(|actor| smallvec::smallvec![actor]),
            Viewer::Neutral | Viewer::AllSeeing => None,
        };
        let (is_neutral, groups) =
            (own.is_none(), own.map_or_else(|| seated_sides(sim), |own| smallvec::smallvec![own]));
        let is_seen_by_an_enemy = |actor: &ActorView| {
            sim.actors().any(|it| !it.pools().is_empty() && it.is_opposed_to(actor) && it.sees(actor))
        };
        let is_seen = |actor: &ActorView| {
            groups.iter().all(|group| group.iter().any(|viewer| viewer.sees(actor)))
                && (!is_neutral || !actor.is_hidden() || is_seen_by_an_enemy(actor))
        };
        let is_over = sim.fight().is_some_and(|fight| fight.is_over());
        self.is.extend(sim.actors().filter(|actor| is_over || is_seen(actor)).map(|actor| actor.id()));
        // A missile stays in view when its caster, its target or its origin is despawned.
        let ends = sim
            .missiles()
            .iter()
            .flat_map(|missile| [Some(missile.caster), missile.cast.target.actor(), missile.origin])
            .flatten();
        self.is.extend(ends.filter(|it| self.was.binary_search(it).is_ok() && sim.actor(*it).is_none()));
        self.is.sort_unstable();
        self.is.dedup();
    }
}
