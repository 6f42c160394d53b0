//! The rooms that the golden files were recorded from. Between them they save every type.

use ledger_sim::*;

use crate::{RecordedRoom, catalog};

const FILES: &[(&str, &str)] = &[
    ("every_type.ledger", include_str!("every_type.ledger")),
    ("troubles.ledger", include_str!("troubles.ledger")),
    ("heroes.ledger", include_str!("heroes.ledger")),
    ("world.ledger", include_str!("world.ledger")),
    ("gems.csv", "gem,weight\nOpal,1\nJet,2\n"),
];

struct Scenario(RecordedRoom);

impl Scenario {
    fn new(file: &str, encounter: Option<&str>) -> Self {
        let catalog = catalog(file, FILES);
        let mode = encounter.map_or(Mode::Arena, |name| Mode::Encounter(catalog.encounter_named(name).unwrap()));
        let setup = Setup {
            secret: Secret::new([7; 24]),
            without: vec![catalog.role_named("Spare").unwrap()],
            ..Setup::new(mode, 7)
        };
        Self(RecordedRoom::new(Sim::new(catalog, setup).unwrap()))
    }

    fn order(&self, ability: &str, aim: Target) -> Order {
        Order::new(self.0.sim.catalog().ability_named(ability).unwrap(), aim)
    }

    fn hero(&self, seat: usize) -> Target {
        Target::Actor(self.0.sim.seats()[seat].actor.unwrap())
    }

    fn command(&mut self, seat: u32, intent: Intent) {
        let number = self.0.sim.seats()[seat as usize].last_number + 1;
        self.0.apply(Input::Command { seat: SeatId(seat), number, intent });
    }

    fn act(&mut self, seat: u32, ability: &str, aim: Target) {
        self.command(seat, Intent::Act(self.order(ability, aim)));
    }

    fn act_with(&mut self, seat: u32, ability: &str, choice: i64) {
        let mut order = self.order(ability, Target::Nothing);
        order.choices.push(Some(Choice::from_number(self.0.sim.catalog(), order.ability, 0, choice)));
        self.command(seat, Intent::Act(order));
    }

    fn save_after(&mut self, steps: u64) {
        self.0.turn(steps);
        self.0.recorder.snapshot(&self.0.sim, &mut self.0.journal);
    }
}

/// A fight that is won, a second that is lost, and a third that waits.
pub fn encounter() -> RecordedRoom {
    let mut room = Scenario::new("every_type.ledger", Some("Trial"));
    let catalog = room.0.sim.catalog().clone();
    let (hero, feint) = (catalog.archetype_named("Hero").unwrap(), catalog.ability_named("Feint").unwrap());
    let character = Character {
        bases: vec![(catalog.stat_named("Speed").unwrap(), 6 * MILLION)],
        effects: vec![catalog.effect_named("Blessed").unwrap()],
        grants: vec![catalog.ability_named("Burn").unwrap()],
        ..Character::new(hero)
    };
    room.0.turn(3);
    let (seat, role, character) = (Some(SeatId(1)), catalog.role_named("Knight"), Some(character));
    room.0.apply(Input::Join(Join { player: "Zoë".into(), seat, role, archetype: Some(hero), side: None, character }));
    room.0.join("Ada");
    room.0.apply(Input::Start);
    room.0.turn(2);

    room.act(0, "Burn", room.hero(1));
    room.act(0, "Bolt", Target::Point([9 * MILLION, MILLION, 0]));
    room.act(0, "Call", Target::Nothing);
    room.act_with(0, "Buy", catalog.ability_named("Bide").unwrap().0.into());
    room.0.turn(5);
    room.act_with(1, "Chant", 2);
    room.save_after(7);
    room.command(0, Intent::WalkTo([5 * MILLION, 5 * MILLION, 0]));
    room.command(1, Intent::WalkToward([1, -2]));
    room.act(0, "Bide", Target::Nothing);
    room.command(0, Intent::Plan(room.order("Bide", Target::Nothing), None));
    room.command(0, Intent::Plan(room.order("Bide", Target::Nothing), Some(30 * MILLION)));
    room.act(0, "Bide", Target::Nothing);
    room.save_after(20);

    let prompt = room.0.sim.actor(room.hero(1).actor().unwrap()).unwrap().prompts()[0].serial;
    room.command(1, Intent::Answer { prompt: Some(prompt), value: 2 });
    room.command(1, Intent::Release);
    room.command(1, Intent::Halt);
    room.act(1, "Vow", Target::Nothing);
    room.command(0, Intent::Unplan(10 * MILLION));
    room.command(0, Intent::Cancel);
    room.act(0, "Shove", room.hero(1));
    room.save_after(5);
    room.act(1, "Vow", Target::Nothing);
    room.act(1, "Draw", Target::Nothing);
    room.act(1, "Feint", Target::Nothing);
    room.command(1, Intent::Plan(Order::new(feint, Target::Nothing), None));
    room.save_after(1);

    let imp = room.0.sim.fight().unwrap().named[2].unwrap();
    room.act(0, "Slay", Target::Actor(imp));
    room.0.turn(1);
    room.0.apply(Input::Reset);
    room.0.turn(1);
    room.0.apply(Input::Start);
    room.0.turn(1);
    room.act(0, "Slay", room.hero(1));
    room.act(0, "Slay", room.hero(0));
    room.0.turn(1);
    room.0.apply(Input::Leave(SeatId(1)));
    room.0.apply(Input::Reset);
    room.0.turn(1);
    room.0
}

