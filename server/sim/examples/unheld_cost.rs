//! Times a busy tick with and without 10,000 declarations that nobody holds, and fails if they cost anything much.

mod common;

use std::fmt::Write;
use std::process::ExitCode;

use ledger_sim::Sim;

const TICKS: u32 = 3_000;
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
    common::room(text)
}

fn main() -> ExitCode {
    let [bare, laden] = common::microseconds_a_tick([room(0), room(10_000)], TICKS);
    println!("a tick: {bare:.2} µs, and {laden:.2} µs with 10,000 unheld declarations ({:.2}×)", laden / bare);
    if laden / bare <= MOST_RATIO { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
