//! One of every message, fact and event.

use ledger_wire::fact::{self, ActorKind, Fields, Key, Layout, RoomKind, Scope, SeatKind};
use ledger_wire::frame::{self, Tag};
use ledger_wire::*;

pub const STEP: u64 = 5_000;
pub const TICK: Tick = 4_000;
pub const HERO: EntityId = EntityId(3);
pub const FOE: EntityId = EntityId(300);

pub fn client_messages() -> Vec<ClientMessage> {
    let mut hello = Hello::join("hall", "Zoë");
    hello.encounter = Some("Den".into());
    hello.wishes.seat = Some(SeatId(2));
    hello.wishes.role = Some("Hero".into());
    hello.wishes.side = Some(300);
    hello.token = Some(Secret("a.b.c".into()));
    hello.resume = Welcome { seat: Some(SeatId(2)), ticket: Secret("t".into()), ..Default::default() }.resume();
    hello.stand_in = true;
    let mut chosen = Order::new(AbilityId(1), [MILLION, -2, 0]);
    chosen.choices = vec![None, Some(-3)];
    let intents = [
        Intent::act(AbilityId(4), FOE),
        Intent::Cancel,
        Intent::Release,
        Intent::Plan(chosen, Some(8 * MILLION)),
        Intent::Unplan(0),
        Intent::Answer { question: Some(QuestionId(1)), value: 2 },
        Intent::WalkTo([5_000 * MILLION, -1, 0]),
        Intent::WalkToward([-1, 1]),
        Intent::Halt,
    ];
    let commands = (247..).zip(intents).map(|(number, intent)| ClientMessage::Command { number, intent });
    let others = [hello.into(), Hello::watch("hall").into(), ClientMessage::Resync, ClientMessage::Leave];
    others.into_iter().chain(commands).collect()
}

pub fn events() -> Vec<Event> {
    let (ability, effect) = (AbilityId(1), EffectId(2));
    let refused = Refused { reason: Refusal::Requires, requirement: Some((ability, 1)) };
    let hit = Hit {
        source: Some(HERO),
        target: FOE,
        cause: Cause::Effect(effect),
        tags: vec![TagId(0), TagId(200)],
        triggered: true,
        raw: 90 * MILLION,
        amount: 45_500_000,
        absorbed: 1,
        landed: 40 * MILLION,
        ..Default::default()
    };
    vec![
        Event::Hit(hit),
        Event::Hit(Hit {
            heal: true,
            target: HERO,
            cause: Cause::Ability(ability),
            hidden: true,
            ..Default::default()
        }),
        Event::Applied { effect, holder: FOE, source: Some(HERO), stacks: 2, fresh: false },
        Event::Removed { effect, holder: FOE, why: Removal::Removed, by: Some(HERO) },
        Event::Started { ability, caster: HERO, aim: [1, -MILLION, 2].into() },
        Event::Pushed { ability, caster: HERO, by: 15 * MILLION },
        Event::Finished { ability, caster: HERO, aim: FOE.into() },
        Event::Stopped { ability, caster: HERO, reason: StopReason::Failed, by: Some(FOE), message: Some("no".into()) },
        Event::Died { entity: FOE, by: Some(HERO), cause: Cause::Ability(AbilityId(0)) },
        Event::Revived { entity: FOE, by: None },
        Event::Made { entity: FOE, archetype: Some(ArchetypeId(0)), owner: Some(SeatId(2)) },
        Event::Despawned { entity: FOE },
        Event::Cue { cue: CueId(1), entity: None, at: Some([0, 7, 0]) },
        Event::Fate { entity: HERO, number: 250, ability, result: Err(refused) },
        Event::Standing(Standing::Won),
        Event::Applied { effect, holder: HERO, source: None, stacks: 1, fresh: true },
        Event::Started { ability, caster: HERO, aim: Aim::Nothing },
        Event::Stopped { ability, caster: HERO, reason: StopReason::Moved, by: None, message: None },
        Event::Died { entity: HERO, by: None, cause: Cause::Unknown },
        Event::Made { entity: EntityId(1 << 53 | 1), archetype: None, owner: None },
        Event::Cue { cue: CueId(0), entity: Some(FOE), at: None },
        Event::Fate { entity: HERO, number: 0, ability, result: Ok(()) },
        Event::Hit(Hit { target: FOE, raw: i64::MAX, amount: i64::MIN, landed: i64::MAX, ..Default::default() }),
    ]
}

