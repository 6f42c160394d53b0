//! Holds the manual's flag reference to `--help`, and checks the manual's links.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::CommandFactory;

const REFERENCE: &str = "docs/commands.md";

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn read(page: &Path) -> String {
    fs::read_to_string(page).unwrap_or_else(|error| panic!("cannot read {}: {error}", page.display()))
}

/// The Markdown files at the top level and anywhere under `docs/`.
fn pages() -> Vec<PathBuf> {
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = entries(&root()).collect();
    let mut folders = vec![root().join("docs")];
    while let Some(folder) = folders.pop() {
        for path in entries(&folder) {
            if path.is_dir() { folders.push(path) } else { paths.push(path) }
        }
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths
}

/// The lines outside fenced code blocks.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    page.split("```").step_by(2).flat_map(str::lines)
}

/// One flag of one command. A missing variable or default is empty.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Flag {
    /// The flag and its value's name, such as `--listen ADDR`.
    usage: String,
    variable: String,
    default: String,
}

type FlagsByCommand = BTreeMap<String, Vec<Flag>>;

fn flags_in_help(help: &str) -> Vec<Flag> {
    // Each flag's entry becomes one line, wherever clap puts its description.
    let mut entries: Vec<String> = Vec::new();
    for line in help.lines().filter(|line| line.starts_with(' ')).map(str::trim) {
        if line.starts_with('-') {
            entries.push(line.to_owned());
        } else if let Some(entry) = entries.last_mut() {
            *entry += &format!("  {line}");
        }
    }
    let flags = entries.iter().map(|entry| {
        let note = |opening, closing| {
            entry.split_once(opening).and_then(|(_, rest)| rest.split([closing, ']']).next()).unwrap_or("").to_owned()
        };
        let usage = entry[entry.find("--").unwrap()..].split("  ").next().unwrap().replace(['<', '>'], "");
        Flag { usage, variable: note("[env: ", '='), default: note("[default: ", ']') }
    });
    flags.filter(|flag| flag.usage != "--help" && flag.usage != "--version").collect()
}

/// Adds the flags of `command`, such as `ledger token`, and of all its subcommands.
fn add_flags_of(command: &str, flags: &mut FlagsByCommand) {
    let arguments = command.split(' ').skip(1);
    let output = Command::new(env!("CARGO_BIN_EXE_ledger")).args(arguments).arg("--help").output().unwrap();
    assert!(output.status.success(), "{command} --help failed");
    let help = String::from_utf8(output.stdout).unwrap();
    let listed = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let subcommands: Vec<_> = listed.map_while(|line| line.split_whitespace().next()).collect();
    for subcommand in subcommands.iter().filter(|&&name| name != "help") {
        add_flags_of(&format!("{command} {subcommand}"), flags);
    }
    // A command that only groups others needs no section of its own.
    let own = flags_in_help(&help);
    if subcommands.is_empty() || !own.is_empty() {
        flags.insert(command.to_owned(), own);
    }
}

/// Reads the rows of the tables under each second-level heading, which names a command.
fn flags_in_reference() -> FlagsByCommand {
    let mut flags = FlagsByCommand::new();
    for section in read(&root().join(REFERENCE)).replace('`', "").split("\n## ").skip(1) {
        let of_command = flags.entry(section.lines().next().unwrap().to_owned()).or_default();
        let mut header = Vec::new();
        for row in section.lines().filter(|line| line.starts_with("| ")) {
            let cells: Vec<_> = row.split('|').skip(1).map(str::trim).collect();
            if cells[0] == "Flag" {
                header = cells;
                continue;
            }
            let cell = |name| header.iter().position(|&it| it == name).map_or("", |column| cells[column]).to_owned();
            of_command.push(Flag { usage: cell("Flag"), variable: cell("Variable"), default: cell("Default") });
        }
    }
    flags
}

#[test]
fn the_reference_has_each_flag_once_as_help_gives_it() {
    let mut real = FlagsByCommand::new();
    add_flags_of("ledger", &mut real);
    let loadtest = ledger_loadtest::Plan::command().render_long_help().to_string();
    real.insert("ledger-loadtest".into(), flags_in_help(&loadtest));
    let merge = ledger_loadtest::Merge::command().render_long_help().to_string();
    real.insert("ledger-loadtest merge".into(), flags_in_help(&merge));
    let documented = flags_in_reference();
    assert_eq!(Vec::from_iter(documented.keys()), Vec::from_iter(real.keys()), "the commands in {REFERENCE} differ");

    let mut problems = Vec::new();
    for (command, flags) in &real {
        let mut rows = BTreeSet::new();
        for row in &documented[command] {
            if !rows.insert(row) {
                problems.push(format!("{command}: repeated: {row:?}"));
            } else if !flags.contains(row) {
                problems.push(format!("{command}: not in --help: {row:?}"));
            }
        }
        let missing = flags.iter().filter(|flag| !rows.contains(flag));
        problems.extend(missing.map(|flag| format!("{command}: only in --help: {flag:?}")));
    }
    assert!(problems.is_empty(), "{REFERENCE} is out of date:\n{}", problems.join("\n"));
}

#[test]
fn no_other_page_has_a_table_of_flags() {
    for page in pages().iter().filter(|page| !page.ends_with(REFERENCE)) {
        let text = read(page);
        let row = prose(&text).find(|line| line.starts_with("| `--"));
        assert_eq!(row, None, "{} describes a flag, which belongs in {REFERENCE}", page.display());
    }
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> BTreeSet<String> {
    let headings = prose(page).filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#').trim());
    let is_kept = |letter: char| letter.is_alphanumeric() || "-_ ".contains(letter);
    headings.map(|heading| heading.to_lowercase().replace(|letter| !is_kept(letter), "").replace(' ', "-")).collect()
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let (mut checked, mut broken) = (0, Vec::new());
    for page in pages() {
        let text = read(&page);
        let links = prose(&text).flat_map(|line| line.split("](").skip(1)).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            if !target.exists() || !(anchor.is_empty() || anchors(&read(&target)).contains(anchor)) {
                broken.push(format!("{}: {link}", page.strip_prefix(root()).unwrap().display()));
            }
            checked += 1;
        }
    }
    assert!(checked > 0, "no links were found");
    assert!(broken.is_empty(), "these links are broken:\n{}", broken.join("\n"));
}
