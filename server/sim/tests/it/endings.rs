//! Each fight's ending is noted as it was, whatever follows before the output is taken.

use std::sync::Arc;

use ledger_lang::catalog::EncounterId;
use ledger_lang::reason::Standing;
use ledger_lang::{Memory, compile};
use ledger_sim::*;

use crate::brawl::join;

const DRILL: &str = "
rate 60
stat MaxHealth
pool Health max MaxHealth
damage Health

archetype Recruit
 base MaxHealth 10
 full Health

encounter Drill
 seats 2 Hero Recruit
 lost when elapsed() >= 1s
 resets after 1s
 on start
  deal 3 to seat(Hero, 1)
 on loss
  deal 4 to seat(Hero, 1)
";

#[test]
fn fights_that_end_and_reset_unseen_keep_their_meters_and_players() {
    let checked = compile("drill.ledger", &Memory::new([("drill.ledger", DRILL)]));
    let catalog = checked.value.unwrap_or_else(|| panic!("{}", checked.diagnostics.render(false)));
    let mut sim = Sim::new(Arc::new(catalog), Setup::new(Mode::Encounter(EncounterId(0)), 1)).unwrap();
    sim.apply(&Input::Reset);
    assert_eq!(sim.ending_if_cut_short(), None);
    sim.apply(&Input::Join(join("Ada")));
    sim.run_steps(150);
    let running = sim.ending_if_cut_short().unwrap();
    sim.apply(&Input::Reset);
    sim.apply(&Input::Leave(SeatId(0)));

    let [lost, reset] = &sim.output().endings[..] else { panic!("{:?}", sim.output().endings) };
    assert_eq!((lost.attempt, lost.standing, lost.ticks), (2, Standing::Lost, 60));
    assert_eq!((lost.seats[0].player.as_deref(), lost.seats[0].meter.taken), (Some("Ada"), 3 * MILLION));
    assert_eq!((reset, reset.attempt, reset.ticks, reset.seats[0].meter.taken), (&running, 3, 30, 3 * MILLION));
    assert_eq!(sim.seats()[0].player, None);
    sim.clear_output();
    assert_eq!(sim.output().endings, []);
}
