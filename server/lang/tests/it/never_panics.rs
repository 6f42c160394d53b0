//! Whatever the text, the compiler gives either a value or an error that can be shown.

use ledger_lang::{Checked, pipeline};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::{TOUR, TOUR_PLAYS, check, check_plays};

const ODD_WORDS: [&str; 16] =
    ["", "(", ")", ",", ".", "\"", "“", "#", "-", "\n", "\n ", "1e9", "99999999999999", "é", "\u{301}", "\u{7}"];

type Edit = (u8, Index, Index);

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    vec((0..6u8, any::<Index>(), any::<Index>()), 1..6)
}

/// Copies, swaps and drops words and lines.
fn mutated(text: &str, edits: &[Edit]) -> String {
    edits.iter().fold(text.to_owned(), |text, (how, a, b)| {
        let separators: &[char] = if *how < 2 { &['\n'] } else { &[' ', '\n', '(', ')', '.', ','] };
        let mut parts: Vec<_> = text.split_inclusive(separators).collect();
        let (at, from) = (a.index(parts.len()), b.index(parts.len()));
        match how {
            0 | 2 => parts.insert(at, parts[from]),
            1 | 3 => parts.swap(at, from),
            4 => parts[at] = parts[from],
            _ => parts[at] = *b.get(&ODD_WORDS),
        }
        parts.concat()
    })
}

fn explained<T>(checked: Checked<T>) -> Option<T> {
    let shown = checked.diagnostics.to_string();
    assert_eq!(checked.value.is_some(), shown.is_empty());
    assert!(!shown.contains("this line cannot be compiled"), "{shown}");
    checked.value
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn on_a_mutated_catalog(edits in edits()) {
        if let Some(catalog) = explained(check(mutated(TOUR, &edits))) {
            for (id, pool) in catalog.pools.iter() {
                prop_assert!(pipeline(&catalog, id).starts_with(&pool.name));
            }
        }
    }

    #[test]
    fn on_a_mutated_play(edits in edits()) {
        explained(check_plays(&mutated(TOUR_PLAYS, &edits)));
    }

    #[test]
    fn on_random_text(text in "(\\PC|[ \n\r\t\"#]|stat |effect |include ){0,80}") {
        explained(check(text.as_str()));
        explained(check_plays(&format!("catalog tour.ledger\nplay \"x\"\n {text}")));
    }

    #[test]
    fn on_random_bytes(bytes in vec(any::<u8>(), 0..60)) {
        explained(check(bytes));
    }
}
