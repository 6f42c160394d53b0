//! Selectors pass over far entities by their boxes, and stop counting early. That must never change an answer.

use ledger_lang::catalog::EncounterId;
use ledger_sim::*;

use crate::brawl::catalog_of;

/// Each wanderer asks in the quick way and in a way that looks at everyone, and counts both tries and differences.
const FIELD: &str = "
stat Speed default 9
stat Tries
stat Wrong
pool Life max 1
damage Life
movement Speed

define differ(one, other)
  gain base Tries 1
  gain base Wrong 1 when one != other

archetype Wanderer
  full Life
  think 7t
    walk to around(holder, random(0, 30), random(0, 360)) when chance(20%)
    move holder to point(random(0, 40), random(0, 40)) when chance(5%)
    push random 1 others by random(-9, 9) from holder over 10t when chance(10%)
    spawn Giant at around(holder, 5, random(0, 360)) for 1s when chance(2%)
    let reach = random(0, 12)
    differ(count(all others within reach of holder), count(all others where distance(holder, it) - it.radius <= reach))
    differ((lowest 1 others by distance(holder, it)), (lowest 1 others by distance(holder, it) + 0))
    differ(if(count(all others within reach of holder) = 2, 1, 0), if(count(all others within reach of holder) + 0 = 2, 1, 0))
    let giants = count(all others where is(it, Giant))
    differ(if(count(all others where is(it, Giant)) > 1.5, 1, 0), if(giants > 1.5, 1, 0))
    let along = ahead(holder, 1).x - holder.x
    let across = ahead(holder, 1).y - holder.y
    let lined = 0
    for other in all others
      let ahead_by = (other.x - holder.x) * along + (other.y - holder.y) * across
      let aside_by = abs((other.y - holder.y) * along - (other.x - holder.x) * across)
      let along_by = max(0, max(-ahead_by, ahead_by - reach))
      gain lined 1 when sqrt(pow(along_by, 2) + pow(max(0, aside_by - 1), 2)) <= other.radius
    end
    differ(count(all others in line reach, 2 of holder), lined)

archetype Giant
  full Life
  radius 4

encounter Field
  arena 0, 0 to 40, 40
  seats 20 Anyone Wanderer at 20, 20 spread 15
";

#[test]
fn areas_and_the_nearest_are_what_looking_at_everyone_gives() {
    let catalog = catalog_of(FIELD);
    let mut sim = Sim::new(catalog.clone(), Setup::new(Mode::Encounter(EncounterId(0)), 1)).unwrap();
    sim.apply(&Input::Start);
    sim.run_steps(700);
    let total = |name| sim.actors().map(|actor| actor.stat(catalog.stat_named(name).unwrap()) / MILLION).sum::<i64>();
    assert_eq!((total("Tries"), total("Wrong")), (10_000, 0));
}
