//! Once its buffers have grown, a room makes its messages without allocating.

use ledger_wire::Intent;

use crate::harness::{EVERYTHING, Harness};

#[test]
fn steady_steps_allocate_nothing_hashes_included() {
    const ROUND: [(&str, bool); 6] =
        [("Jab", true), ("Hurry", false), ("Flourish", false), ("Bolt", true), ("Hex", true), ("Chant", false)];
    let mut harness = Harness::with_sides(&EVERYTHING.replace("default 400", "default 400000"), 1, &[0, 1]);
    harness.watch();
    let mut play = |rounds: usize| {
        let (mut allocations, before) = (0, harness.peers[2].hits().len());
        for (turn, &(ability, aimed)) in ROUND.iter().cycle().take(rounds * ROUND.len()).enumerate() {
            for peer in [0, 1] {
                harness.send(peer, if turn % 3 == 1 { Intent::WalkTo([turn as i64, 0, 0]) } else { Intent::Halt });
                harness.act(peer, ability, aimed.then_some(1 - peer));
            }
            for _ in 0..55 {
                harness.room.catch_up(1);
                allocations += allocation_counter::measure(|| harness.room.run_steps(0)).count_total;
                harness.deliver();
            }
        }
        assert!(harness.peers[2].hits().len() > before + rounds);
        allocations
    };
    assert!(play(40) > 0);
    assert_eq!(play(5), 0);
    assert!(harness.peers[0].replica.hash_checks() > 200);
}
