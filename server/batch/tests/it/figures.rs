//! The drill, by hand. Two archers deal 10 each at 0s to 5s, and the hawk 5 at 2s and 4s, so the golem's 125 is gone at
//! 5s with 5 to spare, and the fight is won as that tick ends. The golem deals 6 to the druid at 1s to 5s, of which the
//! bark takes 4. The druid heals 15 at 0s, 2s and 4s, when 0, 8 and 12 are missing, and walks for the first 3s.

use std::time::Duration;

use ledger_batch::report::{Outcome, Rates};

use crate::*;

const TICKS: f64 = 301.0;
const SECONDS: f64 = TICKS / 60.0;

#[track_caller]
fn assert_near<const N: usize>(found: [f64; N], expected: [f64; N]) {
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{found:?} is not {expected:?}");
}

/// Returns one fight's landed, excess and absorbed amounts, and its number of hits.
fn parts(rates: Rates) -> [f64; 4] {
    [rates.per_second, rates.excess_per_second, rates.absorbed_per_second, rates.hits_per_second]
        .map(|rate| rate * SECONDS)
}

fn drill() -> Report {
    report(DRILL, &plan(3, 1), 2)
}

#[test]
fn damage_and_healing_are_for_one_member_and_a_summon_counts_for_its_summoner() {
    let report = drill();
    assert_eq!((report.wins, report.runs, report.ticks), (3, 3, 903));
    let [archer, druid] = &report.damage[..] else { panic!("{:?}", report.damage) };
    assert_eq!((&*archer.class, archer.members, &*druid.class, druid.members), ("Archer", 2, "Druid", 1));
    assert_near(parts(archer.rates), [57.5, 2.5, 0.0, 6.0]);
    assert_near(parts(druid.rates), [10.0, 0.0, 0.0, 2.0]);
    assert_near([archer.rates.share, druid.rates.share], [0.92, 0.08]);
    let peck = &druid.abilities[0];
    assert_eq!((peck.cause.as_deref(), peck.source.as_deref()), (Some("Pecking"), Some("Hawk")));
    assert_near(parts(report.healing[0].rates), [20.0, 25.0, 0.0, 3.0]);
    assert_near(parts(report.damage_taken[0].rates), [26.0, 0.0, 4.0, 5.0]);
}

#[test]
fn counts_are_averaged_over_the_fight() {
    let counts = drill().counts;
    // Effects are counted after each tick, and the bark is gone after its 150th.
    assert_near(
        [counts.entities, counts.effects_held, counts.entities_moving],
        [7.0, 2.0 + 149.0 / TICKS, 180.0 / TICKS],
    );
    assert_near([counts.hits_per_second, counts.commands_per_second], [22.0 / SECONDS, 17.0 / SECONDS]);
}

#[test]
fn a_push_moves_but_is_no_command() {
    let shove = "has Quaking\n  think 1m\n    push (lowest 1 enemies by it.Life) by 9 from point(-1, 0) over 1s";
    let counts = report(&DRILL.replace("has Quaking", shove), &plan(1, 1), 1).counts;
    assert_near([counts.entities_moving, counts.commands_per_second], [240.0 / TICKS, 17.0 / SECONDS]);
}

#[test]
fn uptimes_deaths_and_the_timeline() {
    let report = drill();
    let uptimes: Vec<_> = report.uptimes.iter().map(|held| (&*held.effect, &*held.holder, held.uptime)).collect();
    assert_eq!(uptimes, [("Bark", "Druid", 150.0 / TICKS)]);
    let [death] = &report.deaths[..] else { panic!("{:?}", report.deaths) };
    let names = [&death.victim, &death.killer, &death.cause].map(|name| name.as_deref().unwrap());
    assert_eq!((names, death.seated, death.count), (["Golem", "Archer", "Arrow"], false, 3));
    let health: Vec<_> = report.timeline.iter().map(|point| point.focus_health.unwrap() * 125.0).collect();
    assert_near(health.try_into().unwrap(), [125.0, 105.0, 80.0, 60.0, 35.0, 15.0]);
    assert!(report.timeline.iter().all(|point| point.living_seats == 3.0));
}

