//! Once its buffers have grown, a room makes its messages without allocating.

use ledger_wire::Intent;

use crate::stage::{EVERYTHING, Stage};

#[test]
fn steady_steps_allocate_nothing_hashes_included() {
    const ROUND: [(&str, bool); 6] =
        [("Jab", true), ("Hurry", false), ("Flourish", false), ("Bolt", true), ("Hex", true), ("Chant", false)];
    let mut stage = Stage::with_sides(&EVERYTHING.replace("default 400", "default 400000"), 1, &[0, 1]);
    stage.watch();
    let mut play = |rounds: usize| {
        let (mut allocations, before) = (0, stage.peers[2].hits().len());
        for (turn, &(ability, aimed)) in ROUND.iter().cycle().take(rounds * ROUND.len()).enumerate() {
            for peer in [0, 1] {
                stage.send(peer, if turn % 3 == 1 { Intent::WalkTo([turn as i64, 0, 0]) } else { Intent::Halt });
                stage.act(peer, ability, aimed.then_some(1 - peer));
            }
            for _ in 0..55 {
                stage.room.catch_up(1);
                allocations += allocation_counter::measure(|| stage.room.run_steps(0)).count_total;
                stage.deliver();
            }
        }
        assert!(stage.peers[2].hits().len() > before + rounds);
        allocations
    };
    assert!(play(40) > 0);
    assert_eq!(play(5), 0);
    assert!(stage.peers[0].replica.hash_checks() > 200);
}
