//! Times the ticks of encounters given as text.

use std::sync::Arc;
use std::time::Instant;

use ledger_lang::catalog::EncounterId;
use ledger_lang::{Memory, compile};
use ledger_sim::{Input, Mode, Setup, Sim};

const RUNS: usize = 15;

/// The catalog's first encounter, started.
pub fn room(text: String) -> Sim {
    let checked = compile("bench.ledger", &Memory::new([("bench.ledger", text)]));
    let catalog = Arc::new(checked.value.unwrap_or_else(|| panic!("{}", checked.diagnostics)));
    let mut sim = Sim::new(catalog, Setup::new(Mode::Encounter(EncounterId(0)), 1)).unwrap();
    sim.apply(&Input::Start);
    sim
}

/// For each room, the median of interleaved runs of so many ticks.
pub fn microseconds_a_tick<const N: usize>(mut rooms: [Sim; N], ticks: u32) -> [f64; N] {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..RUNS {
        for (sim, times) in rooms.iter_mut().zip(&mut times) {
            let began = Instant::now();
            for _ in 0..ticks {
                sim.step();
                sim.clear_output();
            }
            times.push(began.elapsed().as_secs_f64() * 1e6 / f64::from(ticks));
        }
    }
    times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[RUNS / 2]
    })
}
