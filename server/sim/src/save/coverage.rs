//! Holds the golden journals to every saved field and variant, so that none can change unnoticed.
//!
//! A type is reached only through a field or a variant, so one that no file holds fails at its parent.

use std::cell::RefCell;
use std::collections::BTreeMap;

use ledger_lang::Sources;

use super::snapshot::Snapshot;
use super::{Decoder, Tree, read_tree};
use crate::Input;

/// What no server ever stores.
const NEVER_STORED: &[&str] = &[
    // Only plays make these.
    "Mode.Empty",
    "Rng.script",
    "Rng.rolled",
    // It holds nothing.
    "Value.Unset",
    // Only a replay has this, and the golden one verifies with it.
    "Secret.disclosed",
];
/// Their variants hold nothing, and plays spell them out, so they cannot be renamed unnoticed.
const WORDS_OF_THE_LANGUAGE: &[&str] = &["Refusal.", "StopReason.", "Relation."];

thread_local! {
    /// Each `Type.member` that has been met, and whether a file held it.
    static MEMBERS: RefCell<BTreeMap<String, bool>> = RefCell::default();
}

pub fn record<'a>(type_name: &str, members: &[&str], stored: impl IntoIterator<Item = &'a Tree>) {
    let stored: Vec<_> = stored.into_iter().filter_map(Tree::as_str).collect();
    MEMBERS.with_borrow_mut(|all| {
        for member in members {
            *all.entry(format!("{type_name}.{member}")).or_default() |= stored.contains(member);
        }
    });
}

/// The bodies of a journal's records.
fn records(journal: &[u8]) -> Vec<Tree> {
    let (mut rest, mut bodies) = (&journal[12..], Vec::new());
    while let Some(length) = rest.first_chunk() {
        bodies.push(read_tree(&mut &rest[9..]).unwrap());
        rest = &rest[13 + u32::from_le_bytes(*length) as usize..];
    }
    bodies
}

#[test]
fn every_saved_field_and_variant_is_in_a_golden_journal() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../journal/tests/golden")).unwrap() {
        let journal = std::fs::read(entry.unwrap().path()).unwrap();
        if !journal.starts_with(b"LEDGERJN\x02") {
            continue;
        }
        let records = records(&journal);
        let sources: Sources = Decoder::new(Default::default()).decode(&records[0]["sources"]).unwrap();
        let catalog = std::sync::Arc::new(ledger_lang::compile(&sources.files[0].path, &sources).value.unwrap());
        for record in &records[1..] {
            match record["state"].as_slice() {
                Some(state) => drop(Snapshot::from_bytes(&catalog, state).unwrap()),
                None => drop(Decoder::new(catalog.clone()).decode::<Vec<(u64, Input)>>(&record["inputs"]).unwrap()),
            }
        }
    }
    let members = MEMBERS.take();
    assert_eq!(members.get("EffectInstance.keeps"), Some(&true));
    let is_exempt = |member: &str| {
        NEVER_STORED.contains(&member) || WORDS_OF_THE_LANGUAGE.iter().any(|words| member.starts_with(words))
    };
    let missing: Vec<_> = members.iter().filter(|(member, held)| !**held && !is_exempt(member)).collect();
    assert!(missing.is_empty(), "add a golden journal in which these are not zero: {missing:?}");
}
