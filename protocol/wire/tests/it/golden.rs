//! The vectors in `golden/`, which clients in other languages check too. `UPDATE_GOLDEN=1` writes them again.

use ledger_wire::frame::{self, tag};
use ledger_wire::*;
use serde_json::{Value, json};

use crate::samples::*;

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// As strings, since JSON's numbers do not hold 64 bits everywhere.
fn wide(numbers: &[i64]) -> Vec<String> {
    numbers.iter().map(i64::to_string).collect()
}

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
    frame::put_list(&mut message, tag::EVENTS, &body);
    assert_eq!(replay(&[&message]).1[1], Update::Event { tick: TICK - age, event: event.clone() });
    json!({ "hex": hex(&body), "frame_tick": TICK, "tick": TICK - age, "meaning": format!("{event:?}") })
}

fn server_vector(messages: &[&[u8]]) -> Value {
    let (replica, updates) = replay(messages);
    assert_eq!(updates.last(), Some(&Update::HashChecked { step: replica.step(), matched: true }));
    let facts = replica.facts().map(|(scope, key, fields)| {
        format!("{} {} {} {} {}: {}", scope as u8, key.kind, key.subject, key.item, key.slot, wide(fields).join(" "))
    });
    let reads = [0, 1, 4, 30].map(|ahead| {
        let (tick, me) = (replica.tick() + ahead, replica.at(replica.tick() + ahead).me().unwrap());
        json!({
            "tick": tick,
            "pool": me.damage_pool().unwrap().value,
            "cast_elapsed": me.cast().map(|cast| cast.elapsed_at(tick)),
            "cooldown": me.cooldown(AbilityId(0)),
            "position": me.position(),
            "spots": me.spots(),
        })
    });
    json!({
        "hex": hex(messages[messages.len() - 1]),
        "step": replica.step(),
        "tick": replica.tick(),
        "hash": replica.hash().to_string(),
        "facts": Vec::from_iter(facts),
        "own_entity": reads,
    })
}

#[test]
fn the_bytes_are_those_of_the_golden_file() {
    let mut close = Vec::new();
    Close::new(CloseCode::RoomFull, "full").encode(&mut close);
    assert_eq!(replay(&[&close[1..]]).1, [Update::Closed(Close::new(CloseCode::RoomFull, "full"))]);
    let vectors = json!({
        "client_messages": Vec::from_iter(client_messages().iter().map(client_vector)),
        "close": { "hex": hex(&close), "code": 11, "text": "full" },
        "events": Vec::from_iter((0..).zip(events()).map(event_vector)),
        "server_messages": [server_vector(&[&opening()]), server_vector(&[&opening(), &sequel()])],
        "summary": summary(),
    });
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/golden/v1.json");
    if std::env::var_os("UPDATE_GOLDEN").is_some() {
        std::fs::write(path, format!("{vectors:#}\n")).unwrap();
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
