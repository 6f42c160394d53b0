//! The vectors in `golden/`, which clients in other languages check too. `UPDATE_GOLDEN=1` writes them again.

mod edges;
mod meaning;
mod obstacles;
mod time;

use ledger_wire::frame::{self, Tag};
use ledger_wire::*;
use serde_json::{Map, Value, json};

use self::meaning::hex;
use crate::samples::*;

const ABOUT: &str = "Vectors for version 1 of Ledger's protocol, which docs/clients/protocol.md explains. \
    An integer of magnitude 2^53 or more is a decimal string, as is every hash.";

fn client_vector(message: &ClientMessage) -> Value {
    let mut bytes = Vec::new();
    message.encode(&mut bytes);
    assert_eq!(ClientMessage::decode(&bytes[1..]).as_ref(), Ok(message));
    json!({ "hex": hex(&bytes), "message": message })
}

fn event_vector((age, event): (u64, Event)) -> Value {
    let (mut body, mut message) = (Vec::new(), Vec::new());
    event.encode(TICK - age, TICK, &mut body);
    frame::put_snapshot(&mut message, STEP, TICK);
    frame::put_list(&mut message, Tag::Events, &body);
    assert_eq!(replay(&[&message]).1[1], Update::Event { tick: TICK - age, event: event.clone() });
    json!({ "hex": hex(&body), "frame_tick": TICK, "tick": TICK - age, "event": meaning::event(&event) })
}

fn server_vector(messages: &[&[u8]]) -> Value {
    let (replica, updates) = replay(messages);
    assert_eq!(updates.last(), Some(&Update::HashChecked { step: replica.step(), matched: true }));
    let mut vector = meaning::state(&replica);
    vector["hex"] = hex(messages[messages.len() - 1]).into();
    vector["updates"] = updates.iter().map(meaning::update).collect();
    vector["welcome"] = json!(replica.welcome());
    vector["room"] = meaning::room(replica.view());
    vector["own_entity"] = json!([0, 1, 4, 30].map(|ahead| meaning::reading(replica.at(replica.tick() + ahead))));
    vector
}

fn codes() -> Value {
    macro_rules! lists {
        ($($list:ident)*) => {
            json!({ $(stringify!($list): Map::from_iter($list::ALL.iter().map(|it| (it.name().into(), json!(it))))),* })
        };
    }
    lists!(CloseCode Refusal StopReason Removal Standing Targeting SeenBy)
}

/// A line for each vector.
fn lay_out(vectors: &Value) -> String {
    let sections = vectors.as_object().unwrap().iter().map(|(name, section)| match section.as_array() {
        Some(list) => {
            format!("  {name:?}: [\n    {}\n  ]", Vec::from_iter(list.iter().map(Value::to_string)).join(",\n    "))
        }
        None => format!("  {name:?}: {section}"),
    });
    format!("{{\n{}\n}}\n", Vec::from_iter(sections).join(",\n"))
}

#[test]
fn the_bytes_are_those_of_the_golden_file() {
    let mut close = Vec::new();
    Close::new(CloseCode::RoomFull, "full").encode(&mut close);
    assert_eq!(replay(&[&close[1..]]).1, [Update::Closed(Close::new(CloseCode::RoomFull, "full"))]);
    let sent = client_messages().into_iter().chain(edges::wide_commands());
    let mut vectors = json!({
        "about": ABOUT,
        "client_messages": Vec::from_iter(sent.map(|message| client_vector(&message))),
        "codes": codes(),
        "exchanges": edges::exchanges(),
        "extras": edges::extras(),
        "extrapolation": time::extrapolation(),
        "numbers": edges::numbers(),
    "obstacles": obstacles::vectors(),
        "rejected_client_messages": edges::rejected_client_messages(),
        "rejected_lengths": edges::rejected_lengths(),
        "rejected_server_messages": edges::rejected_server_messages(),
        "spots": time::spots(),
        "close": { "hex": hex(&close), "code": 11, "text": "full" },
        "events": Vec::from_iter((0..).zip(events()).map(event_vector)),
        "server_messages": [server_vector(&[&opening()]), server_vector(&[&opening(), &sequel()])],
        "summary": summary(),
    });
    meaning::widen(&mut vectors);
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/golden/v1.json");
    if std::env::var_os("UPDATE_GOLDEN").is_some() {
        std::fs::write(path, lay_out(&vectors)).unwrap();
    }
    let golden: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    for (section, made) in vectors.as_object().unwrap() {
        assert_eq!(made, &golden[section], "{section}");
    }
}

#[test]
fn a_frame_yields_its_verdicts_and_its_events_as_amended() {
    let (replica, updates) = replay(&[&opening(), &sequel()]);
    let verdicts = (247..).zip(verdicts()).map(|(number, verdict)| Update::Verdict { number, verdict });
    let rest = [
        Update::Event { tick: TICK + 2, event: events().remove(0) },
        Update::HashChecked { step: STEP + 3, matched: true },
    ];
    assert_eq!(updates, Vec::from_iter(verdicts.chain(rest)));
    assert_eq!((replica.summary(), &*replica.view().me().unwrap().name()), (&summary(), "Zoë of the Café"));
}

#[test]
fn a_hello_may_end_in_flags_of_which_unknown_ones_are_ignored() {
    let mut hello = Hello::join("hall", "Ada");
    let (mut plain, mut flagged) = (Vec::new(), Vec::new());
    ClientMessage::from(hello.clone()).encode(&mut plain);
    hello.can_move = true;
    ClientMessage::from(hello.clone()).encode(&mut flagged);
    assert_eq!(flagged[1..], [&plain[1..], &[1]].concat());
    for (flags, can_move) in [(1, true), (2, false), (3, true)] {
        hello.can_move = can_move;
        assert_eq!(ClientMessage::decode(&[&plain[1..], &[flags]].concat()), Ok(hello.clone().into()));
    }
}