/// An open arena in which a player waits to respawn.
pub fn arena() -> RecordedRoom {
    let mut room = Scenario::new("every_type.ledger", None);
    room.0.join("Ada");
    room.0.apply(Input::Join(Join { player: "Bo".into(), side: Some(4), ..Join::default() }));
    room.act(0, "Slay", room.hero(1));
    room.save_after(1);
    room.0
}

/// What only format 2 has ever stored: a player who leaves, a heavy step, a fault and a failed reset.
pub fn troubles() -> RecordedRoom {
    let mut room = Scenario::new("troubles.ledger", Some("Fragile"));
    room.0.join("Ada");
    room.act(0, "Plead", Target::Nothing);
    room.act(0, "Blunder", Target::Nothing);
    room.act(0, "Burn", room.hero(0));
    room.0.apply(Input::Disconnect(SeatId(0)));
    room.0.turn(20);
    room.0.join("Cy");
    room.0.apply(Input::Leave(SeatId(1)));
    room.0.apply(Input::Leave(SeatId(0)));
    room.0.join("Bo");
    for _ in 0..2 {
        room.act(0, "Hoard", Target::Nothing);
        room.save_after(0);
        room.0.turn(10);
    }
    room.0.apply(Input::Reset);
    room.save_after(1);
    room.0
}

/// Characters, talents and awards, in a match that one side wins and a second that is drawn.
pub fn heroes() -> RecordedRoom {
    let mut room = Scenario::new("heroes.ledger", Some("Match"));
    let catalog = room.0.sim.catalog().clone();
    let keeps = vec![(0, Value::Name(catalog.symbol_named("Jet").unwrap()))];
    let effect = catalog.effect_named("Relic").unwrap();
    let character = Character {
        instances: vec![SavedInstance { effect, stacks: 2, remaining: Some(900 * MILLION), keeps, innate: true }],
        pools: vec![(catalog.pool_named("Mana").unwrap(), 9 * MILLION)],
        cooldowns: vec![(catalog.ability_named("Burn").unwrap(), vec![700 * MILLION])],
        lacks: vec![catalog.effect_named("Blessed").unwrap()],
        revision: "7".into(),
        ..Character::new(catalog.archetype_named("Archer").unwrap())
    };
    room.0.join("Ada");
    room.act(0, "Volley", Target::Nothing);
    room.0.turn(6);
    room.0.apply(Input::Reset);
    room.0.apply(Input::Join(Join { player: "Bo".into(), character: Some(character), ..Join::default() }));
    room.act(1, "Volley", Target::Nothing);
    room.save_after(20);
    room.act(0, "Slay", room.hero(0));
    room.save_after(1);
    room.save_after(30);
    room.0.apply(Input::Reset);
    room.save_after(120);
    room.0
}

/// A walk, a dash, a missile, an aura and a charm, on a map under team vision.
pub fn world() -> RecordedRoom {
    let mut room = Scenario::new("world.ledger", Some("Maze"));
    ["Ada", "Bo", "Cy", "Di"].into_iter().for_each(|player| room.0.join(player));
    room.save_after(20);
    room.command(2, Intent::WalkTo([-20 * MILLION, 0, 0]));
    room.command(1, Intent::WalkToward([1, 0]));
    room.save_after(0);
    room.save_after(90);
    room.act(0, "Wander", Target::Point([MILLION, 0, 0]));
    room.save_after(30);
    room.0
}
