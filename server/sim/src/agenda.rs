//! The queue of due times that wakes entities.
//!
//! It is an index and not state: waking an entity with nothing due changes nothing, so a restored room simply wakes
//! everyone once. Each duty runs as if it looked at every entity on every tick, in the order of making.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crate::rules::Handle;
use crate::units::*;

/// What an entity can be woken for, in the order of a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Duty {
    Queue,
    Timeline,
    Think,
    Arrive,
    Bounds,
    Cast,
    /// The room's own: missiles.
    Land,
    Beat,
    Expire,
    Timeout,
    Lifetime,
    /// The room's own: the encounter.
    Judge,
}

const DUTIES: usize = Duty::Judge as usize + 1;
/// The duties before this one are done before time passes.
const FIRST_AFTER_TIME: usize = Duty::Arrive as usize;
/// Stands for the room, in the duties that are its own.
const ROOM: ActorId = ActorId(0);
const NEVER: Tick = Tick::MAX;
/// A queue is rid of its overtaken entries when they outnumber the entities by this much.
const STALE_ALLOWANCE: usize = 64;

/// The soonest is the greatest, and of those the first made.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Due(Tick, Handle);

impl Ord for Due {
    /// As one number, which takes no branch.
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

pub struct Agenda {
    now: Tick,
    /// The duty being done, and whose turn it is. None between ticks.
    doing: Option<(Duty, ActorId)>,
    queues: [BinaryHeap<Due>; DUTIES],
    /// Each entity's one live entry in each queue, by the entity's row.
    alarms: Vec<[Tick; DUTIES]>,
    room_alarms: [Tick; DUTIES],
}

impl Agenda {
    pub fn new(now: Tick) -> Self {
        Self { now, doing: None, queues: Default::default(), alarms: Vec::new(), room_alarms: [NEVER; DUTIES] }
    }

    /// Moves to the gap between two ticks. Nothing may be due before it.
    pub fn rest_at(&mut self, now: Tick) {
        (self.now, self.doing) = (now, None);
    }

    pub fn pass_time(&mut self) {
        self.now += 1;
    }

    /// The first tick on which a duty can still be done for someone.
    fn soonest(&self, duty: Duty, who: ActorId) -> Tick {
        let after_time = |duty: Duty| duty as usize >= FIRST_AFTER_TIME;
        let waits = match self.doing {
            Some(doing) if after_time(doing.0) == after_time(duty) => (duty, who) <= doing,
            _ => after_time(duty),
        };
        self.now + Tick::from(waits)
    }

    /// Wakes `who` on that tick, or as soon after it as the duty comes round, unless it is to wake sooner.
    pub fn wake(&mut self, duty: Duty, who: Handle, tick: Tick) {
        let tick = tick.max(self.soonest(duty, who.id()));
        let queue = &mut self.queues[duty as usize];
        if self.alarms.len() <= who.row() {
            self.alarms.resize(who.row() + 1, [NEVER; DUTIES]);
        }
        if tick >= self.alarms[who.row()][duty as usize] {
            return;
        }
        self.alarms[who.row()][duty as usize] = tick;
        queue.push(Due(tick, who));
        if queue.len() > 2 * self.alarms.len() + STALE_ALLOWANCE {
            let mut entries = std::mem::take(queue).into_vec();
            entries.retain(|Due(tick, who)| self.alarms[who.row()][duty as usize] == *tick);
            entries.sort_unstable();
            entries.dedup();
            *queue = entries.into();
        }
    }

    pub fn wake_room(&mut self, duty: Duty, tick: Tick) {
        let tick = tick.max(self.soonest(duty, ROOM));
        self.room_alarms[duty as usize] = self.room_alarms[duty as usize].min(tick);
    }

    /// Drops all that `who` was to be woken for, since its entity may be used again.
    pub fn forget(&mut self, who: Handle) {
        let Some(alarms) = self.alarms.get_mut(who.row()) else { return };
        *alarms = [NEVER; DUTIES];
        for queue in &mut self.queues {
            queue.retain(|Due(_, entry)| *entry != who);
        }
    }

    fn first_due(&self, duty: usize) -> Tick {
        self.queues[duty].peek().map_or(self.room_alarms[duty], |Due(tick, _)| *tick)
    }

    pub fn is_due(&self, duty: Duty) -> bool {
        self.first_due(duty as usize) <= self.now
    }

    /// Begins one of the room's own duties, and tells whether it was woken for it.
    pub fn begin_for_room(&mut self, duty: Duty) -> bool {
        let due = self.is_due(duty);
        self.doing = Some((duty, ROOM));
        if due {
            self.room_alarms[duty as usize] = NEVER;
        }
        due
    }

    /// Whose turn comes next.
    pub fn next(&mut self, duty: Duty) -> Option<Handle> {
        let queue = &mut self.queues[duty as usize];
        while let Some(&Due(tick, who)) = queue.peek().filter(|Due(tick, _)| *tick <= self.now) {
            queue.pop();
            let alarm = &mut self.alarms[who.row()][duty as usize];
            if *alarm == tick {
                *alarm = NEVER;
                self.doing = Some((duty, who.id()));
                return Some(who);
            }
        }
        self.doing = Some((duty, ActorId(u64::MAX)));
        None
    }

    /// The time at the start of the first tick that has anything to do.
    pub fn next_busy_tick(&self) -> Option<Tick> {
        let due = (0..DUTIES).map(|duty| (duty, self.first_due(duty))).filter(|&(_, tick)| tick != NEVER);
        due.map(|(duty, tick)| tick - Tick::from(duty >= FIRST_AFTER_TIME)).min()
    }
}
