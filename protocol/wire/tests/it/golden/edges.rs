//! Vectors at the edges: every form of a number, what a later version may add, and what must be rejected.

use ledger_wire::fact::{ActorKind, Key, padded};
use ledger_wire::frame::{self, Tag};
use ledger_wire::*;
use serde_json::{Value, json};

use super::meaning::{hex, state, update};
use crate::samples::*;

const WIDEST: [u8; 10] = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1];

/// Commands whose integers take each length, at both its ends.
pub fn wide_commands() -> impl Iterator<Item = ClientMessage> {
    let numbers = [250, 251, 0xffff, 0x1_0000, 0xffff_ffff, 0x1_0000_0000, (1 << 53) + 1, u64::MAX];
    let times = [125, -126, 32_767, 32_768, -(1 << 31), 1 << 31, i64::MAX, i64::MIN];
    let intents = [
        Intent::act(AbilityId(u32::MAX), EntityId(u64::MAX)),
        Intent::Plan(Order::new(AbilityId(0), Aim::Nothing), None),
        Intent::Answer { question: None, value: -1 },
    ];
    let commands = numbers.into_iter().zip(times.map(Intent::Unplan)).chain((1..).zip(intents));
    commands.map(|(number, intent)| ClientMessage::Command { number, intent })
}

/// Each head byte, with mantissas of both signs, in a field that held `old` and a frame of `tick`.
pub fn numbers() -> Vec<Value> {
    const OLD: i64 = -1_234_567;
    let forms = (0x80..=0xffu8).map(|head| {
        let length = [0, 1, 2, 3, 4, 5, 6, 8][usize::from(head & 7)];
        let byte = if (head >> 3 ^ head >> 5) & 1 == 0 { 0x71 } else { 0x93 };
        [head].into_iter().chain((byte..).take(length)).collect()
    });
    let extremes = [i64::MIN, i64::MAX].map(|value| [&[0x87][..], &value.to_le_bytes()].concat());
    let vectors = [vec![0], vec![127]].into_iter().chain(extremes).chain(forms).map(|number| {
        let (mut message, key) = (Vec::new(), Key { kind: ActorKind::Stat as u8, ..Key::default() });
        frame::put_snapshot(&mut message, STEP, TICK);
        frame::put_record(&mut message, Tag::PublicFacts, |body| {
            put_fact(body, &key, None, Some(&padded(&[OLD])), TICK);
            body.extend([ActorKind::Stat as u8 * 4, 0, 0, 1].iter().chain(&number));
        });
        let value = padded(replay(&[&message]).0.facts().next().unwrap().2)[0];
        json!({ "hex": hex(&number), "old": OLD, "tick": TICK, "value": value })
    });
    vectors.collect()
}

/// Messages for a new replica, each with the state after it and the updates that it brings.
fn exchange(name: &str, messages: &[Vec<u8>]) -> Value {
    let mut replica = Replica::new();
    let messages = messages.iter().map(|message| {
        let mut updates = Vec::new();
        replica.apply(message, &mut updates).unwrap_or_else(|error| panic!("{name}: {error}"));
        let mut vector = state(&replica);
        (vector["hex"], vector["updates"]) = (hex(message).into(), updates.iter().map(update).collect());
        vector
    });
    json!({ "name": name, "messages": Vec::from_iter(messages) })
}