pub fn summary() -> Summary {
    let guarded = |name: &str| vec![Guarded { name: name.into(), seen_by: SeenBy::All }];
    let hints =
        Hints { damages: true, applies: vec![EffectId(0)], removes_tagged: vec![TagId(0)], ..Default::default() };
    let ability = AbilityInfo {
        name: "Bolt".into(),
        targeting: Targeting::Enemy,
        range: Some(30 * MILLION),
        takes: vec![Choice { name: "power".into(), low: Some(1), high: Some(3), ..Default::default() }],
        costs: vec![Cost { amount: Some(MILLION), ..Default::default() }],
        requires: vec!["not now".into()],
        shares: vec![GroupId(0)],
        windup: Some(9 * MILLION),
        cancellable: true,
        hints,
        ..Default::default()
    };
    Summary {
        rate: 60,
        encounter: Some("Den".into()),
        arena: Some([[-MILLION; 2], [MILLION; 2]]),
        damage: Some(PoolId(0)),
        queue: 24,
        plans: true,
        stats: guarded("Might"),
        pools: guarded("Life"),
        tables: guarded("Grudge"),
        piles: guarded("hand"),
        links: vec!["team".into()],
        tags: vec!["Spell".into()],
        groups: vec!["Global".into()],
        roles: vec!["Hero".into()],
        questions: vec![QuestionInfo { name: "Bargain".into(), text: "Take it?".into() }],
        effects: vec![EffectInfo {
            name: "Stun".into(),
            seen_by: SeenBy::All,
            stuns_except: Some(vec![]),
            ..Default::default()
        }],
        abilities: vec![ability],
        archetypes: vec![ArchetypeInfo {
            name: "Duellist".into(),
            grants: vec![AbilityId(0)],
            playable: true,
            ..Default::default()
        }],
        ..Default::default()
    }
}

pub type Fact = (Scope, Key, Fields);

pub fn fact(scope: Scope, kind: u8, subject: u64, item: u64, value: impl Layout) -> Fact {
    (scope, Key { kind, subject, item, slot: 0 }, value.to_fields())
}

pub fn facts() -> Vec<Fact> {
    let public = Scope::Everyone;
    let fight =
        Fight { attempt: 2, standing: Standing::Running, since: 3_000, started: Some(3_000), ..Fight::default() };
    let pool = PoolState {
        value: 97_123_456,
        remainder: 41,
        since: TICK - 1,
        regen: 7_300_001,
        max: 100 * MILLION,
        ..Default::default()
    };
    let leeway = Some((4 * MILLION, 9 * MILLION));
    let cast = Cast {
        aim: FOE.into(),
        since: TICK - 1,
        clock: 1_250_000,
        length: Some(6 * MILLION),
        leeway,
        ..Default::default()
    };
    let walk = Motion {
        since: TICK,
        velocity: [60_000, -80_000],
        until: TICK + 5,
        to: [300_000, -400_000, 0],
        ..Default::default()
    };
    let effect = Effect {
        source: Some(FOE),
        stacks: 1,
        began: 9,
        applied: TICK,
        ends: Some(4_120_600_000),
        ..Default::default()
    };
    let mut second = fact(Scope::Side, ActorKind::Plan as u8, 3, 0, Plan { length: 2 * MILLION, ..Default::default() });
    second.1.slot = 1;
    vec![
        fact(public, RoomKind::Room as u8, 0, 0, RoomState { pace: MILLION, fight: Some(fight) }),
        fact(public, RoomKind::Named as u8, 0, 1, Named { entity: HERO, focus: Some(0) }),
        fact(
            public,
            RoomKind::Missile as u8,
            0,
            3,
            Missile { aim: HERO.into(), launched: TICK, lands: TICK + 9, ..Default::default() },
        ),
        fact(
            public,
            SeatKind::Seat as u8,
            2,
            0,
            Seat { role: Some(RoleId(0)), entity: Some(HERO), ..Default::default() },
        ),
        fact(
            public,
            SeatKind::Player as u8,
            2,
            0,
            Player { name: "Zoë of the Café".into(), connected: true, stand_in: true },
        ),
        fact(public, SeatKind::Meter as u8, 2, 0, Meter { damage: 12_345 * MILLION, deaths: 1, ..Default::default() }),
        fact(
            public,
            ActorKind::Entity as u8,
            3,
            0,
            Identity { archetype: Some(ArchetypeId(0)), owner: Some(SeatId(2)), ..Default::default() },
        ),
        fact(public, ActorKind::Stat as u8, 3, 0, -999_999_999_999_999_999),
        fact(public, ActorKind::Pool as u8, 3, 0, pool),
        fact(public, ActorKind::Link as u8, 3, 0, 1),
        fact(public, ActorKind::Effect as u8, 3, 0, effect),
        fact(public, ActorKind::Cast as u8, 3, 0, cast),
        fact(public, ActorKind::Motion as u8, 3, 0, walk),
        fact(public, ActorKind::Row as u8, 3, 300, 250_000),
        fact(
            Scope::Side,
            ActorKind::Plan as u8,
            3,
            0,
            Plan { length: 5 * MILLION, from_hand: true, ..Default::default() },
        ),
        second,
        fact(Scope::Seat, ActorKind::Grant as u8, 3, 0, 0),
        fact(Scope::Seat, ActorKind::Cooldown as u8, 3, 1, Charge { began: TICK, returns: moment(TICK + 3) }),
        fact(Scope::Seat, ActorKind::Cards as u8, 3, 0, Cards { count: 2, ..Default::default() }),
        fact(
            Scope::Seat,
            ActorKind::Prompt as u8,
            3,
            0,
            Prompt { low: -1, high: 3, due: TICK + 60, ..Default::default() },
        ),
    ]
}

