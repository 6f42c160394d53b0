use serde_json::{Value, json};

use crate::{Editor, PARTS, PLAYS, SPELLS, ask, game};

/// Each location as `file:line`.
fn places(locations: &Value) -> Vec<String> {
    let place = |it: &Value| {
        format!(
            "{}:{}",
            it["uri"].as_str().unwrap().rsplit('/').next().unwrap(),
            it["range"]["start"]["line"].as_u64().unwrap() + 1
        )
    };
    locations.as_array().unwrap().iter().map(place).collect()
}

/// Returns an ASCII file with a workspace edit applied.
fn edited(editor: &Editor, path: &str, edit: &Value) -> String {
    let mut lines = Vec::from_iter(editor.texts[path].split('\n').map(String::from));
    for edit in edit["changes"][editor.uri(path)].as_array().into_iter().flatten().rev() {
        let at = |end: &str, part: &str| edit["range"][end][part].as_u64().unwrap() as usize;
        lines[at("start", "line")]
            .replace_range(at("start", "character")..at("end", "character"), edit["newText"].as_str().unwrap());
    }
    lines.join("\n")
}

#[test]
fn errors_follow_the_typing_across_includes_and_go_when_mended() {
    let mut editor = game();
    editor.clean(PARTS);
    editor.change(PARTS, SPELLS.replace("ability Bolt", "ability Bolts").replace("  deal dose", "  deal é + dos"));
    assert_eq!(editor.diagnostic("game.ledger", "no ability named `Bolt`")["range"]["start"]["line"], 10);
    let error = editor.diagnostic(PARTS, "did you mean `dose`?");
    assert_eq!(
        error["range"],
        json!({ "start": { "line": 7, "character": 11 }, "end": { "line": 7, "character": 14 } })
    );
    editor.change(PARTS, SPELLS.into());
    editor.diagnostic("game.ledger", "the link `pet` is never used");
    editor.clean(PARTS);
}

#[test]
fn a_sheet_that_another_program_saves_is_checked() {
    let mut editor = game();
    editor.clean(PARTS);
    editor.save("loot.csv", "item,weight\nBurning,1\nFreezing,2\n");
    assert_eq!(editor.diagnostic("loot.csv", "Freezing")["range"]["start"]["line"], 2);
}

#[test]
fn a_failing_play_and_an_answer_are_shown_on_their_lines_and_an_endless_play_holds_nothing_up() {
    let mut editor = game();
    editor.open("game.play");
    editor.change(
        "game.play",
        format!("{PLAYS}  set Life 100 on ann\n  apply Burning to ann with heat = 0\n  advance 1000000h\n"),
    );
    ask(&mut editor, "hover", "game.play", "Mage", Value::Null).unwrap();
    editor.change("game.play", format!("{PLAYS}  why ann.Power\n  expect ann.Life = 1\n"));
    assert_eq!(editor.diagnostic("game.play", "ann.Life is 90, but should be 1")["range"]["start"]["line"], 6);
    assert_eq!(editor.diagnostic("game.play", "base 10 by default")["severity"], 3);
}

#[test]
fn a_warning_stands_only_if_every_catalog_with_the_file_gives_it() {
    let files = [
        ("common.ledger", "tags Used Spare\n"),
        ("a.ledger", "include \"common.ledger\"\n"),
        ("b.ledger", "include \"common.ledger\"\nability X\n  tagged Used\n"),
    ];
    let mut editor = Editor::new(&files);
    editor.open("a.ledger");
    assert!(editor.diagnostic("common.ledger", "never used")["message"].as_str().unwrap().contains("`Spare`"));
}

#[test]
fn definitions_and_references_are_found_in_a_file_with_errors() {
    let mut editor = game();
    editor.change(PARTS, format!("{SPELLS}  deal ( nonsense\n"));
    for (path, words, declared) in [
        (PARTS, "Power", "game.ledger:4"),
        (PARTS, "dose to", "spells.ledger:7"),
        (PARTS, "heat = dose", "spells.ledger:2"),
        ("game.play", "ann has", "game.play:3"),
        ("game.ledger", "parts/", "spells.ledger:1"),
    ] {
        assert_eq!(places(&ask(&mut editor, "definition", path, words, Value::Null).unwrap()), [declared]);
    }
    let found = ask(&mut editor, "references", PARTS, "Burning", json!({ "context": { "includeDeclaration": false } }));
    assert_eq!(places(&found.unwrap()), ["game.play:5", "loot.csv:2", "spells.ledger:9"]);
}

#[test]
fn a_rename_reaches_plays_and_sheets_and_refuses_to_change_a_meaning() {
    let mut editor = game();
    let mut rename = |words, name| ask(&mut editor, "rename", PARTS, words, json!({ "newName": name }));
    for (words, name, why) in [
        ("Power", "Life", "already"),
        ("heat", "stacks", "built in"),
        ("Power", "two words", "not a name"),
        ("clamp", "x", "no name here"),
    ] {
        let result = rename(words, name);
        assert!(result.clone().unwrap_err().contains(why), "{result:?}");
    }
    let edit = rename("Burning", "Alight").unwrap();
    for path in [PARTS, "game.play", "loot.csv"] {
        assert_eq!(edited(&editor, path, &edit), editor.texts[path].replace("Burning", "Alight"));
    }
    editor.change(PARTS, SPELLS.replace("deal dose", "deal dose + Life"));
    let captured = ask(&mut editor, "rename", PARTS, "dose", json!({ "newName": "Life" }));
    assert!(captured.unwrap_err().contains("already means something"));
}

