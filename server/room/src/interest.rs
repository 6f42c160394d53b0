//! Interest by distance: which entities are near enough for a player to be told of them.
//!
//! The ground is a grid, and players in one cell are told of the same entities, so they share a view and its bytes. A
//! player keeps its cell, and a cell its entities, until they are a margin past the edge, so nothing flickers there.

use std::collections::BTreeMap;

use ledger_sim::{ActorId, ActorView, Change, Micros, Part, SeatId, Sim, to_micros};

use crate::limits::INTEREST_INTERVAL_STEPS;
use crate::view::{Sight, actor_in};

/// A larger cell is shared by more players, and tells each of them more.
const CELLS_IN_DISTANCE: i64 = 3;
const MARGINS_IN_DISTANCE: i64 = 16;
/// No two entities are farther apart, and sums of this cannot overflow.
const MAX_DISTANCE: f64 = 4.0 * ledger_sim::limits::MAX_COORDINATE;

type Place = [Micros; 2];

/// Where a player is, as far as that decides what it is told of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Area {
    cell: Cell,
    /// It is set while this seat needs something that is far from the cell, and so has a view to itself.
    seat: Option<SeatId>,
}

impl Area {
    pub fn side(self) -> Option<ActorId> {
        self.cell.side
    }
}

/// Those who see differently share no cell, whose past would tell one of them where another has been.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Cell {
    sight: Sight,
    side: Option<ActorId>,
    index: [i64; 2],
}

#[derive(Clone, Copy, Debug)]
struct Grid {
    distance: Micros,
    cell: Micros,
    margin: Micros,
}

impl Grid {
    /// A player may be a margin outside its cell, so an entity comes into view that much farther off.
    fn reach(self, is_in_view: bool) -> Micros {
        self.distance + self.margin * (1 + i64::from(is_in_view))
    }

    fn is_within(self, reach: Micros, index: [i64; 2], place: Place) -> bool {
        let [x, y] = [0, 1].map(|axis| {
            let offset = place[axis] - index[axis] * self.cell;
            i128::from(offset - offset.clamp(0, self.cell))
        });
        x * x + y * y <= i128::from(reach).pow(2)
    }
}

#[derive(Debug)]
struct Near {
    /// Sorted.
    actors: Vec<ActorId>,
    sample: u64,
    is_used: bool,
}

#[derive(Debug)]
struct Player {
    /// This is `None` if it must be placed again before the next sample.
    actor: Option<ActorId>,
    cell: Cell,
    /// What it needs that is not near its cell.
    far: Vec<ActorId>,
    sample: u64,
    is_used: bool,
}

/// The room in one step, read once for all cells.
#[derive(Debug)]
struct SpatialIndex {
    /// Each entity's row of the grid and its place, sorted.
    places: Vec<(i64, Place, ActorId)>,
    /// What each seat is told of at any distance, sorted.
    needs: Vec<(SeatId, ActorId)>,
}

impl SpatialIndex {
    fn of(sim: &Sim, grid: Grid) -> Self {
        let (mut places, mut needs) = (Vec::new(), Vec::new());
        for actor in sim.actors() {
            let place = place_of(sim, &actor);
            places.push((place[1].div_euclid(grid.cell), place, actor.id()));
            let Some(seat) = actor.owner() else { continue };
            needs.push((seat, actor.id()));
            if sim.seats().get(seat.0 as usize).is_some_and(|it| it.actor == Some(actor.id())) {
                let links = sim.catalog().links.iter().filter_map(|(link, _)| actor.link(link));
                let aims = actor.timeline().iter().map(|it| it.order.aim).chain(actor.cast().map(|it| it.target));
                needs.extend(links.chain(aims.filter_map(|aim| aim.actor())).map(|target| (seat, target)));
            }
        }
        let missiles = sim.missiles().iter();
        needs.extend(missiles.filter_map(|it| sim.actor(it.caster)?.owner().zip(it.cast.target.actor())));
        places.sort_unstable();
        needs.sort_unstable();
        needs.dedup();
        Self { places, needs }
    }

    /// Returns the entities near a cell, given those that were.
    fn near(&self, grid: Grid, index: [i64; 2], were: &[ActorId]) -> Vec<ActorId> {
        let reach = grid.reach(true);
        let [(west, east), (south, north)] = index.map(|at| (at * grid.cell - reach, (at + 1) * grid.cell + reach));
        let mut near = Vec::with_capacity(were.len());
        for row in south.div_euclid(grid.cell)..=north.div_euclid(grid.cell) {
            let first = self.places.partition_point(|it| (it.0, it.1[0]) < (row, west));
            for &(_, place, actor) in self.places[first..].iter().take_while(|it| it.0 == row && it.1[0] <= east) {
                let stays = || grid.is_within(reach, index, place) && were.binary_search(&actor).is_ok();
                near.extend((grid.is_within(grid.reach(false), index, place) || stays()).then_some(actor));
            }
        }
        near.sort_unstable();
        near
    }

    fn needs_of(&self, seat: SeatId) -> impl Iterator<Item = ActorId> {
        let first = self.needs.partition_point(|need| need.0 < seat);
        self.needs[first..].iter().take_while(move |need| need.0 == seat).map(|need| need.1)
    }
}

fn place_of(sim: &Sim, actor: &ActorView) -> Place {
    let [x, y, _] = actor.motion().at(sim.now());
    [x, y]
}

