//! Input just within each limit compiles on a test's small stack, and input past it is refused.

use ledger_lang::limits::*;
use ledger_lang::{Memory, compile};

use crate::{catalog, check, only_error};

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

#[test]
fn expressions_are_bounded_however_they_grow() {
    let shapes: [fn(usize) -> String; 7] = [
        |n| format!("S{}", " + S".repeat(n)),
        |n| format!("{}S{}", "(".repeat(n), ")".repeat(n)),
        |n| format!("{}S{}", "abs(".repeat(n), ")".repeat(n)),
        |n| format!("{}S", "- ".repeat(n)),
        |n| format!("{}true", "not ".repeat(n)),
        |n| format!("holder{}", ".next".repeat(n)),
        |n| format!("max(S{})", ", S".repeat(n)),
    ];
    for shape in shapes {
        let text = |n| format!("stat S\nlink next\nability A\n  let value = {}", shape(n));
        catalog(&text(MAX_EXPRESSION_DEPTH - 1));
        for n in [MAX_EXPRESSION_DEPTH + 1, 50_000] {
            assert!(only_error(check(text(n))).contains("levels deep"));
        }
    }
}

#[test]
fn the_deepest_expression_fits_in_the_deepest_block() {
    let nest = MAX_EXPRESSION_DEPTH - 1;
    let value = format!("{}1{}", "if(true, 1, ".repeat(nest), ")".repeat(nest));
    let text = |n| format!("ability A\n{} let x = {value}\n{}", " if true\n".repeat(n), " end\n".repeat(n));
    catalog(&text(MAX_BLOCK_DEPTH));
    assert!(only_error(check(text(10_000))).contains("may nest at most"));
    let chain = format!("ability A\n if true\n{} end", " else if true\n".repeat(10_000));
    assert!(only_error(check(chain)).contains("may nest at most"));
}

#[test]
fn defines_cannot_grow_without_bound() {
    let doubling = lines(40, |n| format!("define D{} = D{n} + D{n}", n + 1));
    assert!(only_error(check(format!("define D0 = 1\n{doubling}stat S = D40"))).contains("writes out more than"));
    let chain = lines(5_000, |n| format!("define D{n} = D{}", n + 1));
    assert!(check(format!("stat S = D0\n{chain}define D5000 = 1")).diagnostics.to_string().contains("levels deep"));
    let calls = lines(25, |n| format!("define d{}()\n  d{n}()\n  d{n}()", n + 1));
    let text = format!("define d0()\n  return\n{calls}ability A\n  d25()");
    assert!(only_error(check(text)).contains("writes out more than"));
}

#[test]
fn a_chain_of_parents_is_bounded_and_a_chain_of_formulas_is_not() {
    let family = |n| format!("effect E0\n{}", lines(n, |n| format!("effect E{}\n  is E{n}", n + 1)));
    catalog(&family(MAX_ANCESTORS));
    assert!(only_error(check(family(MAX_ANCESTORS + 1))).contains("a chain of `is`"));
    let ring = lines(100, |n| format!("effect E{n}\n  is E{}", (n + 1) % 100));
    assert!(check(ring).diagnostics.to_string().contains("a chain of `is`"));

    let formulas = lines(20_000, |n| format!("stat S{n} = S{} + 1", n + 1));
    assert_eq!(catalog(&format!("{formulas}stat S20000")).derivations.len(), 40_002);
    assert!(only_error(check(format!("{formulas}stat S20000 = S0"))).contains("-> ... -> S0"));
}

#[test]
fn files_and_includes_are_bounded() {
    assert!(only_error(check(vec![b'#'; MAX_FILE_BYTES + 1])).contains("larger than the limit of 8 MiB"));
    let nested = (0..100).map(|n| (format!("{n}"), format!("include \"{}\"", n + 1)));
    assert!(only_error(compile("0", &Memory::new(nested))).contains("includes may nest at most"));
    let parts = (0..MAX_FILES).map(|n| (format!("{n}"), String::new()));
    let main = ("main".to_owned(), lines(MAX_FILES, |n| format!("include \"{n}\"")));
    assert!(only_error(compile("main", &Memory::new(parts.chain([main])))).contains("at most 1024 files"));
}

#[test]
fn errors_are_bounded() {
    let diagnostics = check(lines(2_000, |n| format!("stat S{n} = Missing{n}"))).diagnostics;
    assert_eq!(diagnostics.errors(), MAX_ERRORS);
    assert!(diagnostics.to_string().ends_with("only the first 100 errors are shown\n"));
}

#[test]
fn a_large_file_of_some_other_text_takes_little_memory() {
    for line in ["x\n", " x\n", "(\n", "!", "{\"a\": [1, 2]},\n"] {
        let text = format!("ability A\n{}", line.repeat((1 << 20) / line.len()));
        let used = allocation_counter::measure(|| assert!(crate::check(text).value.is_none())).bytes_max;
        assert!(used < 24 << 20, "{line:?}: {used}");
    }
}
