//! Vectors for what a client works out by itself: extrapolation, and the spots on a timeline.

use ledger_wire::fact::{ActorKind, Layout, Scope, SeatKind};
use ledger_wire::frame;
use ledger_wire::*;
use serde_json::{Value, json};

use super::meaning::{hex, reading};
use crate::samples::*;

const M: Micros = MILLION;

/// Of one kind and item, in slots from 0.
fn own<T: Layout>(kind: u8, item: u64, values: impl IntoIterator<Item = T>) -> Vec<Fact> {
    let mut facts = Vec::from_iter(values.into_iter().map(|value| fact(Scope::Everyone, kind, HERO.0, item, value)));
    (0..).zip(&mut facts).for_each(|(slot, fact)| fact.1.slot = slot);
    facts
}

/// A first message in which the client's own entity has just these facts, and whose one ability has two charges.
fn scene(own: Vec<Fact>) -> Vec<u8> {
    let mut summary = summary();
    summary.abilities[0].charges = 2;
    let mut out = Vec::new();
    frame::put_welcome(&mut out, &Welcome { version: 1, seat: Some(SeatId(2)), ..Default::default() });
    frame::put_summary(&mut out, &summary);
    frame::put_snapshot(&mut out, STEP, TICK);
    let seated =
        facts().into_iter().filter(|fact| [SeatKind::Seat as u8, ActorKind::Entity as u8].contains(&fact.1.kind));
    frame::put_record(&mut out, frame::Tag::PublicFacts, |body| {
        seated.chain(own).for_each(|(_, key, fields)| put_fact(body, &key, None, Some(&fields), TICK));
    });
    out
}

/// The last of `aheads` must show what is expected, which was worked out by hand.
fn vector(name: &str, own: Vec<Fact>, aheads: &[Tick], (field, expected): (&str, Value)) -> Value {
    let message = scene(own);
    let replica = replay(&[&message]).0;
    let reads = Vec::from_iter(aheads.iter().map(|ahead| reading(replica.at(TICK + ahead))));
    assert_eq!(reads[reads.len() - 1][field], expected, "{name}");
    json!({ "name": name, "hex": hex(&message), "own_entity": reads })
}

fn cast(elapsed: Micros, clock: Micros, length: Option<Micros>, then: Micros) -> Cast {
    Cast { since: TICK, elapsed, clock, length, then, ..Default::default() }
}

