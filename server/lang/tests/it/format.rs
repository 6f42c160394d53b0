use ledger_lang::editor::{normalize, tokens};
use ledger_lang::format;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{TOUR, TOUR_PLAYS};

#[test]
fn it_indents_by_structure_and_spaces_evenly() {
    let messy = "\n\n# Top\neffect  A   # kept   as is\n\tPower+ - 1\n every 1s\n if a.b>min( 1 ,x-2 )\n # Why\n deal (1+\n2)to all enemies\n\
        \u{A0}else  if not(x)\n        move to -1 ,- 2\n end\n     lasts 5s \n\n\n\nstat B = max(1,5)#c";
    let tidy = "# Top\neffect A   # kept   as is\n  Power + -1\n  every 1s\n    if a.b > min(1, x - 2)\n      # Why\n      deal (1 +\n        \
        2) to all enemies\n    else if not(x)\n      move to -1, -2\n    end\n  lasts 5s\n\nstat B = max(1,5) #c\n";
    assert_eq!(format(messy), tidy);
    assert_eq!(format(&messy.replace('\n', "\r\n")), tidy.replace('\n', "\r\n"));
}

#[test]
fn stray_parentheses_do_not_indent_the_declarations_between_them() {
    let text = "define a = max(1, 2\nstat Hp default 100\neffect E\n  Hp + 1\ndefine b = min(1, 2))\n";
    assert_eq!(format(text), text);
}

#[test]
fn free_text_is_left_alone() {
    let text = "catalog ../my-game.ledger\nplay A-1.b \"two  spaces\"\n  expect 1 = 1 from p.3: a+b (see  here\n  say \"e\u{301}\u{A0}\"\n";
    assert_eq!(format(text), text);
}

/// Each line's tokens and comment.
fn meaning(text: &str) -> Vec<Vec<String>> {
    let words = |line: &str| {
        tokens(line).into_iter().map(|(at, _)| line[at.start as usize..at.end as usize].trim().into()).collect()
    };
    normalize(text).lines().filter(|line| !line.trim().is_empty()).map(words).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn it_keeps_every_token_and_changes_nothing_the_second_time(
        text in "(effect A\n|ability B\n|if |end|else|every |expect |from |[ \n\n\t(),.:+#\"\u{200B}\u{A0}\u{200E}-]|x|1|2s| - ){0,60}",
    ) {
        let formatted = format(&text);
        prop_assert_eq!(meaning(&formatted), meaning(&text));
        prop_assert_eq!(format(&formatted), formatted);
    }
}

#[test]
fn a_formatted_catalog_compiles_to_the_same() {
    let compiled = |catalog: &str, plays: &str| {
        let files = ledger_lang::Memory::new([("game.play", plays), ("tour.ledger", catalog)]);
        let script = crate::passed(ledger_lang::compile_plays("game.play", &files));
        let all = format!(
            "{:?} {:?}",
            ledger_lang::Catalog { sources: Default::default(), ..(*script.catalog).clone() },
            script.plays
        );
        Vec::from_iter(all.split("Span {").map(|piece| piece.split_once('}').unwrap_or_default().1.to_owned()))
    };
    let untidy = |text: &str| format(&text.replace("\n  ", "\n\t\t ").replace(" * ", "*"));
    assert_eq!(compiled(&untidy(TOUR), &untidy(TOUR_PLAYS)), compiled(TOUR, TOUR_PLAYS));
}
