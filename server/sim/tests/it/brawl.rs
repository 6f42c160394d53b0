//! Open arenas of `brawl.ledger` and `world.ledger`, and random things to do in them.

use std::sync::{Arc, LazyLock};

use ledger_lang::catalog::AbilityId;
use ledger_lang::{Catalog, Memory, compile};
use ledger_sim::*;
use proptest::prelude::*;

pub const PLAYERS: u32 = 4;

pub fn catalog_of(text: &str) -> Arc<Catalog> {
    let checked = compile("test.ledger", &Memory::new([("test.ledger", text)]));
    Arc::new(checked.value.unwrap_or_else(|| panic!("{}", checked.diagnostics)))
}

pub static CATALOG: LazyLock<Arc<Catalog>> = LazyLock::new(|| catalog_of(include_str!("../plays/brawl.ledger")));

pub static WORLD: LazyLock<Arc<Catalog>> =
    LazyLock::new(|| catalog_of(concat!("vision Eyesight\n", include_str!("../plays/world.ledger"))));

pub fn join(player: &str) -> Join {
    Join { player: player.into(), ..Join::default() }
}

pub fn brawl(seed: u64) -> Sim {
    arena_of(&CATALOG, seed)
}

pub fn arena_of(catalog: &Arc<Catalog>, seed: u64) -> Sim {
    let mut sim = Sim::new(catalog.clone(), Setup::new(Mode::Arena, seed)).unwrap();
    for seat in 0..PLAYERS {
        assert_eq!(sim.apply(&Input::Join(join("brawler"))), Reply::Seated(SeatId(seat)));
    }
    sim
}

#[derive(Clone, Debug)]
pub enum Move {
    Command(SeatId, Intent),
    Wait(u64),
}

/// Gives a seat's next command.
pub fn command(sim: &mut Sim, seat: SeatId, intent: Intent) -> Reply {
    let number = sim.seats()[seat.0 as usize].last_number + 1;
    sim.apply(&Input::Command { seat, number, intent })
}

pub fn make_move(sim: &mut Sim, step: &Move) {
    match step {
        Move::Command(seat, intent) => assert!(matches!(command(sim, *seat, intent.clone()), Reply::Verdict(_))),
        Move::Wait(steps) => sim.run_steps(*steps),
    }
}

pub fn moves() -> impl Strategy<Value = Vec<Move>> {
    let aim = prop_oneof![Just(Target::Nothing), (1..9u64).prop_map(|id| Target::Actor(ActorId(id)))];
    let order = (0..8u32, aim).prop_map(|(ability, aim)| Order::new(AbilityId(ability), aim));
    let (time, axis) = ((0..16i64).prop_map(|ticks| ticks * MILLION), -10 * MILLION..10 * MILLION);
    let intent = prop_oneof![
        8 => order.clone().prop_map(Intent::Act),
        8 => (order, proptest::option::of(time.clone())).prop_map(|(order, spot)| Intent::Plan(order, spot)),
        2 => time.prop_map(Intent::Unplan),
        1 => prop_oneof![Just(Intent::Cancel), Just(Intent::Release), Just(Intent::Halt)],
        1 => (0..3i64).prop_map(|value| Intent::Answer { prompt: None, value }),
        1 => [axis.clone(), axis.clone(), axis].prop_map(Intent::WalkTo),
        1 => any::<[i64; 2]>().prop_map(Intent::WalkToward),
    ];
    let step = prop_oneof![
        12 => (0..PLAYERS, intent).prop_map(|(seat, intent)| Move::Command(SeatId(seat), intent)),
        3 => (1..20u64).prop_map(Move::Wait),
        1 => (20..300u64).prop_map(Move::Wait),
    ];
    proptest::collection::vec(step, 50..300)
}
