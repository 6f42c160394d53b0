//! The words that can start a line, and which of them give way to a catalog's own names.
//!
//! A word that is added to the language must not change the meaning of a catalog that already uses it as a name. So
//! every new word goes in a `soft` list, and the `hard` lists never change.

use super::declarations::declaration_words;
use super::talents::FIGURES;

pub(crate) struct Keywords {
    /// These keep their meaning whatever the catalog declares.
    hard: &'static [&'static str],
    /// These are keywords only in a catalog that has not declared them itself.
    soft: &'static [&'static str],
}

/// A define of statements cannot be named after a hard keyword of this list.
#[rustfmt::skip]
pub(crate) const STATEMENTS: Keywords = Keywords {
    hard: &["let", "if", "else", "end", "for", "repeat"],
    soft: &[
        "return", "finish", "fail", "scale", "add", "tag", "absorb", "cancel", "act", "plan", "spawn", "cue", "deal",
        "heal", "gain", "lose", "set", "apply", "remove", "stop", "revive", "reset", "draw", "card", "move", "shuffle",
        "unplan", "ask", "walk", "halt", "face", "push", "despawn", "clear", "award", "dash", "launch", "open", "close",
    ],
};

/// The statements whose result `let` can bind.
pub(crate) const STATEMENTS_WITH_RESULT: Keywords =
    Keywords { hard: &["deal", "heal", "apply", "remove", "stop", "act", "plan", "spawn"], soft: &[] };

/// The words that open a section of an effect or an ability.
pub(crate) const HEADERS: Keywords = Keywords { hard: &["before", "after", "every", "on"], soft: &["think"] };

pub(crate) const EFFECT_PROPERTIES: Keywords = Keywords {
    hard: &["tagged", "lasts", "stack", "persists", "keep", "blocks", "immune", "grants", "seen"],
    soft: &["name", "text", "icon", "untargetable", "hidden", "revealed", "drives", "aura"],
};

#[rustfmt::skip]
pub(crate) const ABILITY_PROPERTIES: Keywords = Keywords {
    hard: &[
        "tagged", "target", "takes", "range", "requires", "costs", "cooldown", "shares", "off", "windup", "channel",
        "pushed", "interrupted", "uninterruptible", "releasable", "cancellable", "flies", "keep",
    ],
    soft: &["name", "text", "icon", "needs", "holds"],
};

pub(crate) const ARCHETYPE_PROPERTIES: Keywords = Keywords {
    hard: &["base", "full", "pools", "has", "grants", "deck", "stock", "radius", "think"],
    soft: &["name", "text", "icon"],
};

pub(crate) const ENCOUNTER_PROPERTIES: Keywords = Keywords {
    hard: &["arena", "make", "seats", "focus", "starts", "won", "lost", "resets", "waits", "pace", "on"],
    soft: &["drawn", "loots", "every", "before", "after", "terrain", "interest"],
};

#[rustfmt::skip]
pub(crate) const PLAY_STEPS: Keywords = Keywords {
    hard: &[
        "encounter", "make", "join", "control", "start", "advance", "wait", "save", "seed", "dice", "expect", "release",
        "answer",
    ],
    soft: &["why"],
};

pub(crate) const MAP_LINES: [&str; 6] = ["wall", "block", "pillar", "door", "mark", "solid"];
pub(crate) const PLAY_FILE_LINES: [&str; 3] = ["catalog", "row", "play"];

/// Every word of the language that can start a line.
pub(crate) fn first_words() -> impl Iterator<Item = &'static str> {
    let lists =
        [STATEMENTS, HEADERS, EFFECT_PROPERTIES, ABILITY_PROPERTIES, ARCHETYPE_PROPERTIES, ENCOUNTER_PROPERTIES];
    let inner = lists.into_iter().chain([PLAY_STEPS]).flat_map(|list| list.all());
    let inner = inner.chain(MAP_LINES).chain(FIGURES.map(|(word, _)| word)).chain(["is"]);
    declaration_words().chain(PLAY_FILE_LINES).chain(inner)
}

impl Keywords {
    pub fn all(&self) -> Vec<&'static str> {
        [self.hard, self.soft].concat()
    }

    pub fn contains(&self, word: &str) -> bool {
        self.matches(word, false)
    }

    /// Whether `word` is read as one of these keywords, given whether the catalog has declared it too.
    pub fn matches(&self, word: &str, is_declared: bool) -> bool {
        self.hard.contains(&word) || !is_declared && self.soft.contains(&word)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Memory, compile_plays};

    const LISTS: [&Keywords; 8] = [
        &STATEMENTS,
        &STATEMENTS_WITH_RESULT,
        &HEADERS,
        &EFFECT_PROPERTIES,
        &ABILITY_PROPERTIES,
        &ARCHETYPE_PROPERTIES,
        &ENCOUNTER_PROPERTIES,
        &PLAY_STEPS,
    ];

    #[test]
    fn no_hard_keyword_is_added() {
        assert_eq!(LISTS.map(|list| list.hard.len()), [6, 8, 4, 9, 18, 9, 11, 13], "a new word belongs in `soft`");
    }

    /// Calls a define in each place that takes a statement, and returns the compiled form.
    fn compiled_with_define(name: &str) -> String {
        let catalog = format!(
            "define {name}(n)\n  let m = n\n\
             define outer\n  {name}(1)\n\
             effect E\n  on apply\n    {name}(2)\n    outer\n\
             ability A\n  {name}(3) when true\n  if true\n    {name}(4)\n  end\n\
             archetype T\n  think 1s\n    {name}(5)\n\
             encounter F\n  on start\n    {name}(6)\n"
        );
        let plays = format!("catalog a.ledger\nplay \"p\"\n  {name}(7)\n");
        let script = compile_plays("a.play", &Memory::new([("a.ledger", catalog), ("a.play", plays)])).into_result();
        let mut script = script.unwrap_or_else(|errors| panic!("{errors}"));
        std::sync::Arc::make_mut(&mut script.catalog).sources = Default::default();
        format!("{:?} {:?}", script.catalog, script.plays)
    }

    #[test]
    fn a_define_wins_over_every_soft_keyword() {
        let is_hard = |word: &str| LISTS[2..].iter().any(|list| list.hard.contains(&word));
        for &word in LISTS.iter().flat_map(|list| list.soft).filter(|word| !is_hard(word)) {
            // A name of the same length gives the same spans.
            assert_eq!(compiled_with_define(word), compiled_with_define(&"z".repeat(word.len())), "{word}");
        }
    }
}
