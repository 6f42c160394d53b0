//! An encounter is set up whole, or not at all.

use ledger_lang::catalog::EncounterId;
use ledger_lang::reason::Standing;
use ledger_sim::*;

use crate::brawl::{catalog_of, join};

const COMMON: &str = "pool Life max 1\ndamage Life\neffect Rage\narchetype Boss\n  full Life\n  has Rage\n";

fn open(encounter: &str, limits: Limits) -> Result<Sim, String> {
    let setup = Setup { limits, ..Setup::new(Mode::Encounter(EncounterId(0)), 1) };
    Sim::new(catalog_of(&format!("{COMMON}{encounter}")), setup).map_err(|error| error.to_string())
}

#[test]
fn one_that_does_not_fit_the_limits_is_refused_with_its_line() {
    let two = "encounter Lair\n  make one Boss\n  make two Boss\n  seats 1 Hero Boss\n";
    let crowded = "effect Brood\n  on apply\n    spawn Boss\n    spawn Boss\narchetype Nest\n  has Brood\n\
        encounter Lair\n  make nest Nest\n  make boss Boss\n";
    let usual = Limits::default();
    for (encounter, limits, why) in [
        (two, Limits { entities: 2, ..usual }, ":7: the encounter cannot be set up: it needs 3 entities"),
        (two, Limits { effects: 1, ..usual }, ":3: the encounter cannot be set up: the room holds as many effects"),
        (crowded, Limits { entities: 3, ..usual }, ":15: the encounter cannot be set up: the room holds as many ent"),
        ("encounter Lair\n  make boss Boss at 1 / seats(), 0\n", usual, ":8: the encounter cannot be set up: division"),
    ] {
        let error = open(encounter, limits).err().unwrap();
        assert!(error.contains(why), "{error}");
    }
    assert!(open(two, Limits { entities: 3, effects: 3, ..usual }).is_ok());
}

#[test]
fn an_attempt_whose_boss_cannot_be_made_never_starts() {
    let text =
        "encounter Lair\n  make boss Boss at 1 / (1 - players()), 0\n  seats 1 Hero Boss\n  won when boss = none\n";
    let mut sim = open(text, Limits::default()).unwrap();
    sim.apply(&Input::Join(join("Ada")));
    sim.apply(&Input::Reset);
    sim.run_steps(60);
    assert_eq!(sim.apply(&Input::Start), Reply::Denied(Denial::Incomplete));
    assert_eq!((sim.fight().unwrap().standing, sim.fight().unwrap().faults), (Standing::Waiting, 1));
}

#[test]
fn a_player_is_not_seated_where_no_actor_can_be_made() {
    let text = "encounter Lair\n  seats 1 Hero Boss\n  starts when true\n  on start\n    spawn Boss\n";
    let mut sim = open(text, Limits { entities: 1, ..Limits::default() }).unwrap();
    assert_eq!(sim.actors().len(), 1);
    assert_eq!(sim.apply(&Input::Join(join("Ada"))), Reply::Denied(Denial::Full));
}
