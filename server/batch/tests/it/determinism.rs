use crate::*;

#[test]
fn the_report_is_the_same_on_any_number_of_threads() {
    let [one, two, many] = [1, 2, 30].map(|threads| report(&random_drill(), &plan(20, 7), threads));
    assert_eq!(one, two);
    assert_eq!(one, many);
    assert!(one.length.all.unwrap().deviation > 0.0, "each run has its own seed");
}

#[test]
fn another_seed_gives_other_fights() {
    let [one, other] = [7, 8].map(|seed| report(&random_drill(), &plan(5, seed), 1));
    assert_ne!(one.state_hash, other.state_hash);
    assert_ne!(one.damage, other.damage);
}

/// It holds debug and release, and every platform, to one result. It changes with the rules or the saved state's layout.
#[test]
fn the_hash_is_pinned() {
    assert_eq!(report(&random_drill(), &plan(5, 7), 2).state_hash, "f99092c94b2755c4");
}
