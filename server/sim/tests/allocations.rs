//! A steady tick allocates nothing. This is a binary of its own, since it replaces the allocator.
//!
//! A tick is not steady if an entity is made, dies or is despawned on it or the one before (blank entities are
//! restocked after it), or if one of an entity's lists (effects,
//! cooldowns, table rows) may have grown longer than it ever was.

use std::collections::BTreeMap;
use std::sync::Arc;

use ledger_lang::catalog::EncounterId;
use ledger_lang::reason::Standing;
use ledger_lang::{Memory, compile};
use ledger_sim::*;

const STEPS: u64 = 140 * STEPS_PER_SECOND;
/// One of each kind of striker. Brains play the other seats.
const PLAYED: [SeatId; 3] = [SeatId(11), SeatId(21), SeatId(31)];

/// Each player tries its abilities on the boss in turn, ready or not, and now and then walks toward it.
fn command(sim: &Sim) -> Option<Input> {
    let (turn, seat) = (sim.steps() / 10, *PLAYED.get(sim.steps() as usize % 10)?);
    let (fight, taken) = (sim.fight()?, &sim.seats()[seat.0 as usize]);
    let boss = sim.actor(fight.named[sim.catalog().encounters[fight.encounter].focus[0] as usize]?)?;
    let grants = sim.actor(taken.actor?)?.grants();
    let intent = match turn % 47 {
        0 => Intent::WalkTo(boss.motion().to),
        _ => Intent::Act(Order::new(grants[turn as usize % grants.len()], Target::Actor(boss.id()))),
    };
    Some(Input::Command { seat, number: taken.last_number + 1, intent })
}

#[derive(Default)]
struct Longest(BTreeMap<ActorId, [usize; 3]>);

impl Longest {
    /// Tells whether any list is longer than ever.
    fn grew(&mut self, sim: &Sim) -> bool {
        let before = self.0.clone();
        for actor in sim.actors() {
            let lengths = [actor.effects().len(), actor.cooldowns().len(), actor.rows().len()];
            let longest = self.0.entry(actor.id()).or_default();
            // An effect that ended on this tick may have been held beside one that began.
            let is_own_end = |(_, event): &&_| matches!(event, Event::Removed { holder, .. } if *holder == actor.id());
            let ended = sim.output().events.iter().filter(is_own_end).count();
            *longest = [longest[0].max(lengths[0] + ended), longest[1].max(lengths[1]), longest[2].max(lengths[2])];
        }
        before != self.0
    }
}

/// How many steps were steady, the hits on them, and those of them that allocated.
fn fight(sim: &mut Sim) -> (u64, usize, Vec<u64>) {
    let (mut steady, mut hits, mut allocating, mut longest) = (0, 0, Vec::new(), Longest::default());
    let mut settled_from = 1;
    sim.apply(&Input::Start);
    for step in 0..STEPS {
        let input = command(sim);
        let allocated = allocation_counter::measure(|| {
            sim.clear_output();
            input.iter().for_each(|input| assert!(matches!(sim.apply(input), Reply::Verdict(_))));
            sim.step();
        });
        let events = || sim.output().events.iter().map(|(_, event)| event);
        let comes_or_goes = |event| matches!(event, &Event::Made { .. } | Event::Died { .. } | Event::Despawned { .. });
        if events().any(comes_or_goes) {
            settled_from = step + 2;
        }
        if !longest.grew(sim) && step >= settled_from {
            steady += 1;
            hits += events().filter(|event| matches!(event, Event::Hit(_))).count();
            allocating.extend((allocated.count_total > 0).then_some(step));
        }
    }
    assert_eq!(sim.fight().unwrap().standing, Standing::Running);
    (steady, hits, allocating)
}

#[test]
fn a_steady_tick_of_the_raid_allocates_nothing() {
    let catalog = compile(ledger_content::RAID, &Memory::new(ledger_content::FILES.iter().copied())).value.unwrap();
    let mut sim = Sim::new(Arc::new(catalog), Setup::new(Mode::Encounter(EncounterId(0)), 1)).unwrap();
    sim.track_changes(true);
    for seat in PLAYED {
        assert_eq!(sim.apply(&Input::Join(Join { seat: Some(seat), ..Join::default() })), Reply::Seated(seat));
    }
    let (_, _, while_warming) = fight(&mut sim);
    assert!(!while_warming.is_empty(), "the room's own buffers grow in its first fight, and the counter must see that");
    sim.apply(&Input::Reset);
    let (steady, hits, allocating) = fight(&mut sim);
    println!("{steady} of {STEPS} steps were steady, with {hits} hits");
    assert!(steady > STEPS * 4 / 5 && hits > 10_000);
    assert!(allocating.is_empty(), "steps {allocating:?} allocated");
}
