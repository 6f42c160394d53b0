//! The queue of due times that wakes entities.
//!
//! It is an index and not state: waking an entity with nothing due changes nothing, so a restored room simply wakes
//! everyone once. Each kind of timer fires as if it looked at every entity on every tick, in spawn order.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use ledger_lang::Catalog;
use strum::{EnumCount, VariantArray};

use crate::handle::Handle;
use crate::units::*;

/// What an entity can be woken for, in the order of a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumCount, VariantArray)]
pub enum TimerKind {
    Queue,
    Timeline,
    Think,
    Route,
    Arrive,
    Bounds,
    Cast,
    /// The room's timers for missiles: those that can miss, and the rest.
    Sweep,
    Land,
    Beat,
    Expire,
    Timeout,
    /// The room's timer for questions that nobody can answer.
    OrphanedTimeout,
    Lifetime,

    /// The room's timers for team vision and for auras.
    Vision,
    Auras,
    /// The same as `Route`, for what has happened since time passed.
    LateRoute,
    /// The room's timer for the encounter.
    Encounter,
}

impl TimerKind {
    /// A kind that is not used has no system in the schedule, so nothing may be woken for it.
    pub fn is_used_by(self, catalog: &Catalog) -> bool {
        match self {
            Self::Route | Self::LateRoute => catalog.hides || catalog.has_dashes || !catalog.maps.is_empty(),
            Self::Sweep => catalog.abilities.values().any(|ability| ability.sweep.is_some()),
            Self::Vision => catalog.vision.is_some(),
            Self::Auras => catalog.has_auras,
            _ => true,
        }
    }

    /// Whether the timer belongs to the room, and not to an entity.
    pub fn is_for_room(self) -> bool {
        use TimerKind::*;
        match self {
            Sweep | Land | OrphanedTimeout | Vision | Auras | Encounter => true,
            Queue | Timeline | Think | Arrive | Bounds | Cast | Beat | Expire | Timeout | Lifetime | Route
            | LateRoute => false,
        }
    }
}

const KINDS: usize = TimerKind::COUNT;
/// The kinds before this one fire before time passes.
const FIRST_AFTER_TIME: usize = TimerKind::Arrive as usize;
/// Stands for the room, in the timers that are its own.
const ROOM: ActorId = ActorId(0);
const NEVER: Tick = Tick::MAX;

/// The soonest is the greatest, and of those the first made.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Due(Tick, Handle);

impl Ord for Due {
    /// Compares as one number, which takes no branch.
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |due: &Self| u128::from(due.0) << 64 | u128::from(due.1.word());
        key(other).cmp(&key(self))
    }
}

impl PartialOrd for Due {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

pub struct TimerQueue {
    now: Tick,
    /// The kind of timer that is firing, and for whom. None between ticks.
    doing: Option<(TimerKind, ActorId)>,
    queues: [BinaryHeap<Due>; KINDS],
    /// Each entity's one live entry in each queue, by the entity's row.
    deadlines: Vec<[Tick; KINDS]>,
    /// The entity that each row's deadlines are for. A row is used again, and its old entries may still be queued.
    owners: Vec<Option<Handle>>,
    room_deadlines: [Tick; KINDS],
}

impl TimerQueue {
    pub fn new(now: Tick) -> Self {
        Self {
            now,
            doing: None,
            queues: Default::default(),
            deadlines: Vec::new(),
            owners: Vec::new(),
            room_deadlines: [NEVER; KINDS],
        }
    }

    /// Moves to the gap between two ticks. Nothing may be due before it.
    pub fn idle_at(&mut self, now: Tick) {
        (self.now, self.doing) = (now, None);
    }

    pub fn pass_time(&mut self) {
        self.now += 1;
    }

