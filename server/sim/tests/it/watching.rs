//! A room sleeps while time alone cannot meet its conditions, and is never late for one that it can.

use ledger_lang::catalog::EncounterId;
use ledger_lang::reason::Standing;
use ledger_sim::*;

use crate::brawl::{catalog_of, join};

fn waiting_for(condition: &str) -> Sim {
    let text = format!(
        "pool Life max 10\ndamage Life\narchetype Hero\n full Life\ndefine late(time) = players() > 0 and time >= 1s\n\
         encounter Drill\n seats 2 Lead Hero\n starts when {condition}"
    );
    Sim::new(catalog_of(&text), Setup::new(Mode::Encounter(EncounterId(0)), 1)).unwrap()
}

fn assert_starts_after_a_second(sim: &mut Sim, condition: &str) {
    sim.apply(&Input::Join(join("Ada")));
    sim.run_steps(200);
    let fight = sim.fight().unwrap();
    assert_eq!((fight.standing, fight.since), (Standing::Running, 60), "{condition}");
}

#[test]
fn a_time_that_is_passed_over_keeps_no_room_awake() {
    for condition in ["players() > 0 and elapsed() >= 1s", "players() = 2 or (players() > 0 and elapsed() >= 1s)"] {
        let mut sim = waiting_for(condition);
        sim.step();
        assert_eq!(sim.idle_steps(), None, "{condition}");
        assert_starts_after_a_second(&mut sim, condition);
    }
}

#[test]
fn a_time_is_watched_wherever_it_stands() {
    for condition in [
        "elapsed() >= 1s",
        "elapsed() >= 1s and players() > 0",
        "players() = 2 or elapsed() >= 1s",
        "not (players() = 0 or elapsed() < 1s)",
        "late(elapsed())",
        "players() > 0 and late(elapsed())",
    ] {
        assert_starts_after_a_second(&mut waiting_for(condition), condition);
    }
}
