use ledger_content::GAMES;
use serde_json::json;

use crate::Editor;

const ODD: [&str; 18] = [
    "",
    "(",
    ")",
    ".",
    "\"",
    "#",
    "\n",
    "\n  ",
    "\r\n",
    "\r",
    " ",
    "é",
    "e\u{301}",
    "😀",
    "\u{2028}",
    "\u{200B}",
    "\u{FEFF}",
    "__cursor__",
];
const METHODS: [&str; 10] = [
    "completion",
    "hover",
    "definition",
    "references",
    "prepareRename",
    "rename",
    "documentSymbol",
    "semanticTokens/full",
    "formatting",
    "codeAction",
];

#[test]
fn no_edit_and_no_position_makes_the_server_panic() {
    let mut random = fastrand::Rng::with_seed(17);
    for game in GAMES.iter().filter(|game| ["rpg", "dungeon", "card-timeline"].contains(&game.name)) {
        let mut editor = Editor::new(game.files);
        game.files
            .iter()
            .filter(|(path, _)| !path.ends_with(".py") && !path.ends_with(".svg"))
            .for_each(|(path, _)| editor.open(path));
        for _ in 0..300 {
            let (path, original) = game.files[random.usize(..game.files.len())];
            let mut text = if random.bool() { original.to_owned() } else { editor.texts[path].clone() };
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(..12));
            let from = original.floor_char_boundary(random.usize(..original.len()));
            let copied = &original[from..original.floor_char_boundary(from + random.usize(..40))];
            text.replace_range(start..end, if random.bool() { copied } else { ODD[random.usize(..ODD.len())] });
            let line = if random.bool() { text[..start].matches('\n').count() } else { random.usize(..400) };
            editor.change(path, text);
            for method in METHODS.iter().filter(|_| random.bool()).collect::<Vec<_>>() {
                let at = json!({ "line": line, "character": random.usize(..40) });
                let params = json!({
                    "textDocument": { "uri": editor.uri(path) },
                    "position": at,
                    "range": { "start": at, "end": at },
                    "context": { "includeDeclaration": true, "diagnostics": [] },
                    "newName": "Other",
                });
                let answer = editor.request(&format!("textDocument/{method}"), params);
                assert!(answer.is_ok() || *method == "rename", "{method}: {answer:?}");
            }
            if random.u8(..3) == 0 {
                game.files
                    .iter()
                    .filter(|(path, _)| path.ends_with(".ledger"))
                    .for_each(|(path, text)| editor.change(path, text.to_string()));
            }
        }
    }
}

#[test]
fn a_bad_request_gets_an_error_and_the_server_goes_on() {
    let mut editor = crate::game();
    assert!(editor.request("textDocument/hover", json!({ "position": "here" })).is_err());
    assert!(editor.request("textDocument/unheardOf", json!(null)).unwrap_err().contains("no method"));
    editor.clean(crate::PARTS);
}
