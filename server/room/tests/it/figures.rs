//! An owner is told its abilities' true figures, and everyone their names.

use ledger_wire::*;

use crate::harness::Harness;

const TALENTS: &str = r#"
stat Wit default 2
stat Guile default 3 seen by none
pool Life max 100
pool Mana max 20
damage Life

ability Bolt
  name "Bolt of <Fire>"
  text "Burns."
  icon "flame"
  target one enemy
  range 5 * Wit
  costs Mana 15
  costs Mana 15
  windup 2s
  cooldown 10s

effect Adept
  name "Adept's Focus"
  lasts 1s
  grants Bolt rank Wit + 1
  cost of Bolt x 0.5
  windup of Bolt - 0.5s
  charges of Bolt + 1
  Wit + 1

effect Sly
  seen by none
  name "Spoiler"
  cooldown of Bolt x 0.1
  grants Bolt rank 9

effect Subtle
  range of Bolt + Guile

ability Study
  apply Adept

ability Scheme
  apply Sly
  apply Subtle

archetype Mage
  icon "hat"
  full Life Mana
  grants Bolt Study Scheme
"#;

#[test]
fn an_owner_alone_sees_its_figures_change_and_change_back() {
    let mut harness = Harness::with_sides(TALENTS, 1, &[0, 1]);
    let (bolt, mana, mage) = (harness.ability("Bolt"), PoolId(1), harness.peers[0].me().id());
    let seen_by = |harness: &Harness, peer: usize| {
        let mage = harness.peers[peer].replica.view().entity(mage).unwrap();
        let it = mage.figures(bolt);
        (it.rank, it.charges, [mage.cost(bolt, mana), it.windup, it.range].map(|it| it.map(from_micros)))
    };
    let plain = (1, 1, [Some(30.0), Some(120.0), Some(10.0)]);
    assert_eq!((seen_by(&harness, 0), harness.peers[0].me().can_use(bolt)), (plain, Err(Refusal::Unaffordable)));
    harness.act(0, "Study", None);
    harness.run(1);
    assert_eq!(seen_by(&harness, 0), (4, 2, [Some(15.0), Some(90.0), Some(15.0)]));
    assert_eq!(harness.peers[0].me().can_use(bolt), Ok(()));
    assert_eq!(seen_by(&harness, 1), (0, 1, [Some(30.0), Some(120.0), None]));
    harness.run(130);
    assert_eq!(seen_by(&harness, 0), plain);
    assert!(harness.peers.iter().all(|peer| peer.replica.hash_checks() > 0 && peer.replica.desyncs() == 0));
}

#[test]
fn a_figure_does_not_tell_a_secret() {
    let mut harness = Harness::with_sides(TALENTS, 1, &[0]);
    let figures = |harness: &Harness| harness.peers[0].me().figures(harness.ability("Bolt"));
    let before = figures(&harness);
    harness.act(0, "Scheme", None);
    harness.run(1);
    assert_eq!((figures(&harness), harness.peers[0].me().effects().count()), (before, 1));
    assert!(!harness.peers[0].bytes.windows(7).any(|bytes| bytes == b"Spoiler"));
}

#[test]
fn a_spectator_is_sent_names_texts_and_icons() {
    let mut harness = Harness::new(TALENTS, 1);
    let watcher = harness.watch();
    harness.run(1);
    let summary = harness.peers[watcher].replica.summary();
    let bolt = &summary.abilities[0];
    assert_eq!([&bolt.name, &bolt.display_name, &bolt.text, &bolt.icon], ["Bolt", "Bolt of <Fire>", "Burns.", "flame"]);
    assert_eq!([&summary.effects[0].display_name, &summary.archetypes[0].icon], ["Adept's Focus", "hat"]);
}
