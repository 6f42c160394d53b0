//! A room's work and size are bounded, in units that a replay reproduces.

use ledger_lang::catalog::EncounterId;
use ledger_lang::reason::Refusal;
use ledger_sim::*;

use crate::brawl::{catalog_of, command, join};

const COMMON: &str = "stat Sum\npool Life max 1000000\ndamage Life\narchetype Mob\n  full Life\n";

/// A running fight with one player, who has each of these abilities.
fn room(text: &str, abilities: &str) -> Sim {
    let text = format!(
        "{COMMON}{text}archetype Hero\n  full Life\n  grants {abilities}\nencounter Pit\n  seats 1 Solo Hero\n"
    );
    let mut sim = Sim::new(catalog_of(&text), Setup::new(Mode::Encounter(EncounterId(0)), 1)).unwrap();
    sim.apply(&Input::Join(join("Ada")));
    sim
}

fn act(sim: &mut Sim, ability: &str) -> Reply {
    let order = Order::new(sim.catalog().ability_named(ability).unwrap(), Target::Nothing);
    command(sim, SeatId(0), Intent::Act(order))
}

/// Takes the faults, each with the text of its line.
fn faults(sim: &mut Sim) -> Vec<(FaultKind, String)> {
    let faults = sim.output().events.iter().filter_map(|(_, event)| match event {
        Event::Fault(fault) => Some((fault.kind, sim.catalog().sources.text(fault.span).to_owned())),
        _ => None,
    });
    let mut faults: Vec<_> = faults.collect();
    faults.dedup();
    sim.clear_output();
    faults
}

fn hero(sim: &Sim) -> ActorView<'_> {
    sim.actor(sim.seats()[0].actor.unwrap()).unwrap()
}

/// Each instance is a cause of its own, and well within a cause's limits.
fn grinding(instances: u32) -> Sim {
    let text = format!(
        "effect Grind\n  stack separate\n  lasts 10t\n  every 1t\n    repeat 20000\n      gain base Sum 1\n    end\n\
         ability Begin\n  repeat {instances}\n    apply Grind\n  end\n"
    );
    let mut sim = room(&text, "Begin");
    act(&mut sim, "Begin");
    sim
}

#[test]
fn a_room_that_works_too_hard_runs_slow_and_loses_nothing() {
    let mut sim = grinding(4);
    sim.run_steps(10);
    assert!(sim.now() < 10);
    assert_eq!(faults(&mut sim), [(FaultKind::Slowed, "repeat 20000".into())]);
    sim.run_steps(60);
    assert_eq!(hero(&sim).stat(sim.catalog().stat_named("Sum").unwrap()), 4 * 10 * 20_000 * MILLION);
    assert_eq!(sim.pace(), MILLION);
}

#[test]
fn a_tick_that_is_too_long_puts_the_rest_off_and_its_cause_still_expires() {
    let mut sim = grinding(1_000);
    sim.step();
    let done = hero(&sim).stat(sim.catalog().stat_named("Sum").unwrap()) / MILLION;
    assert!((20_000..300_000).contains(&done), "{done}");
    assert_eq!(faults(&mut sim)[0], (FaultKind::TickTooLong, "repeat 20000".into()));
    sim.run_steps(100);
    assert_eq!(hero(&sim).effects().len(), 0);
}

#[test]
fn a_heavy_room_is_the_same_however_it_is_stepped_saved_or_asked() {
    let [mut plain, mut fussy] = [grinding(20), grinding(20)];
    for _ in 0..5 {
        plain.run_steps(4);
        for _ in 0..4 {
            fussy = Sim::restore(fussy.catalog().clone(), &fussy.save()).unwrap();
            let _ = (fussy.pace(), fussy.idle_steps());
            fussy.step_without_skipping();
        }
        assert_eq!(fussy.state_hash(), plain.state_hash());
    }
}

