//! What catalogs compile to.

use ledger_lang::catalog::*;

use crate::{TOUR, catalog};

fn constant(property: &Option<Property<Num>>) -> f64 {
    match property {
        Some(Property { value: Num::Const(value), .. }) => *value,
        other => panic!("{other:?} is not a constant"),
    }
}

#[test]
fn constants_fold_and_durations_are_ticks() {
    let tour = catalog(TOUR);
    assert_eq!((tour.rate, tour.queue, tour.respawn_after), (30, 12, 90));
    assert_eq!(tour.stats[tour.stat_named("Vitality").unwrap()].default, 20.0);
    assert_eq!(tour.abilities[tour.ability_named("Lance").unwrap()].cooldown.as_ref().unwrap().charges, 2);
    assert_eq!(tour.arena, Some(Arena { min: [-20.0; 2], max: [20.0; 2] }));
    let text = "define half(x) = x / 2\nstat A default if(0.1 + 0.2 = 0.3, ceil(half(5)), 0) - 2 * -25% + pow(2, 3)";
    assert_eq!(catalog(text).stats[StatId(0)].default, 11.5);
}

#[test]
fn what_would_fault_is_left_to_fault_when_it_runs() {
    let catalog = catalog("effect A\n  lasts 1s / 0");
    assert!(matches!(catalog.effects[EffectId(0)].lasts.as_ref().unwrap().value, Num::Binary(Binary::Divide, ..)));
}

#[test]
fn a_child_replaces_single_properties_and_adds_to_the_rest() {
    let tour = catalog(TOUR);
    let [ward, great] = ["Ward", "GreatWard"].map(|name| &tour.effects[tour.effect_named(name).unwrap()]);
    assert_eq!((constant(&ward.lasts), constant(&great.lasts)), (180.0, 360.0));
    assert_eq!(great.keeps.iter().map(|keep| keep.name.as_str()).collect::<Vec<_>>(), ["left", "age", "giver"]);
    assert!(matches!(great.keeps[0].value.value, Expr::Number(Num::Const(90.0))));
    assert_eq!((&ward.rules[..], &great.rules[..]), (&[RuleId(0)][..], &[RuleId(1)][..]));
    assert_eq!(tour.rules[RuleId(1)].effect, tour.effect_named("GreatWard").unwrap());

    let elder = &tour.archetypes[tour.archetype_named("Elder").unwrap()];
    assert_eq!(elder.bases, [(StatId(0), 30.0)]);
    assert_eq!(elder.pools, [(PoolId(0), true), (PoolId(1), false)]);
    assert_eq!(elder.grants, ["Lance", "Rite", "Buy", "Purge"].map(|name| tour.ability_named(name).unwrap()));
}

#[test]
fn a_keep_takes_its_type_from_keeps_that_come_later_and_from_itself() {
    let text = "effect A\n keep a = self.b * self.c\n keep b = self.b + 1s\n keep c = 2\n keep d = self.d * 2\n keep e = self.a > 0s";
    let catalog = catalog(text);
    let values: Vec<_> = catalog.effects[EffectId(0)].keeps.iter().map(|keep| &keep.value.value).collect();
    use Expr::{Duration, Number, Truth};
    assert!(matches!(values[..], [Duration(_), Duration(_), Number(_), Number(_), Truth(_)]), "{values:?}");
}

#[test]
fn a_rule_with_a_hit_of_its_own_kind_does_not_hear_triggered_ones() {
    let tour = catalog(TOUR);
    let rules = &tour.effects[tour.effect_named("Spiteful").unwrap()].rules;
    let hears: Vec<_> = rules.iter().map(|rule| tour.rules[*rule].hears_triggered).collect();
    assert_eq!(hears, [false, true, true, true, true]);
}

#[test]
fn derivations_come_after_all_that_they_read() {
    let text = "pool P max Top\nstat Top = Low\nstat Low max Cap\nstat Cap\neffect E\n  Low + base(holder, Low)";
    let catalog = catalog(text);
    let [top, low, cap] = [0, 1, 2].map(|index| &catalog.stats[StatId(index)]);
    let readers = |rank: u32| catalog.derivations[rank as usize].readers.clone();
    assert_eq!(readers(cap.value_rank), [low.base_rank, low.value_rank]);
    assert_eq!(readers(low.base_rank), [low.value_rank]);
    assert_eq!(readers(low.value_rank), [top.base_rank]);
    assert_eq!(catalog.derivations[readers(top.value_rank)[0] as usize].what, Derived::Pool(PoolId(0)));
    assert!((0..7).all(|rank| readers(rank).iter().all(|&reader| reader > rank)));
}

#[test]
fn each_argument_of_a_define_has_a_slot_of_its_own() {
    let text = "stat S\ndefine twice(x) = x + x\nability A\n  let first = S\n  let second = twice(twice(first))";
    let catalog = catalog(text);
    let [Statement { action: Action::Let(0, _), .. }, Statement { action: Action::Let(3, value), .. }] =
        &catalog.abilities[AbilityId(0)].body[..]
    else {
        panic!("{catalog:?}")
    };
    let shown = format!("{value:?}");
    assert!(shown.contains("Bind { slot: 2") && shown.contains("Bind { slot: 1"), "{shown}");
}

#[test]
fn a_condition_knows_whether_time_alone_can_change_it() {
    let tour = catalog(TOUR);
    let vigil = &tour.encounters[tour.encounter_named("Vigil").unwrap()];
    let conditions = [&vigil.starts, &vigil.won, &vigil.lost, &vigil.time.waits_while];
    assert_eq!(conditions.map(|condition| condition.as_ref().unwrap().timed), [false, false, true, true]);
}

#[test]
fn keywords_can_be_names_where_that_is_unambiguous() {
    let text = "stat range\nstat min min 1\npool heal max min\ndamage heal\nlink target\n\
        effect stack\n  range + min\n  on apply\n    let to = heal\n    let x = 1\n    heal x to target\n    gain heal (to + 1) / 2\n\
        ability range\n  range range";
    let catalog = catalog(text);
    let effect = &catalog.effects[catalog.effect_named("stack").unwrap()];
    assert_eq!((effect.modifiers.len(), effect.on_apply[0].len()), (1, 4));
}
