mod damage;
mod every_type;
mod golden;
mod long_fights;
mod recovery;
mod replays;
mod secrets;
mod streams;
mod tamper;

use std::sync::Arc;

use ledger_journal::{Error, Recorder, Replay, write_replay};
use ledger_lang::{Catalog, Memory, compile};
use ledger_sim::{ActorId, Input, Intent, Join, Mode, Order, SeatId, Setup, Sim, Target};

const OGRE: ActorId = ActorId(3);

fn catalog(root: &str, files: &[(&str, &str)]) -> Arc<Catalog> {
    let checked = compile(root, &Memory::new(files.iter().copied()));
    Arc::new(checked.value.unwrap_or_else(|| panic!("{}", checked.diagnostics.render(false))))
}

fn replay_file(journal: &[u8], attempt: u64) -> Result<Vec<u8>, Error> {
    let mut file = Vec::new();
    write_replay(std::io::Cursor::new(journal), attempt, &mut file).map(|()| file)
}

fn replay_of(journal: &[u8], attempt: u64) -> Result<Replay, Error> {
    Replay::from_bytes(replay_file(journal, attempt)?)
}

/// A room that is recorded as a host would record it.
struct RecordedRoom {
    sim: Sim,
    recorder: Recorder,
    journal: Vec<u8>,
    inputs: Vec<(u64, Input)>,
    finished: Vec<u64>,
    /// The journal's length and the room's hash, after each turn.
    states: Vec<(usize, u64)>,
}

impl RecordedRoom {
    fn new(sim: Sim) -> Self {
        let mut journal = Vec::new();
        let recorder = Recorder::begin("yard", &sim, &mut journal);
        let states = vec![(journal.len(), sim.state_hash())];
        Self { sim, recorder, journal, inputs: Vec::new(), finished: Vec::new(), states }
    }

    fn spar() -> Self {
        let catalog = catalog("spar.ledger", &[("spar.ledger", include_str!("spar.ledger"))]);
        let mode = Mode::Encounter(catalog.encounter_named("Spar").unwrap());
        Self::new(Sim::new(catalog, Setup::new(mode, 7)).unwrap())
    }

    /// Half a second of waiting, and a fight that is won.
    fn won() -> Self {
        let mut room = Self::spar();
        room.turn(30);
        room.join("Ada");
        room.win();
        room
    }

    fn apply(&mut self, input: Input) {
        self.sim.apply(&input);
        self.inputs.push((self.sim.steps(), input));
    }

    fn turn(&mut self, steps: u64) {
        self.sim.run_steps(steps);
        self.sim.clear_output();
        let inputs = std::mem::take(&mut self.inputs);
        self.finished.extend(self.recorder.record(&self.sim, &inputs, &mut self.journal));
        self.states.push((self.journal.len(), self.sim.state_hash()));
    }

    fn join(&mut self, player: &str) {
        self.apply(Input::Join(Join { player: player.into(), ..Join::default() }));
        self.turn(1);
    }

    fn act(&mut self, ability: &str, aim: Target) {
        let intent = Intent::Act(Order::new(self.sim.catalog().ability_named(ability).unwrap(), aim));
        self.apply(Input::Command { seat: SeatId(0), number: self.sim.seats()[0].last_number + 1, intent });
    }

    fn jab(&mut self) {
        self.act("Jab", Target::Actor(OGRE));
        self.turn(4);
        self.turn(6);
    }

    fn win(&mut self) {
        while self.recorder.is_mid_fight() {
            self.act("Jab", Target::Actor(self.sim.fight().unwrap().named[2].unwrap()));
            self.turn(10);
        }
    }

    fn wait_until(&mut self, done: impl Fn(&Self) -> bool) {
        while !done(self) {
            assert!(self.sim.steps() < 100_000, "it never happened");
            self.turn(5);
        }
    }

    fn has_been(&self, sim: &Sim) -> bool {
        let hash = sim.state_hash();
        self.states.iter().any(|state| state.1 == hash)
    }
}