#[test]
fn commands_between_two_steps_share_one_allowance() {
    let mut sim = room("ability Toil\n  repeat 45000\n    gain base Sum 1\n  end\n", "Toil");
    let verdicts: Vec<_> = (0..20).map(|_| act(&mut sim, "Toil")).collect();
    assert_eq!(verdicts[0], Reply::Verdict(Verdict::Done));
    assert_eq!(verdicts[4..], [Reply::Verdict(Verdict::Refused(Refusal::Fault.into())); 16]);
    sim.step();
    assert_eq!(act(&mut sim, "Toil"), Reply::Verdict(Verdict::Done));
}

const CALL: &str = "ability Call\n  repeat 100\n    spawn Mob\n  end\n";

fn call(sim: &mut Sim, hundreds: usize) {
    for _ in 0..hundreds {
        act(sim, "Call");
        sim.step();
    }
}

#[test]
fn five_thousand_hits_in_every_step_are_no_fault() {
    let storm = "effect Keen\n  before Damage by holder when chance(20%)\n    scale 2\n\
        effect Storm\n  every 1t\n    repeat 5\n      deal random(1, 2) to all others\n    end\n\
        ability Begin\n  apply Keen\n  apply Storm\n";
    let mut sim = room(&format!("{CALL}{storm}"), "Call Begin");
    call(&mut sim, 10);
    act(&mut sim, "Begin");
    for _ in 0..20 {
        sim.clear_output();
        sim.step();
        assert_eq!(sim.output().events.iter().filter(|(_, event)| matches!(event, Event::Hit(_))).count(), 5_000);
        assert_eq!(faults(&mut sim), []);
    }
}

#[test]
fn rows_stop_at_the_rooms_size_and_go_on_once_there_is_room() {
    let rows = "table Grudge\neffect Hate\n  lasts 1t\n  on expire\n    for other in all others\n      gain Grudge(holder, other) 1\n    end\n\
        ability Stir\n  apply Hate to all others\nability Calm\n  clear Grudge on random 100 others\n";
    let mut sim = room(&format!("{CALL}{rows}"), "Call Stir Calm");
    let count = |sim: &Sim| sim.actors().map(|actor| actor.rows().len()).sum::<usize>();
    call(&mut sim, 10);
    act(&mut sim, "Stir");
    sim.run_steps(200);
    assert!(faults(&mut sim).contains(&(FaultKind::TooLarge, "gain Grudge(holder, other) 1".into())));
    let full = count(&sim);
    assert!((400_000..530_000).contains(&full) && sim.size() <= sim.setup().limits.size(), "{full}");

    act(&mut sim, "Calm");
    let emptied = count(&sim);
    act(&mut sim, "Stir");
    sim.run_steps(200);
    assert!(emptied < full && count(&sim) > emptied + 10_000, "{full}, {emptied}, {}", count(&sim));
}

/// Work counts what is scanned, so a removal that was not linear would be a fault.
#[test]
fn sixty_thousand_effects_leave_one_holder_by_statement_expiry_or_death() {
    let text = "tags Odd\neffect Mote\n  stack separate\n  lasts 10s\n  immune Odd\n  blocks moving\n  after Heal of holder\n    gain base Sum 1\n\
        ability Gather\n  repeat 3000\n    apply Mote\n  end\nability Shed\n  remove 15000 Mote\nability Die\n  deal Life to holder\n";
    for (ability, times) in [("Shed", 4), ("Die", 1), ("Gather", 0)] {
        let mut sim = room(text, "Gather Shed Die");
        for _ in 0..20 {
            act(&mut sim, "Gather");
            sim.step();
        }
        assert_eq!(hero(&sim).effects().len(), 60_000);
        for _ in 0..times {
            act(&mut sim, ability);
            sim.run_steps(10);
        }
        sim.run_steps(if times == 0 { 620 } else { 0 });
        assert_eq!(hero(&sim).effects().len(), 0, "{ability}");
    }
}
