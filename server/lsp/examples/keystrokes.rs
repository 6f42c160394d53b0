//! Times how soon diagnostics follow a keystroke, in the built-in raid and in ten times as much, and how long their
//! plays take to compile. It fails if one misses its limit.

#[path = "../tests/it/editor.rs"]
mod editor;

use std::collections::HashSet;
use std::process::ExitCode;
use std::time::Instant;

use ledger_content::GAMES;
use ledger_lang::editor::{Class, outline, tokens};
use ledger_lang::{Memory, compile_play_files};

use self::editor::Editor;

const KEYSTROKES: usize = 100;
/// The copies of the raid, and the most milliseconds for a keystroke.
const SIZES: [(usize, f64); 2] = [(1, 50.0), (10, 500.0)];
const MAX_PLAY_FILE_RATIO: f64 = 20.0;
const SETTINGS: [&str; 5] = ["damage ", "allegiance ", "movement ", "phases ", "queue "];

/// Each copy has its own names for all but its stats, pools, links, tables, tags and stages.
fn raid(copies: usize) -> Vec<(String, String)> {
    let files = GAMES.iter().find(|game| game.name == "raid").expect("the raid").files;
    let is_shared = |line: &str| {
        SETTINGS.iter().chain(&["stat ", "pool ", "link ", "table ", "tags ", "stages "]).any(|it| line.starts_with(it))
    };
    let declared = files.iter().flat_map(|(_, text)| outline(text).into_iter().map(move |found| (text, found)));
    let declared =
        declared.filter(|(_, found)| ["define", "effect", "ability", "archetype", "encounter"].contains(&found.word));
    let mut names: HashSet<_> =
        declared.map(|(text, it)| &text[it.name.start as usize..it.name.end as usize]).collect();
    let shared: HashSet<_> = files
        .iter()
        .flat_map(|(_, text)| text.lines())
        .filter(|it| is_shared(it))
        .flat_map(str::split_whitespace)
        .collect();
    let clashing = Vec::from_iter(names.extract_if(|name| shared.contains(name)));
    let mut all = vec![(
        "all.ledger".to_owned(),
        String::from_iter((0..copies).map(|at| format!("include \"{at}/raid.ledger\"\n"))),
    )];
    for (copy, (path, text)) in (0..copies).flat_map(|copy| files.iter().map(move |file| (copy, file))) {
        let mut text = String::from_iter(text.split_inclusive('\n').filter(|line| copy == 0 || !is_shared(line)));
        for (at, _) in tokens(&text).into_iter().rev().filter(|(_, class)| *class == Class::Word && copy > 0) {
            let (before, word) = (&text[..at.start as usize], &text[at.start as usize..at.end as usize]);
            let is_declaration = ["\neffect ", "\nability ", "\narchetype "].iter().any(|it| before.ends_with(it));
            if names.contains(word) || clashing.contains(&word) && is_declaration {
                text.insert_str(at.end as usize, &copy.to_string());
            }
        }
        all.push((format!("{copy}/{path}"), text.replace("catalog raid.ledger", "catalog ../all.ledger")));
    }
    all
}

fn time_keystrokes(files: &[(String, String)]) -> Vec<f64> {
    let (mut editor, path) = (Editor::new(files), "0/kiln.ledger");
    let text = editor.texts[path].clone();
    editor.open(path);
    editor.clean(path);
    let keystroke = |nth: usize| {
        let began = Instant::now();
        editor.change(path, if nth.is_multiple_of(2) { format!("{text}x") } else { text.clone() });
        if nth.is_multiple_of(2) {
            _ = editor.diagnostic(path, "`x`")
        } else {
            editor.clean(path)
        }
        began.elapsed().as_secs_f64() * 1e3
    };
    let mut times = Vec::from_iter((0..KEYSTROKES).map(keystroke));
    times.sort_by(f64::total_cmp);
    times
}

fn time_play_files(files: &[(String, String)]) -> f64 {
    let paths = Vec::from_iter(files.iter().map(|(path, _)| path.clone()).filter(|path| path.ends_with(".play")));
    let files = Memory::new(files.iter().cloned());
    let once = |_| {
        let began = Instant::now();
        compile_play_files(&paths, &files).into_iter().for_each(|it| assert!(it.value.is_some(), "{}", it.diagnostics));
        began.elapsed().as_secs_f64() * 1e3
    };
    (0..9).map(once).fold(f64::INFINITY, f64::min)
}

fn main() -> ExitCode {
    let results = SIZES.map(|(copies, limit)| {
        let files = raid(copies);
        let (plays, times) = (time_play_files(&files), time_keystrokes(&files));
        let (median, worst) = (times[KEYSTROKES / 2], times[KEYSTROKES - 1]);
        println!("{copies}x the raid: a keystroke in {median:.1} ms, at worst {worst:.1} of {limit} allowed; plays compile in {plays:.1} ms");
        (worst <= limit, plays)
    });
    let is_met = results[0].0 && results[1].0 && results[1].1 <= MAX_PLAY_FILE_RATIO * results[0].1;
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