    /// The first tick on which a timer can still fire for an entity.
    fn soonest(&self, kind: TimerKind, who: ActorId) -> Tick {
        let after_time = |kind: TimerKind| kind as usize >= FIRST_AFTER_TIME;
        let waits = match self.doing {
            Some(doing) if after_time(doing.0) == after_time(kind) => (kind, who) <= doing,
            _ => after_time(kind),
        };
        self.now + Tick::from(waits)
    }

    /// Wakes `who` on that tick, or as soon after it as that kind of timer can fire, unless it is to wake sooner.
    pub fn wake(&mut self, kind: TimerKind, who: Handle, tick: Tick) {
        let tick = tick.max(self.soonest(kind, who.id()));
        let queue = &mut self.queues[kind as usize];
        if self.deadlines.len() <= who.row() {
            self.deadlines.resize(who.row() + 1, [NEVER; KINDS]);
            self.owners.resize(who.row() + 1, None);
        }
        self.owners[who.row()] = Some(who);
        if tick >= self.deadlines[who.row()][kind as usize] {
            return;
        }
        self.deadlines[who.row()][kind as usize] = tick;
        // A full queue drops its overtaken entries before it grows. The room left pays for the next scan.
        if queue.len() == queue.capacity() {
            let mut entries = std::mem::take(queue).into_vec();
            entries.retain(|&Due(tick, who)| {
                self.deadlines[who.row()][kind as usize] == tick && self.owners[who.row()] == Some(who)
            });
            entries.sort_unstable();
            entries.dedup();
            entries.reserve(entries.len() / 2);
            *queue = entries.into();
        }
        queue.push(Due(tick, who));
    }

    pub fn wake_room(&mut self, kind: TimerKind, tick: Tick) {
        let tick = tick.max(self.soonest(kind, ROOM));
        self.room_deadlines[kind as usize] = self.room_deadlines[kind as usize].min(tick);
    }

    /// Drops all that `who` was to be woken for, since its entity may be used again.
    pub fn forget(&mut self, who: Handle) {
        let Some(deadlines) = self.deadlines.get_mut(who.row()) else { return };
        *deadlines = [NEVER; KINDS];
        self.owners[who.row()] = None;
        // Entries further back are skipped when they come up, since finding them now would take a scan.
        for queue in &mut self.queues {
            while queue.peek().is_some_and(|Due(_, first)| self.owners[first.row()] != Some(*first)) {
                queue.pop();
            }
        }
    }

    fn first_due(&self, kind: usize) -> Tick {
        self.queues[kind].peek().map_or(self.room_deadlines[kind], |Due(tick, _)| *tick)
    }

    pub fn is_due(&self, kind: TimerKind) -> bool {
        self.first_due(kind as usize) <= self.now
    }

    /// Begins the turn of one of the room's own timers, and returns whether it is due.
    pub fn begin_for_room(&mut self, kind: TimerKind) -> bool {
        let due = self.is_due(kind);
        self.doing = Some((kind, ROOM));
        if due {
            self.room_deadlines[kind as usize] = NEVER;
        }
        due
    }

    /// Pops the next entity that is due.
    pub fn next(&mut self, kind: TimerKind) -> Option<Handle> {
        let queue = &mut self.queues[kind as usize];
        while let Some(&Due(tick, who)) = queue.peek().filter(|Due(tick, _)| *tick <= self.now) {
            queue.pop();
            let deadline = &mut self.deadlines[who.row()][kind as usize];
            if *deadline == tick && self.owners[who.row()] == Some(who) {
                *deadline = NEVER;
                self.doing = Some((kind, who.id()));
                return Some(who);
            }
        }
        self.doing = Some((kind, ActorId(u64::MAX)));
        None
    }

    /// The time at the start of the first tick that has anything to do.
    pub fn next_busy_tick(&self) -> Option<Tick> {
        let due = (0..KINDS).map(|kind| (kind, self.first_due(kind))).filter(|&(_, tick)| tick != NEVER);
        due.map(|(kind, tick)| tick - Tick::from(kind >= FIRST_AFTER_TIME)).min()
    }
}