pub fn extrapolation() -> Vec<Value> {
    let pool = |name, [value, remainder, regen, max]: [i64; 4], aheads: &[Tick], expected: i64| {
        let line = PoolState { value, remainder, since: TICK, regen, max, ..Default::default() };
        vector(name, own(ActorKind::Pool as u8, 0, [line]), aheads, ("pool", json!(expected)))
    };
    let casting = |name, cast: Cast, left: Micros| {
        vector(name, own(ActorKind::Cast as u8, 0, [cast]), &[0, 1, 3, 10], ("cast_left", json!(left)))
    };
    let walk = |name, aheads: &[Tick], expected: Point| {
        let (from, to) = ([-M, M, 7], [-1_333_333, 1_250_000, 9]);
        let walk =
            Motion { from, to, since: TICK - 1, until: TICK + 4, velocity: [-70_001, 52_501], ..Default::default() };
        vector(name, own(ActorKind::Motion as u8, 0, [walk]), aheads, ("position", json!(expected)))
    };
    let cooling = |name, own_returns: &[Micros], shared_returns: &[Micros], expected: Tick| {
        let charge = |&after: &Micros| Charge { began: TICK, returns: moment(TICK) + after };
        let charges = [(0, own_returns), (1, shared_returns)];
        let facts =
            charges.map(|(item, returns)| own(ActorKind::Cooldown as u8, item, returns.iter().map(charge))).concat();
        vector(name, facts, &[20, 5, 4, 1, 0], ("cooldown", json!(expected)))
    };
    let effect = |ends| Effect { stacks: 1, began: TICK, applied: TICK, ends, ..Default::default() };
    let effects = [None, Some(moment(TICK + 2)), Some(moment(TICK + 5) + M / 2)].map(effect);
    vec![
        pool("a pool fills to its max", [99 * M, 0, 7 * M, 100 * M], &[0, 1, 8, 9], 100 * M),
        pool("a pool drains to 0", [M, 59, -7 * M, 100 * M], &[0, 1, 8, 9], 0),
        pool("a half rounds up", [5, 28, 1, M], &[0, 1, 2], 6),
        pool("a pool beyond a double", [(1 << 56) + 1, 0, 60, 1 << 57], &[0, 1, 2], (1 << 56) + 3),
        casting("a windup ends, and its channel is to come", cast(M, 1_250_000, Some(6 * M), 4 * M), 4 * M),
        casting("a cast that was pushed back, on a slow clock", cast(0, 333_333, Some(6 * M), 0), 2_666_670),
        casting("a cast on a stopped clock", cast(2 * M, 0, Some(6 * M), 0), 4 * M),
        casting("an open channel", cast(2 * M, M, None, 0), 0),
        walk("a walk keeps its height", &[0, 3], [-1_280_004, 1_210_004, 7]),
        walk("a walk arrives exactly", &[100, 4], [-1_333_333, 1_250_000, 9]),
        vector(
            "effects",
            own(ActorKind::Effect as u8, 0, effects),
            &[0, 2, 3],
            ("effects_left", json!([null, 0, 2_500_000])),
        ),
        cooling("one charge of two is out", &[5 * M], &[], 0),
        cooling("both charges are out", &[5 * M, 10 * M], &[], 5),
        cooling("a spent charge has come back", &[-M, 10 * M], &[], 0),
        cooling("a shared cooldown outlasts a charge", &[2 * M, 10 * M], &[7 * M], 7),
        cooling("a thousandth of a tick is forgiven", &[], &[4 * M + 1_000], 4),
        cooling("more than a thousandth is not", &[], &[4 * M + 1_001], 5),
    ]
}

pub fn spots() -> Vec<Value> {
    let plan = |length| Plan { length, ..Default::default() };
    let loose = |length, least, most| Plan { length, leeway: Some((least, most)), ..Default::default() };
    let mut running = cast(3 * M / 2, M, Some(4 * M), 0);
    let firm = Some(running);
    running.leeway = Some((2 * M, 7 * M));
    let case = |name, cast: Option<Cast>, plans: &[Plan], spots: &[f64]| {
        let facts =
            [own(ActorKind::Cast as u8, 0, cast), own(ActorKind::Plan as u8, 0, plans.iter().copied())].concat();
        vector(name, facts, &[9, 2, 1, 0], ("spots", spots.iter().copied().map(to_micros).collect()))
    };
    vec![
        case("an empty timeline", None, &[], &[0.0]),
        case("the ends of entries", None, &[plan(2 * M), plan(0), plan(M / 2)], &[0.0, 2.0, 2.5]),
        case("nothing goes before a running cast", firm, &[plan(M)], &[2.5, 3.5]),
        case("an open channel has no length", Some(cast(M, M, None, 0)), &[plan(M)], &[0.0, 1.0]),
        case("a channel to come is part of its cast", Some(cast(0, M, Some(M), 3 * M)), &[], &[4.0]),
        case("a cancellable plan is cut short", None, &[loose(4 * M, 2 * M, 9 * M)], &[0.0, 2.0, 3.0, 4.0]),
        case("or drawn out into the next", None, &[loose(M, M, 3 * M), plan(5 * M)], &[0.0, 1.0, 2.0, 3.0, 6.0]),
        case("but no further", None, &[loose(M, M, 9 * M), plan(2 * M), plan(3 * M)], &[0.0, 1.0, 2.0, 3.0, 6.0]),
        case("nor into a cancellable", None, &[loose(M, M, 9 * M), loose(3 * M, 3 * M, 3 * M)], &[0.0, 1.0, 4.0]),
        case("only whole ticks", None, &[plan(M / 2), loose(3 * M, M, 3 * M)], &[0.0, 0.5, 2.0, 3.0, 3.5]),
        case("a running cast began before now", Some(running), &[plan(9 * M)], &[1.0, 2.0, 2.5, 3.0, 4.0, 5.0, 11.5]),
    ]
}