pub fn exchanges() -> Vec<Value> {
    let (stat, facts) = (ActorKind::Stat as u8 * 4, |body: &[u8]| record(Tag::PublicFacts as u64, body));
    let scopes = [9, 10, 11].map(|tag| record(tag, &[stat, 3, 0, 1, tag as u8])).concat();
    let (despawned, revived) = ([12 * 8, 1, 7], [10 * 8, 1, 8]);
    let unknown_event = [0xc6, 2, 9, 1, 9, 2, b'h', b'i'];
    let widest_key = [&[0xfe, 7][..], &WIDEST, &WIDEST, &WIDEST, &[0x80, 0x80, 0x80, 0x80, 8, 5]].concat();
    let mut close = Vec::new();
    Close::new(CloseCode::Other(900), "later").encode(&mut close);
    vec![
        exchange("an empty message, and empty records", &[vec![], [7, 9, 12, 13].map(|tag| record(tag, &[])).concat()]),
        exchange(
            "unknown records are skipped",
            &[[record(999, &[0xff; 130]), record(Tag::Clock as u64, &[1, 2]), record(0, &[]), record(14, &[1])]
                .concat()],
        ),
        exchange(
            "an unknown field is kept when another changes, and hashed",
            &[facts(&[stat, 3, 0, 0x81, 0x80, 0x40, 4, 5]), facts(&[stat, 3, 0, 1, 6])],
        ),
        exchange("an unknown kind of fact, with the widest key and the last field", &[facts(&widest_key)]),
        exchange(
            "a fact of zeros is held, a gone one is not, and a new one starts from zeros",
            &[
                facts(&[stat, 3, 0, 0, stat + 2, 3, 0, 1, 3, 8, 9]),
                facts(&[stat + 1, 3, 0, stat + 3, 3, 0, 1, stat + 1, 4, 0]),
                facts(&[stat + 2, 3, 0, 1, 1, 0xa1, 2]),
            ],
        ),
        exchange(
            "a repeat has the kind, item, slot and mask of the fact before it, or is gone as that one is",
            &[
                facts(&[stat + 2, 3, 7, 1, 5, 8, 9, 96, 10, 11, 127, 12, 13]),
                facts(&[stat + 2, 3, 7, 1, 4, 0xa1, 1, 96, 0xa1, 2]),
                facts(&[stat + 3, 4, 7, 1, 127]),
            ],
        ),
        exchange("a repeat's subject wraps", &[facts(&[&[stat][..], &WIDEST, &[0, 1, 5, 97, 6]].concat())]),
        exchange(
            "an empty clock is one step and one tick",
            &[record(Tag::Snapshot as u64, &[9, 4]), record(Tag::Clock as u64, &[])],
        ),
        exchange(
            "each scope has its own keys, a side is forgotten alone, and a snapshot forgets all",
            &[scopes, record(Tag::ForgetSide as u64, &[]), record(Tag::Snapshot as u64, &[9, 8])],
        ),
        exchange(
            "clocks add up, beyond a double",
            &[
                record(Tag::Snapshot as u64, &[&[0xff; 7][..], &[0x7f, 0xff, 0x7f]].concat()),
                record(Tag::Clock as u64, &[2, 1]),
            ],
        ),
        exchange("a wrong hash is no error", &[record(Tag::Hash as u64, &[1; 8])]),
        exchange(
            "an unknown event is skipped, but counted by amends, across records",
            &[[
                record(Tag::Snapshot as u64, &[20, 20]),
                record(Tag::Events as u64, &unknown_event),
                record(Tag::Events as u64, &[despawned, despawned].concat()),
                record(Tag::Amends as u64, &[&[1][..], &revived].concat()),
            ]
            .concat()],
        ),
        exchange(
            "an amendment to no event of its own message is ignored",
            &[record(Tag::Events as u64, &despawned), record(Tag::Amends as u64, &[&[0][..], &revived].concat())],
        ),
        exchange(
            "an event's unknown field and blob are ignored",
            &[record(Tag::Events as u64, &[12 * 8 + 4, 0x81, 0x80, 0x40, 7, 5, 1, 0xff])],
        ),
        exchange(
            "unknown codes keep their numbers",
            &[
                record(Tag::Verdicts as u64, &[&WIDEST[..], &[3, 2, 99]].concat()),
                record(Tag::Events as u64, &[15 * 8, 1, 9]),
                close.split_off(1),
            ],
        ),
    ]
}