#[test]
fn the_interval_is_wilsons() {
    assert_eq!((drill().identical, drill().win_rate_interval), (true, None));
    assert!(drill().to_string().contains("no interval, since all runs are identical"));
    let varied = crate::report(&DRILL.replace("deal 10 to target", "deal random(10, 11) to target"), &plan(3, 1), 1);
    assert_near(varied.win_rate_interval.unwrap(), [0.4385, 1.0]);
    let report = report(&random_drill(), &plan(20, 1), 2);
    assert!(report.wins > 0 && report.losses > 0, "{report}");
    // Each end is a rate from which the one observed is 1.96 deviations away.
    let deviations =
        report.win_rate_interval.unwrap().map(|end| (report.win_rate - end) / (end * (1.0 - end) / 20.0).sqrt());
    assert_near(deviations, [1.96, -1.96]);
}

#[test]
fn leaving_a_role_out_changes_the_fight() {
    let mut plan = plan(1, 1);
    plan.without = vec!["Staff".into()];
    let report = report(DRILL, &plan, 1);
    assert_eq!((report.seats, report.losses, report.ticks), (2, 1, 0));
    assert!(!format!("{report}{}", report.html()).contains("NaN"));
}

#[test]
fn a_fight_that_outlasts_the_limit_is_undecided() {
    let mut plan = plan(1, 1);
    plan.limit = Duration::from_secs(3);
    let report = report(DRILL, &plan, 1);
    assert_eq!((report.undecided, report.ticks, report.results[0].outcome), (1, 180, Outcome::Undecided));
}

#[test]
fn a_fight_in_which_nothing_more_is_due_stops_there() {
    let text = "pool Life max 5\ndamage Life\neffect Fuse\n  lasts 2s\narchetype Rock\n  full Life\n\
        encounter Still\n  make rock Rock\n  won when rock.dead\n  on start\n    apply Fuse to rock as rock\n";
    let report = report(text, &plan(1, 1), 1);
    assert_eq!((report.undecided, report.ticks), (1, 120));
}

#[test]
fn a_fault_is_counted_at_its_line() {
    let text = DRILL.replace("deal 5 to", "deal 5 / (Pace - 2) to");
    let line = text.lines().position(|line| line.contains("Pace - 2")).unwrap() + 1;
    let report = report(&text, &plan(2, 1), 2);
    // Without the hawk it takes 6s, and the hawk tries at 2s, 4s and 6s.
    assert!(report.to_string().contains(&format!("drill.ledger:{line}: division by zero (×6)")), "{report}");
}

#[test]
fn a_match_is_reported_by_side_with_what_its_winners_loot() {
    let text = "
pool Life max 1
damage Life
link team
allegiance team
archetype Side
ability Loot
  requires team = winner() and awarded(holder, Gold) = 0 else \"no\"
  award Gold 6
archetype Duellist
  full Life
  grants Loot
  think 1s
    act Loot
    deal 1 to all enemies when elapsed() > 0s and chance(10%)
encounter Duel
  make red Side with team = red
  make blue Side with team = blue
  seats 1 Left Duellist with team = red
  seats 1 Right Duellist with team = blue
  won by red when count(all allies of blue) = 0
  won by blue when count(all allies of red) = 0
  drawn when elapsed() > 5.5s
  loots for 2s
";
    let report = crate::report(text, &crate::plan(60, 1), 2);
    let wins = |side| report.results.iter().filter(|run| run.winner.as_deref() == Some(side)).count() as u32;
    assert_eq!(
        Vec::from_iter(report.sides.iter().map(|it| (&*it.side, it.wins))),
        [("red", wins("red")), ("blue", wins("blue"))]
    );
    assert!(wins("red") > 0 && wins("blue") > 0 && report.draws > 0);
    assert_eq!((report.wins, report.wins + report.draws), (wins("red") + wins("blue"), 60));
    assert_eq!(report.awards[0].mean, 6.0 * f64::from(report.wins) / 120.0);
    assert!(report.to_string().contains("  by blue ") && report.html().to_string().contains("Won by red"));
}
