//! What is not seen is not sent.

use ledger_room::Vantage;
use ledger_sim::Input;
use ledger_wire::*;

use crate::harness::Harness;
use crate::replication::play_at_random;

const WORLD: &str = include_str!("../../../sim/tests/plays/world.ledger");

/// The wall at x = 2 parts the sides.
const MATCH: &str = "
effect Cloaked
  hidden from enemies
archetype Decoy
  full Life
ability Mischief
  deal 3 to holder
  apply Quick for 1s
  cue Chuckle at holder
  spawn Decoy with team = team for 1s
archetype Sneak
  is Scout
  grants Mischief
encounter Match
  make red Side with team = red
  make blue Side with team = blue
  seats 2 Seeker Scout with team = red at -2, 0 spread 1
  seats 1 Hider Sneak with team = blue at 5, 0
  starts when players() = seats()
  won by red when count(all allies of blue) = 0
  won by blue when count(all allies of red) = 0
";

const SEEKER: usize = 0;
const HIDER: usize = 2;

fn behind_a_wall() -> String {
    format!("vision Eyesight\n{}{MATCH}", WORLD.replace("2, 1 open", "2, 1"))
}

fn in_stealth() -> String {
    let (world, cloaked) = (WORLD.replace("2, 1 open", "2, 1"), "  has Cloaked\n  grants Mischief");
    world + &MATCH.replace("  grants Mischief", cloaked).replace("archetype Decoy", "archetype Decoy\n  has Cloaked")
}

fn room(text: &str) -> Harness {
    let mut harness = Harness::new(text, 1);
    (0..3).for_each(|_| _ = harness.join(None));
    harness.run(1);
    harness
}

fn at(x: i64, y: i64) -> Point {
    [x * MILLION, y * MILLION, 0]
}

fn sees_the_hider(harness: &Harness, peer: usize) -> bool {
    harness.peers[peer].replica.view().entity(harness.peers[HIDER].me().id()).is_some()
}

#[test]
fn two_rooms_that_differ_in_what_an_unseen_enemy_does_send_the_same_bytes() {
    for text in [behind_a_wall(), in_stealth()] {
        let [still, busy] = [false, true].map(|is_busy| {
            let mut harness = room(&text);
            for vantage in [Vantage::Neutral, Vantage::Seat(0), Vantage::Side(0), Vantage::Side(1)] {
                harness.watch_from(vantage);
            }
            for turn in 0..12 {
                harness.send(SEEKER, Intent::WalkTo(at(-7 + turn % 8, 7 - turn)));
                harness.act(SEEKER, "Fan", None);
                let corner = at(4 + turn % 2 * 3, turn * 5 % 14 - 7);
                let deed = match turn % 4 {
                    0 => Intent::act(harness.ability("Rush"), corner),
                    1 => Intent::act(harness.ability("Volley"), at(8, 8)),
                    2 => Intent::act(harness.ability("Mischief"), Aim::Nothing),
                    _ => Intent::WalkTo(corner),
                };
                harness.send(HIDER, if is_busy { deed } else { Intent::Halt });
                harness.run(37);
            }
            harness.watch();
            harness.run(61);
            harness
        });
        let differs = Vec::from_iter(still.peers.iter().zip(&busy.peers).map(|(a, b)| a.bytes != b.bytes));
        assert_eq!(differs, [false, false, true, false, false, false, true, false]);
        assert!(busy.peers[HIDER].verdicts().iter().all(|(_, verdict)| verdict.is_accepted()));
        assert!(busy.peers.iter().all(|peer| peer.replica.desyncs() == 0 && peer.replica.hash_checks() > 0));
    }
}

#[test]
fn a_walk_does_not_tell_where_it_ends() {
    let [near, far] = [4, 7].map(|x| {
        let mut harness = room(&format!("{WORLD}{MATCH}").replace("Speed default 6", "Speed default 2"));
        harness.send(SEEKER, Intent::WalkTo(at(-7, 0)));
        harness.run(240);
        harness.send(SEEKER, Intent::WalkTo(at(x, 0)));
        harness.run(240);
        assert!(harness.peers[SEEKER].me().is_moving());
        harness.peers.remove(HIDER).bytes
    });
    assert!(near == far);
}

#[test]
fn a_spectator_sees_what_its_vantage_does_and_everyone_once_the_fight_is_over() {
    let mut harness = room(&behind_a_wall());
    let vantages = [Vantage::Neutral, Vantage::Seat(0), Vantage::Side(1), Vantage::Seat(2), Vantage::Replay];
    let watchers = vantages.map(|vantage| harness.watch_from(vantage));
    let seeing = |harness: &mut Harness| {
        harness.run(7);
        watchers.map(|peer| sees_the_hider(harness, peer))
    };
    assert_eq!(seeing(&mut harness), [false, false, true, true, true]);
    harness.send(SEEKER, Intent::WalkTo(at(0, 0)));
    harness.act(SEEKER, "Lever", None);
    harness.run(60);
    assert_eq!(seeing(&mut harness), [true; 5]);
    harness.act(SEEKER, "Lever", None);
    assert_eq!(seeing(&mut harness), [false, false, true, true, true]);
    (0..34).for_each(|_| harness.act(HIDER, "Mischief", None));
    harness.run(200);
    assert_eq!((harness.room.sim().fight().unwrap().is_over(), seeing(&mut harness)), (true, [true; 5]));
    harness.room.apply(Input::Reset);
    assert_eq!(seeing(&mut harness), [false, false, true, true, true]);
}

#[test]
fn replicas_follow_what_comes_into_view_and_leaves_it() {
    for (seed, vision) in (0..6).zip(["", "vision Eyesight\n"].iter().cycle()) {
        let mut harness = Harness::with_sides(&format!("{vision}{WORLD}"), seed, &[0, 0, 1, 1, 2]);
        let mut counts = std::collections::BTreeSet::new();
        play_at_random(&mut harness, seed, 1500, |harness, _| {
            counts.insert(harness.peers[0].replica.view().entities().count());
        });
        assert!(counts.len() > 2, "{counts:?}");
    }
}

#[test]
fn a_chain_that_leaps_from_or_to_an_unseen_enemy_does_not_place_it() {
    let leaps = "
  let sneak = lowest 1 enemies by 0
  launch Beam from sneak at (lowest 1 allies where it != holder by 0)
  launch Beam at sneak
  launch Arrow at -8, 0
";
    let text = in_stealth().replace("ability Blink\n  move holder to anywhere", &format!("ability Blink{leaps}"));
    let [near, far] = [3, 8].map(|x| {
        let mut harness =
            room(&text.replace("deal 1 to target", "cue Zap at target").replace("flies 60 for", "flies 2 for"));
        harness.send(HIDER, Intent::WalkTo(at(x, 0)));
        harness.run(60);
        harness.act(SEEKER, "Blink", None);
        harness.run(2);
        assert_eq!([SEEKER, HIDER].map(|peer| harness.peers[peer].replica.view().missiles().count()), [1, 3]);
        harness.run(20);
        harness.peers.remove(SEEKER).bytes
    });
    assert!(near == far);
}