pub fn rejected_server_messages() -> Vec<Value> {
    let (stat, facts) = (ActorKind::Stat as u8 * 4, |body: &[u8]| record(Tag::PublicFacts as u64, body));
    let cases = [
        ("a record has no length", vec![5]),
        ("a record is cut short", vec![5, 2, 1]),
        ("an unknown record is cut short", vec![99, 2, 1]),
        ("a varint is cut short", record(Tag::Clock as u64, &[1, 0x80])),
        ("a varint has 65 bits", record(Tag::Clock as u64, &[&WIDEST[..9], &[2, 0]].concat())),
        ("a varint has 11 bytes", record(Tag::Clock as u64, &[&[0x80; 10][..], &[0, 0]].concat())),
        ("a hash has 7 bytes", record(Tag::Hash as u64, &[0; 7])),
        ("a hash has 9 bytes", record(Tag::Hash as u64, &[0; 9])),
        ("a fact's kind is 256", facts(&[0x80, 8, 0, 0, 0])),
        ("a record's first fact is a repeat", [facts(&[stat, 3, 0, 1, 5]), facts(&[96, 5])].concat()),
        ("a fact has no fields", facts(&[stat, 3, 0])),
        ("a fact has a 33rd field", facts(&[stat, 3, 0, 0x80, 0x80, 0x80, 0x80, 0x10, 1])),
        ("a mantissa is cut short", facts(&[stat, 3, 0, 1, 0x83, 1, 2])),
        ("a verdict is cut short", record(Tag::Verdicts as u64, &[1, 3, 2])),
        ("an event's blob is cut short", record(Tag::Events as u64, &[8 * 8 + 4, 0, 3, b'n', b'o'])),
        ("a hit's tag is cut short", record(Tag::Events as u64, &[8 + 4, 0, 1, 0x80])),
        ("bytes follow a structure", record(Tag::Close as u64, &[0, 0, 0])),
        ("a text is not UTF-8", record(Tag::Close as u64, &[0, 1, 0xff])),
        ("a text's length lies", record(Tag::Close as u64, &[&[0, 253][..], &[0x7f; 8]].concat())),
        ("a uint starts with 255", record(Tag::Close as u64, &[255, 0])),
        ("an option starts with 2", record(Tag::Welcome as u64, &[1, 0, 2, 0, 0, 0])),
        ("an entry of extras is cut short", record(Tag::Extras as u64, &[1, 0, 3, 1])),
        ("a summary is cut short", record(Tag::Summary as u64, &[60, 0])),
    ];
    Vec::from_iter(cases.map(|(name, bytes)| {
        assert!(matches!(Replica::new().apply(&bytes, &mut Vec::new()), Err(WireError::Malformed(_))), "{name}");
        json!({ "name": name, "hex": hex(&bytes) })
    }))
}

/// Length prefixes that a client refuses before any more bytes come.
pub fn rejected_lengths() -> Vec<Value> {
    let cases = [("a byte over 64 MiB", [0x81, 0x80, 0x80, 0x20]), ("a length of over four bytes", [0x80; 4])];
    Vec::from_iter(cases.map(|(name, bytes)| {
        let mut splitter = Splitter::for_server_messages();
        splitter.push(&bytes);
        assert!(matches!(splitter.next_message(), Err(WireError::TooLarge { .. })), "{name}");
        json!({ "name": name, "hex": hex(&bytes) })
    }))
}

/// With the code that a server closes with.
pub fn rejected_client_messages() -> Vec<Value> {
    let cases: [(&str, &[u8], _); 6] = [
        ("an empty message", &[], CloseCode::Malformed),
        ("an unknown message", &[9], CloseCode::Malformed),
        ("an unknown intent", &[1, 1, 99], CloseCode::Malformed),
        ("bytes follow a message", &[2, 0], CloseCode::Malformed),
        ("a bool is 2", &[0, 1, 1, b'a', 0, 0, 2, 0, 0, 0, 0, 0, 0, 0], CloseCode::Malformed),
        ("a hello of version 2", &[0, 2, 0xff], CloseCode::Version),
    ];
    Vec::from_iter(cases.map(|(name, bytes, code)| {
        assert_eq!(ClientMessage::decode(bytes).map_err(|error| Close::from(error).code), Err(code), "{name}");
        json!({ "name": name, "hex": hex(bytes), "close": code })
    }))
}

/// Messages to apply after the opening message, each with whether effect 0 then persists.
pub fn extras() -> Vec<Value> {
    let persists = [1, 0, 3, 1, 1, 1];
    let vectors: [(&str, &[u8], bool); 6] = [
        ("a known field", &persists, true),
        ("an unknown field is skipped", &[1, 0, 8, 0x80, 1, 2, 0xff, 0xff, 1, 1, 1], true),
        ("an unknown list is skipped", &[&[0x80, 2, 0, 2, 0xff, 0xff][..], &persists].concat(), true),
        ("an unknown id is skipped", &[&[1][..], &WIDEST, &[1, 0xff], &persists].concat(), true),
        ("each list numbers its own fields", &[9, 0, 3, 1, 1, 1], false),
        ("a field that is left out has its default", &[1, 0, 0], false),
    ];
    let vector = |(name, body, persists): (&str, &[u8], bool)| {
        let (message, mut expected) = (record(Tag::Extras as u64, body), summary());
        expected.effects[0].persists = persists;
        assert_eq!(replay(&[&opening(), &message]).0.summary(), &expected, "{name}");
        json!({ "name": name, "hex": hex(&message), "persists": persists })
    };
    vectors.map(vector).into()
}
