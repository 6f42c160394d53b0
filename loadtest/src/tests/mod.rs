//! Bots in a room that is built fact by fact, with no server.

mod accounting;
mod choosing;
mod network;
mod ramping;
mod walking;

use ledger_wire::fact::{ActorKind, Key, Kind, Layout, RoomKind, Scope, SeatKind};
use ledger_wire::*;

const ME: u64 = 3;
const FRIEND: u64 = 4;
const OTHER_FRIEND: u64 = 5;
const FOE: u64 = 6;
const OTHER_FOE: u64 = 7;

/// Each has the tag with its own number.
const STRIKE: AbilityId = AbilityId(0);
const AID: AbilityId = AbilityId(1);
const HUSH: AbilityId = AbilityId(2);

/// Three allies and two enemies, all at the origin with 100 of 100. `ME` is granted every ability.
struct FakeRoom {
    facts: Vec<u8>,
}

impl FakeRoom {
    fn new() -> Self {
        let mut room = Self { facts: Vec::new() };
        room.set(
            SeatKind::Seat,
            0,
            0,
            Seat { role: Some(RoleId(0)), entity: Some(EntityId(ME)), ..Default::default() },
        );
        for entity in ME..=OTHER_FOE {
            let owner = (entity == ME).then_some(SeatId(0));
            room.set(
                ActorKind::Entity,
                entity,
                0,
                Identity { archetype: Some(ArchetypeId(0)), owner, ..Default::default() },
            );
            room.set(ActorKind::Link, entity, 0, if entity < FOE { 1 } else { 2 });
            room.health(entity, 100);
        }
        (0..3).for_each(|ability| room.set(ActorKind::Grant, ME, ability, ability as i64 + 1));
        room
    }

    fn set(&mut self, kind: impl Into<Kind>, subject: u64, item: u64, fact: impl Layout) {
        let key = Key { kind: kind.into().code(), subject, item, slot: 0 };
        frame::FactWriter::default().put(&mut self.facts, &key, None, Some(&fact.to_fields()), 0);
    }

    fn cooldown(&mut self, ability: AbilityId) {
        let charge = Charge { returns: 9 * MILLION, ..Default::default() };
        self.set(ActorKind::Cooldown, ME, CooldownKey::Ability(ability).item(), charge);
    }

    fn health(&mut self, entity: u64, value: i64) {
        self.set(
            ActorKind::Pool,
            entity,
            0,
            PoolState { value: value * MILLION, max: 100 * MILLION, ..Default::default() },
        );
    }

    fn summary() -> Summary {
        let ability = |id: AbilityId, targeting, hints| AbilityInfo {
            tags: vec![TagId(id.0)],
            targeting,
            range: Some(10 * MILLION),
            interrupted_by_moving: id == AID,
            hints,
            ..Default::default()
        };
        Summary {
            rate: 60,
            damage: Some(PoolId(0)),
            allegiance: Some(LinkId(0)),
            movement: Some(StatId(0)),
            roles: vec!["Medic".into()],
            tags: ["Strike", "Aid", "Hush", "Hex"].map(String::from).into(),
            archetypes: vec![ArchetypeInfo::default(), ArchetypeInfo { radius: 3 * MILLION, ..Default::default() }],
            effects: vec![EffectInfo { tags: vec![TagId(3)], ..Default::default() }],
            abilities: vec![
                ability(STRIKE, Targeting::Enemy, Hints { damages: true, ..Default::default() }),
                ability(AID, Targeting::Ally, Hints { heals: true, ..Default::default() }),
                ability(HUSH, Targeting::Enemy, Hints { interrupts: true, ..Default::default() }),
            ],
            ..Default::default()
        }
    }

    /// Returns the room as a server's first message.
    fn message(&self) -> Vec<u8> {
        let mut message = Vec::new();
        frame::put_welcome(&mut message, &Welcome { seat: Some(SeatId(0)), ..Default::default() });
        frame::put_summary(&mut message, &Self::summary());
        frame::put_snapshot(&mut message, 0, 0);
        frame::put_list(&mut message, frame::facts_tag(Scope::Everyone), &self.facts);
        message
    }
}