#[derive(Debug)]
pub(crate) struct Interest {
    grid: Grid,
    /// Places are sampled by the clock alone, since any other cause could be a secret.
    sample: u64,
    cells: BTreeMap<Cell, Near>,
    players: BTreeMap<SeatId, Player>,
    focus: Vec<ActorId>,
    spatial_index: Option<SpatialIndex>,
}

impl Interest {
    /// Returns `None` if the room tells everyone of everything.
    pub fn of(sim: &Sim) -> Option<Self> {
        let catalog = sim.catalog();
        let distance = sim.fight().map_or(catalog.interest, |fight| catalog.encounters[fight.encounter].interest)?;
        let distance = to_micros(distance.min(MAX_DISTANCE)).max(MARGINS_IN_DISTANCE);
        let grid = Grid { distance, cell: distance / CELLS_IN_DISTANCE, margin: distance / MARGINS_IN_DISTANCE };
        let (sample, cells, players, focus, spatial_index) = Default::default();
        Some(Self { grid, sample, cells, players, focus, spatial_index })
    }

    pub fn steps_until_sample(&self, sim: &Sim) -> u64 {
        ((self.sample + 1) * INTEREST_INTERVAL_STEPS - 1).saturating_sub(sim.steps())
    }

    /// Takes in what a step has made and despawned. Returns whether the players must be placed again.
    pub fn follow(&mut self, sim: &Sim) -> bool {
        let (sample, mut has_far_summon) = (sim.steps() / INTEREST_INTERVAL_STEPS, false);
        self.focus.clear();
        if let Some(fight) = sim.fight() {
            let lines = &sim.catalog().encounters[fight.encounter].focus;
            self.focus.extend(lines.iter().filter_map(|&line| *fight.named.get(line as usize)?));
        }
        for change in &sim.output().changes {
            let &Change::Actor(id, Part::Whole) = change else { continue };
            let actor = sim.actor(id);
            let place = actor.as_ref().map(|actor| place_of(sim, actor));
            for (cell, Near { actors, .. }) in &mut self.cells {
                let is_near = |place| self.grid.is_within(self.grid.reach(false), cell.index, place);
                match (actors.binary_search(&id), place) {
                    (Ok(at), None) => _ = actors.remove(at),
                    (Err(at), Some(place)) if is_near(place) => actors.insert(at, id),
                    _ => {}
                }
            }
            if let Some(owner) = actor.and_then(|actor| self.players.get_mut(&actor.owner()?))
                && self.cells[&owner.cell].actors.binary_search(&id).is_err()
            {
                (owner.actor, has_far_summon) = (None, true);
            }
        }
        std::mem::replace(&mut self.sample, sample) != sample || has_far_summon
    }

    /// Places a seat that a client plays or watches. Call it for each of them, and then call [`Self::forget_others`].
    pub fn place(&mut self, sim: &Sim, seat: SeatId, sight: Sight) -> Area {
        let (actor, grid, sample) = (actor_in(sim, seat), self.grid, self.sample);
        let (id, side) = (actor.as_ref().map(ActorView::id), actor.as_ref().and_then(ActorView::side));
        let was = self.players.remove(&seat);
        let index = was.as_ref().map(|it| it.cell.index);
        let is_current = |it: &Player| (it.actor, it.sample, it.cell.sight, it.cell.side) == (id, sample, sight, side);
        let player = was.filter(is_current).unwrap_or_else(|| {
            // A seat with no entity stays where that last was.
            let index = actor.map(|actor| place_of(sim, &actor)).map_or(index.unwrap_or_default(), |place| {
                let kept = index.filter(|&index| grid.is_within(grid.margin, index, place));
                kept.unwrap_or(place.map(|along| along.div_euclid(grid.cell)))
            });
            let (cell, spatial_index) =
                (Cell { sight, side, index }, self.spatial_index.get_or_insert_with(|| SpatialIndex::of(sim, grid)));
            let near = self.cells.entry(cell).or_insert(Near { actors: Vec::new(), sample: u64::MAX, is_used: false });
            if std::mem::replace(&mut near.sample, sample) != sample {
                near.actors = spatial_index.near(grid, index, &near.actors);
            }
            let is_told = |it: &ActorId| Some(*it) == side || self.focus.contains(it);
            let far = spatial_index.needs_of(seat).filter(|it| !is_told(it) && near.actors.binary_search(it).is_err());
            Player { actor: id, cell, far: far.collect(), sample, is_used: false }
        });
        self.cells.entry(player.cell).and_modify(|near| near.is_used = true);
        let area = Area { cell: player.cell, seat: (!player.far.is_empty()).then_some(seat) };
        self.players.insert(seat, Player { is_used: true, ..player });
        area
    }

    pub fn forget_others(&mut self) {
        self.cells.retain(|_, near| std::mem::take(&mut near.is_used));
        self.players.retain(|_, player| std::mem::take(&mut player.is_used));
        self.spatial_index = None;
    }

    /// The entities that a client in this area is told of, if it can see them. Some may be given twice.
    pub fn actors_for(&self, sim: &Sim, area: Area) -> impl Iterator<Item = ActorId> {
        let far = area.seat.iter().flat_map(|seat| &self.players[seat].far).chain(&self.focus);
        let far = Vec::from_iter(far.copied().chain(area.side()).filter(|&actor| sim.actor(actor).is_some()));
        self.cells[&area.cell].actors.iter().copied().chain(far)
    }
}
