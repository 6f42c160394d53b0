//! Where a bot walks.

use super::*;
use crate::ai::BotAi;
use crate::hazards::{distance, flat};
use crate::tactics::Tactics;

const PATCH: u64 = 9;

impl FakeRoom {
    fn place(&mut self, entity: u64, x: i64) {
        self.set(ActorKind::Motion, entity, 0, Motion { to: [x * MILLION, 0, 0], ..Default::default() });
    }

    /// Its radius is 3.
    fn patch(&mut self, x: i64) {
        self.set(ActorKind::Entity, PATCH, 0, Identity { archetype: Some(ArchetypeId(1)), ..Default::default() });
        self.hex(PATCH, PATCH);
        self.place(PATCH, x);
    }

    fn with_footwork(&self, footwork: &str) -> Option<Intent> {
        let text = format!("footwork.{footwork}\nroles.Medic = [{{ use = 'Strike', on = 'enemy' }}]");
        self.choice_of(&mut BotAi::new(0), 0, &Tactics::parse(&text).unwrap().resolve(&Self::summary()).unwrap())
    }

    fn goal(&self, footwork: &str) -> [f64; 2] {
        match self.with_footwork(footwork) {
            Some(Intent::WalkTo(point)) => flat(point),
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn a_bot_leaves_a_hazard_and_goes_round_it() {
    let mut room = FakeRoom::new();
    room.patch(1);
    assert!((4.0..6.0).contains(&distance(room.goal("avoid = 'Hex'"), [1.0, 0.0])));
    room.place(ME, 20);
    room.patch(14);
    assert!(room.goal("avoid = 'Hex'")[1].abs() > 3.0);
}

#[test]
fn a_bot_stops_short_of_a_new_hazard() {
    let mut room = FakeRoom::new();
    room.set(ActorKind::Motion, ME, 0, Motion { to: [20 * MILLION, 0, 0], until: 100, ..Default::default() });
    assert!(matches!(room.with_footwork("avoid = 'Hex'"), Some(Intent::Act(_))));
    room.patch(10);
    assert_eq!(room.with_footwork("avoid = 'Hex'"), Some(Intent::Halt));
}

#[test]
fn a_bot_halts_for_a_cast_that_moving_breaks() {
    let mut room = FakeRoom::new();
    room.health(FRIEND, 10);
    room.set(ActorKind::Motion, ME, 0, Motion { to: [20 * MILLION, 0, 0], until: 100, ..Default::default() });
    assert_eq!(room.choice(), Some(Intent::Halt));
}

#[test]
fn a_bot_gathers_on_a_marked_ally() {
    let mut room = FakeRoom::new();
    room.place(FRIEND, 20);
    room.hex(FRIEND, FOE);
    assert_eq!(room.goal("gather = { tag = 'Hex', within = 5 }"), [16.0, 0.0]);
}

#[test]
fn a_bot_with_nothing_ready_roams_behind_the_focus() {
    let mut room = FakeRoom::new();
    room.cooldown(STRIKE);
    room.set(RoomKind::Named, 0, 0, Named { entity: EntityId(FOE), focus: Some(0) });
    room.set(ActorKind::Motion, FOE, 0, Motion { facing: [0, MILLION], ..Default::default() });
    let [x, y] = room.goal("roam.Medic = { from = 5, to = 9, degrees = 90 }");
    assert!((5.0..=9.0).contains(&x.hypot(y)) && -y >= x.abs(), "{x}, {y}");
}
