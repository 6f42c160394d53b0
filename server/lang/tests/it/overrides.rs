use ledger_lang::{Catalog, compile, with_override};

use crate::{catalog, passed};

const GAME: &str = "define Size = (2 +\n  3) # five\nstat A default Size max 90\nstat B min 0\nstat C = A\ndefine twice(n) = 2 * n\n\
    archetype Parent\n  base B 1\n  think 1s\n    halt\n\narchetype Heir is Parent\narchetype Rebel\n  is Parent\n  base B 2";

fn set(name: &str, value: &str) -> Result<Catalog, String> {
    with_override(&catalog(GAME).sources, name, value).map(|sources| passed(compile("game.ledger", &sources)))
}

#[test]
fn a_define_a_default_and_a_base_can_be_set() {
    let defaults = |name| Vec::from_iter(set(name, "25%").unwrap().stats.values().map(|stat| stat.default));
    assert_eq!(
        [defaults("Size"), defaults("A"), defaults("B")],
        [[0.25, 0.0, 0.0], [0.25, 0.0, 0.0], [5.0, 0.25, 0.0]]
    );
    let bases =
        |name| Vec::from_iter(set(name, "-7").unwrap().archetypes.values().map(|it| (it.bases[0].1, it.span.line)));
    assert_eq!(bases("Parent.B"), [(-7.0, 7), (-7.0, 12), (2.0, 13)]);
    assert_eq!(bases("Rebel.B"), [(1.0, 7), (1.0, 12), (-7.0, 13)]);
}

#[test]
fn anything_else_is_refused_with_the_reason() {
    for (name, value, why) in [
        ("size", "1", "did you mean `Size`?"),
        ("C", "1", "is computed"),
        ("twice", "1", "is computed"),
        ("Nobody.B", "1", "no archetype named"),
        ("Parent.B 1", "1", "not the name of a stat"),
        ("A", "1\nstat X", "not a value"),
        ("A", "1 max 2", "not a value"),
        ("A", "", "not a value"),
    ] {
        assert!(set(name, value).is_err_and(|error| error.contains(why)), "{name}={value}");
    }
}
