use ledger_lang::Memory;
use ledger_play::{Options, run_file};

const CATALOG: &str = "\
stat Level default 1 max 3
stat Power = 10 * (Level + 1) min 5 max 50
pool Life max Power * 10 regen 2
damage Life
effect Fury
  stack count up to 3
  keep each = 4
  Power x 1.5
  Power + self.each * self.stacks
effect Frog
  Power = 1
effect Hide
  before Damage of holder
    scale 100 / (100 + Power)
define hurt(who, amount)
  deal amount * if(chance(100%), 2, 1) + sum(roll(1, 6)) to who
ability Jab
  target one any
  let dose = Power - target.Level
  hurt(target, dose)
archetype Boar
  base Level 2
  full Life
  grants Jab
encounter Sty
  make boar Boar
  starts when true
  won when boar.dead
archetype Piglet
  is Boar
";

fn printed(steps: &str, trace: bool) -> String {
    let plays = format!("catalog a.ledger\nplay \"p\"\n {}\n", steps.replace(';', "\n "));
    let mut options = Options::default();
    options.trace = trace;
    let report = run_file("a.play", &Memory::new([("a.ledger", CATALOG), ("a.play", &plays)]), &options).to_string();
    report.lines().map(|line| line.strip_prefix("       ").unwrap_or(line).to_owned() + "\n").collect()
}

#[track_caller]
fn assert_says(steps: &str, trace: bool, wanted: &str) {
    let printed = printed(steps, trace);
    assert!(printed.contains(wanted), "{printed}");
}

#[test]
fn why_shows_the_base_the_modifiers_and_the_bounds() {
    let wanted = "\
a.Power is 50
  base 30 (a.ledger:2: stat Power = 10 * (Level + 1) min 5 max 50)
    10 * ([Level 2] + 1) = 30
  + 8 from Fury by b (a.ledger:9: Power + self.each * self.stacks)
    [self.each 4] * [self.stacks 2] = 8
  x 1.5 from Fury by b (a.ledger:8: Power x 1.5)
  min 5 (a.ledger:2: stat Power = 10 * (Level + 1) min 5 max 50)
  max 50, reached (a.ledger:2";
    let two = "make a Boar; make b Boar; apply Fury to a; apply Fury to a as b";
    assert_says(&format!("{two}; why a.Power"), false, wanted);
    assert_says(&format!("{two}; apply Frog to a; why a.Power"), false, "x 1.5 from Fury by b, overridden");
    assert_says(
        "make a Boar; set base Level 3 on a; why a.Level",
        false,
        "base 3, changed from 2 from Boar (a.ledger:21)",
    );
    assert_says("make a Piglet; why a.Level", false, "base 2 from Boar (a.ledger:21)");
    assert_says("make a Boar; why a.Life", false, "    [Power 30] * 10 = 300\n  regen 2 a second");
}

#[test]
fn a_trace_shows_the_values_in_a_hit_and_its_caller_and_draws_nothing_twice() {
    let wanted = "\
     0t  deal 61 to b from a (a.ledger:16: deal amount * if(chance(100%), 2, 1) + sum(roll(1, 6)) to who)
           called from (a.ledger:20: hurt(target, dose))
           ([Power 30] - [b.Level 2]) * if([chance true], 2, …) + [dice 5] = 61
     0t    no stage: 61 → 46.923077 by Hide on b (a.ledger:14: scale 100 / (100 + Power))
             100 / (100 + [Power 30]) = 0.769231
";
    assert_says("make a Boar; make b Boar; apply Hide to b; dice 5; act a Jab at b", true, wanted);
}

#[test]
fn start_does_nothing_to_a_fight_that_is_running() {
    assert_says("encounter Sty; expect encounter running; start; expect encounter running", false, "all passing");
    assert_says("encounter Sty; deal 999 to boar; advance 1t; start", false, "the fight is already over");
}
