//! A map, and how far bodies get on it.

use ledger_wire::fact::{RoomKind, Scope};
use ledger_wire::*;
use serde_json::{Value, json};

use super::hex;
use crate::samples::*;

pub fn vectors() -> Vec<Value> {
    let at = |x: i64, y: i64| [x * MILLION, y * MILLION];
    let door = |name: &str, x| DoorInfo { name: name.into(), ends: [at(x, 7), at(x, 9)] };
    let map = MapInfo {
        name: "Yard".into(),
        edge: Some([at(-20, -20), at(20, 20)]),
        walls: vec![vec![at(4, -2), at(4, 2)], vec![at(-2, -12), at(2, -8)]],
        blocks: vec![vec![at(-6, -1), at(-8, -1), at(-8, 1), at(-6, 1)]],
        pillars: vec![Pillar { centre: at(0, 5), radius: MILLION }],
        doors: vec![door("Open", 2), door("Shut", 5)],
    };
    let mut summary = Summary { map: Some(map), vision: Some(StatId(0)), ..summary() };
    let (length, breadth) = (6 * MILLION, 90 * MILLION);
    summary.abilities[0].areas.push(AreaInfo {
        shape: AreaShape::Cone,
        length,
        breadth,
        hostile: true,
        ..Default::default()
    });
    let mut message = Vec::new();
    frame::put_welcome(&mut message, &Welcome { version: PROTOCOL_VERSION, ..Default::default() });
    frame::put_summary(&mut message, &summary);
    frame::put_snapshot(&mut message, 0, 0);
    let (scope, key, fields) = fact(Scope::Everyone, RoomKind::Door as u8, 0, 0, 1);
    frame::put_record(&mut message, frame::facts_tag(scope), |body| put_fact(body, &key, None, Some(&fields), 0));

    let obstacles = replay(&[&message]).0.view().obstacles([0.0; 2], 30.0);
    let lines = [
        ("a wall", [0.0, 0.0], [10.0, 0.0], 0.5, 3.5),
        ("a wall's end", [0.0, 2.6], [10.0, 2.6], 1.0, 3.2),
        ("past a wall's end", [0.0, 2.5], [10.0, 2.5], 0.5, 10.0),
        ("along a wall", [3.5, -1.0], [3.5, 1.0], 0.5, 2.0),
        ("away from a wall", [3.5, 0.0], [1.5, 0.0], 0.5, 2.0),
        ("into a wall that it touches", [3.5, 0.0], [9.0, 0.0], 0.5, 0.0),
        ("a slanted wall", [0.0, -5.0], [0.0, -15.0], 0.5, 4.292893),
        ("a slanted wall's near end", [2.5, -5.0], [2.5, -15.0], 1.0, 2.133975),
        ("a block's closing side", [0.0, 0.0], [-10.0, 0.0], 0.0, 6.0),
        ("a pillar", [0.0, 0.0], [0.0, 10.0], 0.5, 3.5),
        ("an open door and then a closed one", [0.0, 8.0], [10.0, 8.0], 0.5, 4.5),
        ("the edge", [10.0, 0.0], [30.0, 0.0], 1.0, 9.0),
        ("no way at all", [1.0, 1.0], [1.0, 1.0], 1.0, 0.0),
    ];
    let lines = lines.map(|(name, from, to, radius, reach): (_, _, _, f64, f64)| {
        assert_eq!(to_micros(obstacles.reach(from, to, radius)), to_micros(reach), "{name}");
        let [from, to] = [from, to].map(|end| end.map(to_micros));
        json!({ "name": name, "from": from, "to": to, "radius": to_micros(radius), "reach": to_micros(reach) })
    });
    vec![json!({ "hex": hex(&message), "lines": lines, "areas": summary.abilities[0].areas })]
}
