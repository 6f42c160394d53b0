//! Holds the JavaScript constants and the tables in the manual to the lists in this crate.

use std::fmt::Debug;

use ledger_wire::extras::ExtraList;
use ledger_wire::fact::{ActorKind, RoomKind, SeatKind};
use ledger_wire::frame::{Outcome, Tag};
use ledger_wire::*;

const CONSTANTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../web/lib/constants.js");
const MANUAL: &str = include_str!("../../../../docs/clients/protocol.md");

/// Each number with its name.
type List = Vec<(u64, String)>;

fn list<T: Copy + Debug>(all: &[T], code: impl Fn(T) -> u64) -> List {
    all.iter().map(|&item| (code(item), format!("{item:?}"))).collect()
}

macro_rules! numbered {
    ($list:ident) => {
        list($list::ALL, |item| item as u64)
    };
}

macro_rules! coded {
    ($list:ident) => {
        list($list::ALL, |item| item.code().into())
    };
}

/// The kinds of fact, by the manual's word for their subject.
fn kinds_by_subject() -> [(&'static str, List); 3] {
    [("0", numbered!(RoomKind)), ("seat", numbered!(SeatKind)), ("entity", numbered!(ActorKind))]
}

fn kinds() -> List {
    kinds_by_subject().into_iter().flat_map(|(_, kinds)| kinds).collect()
}

/// Each list of codes, with its name in JavaScript and its name in the manual.
fn codes() -> [(&'static str, &'static str, List); 10] {
    [
        ("CloseCode", "Close", coded!(CloseCode)),
        ("Outcome", "Outcome", numbered!(Outcome)),
        ("RefusalCode", "Refusal", coded!(Refusal)),
        ("StopReason", "Stop reason", coded!(StopReason)),
        ("Removal", "Removal", coded!(Removal)),
        ("Standing", "Standing", coded!(Standing)),
        ("Targeting", "Targeting", coded!(Targeting)),
        ("SeenBy", "Seen by", coded!(SeenBy)),
        ("Figure", "Figure", coded!(Figure)),
        ("AreaShape", "Area shape", coded!(AreaShape)),
    ]
}

fn extras(list: ExtraList) -> &'static [(u64, &'static str)] {
    match list {
        ExtraList::Summary => Summary::EXTRAS,
        ExtraList::Effect => EffectInfo::EXTRAS,
        ExtraList::Ability => AbilityInfo::EXTRAS,
        ExtraList::Archetype => ArchetypeInfo::EXTRAS,
    }
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
}

fn constant(name: &str, list: List) -> String {
    let lines: String = list.iter().map(|(code, name)| format!("  {name}: {code},\n")).collect();
    let body = if lines.is_empty() { lines } else { format!("\n{lines}") };
    format!("\nexport const {name} = Object.freeze({{{body}}});\n")
}

#[test]
fn the_javascript_constants_are_up_to_date() {
    let mut made =
        "// Generated from the Rust lists by `UPDATE_GOLDEN=1 cargo test -p ledger-wire`. Do not edit.\n".to_owned();
    made += &constant("Tag", numbered!(Tag));
    made += &constant("Kind", kinds());
    made += &constant("EventKind", numbered!(EventKind));
    made.extend(codes().map(|(name, _, list)| constant(name, list)));
    made += &constant("ExtraList", numbered!(ExtraList));
    for &list in ExtraList::ALL {
        let fields = extras(list).iter().map(|&(number, name)| (number, camel_case(name)));
        made += &constant(&format!("{list:?}Extra"), fields.collect());
    }
    if std::env::var_os("UPDATE_GOLDEN").is_some() {
        std::fs::write(CONSTANTS, &made).unwrap();
    }
    let found = std::fs::read_to_string(CONSTANTS).unwrap();
    assert!(found.lines().eq(made.lines()), "run `UPDATE_GOLDEN=1 cargo test -p ledger-wire` to update {CONSTANTS}");
}

/// Returns the cells of each row of the manual's table whose header starts with this text.
fn table(header: &str) -> Vec<Vec<&'static str>> {
    let rows = MANUAL.lines().skip_while(|line| !line.starts_with(header)).skip(2);
    rows.map_while(|line| line.strip_prefix('|')).map(|row| row.split('|').map(str::trim).collect()).collect()
}

/// Reads rows that start with numbers and then names. One row may have several of each, with commas between.
fn numbers_and_names<'a>(rows: impl IntoIterator<Item = Vec<&'a str>>) -> List {
    let pairs = rows.into_iter().flat_map(|row| row[0].split(", ").zip(row[1].split(", ")));
    let mut list: List = pairs.map(|(number, name)| (number.parse().unwrap(), name.to_owned())).collect();
    list.sort();
    list
}

#[test]
fn the_manual_lists_every_record_fact_and_event() {
    assert_eq!(numbers_and_names(table("| Tag | Record |")), numbered!(Tag));
    assert_eq!(numbers_and_names(table("| Kind | Event |")), numbered!(EventKind));
    let facts = table("| Kind | Fact | Subject |");
    assert_eq!(facts.len(), kinds().len());
    for (subject, kinds) in kinds_by_subject() {
        assert_eq!(numbers_and_names(facts.iter().filter(|row| row[2] == subject).cloned()), kinds);
    }
}

#[test]
fn the_manual_lists_every_code() {
    let written = |list: List| Vec::from_iter(list.iter().map(|(code, name)| format!("{code} {name}"))).join(", ");
    let found = Vec::from_iter(table("| List | Codes |").iter().map(|row| (row[0], row[1].to_owned())));
    let mut expected = Vec::from(codes().map(|(_, name, list)| (name, written(list))));
    expected.push(("Extras list", written(numbered!(ExtraList))));
    assert_eq!(found, expected);
}

#[test]
fn the_manual_lists_every_extra() {
    let found = table("| List | Number | Field |").into_iter().map(|row| {
        let name = row[2].split(['`', ' ']).nth(1).unwrap();
        (row[0].to_owned(), row[1].parse().unwrap(), name)
    });
    let expected = ExtraList::ALL
        .iter()
        .flat_map(|&list| extras(list).iter().map(move |&(number, name)| (format!("{list:?}"), number, name)));
    assert_eq!(Vec::from_iter(found), Vec::from_iter(expected));
}

#[test]
fn no_number_is_used_twice_or_is_reserved() {
    let mut numbers = Vec::from_iter(kinds().iter().map(|kind| kind.0).chain(24..=31));
    numbers.sort_unstable();
    assert!(numbers.is_sorted_by(|a, b| a < b), "{numbers:?}");
    for &list in ExtraList::ALL {
        assert!(extras(list).is_sorted_by(|a, b| a.0 < b.0), "{list:?}");
    }
}