#[test]
fn a_rename_finds_a_sheet_of_any_name_and_refuses_to_change_what_a_cell_means() {
    let rename = |more: &str, sheet: &str| {
        let catalog = format!(
            "archetype Wolf\nsheet Harm from \"harm.txt\"\nstat Bite\n\
             effect Hurt\n  on apply\n    set base Bite Harm(archetype(holder)).n\n{more}"
        );
        let mut editor = Editor::new(&[("a.ledger", &*catalog), ("harm.txt", sheet)]);
        editor.open("a.ledger");
        let edit = ask(&mut editor, "rename", "a.ledger", "Wolf", json!({ "newName": "Bear" }));
        edit.map(|edit| edited(&editor, "harm.txt", &edit))
    };
    assert_eq!(rename("", "k,n\nWolf,30\n").unwrap(), "k,n\nBear,30\n");
    assert!(rename("effect Wolf\n", "k,n\nWolf,30\n").unwrap_err().contains("may mean the effect too"));
    assert!(rename("", "k,n\nBear,30\n").unwrap_err().contains("already has `Bear`"));
}

#[test]
fn a_save_finds_a_new_catalog_that_includes_the_file() {
    let mut editor = Editor::new(&[("part.ledger", "effect Might\n  Power + 1\n")]);
    editor.open("part.ledger");
    editor.diagnostic("part.ledger", "Power");
    editor.save("game.ledger", "include \"part.ledger\"\nstat Power\narchetype Ox\n  has Might\n");
    editor.notify("textDocument/didSave", json!({ "textDocument": { "uri": editor.uri("part.ledger") } }));
    editor.clean("part.ledger");
}

#[test]
fn a_sheet_is_not_formatted() {
    let mut editor = game();
    editor.open("loot.csv");
    editor.change("loot.csv", "item,weight\nBurning,1\n".into());
    assert_eq!(ask(&mut editor, "formatting", "loot.csv", "item", Value::Null).unwrap(), json!([]));
}

#[test]
fn each_quick_fix_mends_its_line() {
    let mut editor = game();
    for (right, wrong) in [
        ("Power,", "Powr,"),
        ("every 1s", "every 1"),
        ("every 1s", "every 1 second"),
        ("self.heat", "heat"),
        ("heat = dose", "heat == dose"),
        ("  target one", "target one"),
        ("keep heat = 2\n  Power x 1.2", "keep heat = 2\n  Power + 20%"),
    ] {
        let good = SPELLS.replace("keep heat = 2", "keep heat = 2\n  Power x 1.2");
        editor.change(PARTS, good.replace(right, wrong));
        let words = if wrong == "heat" { "heat to" } else { wrong.rsplit('\n').next().unwrap() };
        let actions =
            ask(&mut editor, "codeAction", PARTS, words, json!({ "context": { "diagnostics": [] } })).unwrap();
        assert_eq!(edited(&editor, PARTS, &actions[0]["edit"]), good, "{wrong}");
    }
}

#[test]
fn hover_shows_a_declaration_or_the_manual() {
    let mut editor = game();
    let more =
        "archetype Ox\n  think 1s\n    for foe in all enemies\n    end\nencounter Pen\n  won when true\n  on win\n";
    editor.change(PARTS, format!("{SPELLS}{more}"));
    for (words, shown) in [
        ("think", "its brain. They run"),
        ("for foe", "`for name in SELECTOR`"),
        ("won when", "`won when EXPR`"),
        ("on win", "`on win`"),
        ("Power", "# How hard it hits.\nstat Power default 10"),
        ("clamp", "`clamp(x, low, high)`"),
        ("keep", "stores a value on the instance"),
    ] {
        let hover = ask(&mut editor, "hover", PARTS, words, Value::Null).unwrap();
        assert!(hover["contents"]["value"].as_str().unwrap().contains(shown), "{hover}");
    }
}

#[test]
fn the_outline_and_the_colours_tell_the_kinds_apart() {
    let mut editor = game();
    let outline = ask(&mut editor, "documentSymbol", PARTS, "", Value::Null).unwrap();
    assert_eq!(
        [&outline[0]["name"], &outline[0]["children"][0]["name"], &outline[1]["name"]],
        ["Burning", "every 1s", "Bolt"]
    );
    let tokens = ask(&mut editor, "semanticTokens/full", PARTS, "", Value::Null).unwrap();
    // These are a keyword, a class, a keyword, a property, an operator and a number.
    let first = json!([0, 0, 6, 0, 0, 0, 7, 7, 9, 0, 1, 2, 4, 0, 0, 0, 5, 4, 7, 0, 0, 5, 1, 3, 0, 0, 2, 1, 1, 0]);
    assert_eq!(json!(tokens["data"].as_array().unwrap()[..30]), first);
}
