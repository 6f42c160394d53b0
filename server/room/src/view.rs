//! Which entities a client is shown. Clients that must see the same ones share a view, and so its bytes.

use ledger_sim::{ActorId, ActorView, SeatId, Sim};
use smallvec::{SmallVec, smallvec};

use crate::interest::{Area, Interest};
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

/// All that decides which entities a client is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Viewer {
    pub sight: Sight,
    /// It is set under `interest`, for a client that plays or watches one seat.
    pub area: Option<Area>,
}

impl Viewer {
    /// Whether the two differ only in where they are.
    pub fn has_moved_from(self, other: Self) -> bool {
        let sides = self.area.zip(other.area).map(|(own, others)| (own.side(), others.side()));
        self != other && self.sight == other.sight && sides.is_some_and(|(own, others)| own == others)
    }
}

/// Whose eyes a client has, under stealth or team vision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sight {
    #[default]
    AllSeeing,
    Neutral,
    Side(ActorId),
    Seat(SeatId),
}

pub(crate) fn actor_in(sim: &Sim, seat: SeatId) -> Option<ActorView<'_>> {
    sim.actor(sim.seats().get(seat.0 as usize)?.actor?)
}

/// Whether allies may see different things, because stealth ends at a distance and no team vision joins what they see.
pub(crate) fn is_sight_personal(sim: &Sim) -> bool {
    let catalog = sim.catalog();
    let has_distance = || catalog.effects.values().any(|it| it.hidden.is_some_and(|hidden| hidden.beyond.is_some()));
    catalog.hides && catalog.vision.is_none() && has_distance()
}

impl Sight {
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
            None => sides.push(smallvec![actor]),
        }
    }
    sides
}

/// What the views of one sight have in common in a step.
pub(crate) struct Visibility<'a> {
    sim: &'a Sim,
    pub sight: Sight,
    /// An entity is seen if each of these groups has a member that sees it.
    groups: SmallVec<[Group<'a>; 2]>,
    is_neutral: bool,
}

impl<'a> Visibility<'a> {
    pub fn new(sim: &'a Sim, sight: Sight) -> Self {
        let own = match sight {
            _ if sim.fight().is_some_and(|fight| fight.is_over()) => Some(SmallVec::new()),
            Sight::AllSeeing => Some(SmallVec::new()),
            Sight::Side(side) => Some(smallvec![members(sim, side)]),
            Sight::Seat(seat) => actor_in(sim, seat).map(|actor| smallvec![smallvec![actor]]),
            Sight::Neutral => None,
        };
        Self { sim, sight, is_neutral: own.is_none(), groups: own.unwrap_or_else(|| seated_sides(sim)) }
    }

    fn includes(&self, actor: &ActorView) -> bool {
        let is_seen_by_an_enemy =
            || self.sim.actors().any(|it| !it.pools().is_empty() && it.is_opposed_to(actor) && it.sees(actor));
        self.groups.iter().all(|group| group.iter().any(|viewer| viewer.sees(actor)))
            && (!self.is_neutral || !actor.is_hidden() || is_seen_by_an_enemy())
    }
}

/// The despawned casters, targets and origins of missiles. They stay in view, so that their missiles do.
pub(crate) fn despawned_missile_ends(sim: &Sim) -> Vec<ActorId> {
    let ends = sim.missiles().iter().flat_map(|it| [Some(it.caster), it.cast.target.actor(), it.origin]).flatten();
    ends.filter(|&end| sim.actor(end).is_none()).collect()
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

    /// Takes in a client that was shown these entities in the last step. Returns the change that brings it to what the
    /// view showed then. A new view needs none, since it takes them for its own past.
    pub fn admit(&mut self, shown: Vec<ActorId>) -> Option<Self> {
        if std::mem::take(&mut self.is_new) {
            self.is = shown;
            return None;
        }
        let mut change = Self { was: shown, is: self.is.clone(), is_new: false, ..Self::new(self.viewer) };
        change.compare();
        Some(change)
    }

    /// It is empty for a view that is all-seeing.
    pub fn shown(&self, when: When) -> &[ActorId] {
        match when {
            When::Before if self.has_changed() => &self.was,
            When::Throughout if self.has_changed() => &self.both,
            _ => &self.is,
        }
    }

    #[inline]
    pub fn is_all_seeing(&self) -> bool {
        self.viewer.sight == Sight::AllSeeing && self.viewer.area.is_none()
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

    /// Begins a step in which it shows what it did in the last.
    pub fn keep(&mut self) {
        self.has_changed = false;
    }

    /// Begins a step by looking the entities over. Distance, stealth and team vision all take effect here.
    pub fn look(&mut self, visibility: &Visibility, interest: Option<&Interest>, missile_ends: &[ActorId]) {
        let sim = visibility.sim;
        std::mem::swap(&mut self.was, &mut self.is);
        self.is.clear();
        match interest.zip(self.viewer.area) {
            Some((interest, area)) => {
                let is_seen = |&id: &_| {
                    visibility.sight == Sight::AllSeeing || sim.actor(id).is_some_and(|it| visibility.includes(&it))
                };
                self.is.extend(interest.actors_for(sim, area).filter(is_seen));
            }
            None => self.is.extend(sim.actors().filter(|actor| visibility.includes(actor)).map(|actor| actor.id())),
        }
        self.is.extend(missile_ends.iter().filter(|end| self.was.binary_search(end).is_ok()));
        // They are mostly in order already, which this sort makes use of.
        self.is.sort();
        self.is.dedup();
        self.compare();
    }

    fn compare(&mut self) {
        self.has_changed = !std::mem::take(&mut self.is_new) && self.was != self.is;
        self.both.clear();
        if self.has_changed {
            self.both.extend(self.is.iter().filter(|it| self.was.binary_search(it).is_ok()));
        }
    }
}
