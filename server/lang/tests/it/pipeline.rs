use ledger_lang::pipeline;

use crate::catalog;

const GAME: &str = "\
pool Hull max 90
pool Screen max 30
pool Fuel max 5
damage Hull
stages Outer Inner
effect Repairs
  after Heal of holder
  after Emptied Hull of holder
  after Emptied Screen of holder
effect Bulkhead
  before Damage of holder at Inner   # the last layer
    add -2
effect Screened
  before Damage of holder at Outer
    if true
      absorb into Screen
    end
effect Overcharged
  before Damage by holder at Outer
    scale 2
    scale 3
    cancel
archetype Scout
  full Hull Screen
  has Screened
archetype Frigate
  is Scout
  has Bulkhead
archetype Cruiser
  is Frigate
  has Repairs
";

fn listing(pool: &str) -> String {
    let catalog = catalog(GAME);
    pipeline(&catalog, catalog.pool_named(pool).unwrap())
}

#[test]
fn the_damage_pool_meets_its_rules_in_running_order() {
    let expected = "\
Hull: a change to it meets 5 rules, in this order
before, at Outer
  Overcharged: Damage by holder at Outer (game.ledger:19)
    scales it, cancels it; held by no archetype, only when applied
  Screened: Damage of holder at Outer (game.ledger:14)
    absorbs from it into Screen; held by Scout, Frigate, Cruiser
before, at Inner
  Bulkhead: Damage of holder at Inner (game.ledger:11)
    adds to it; held by Frigate, Cruiser
as it reaches a bound
  Repairs: Emptied Hull of holder (game.ledger:8)
    hears the bound; held by Cruiser
after it lands
  Repairs: Heal of holder (game.ledger:7)
    hears what landed; held by Cruiser
Scout lacks a rule at Inner, unlike Frigate, Cruiser
";
    assert_eq!(listing("Hull"), expected);
}

#[test]
fn another_pool_meets_only_what_absorbs_into_it_and_what_hears_its_bounds() {
    let expected = "\
Screen: a change to it meets 2 rules, in this order
before, at Outer
  Screened: Damage of holder at Outer (game.ledger:14)
    absorbs from a hit into Screen; held by Scout, Frigate, Cruiser
as it reaches a bound
  Repairs: Emptied Screen of holder (game.ledger:9)
    hears the bound; held by Cruiser
no archetype lacks a layer its like hold
";
    assert_eq!(listing("Screen"), expected);
    assert!(listing("Fuel").starts_with("Fuel: a change to it meets no rules\n"));
}