/// The hash of these facts at a step and a tick, as a server works it out.
pub fn hash_of(facts: &[Fact], step: u64, tick: Tick) -> u64 {
    let shares = facts.iter().map(|(scope, key, fields)| fact::hash(*scope, key, fields));
    shares.fold(fact::hash_clock(step, tick), u64::wrapping_add)
}

/// A welcome with a snapshot, without its length.
pub fn opening() -> Vec<u8> {
    let mut out = Vec::new();
    let welcome =
        Welcome { version: 1, room: "hall".into(), seat: Some(SeatId(2)), last_number: 246, ..Default::default() };
    frame::put_welcome(&mut out, &welcome);
    frame::put_summary(&mut out, &summary());
    frame::put_snapshot(&mut out, STEP, TICK);
    frame::put_hash(&mut out, hash_of(&facts(), STEP, TICK));
    for (scope, key, fields) in facts() {
        frame::put_record(&mut out, frame::facts_tag(scope), |body| put_fact(body, &key, None, Some(&fields), TICK));
    }
    out
}

pub fn verdicts() -> [Verdict; 4] {
    let refused = Refused { reason: Refusal::Requires, requirement: Some((AbilityId(0), 0)) };
    [Verdict::Done, Verdict::Queued, Verdict::Refused(refused), Verdict::Forgotten]
}

/// The frame after [`opening`]: a pool changes, a cast ends, the side is forgotten, and a hidden hit is amended.
pub fn sequel() -> Vec<u8> {
    let (mut out, mut facts, now) = (Vec::new(), facts(), TICK + 2);
    frame::put_clock(&mut out, 3, 2);
    frame::put_record(&mut out, Tag::ForgetSide, |_| ());
    frame::put_record(&mut out, Tag::Verdicts, |body| {
        (247..).zip(verdicts()).for_each(|(number, verdict)| frame::put_verdict(body, number, verdict));
    });
    frame::put_record(&mut out, Tag::PublicFacts, |body| {
        for (_, key, fields) in
            facts.iter_mut().filter(|fact| [ActorKind::Pool as u8, ActorKind::Cast as u8].contains(&fact.1.kind))
        {
            let old = *fields;
            fields[0] -= 40 * MILLION;
            put_fact(body, key, Some(&old), Some(&*fields).filter(|_| key.kind == ActorKind::Pool as u8), now);
        }
    });
    facts.retain(|(scope, key, _)| *scope != Scope::Side && key.kind != ActorKind::Cast as u8);
    frame::put_hash(&mut out, hash_of(&facts, STEP + 3, now));
    frame::put_record(&mut out, Tag::Events, |body| events()[1].encode(now, now, body));
    frame::put_record(&mut out, Tag::Amends, |body| frame::put_amend(body, 0, &events()[0], now, now));
    out
}

/// A replica that has read these messages, and what the last of them brought.
pub fn replay(messages: &[&[u8]]) -> (Replica, Vec<Update>) {
    let (mut replica, mut updates) = (Replica::new(), Vec::new());
    for message in messages {
        updates.clear();
        replica.apply(message, &mut updates).unwrap();
    }
    (replica, updates)
}

/// A record with any tag, known or not.
pub fn record(tag: u64, body: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    frame::put_length(&mut out, tag as usize);
    frame::put_length(&mut out, body.len());
    out.extend(body);
    out
}

/// Writes a fact with its header in full.
pub fn put_fact(body: &mut Vec<u8>, key: &Key, old: Option<&Fields>, new: Option<&Fields>, now: Tick) {
    frame::FactWriter::default().put(body, key, old, new, now);
}
