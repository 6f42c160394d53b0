//! Times a busy tick with and without 10,000 declarations that nobody holds, and fails if they cost anything much.

use std::fmt::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

use ledger_lang::{Memory, compile};
use ledger_sim::{Input, Mode, Setup, Sim};

const RUNS: usize = 15;
const TICKS: u64 = 3_000;
/// Above what repeats of one catalog differ by.
const MOST_RATIO: f64 = 1.2;

const MELEE: &str = "
stat Might default 10
pool Life max 1000 regen 500
damage Life
effect Roused
  lasts 0.4s
  Might + 1
effect Touchy
  after Damage of holder
    apply Roused
ability Swing
  target one enemy
  windup 0.3s
  deal Might to target
archetype Fighter
  full Life
  has Touchy
  grants Swing
  think 0.5s
    act Swing at random 1 enemies
encounter Melee
  seats 40 Brawler Fighter
";

/// The unheld declarations read the busy stat and listen for the busy event.
fn room(unheld: usize) -> Sim {
    let mut text = MELEE.to_owned();
    for n in 0..unheld / 4 {
        let _ = write!(
            text,
            "stat S{n}\npool P{n} max Might\nability A{n}\n  apply E{n}\n\
             effect E{n}\n  S{n} + Might\n  after Damage of anyone\n    gain P{n} 1\n"
        );
    }
    let checked = compile("melee.ledger", &Memory::new([("melee.ledger", text)]));
    let catalog = Arc::new(checked.value.unwrap_or_else(|| panic!("{}", checked.diagnostics)));
    let mode = Mode::Encounter(catalog.encounter_named("Melee").expect("it is declared above"));
    let mut sim = Sim::new(catalog, Setup::new(mode, 1));
    sim.apply(&Input::Start);
    sim
}

fn microseconds_a_tick(sim: &mut Sim) -> f64 {
    let began = Instant::now();
    for _ in 0..TICKS {
        sim.step();
        sim.clear_output();
    }
    began.elapsed().as_secs_f64() * 1e6 / TICKS as f64
}

fn main() -> ExitCode {
    let mut rooms = [room(0), room(10_000)];
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..RUNS {
        rooms.iter_mut().zip(&mut times).for_each(|(sim, times)| times.push(microseconds_a_tick(sim)));
    }
    let [bare, laden] = times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[RUNS / 2]
    });
    println!("a tick: {bare:.2} µs, and {laden:.2} µs with 10,000 unheld declarations ({:.2}×)", laden / bare);
    if laden / bare <= MOST_RATIO { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
