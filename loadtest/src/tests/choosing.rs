//! What a bot chooses.

use std::collections::BTreeSet;

use super::*;
use crate::ai::BotAi;
use crate::tactics::Tactics;

const RULES: &str = r#"[roles]
Medic = [
    { use = "Hush", on = "enemy", casting = "Aid" },
    { use = "Aid", on = "ally", below = 70 },
    { use = "Aid", on = "ally", holding = "Hex" },
    { use = "Strike", on = "enemy", lacking = "Hex" },
]"#;

impl FakeRoom {
    pub fn choice_of(&self, ai: &mut BotAi, step: u64, tactics: &Tactics<TagId>) -> Option<Intent> {
        let mut replica = Replica::new();
        replica.apply(&self.message(), &mut Vec::new()).unwrap();
        let mut clock = Vec::new();
        frame::put_clock(&mut clock, step, 0);
        if step > 0 {
            replica.apply(&clock, &mut Vec::new()).unwrap();
        }
        ai.decide(replica.view(), tactics)
    }

    pub fn choice(&self) -> Option<Intent> {
        self.choice_of(&mut BotAi::new(0), 0, &rules())
    }

    pub fn hex(&mut self, holder: u64, source: u64) {
        self.set(
            ActorKind::Effect,
            holder,
            source,
            Effect { source: Some(EntityId(source)), stacks: 1, ..Default::default() },
        );
    }
}

fn rules() -> Tactics<TagId> {
    Tactics::parse(RULES).unwrap().resolve(&FakeRoom::summary()).unwrap()
}

fn act(ability: AbilityId, target: u64) -> Option<Intent> {
    Some(Intent::act(ability, EntityId(target)))
}

#[test]
fn the_first_rule_that_fits_is_followed() {
    let mut room = FakeRoom::new();
    room.health(FRIEND, 70);
    room.hex(FOE, FRIEND);
    room.set(ActorKind::Cast, FOE, 0, Cast { ability: STRIKE, length: Some(MILLION), ..Default::default() });
    assert_eq!(room.choice(), act(STRIKE, FOE));
    room.hex(FOE, ME);
    assert_eq!(room.choice(), act(STRIKE, OTHER_FOE));
    room.hex(FRIEND, FOE);
    assert_eq!(room.choice(), act(AID, FRIEND));
    room.health(FRIEND, 60);
    room.health(OTHER_FRIEND, 50);
    assert_eq!(room.choice(), act(AID, OTHER_FRIEND));
    room.set(ActorKind::Cast, OTHER_FOE, 0, Cast { ability: AID, length: Some(MILLION), ..Default::default() });
    assert_eq!(room.choice(), act(HUSH, OTHER_FOE));
}

#[test]
fn an_effect_is_refreshed_as_it_fades() {
    let text = "roles.Medic = [{ use = 'Aid', on = 'self', lacking = 'Hex', refresh = 30 }]";
    let (tactics, mut room) = (Tactics::parse(text).unwrap().resolve(&FakeRoom::summary()).unwrap(), FakeRoom::new());
    room.set(
        ActorKind::Effect,
        ME,
        0,
        Effect { source: Some(EntityId(ME)), stacks: 1, ends: Some(100 * MILLION), ..Default::default() },
    );
    let mut replica = Replica::new();
    replica.apply(&room.message(), &mut Vec::new()).unwrap();
    assert_eq!([70, 71].map(|tick| BotAi::new(0).decide(replica.at(tick), &tactics)), [None, act(AID, ME)]);
}

#[test]
fn the_focus_comes_before_other_enemies() {
    let mut room = FakeRoom::new();
    room.set(RoomKind::Named, 0, 0, Named { entity: EntityId(OTHER_FOE), focus: Some(0) });
    assert_eq!(room.choice(), act(STRIKE, OTHER_FOE));
}

#[test]
fn nothing_is_sent_that_the_replica_would_refuse() {
    let mut room = FakeRoom::new();
    room.cooldown(STRIKE);
    assert_eq!(room.choice(), None);
}

#[test]
fn a_bot_walks_into_range() {
    let mut room = FakeRoom::new();
    room.set(ActorKind::Motion, ME, 0, Motion { to: [16 * MILLION, 0, 0], ..Default::default() });
    assert_eq!(room.choice(), Some(Intent::WalkTo([8 * MILLION, 0, 0])));
}

#[test]
fn a_refused_ability_rests_for_longer_each_time() {
    let (room, mut ai) = (FakeRoom::new(), BotAi::new(0));
    for rest in [30, 60, 120] {
        ai.learn(STRIKE, false, 0);
        assert_eq!(room.choice_of(&mut ai, rest - 1, &rules()), None);
        assert_eq!(room.choice_of(&mut ai, rest, &rules()), act(STRIKE, FOE));
    }
}

#[test]
fn without_rules_a_bot_uses_all_that_makes_sense() {
    let (mut room, mut ai) = (FakeRoom::new(), BotAi::new(0));
    room.health(FRIEND, 90);
    room.set(ActorKind::Cast, FOE, 0, Cast { length: Some(MILLION), ..Default::default() });
    let chosen = (0..100).map(|_| match room.choice_of(&mut ai, 0, &Tactics::none()) {
        Some(Intent::Act(order)) => (order.ability, order.aim.entity().unwrap().0),
        other => panic!("{other:?}"),
    });
    let all = BTreeSet::from([(STRIKE, FOE), (STRIKE, OTHER_FOE), (AID, FRIEND), (HUSH, FOE)]);
    assert_eq!(chosen.collect::<BTreeSet<_>>(), all);
}
