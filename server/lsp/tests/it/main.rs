mod completion;
mod editor;
mod features;
mod random_edits;

use serde_json::{Value, json};

use self::editor::Editor;

const GAME: &str = "\
include \"parts/spells.ledger\"
sheet Loot from \"loot.csv\"
# How hard it hits.
stat Power default 10
pool Life max 100
damage Life
link pet
tags Fire
archetype Mage
  full Life
  grants Bolt
";
const SPELLS: &str = "\
effect Burning
  keep heat = 2
  every 1s
    deal self.heat to holder Fire
ability Bolt
  target one any
  let dose = clamp(Power, 1, 50)
  deal dose to target
  apply Burning to target with heat = dose
  apply (pick Loot by weight)
";
const PLAYS: &str = "\
catalog game.ledger
play \"a bolt burns\"
  make ann Mage
  act ann Bolt at ann
  expect ann has Burning
";
const PARTS: &str = "parts/spells.ledger";

fn game() -> Editor {
    let sheet = "\u{FEFF}item;weight\r\n\"Burning\";1\r\n";
    let editor = Editor::new(&[("game.ledger", GAME), (PARTS, SPELLS), ("game.play", PLAYS), ("loot.csv", sheet)]);
    editor.open(PARTS);
    editor
}

fn position(text: &str, offset: usize) -> Value {
    let (before, line) = (&text[..offset], text[..offset].rsplit('\n').next().unwrap());
    json!({ "line": before.matches('\n').count(), "character": line.encode_utf16().count() })
}

/// Asks about the place where `words` first occur in a file.
fn ask(editor: &mut Editor, method: &str, path: &str, words: &str, more: Value) -> Result<Value, String> {
    let at = position(&editor.texts[path], editor.texts[path].find(words).unwrap());
    let mut params =
        json!({ "textDocument": { "uri": editor.uri(path) }, "position": at, "range": { "start": at, "end": at } });
    params.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    editor.request(&format!("textDocument/{method}"), params)
}
