use serde_json::json;

use crate::{PARTS, PLAYS, SPELLS, game, position};

#[test]
fn completion_offers_what_fits_and_not_the_rest() {
    let mut editor = game();
    editor.open("game.play");
    // The text goes at the end of the ability, or of the play.
    for (path, typed, offered, left_out) in [
        (PARTS, "  apply Bu‸", "Burning", "Bolt Power"),
        (PARTS, "  ‸", "deal windup", "lasts scale stat"),
        (PARTS, "  deal ‸", "Power dose target min", "source event Burning"),
        (PARTS, "  deal min(1, target.‸", "Power Life pet radius", "dose min"),
        (PARTS, "  deal max(Po‸)", "Power", "Burning"),
        (PARTS, "  deal max(clamp(1, ‸))", "Power", "Burning"),
        (PARTS, "  deal stacks(‸)", "target", "Power"),
        (PARTS, "define mean(a, b) = (a + b) / 2\nability X\n  deal mean(‸)", "Power", "deal"),
        (PARTS, "  deal 5 ‸", "to", "Power"),
        (PARTS, "  deal 5 to ‸ Fire", "target pet all", "Power"),
        (PARTS, "  deal 5 to target ‸", "Fire", "Power"),
        (PARTS, "  costs ‸", "Life", "Power"),
        (PARTS, "  deal Loot(Burning).‸", "weight", "Power"),
        (PARTS, "  apply Burning with ‸", "heat", "Power"),
        (PARTS, "  target one ‸", "enemy ally", "point"),
        (PARTS, "oops (\n‸", "effect stat", "deal"),
        (PARTS, "effect X\n  ‸", "lasts Power before", "deal windup"),
        (PARTS, "effect X\n  after ‸", "Damage Died", "Power"),
        (PARTS, "effect X\n  after Applied ‸", "of Burning", "Bolt"),
        (PARTS, "effect X\n  before Damage of holder\n    scale event.‸", "amount", "landed"),
        (PARTS, "  # apply ‸", "", "Burning"),
        ("game.play", "  ‸", "expect why advance", "repeat"),
        ("game.play", "  make bo ‸", "Mage", "Bolt"),
        ("game.play", "  act ann ‸", "Bolt", "Mage Power"),
        ("game.play", "  expect ann ‸", "has idle", "Power"),
    ] {
        let text = format!("{}{typed}\n", if path == PARTS { SPELLS } else { PLAYS });
        let at = position(&text, text.find('‸').unwrap());
        editor.change(PARTS, SPELLS.into());
        editor.change(path, text.replace('‸', ""));
        let params = json!({ "textDocument": { "uri": editor.uri(path) }, "position": at });
        let items = editor.request("textDocument/completion", params).unwrap();
        let labels = Vec::from_iter(items.as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap()));
        assert!(offered.split_whitespace().all(|word| labels.contains(&word)), "{typed}: {labels:?}");
        assert!(!left_out.split_whitespace().any(|word| labels.contains(&word)), "{typed}: {labels:?}");
    }
}
