//! Times an area query and a nearest query in rooms of growing size, at one entity to 25 square units.

mod common;

use ledger_sim::Sim;

const SIZES: [u32; 3] = [55, 550, 1_000];
const TICKS: u32 = 60;
/// A wanderer asks this many times in a second, so that the asking outweighs the walking.
const QUERIES_PER_SECOND: u32 = 10;

fn room(entities: u32, query: &str) -> Sim {
    let side = 5.0 * f64::from(entities).sqrt();
    common::room(format!(
        "
stat Speed default 5
pool Life max 1
damage Life
movement Speed
archetype Wanderer
  full Life
  think 1h
    move holder to point(random(0, {side}), random(0, {side}))
  think 1s
    walk to around(holder, 5, random(0, 360)) when chance(20%)
    repeat {QUERIES_PER_SECOND}
      let found = {query}
    end
encounter Field
  arena 0, 0 to {side}, {side}
  seats {entities} Anyone Wanderer
"
    ))
}

fn main() {
    for query in ["count(all others within 8 of holder)", "lowest 1 others by distance(holder, it)"] {
        println!("{query}");
        let times = common::microseconds_a_tick(SIZES.map(|entities| room(entities, query)), TICKS);
        for (entities, time) in SIZES.into_iter().zip(times) {
            println!("{entities:>7} entities: {:.2} µs", time * 60.0 / f64::from(entities * QUERIES_PER_SECOND));
        }
    }
}
