//! Sheets as spreadsheets save them.

use ledger_lang::catalog::Num;
use ledger_lang::{Catalog, Checked, Memory, compile};

use crate::{only_error, passed};

fn check(rules: &str, csv: impl Into<Vec<u8>>) -> Checked<Catalog> {
    let rules = format!("sheet Gear from \"gear.csv\"\n{rules}\n");
    compile("game.ledger", &Memory::new([("game.ledger", rules.into_bytes()), ("gear.csv", csv.into())]))
}

/// Asserts that an expression compiles to a literal, and returns that.
#[track_caller]
fn constant(expression: &str, csv: impl Into<Vec<u8>>) -> f64 {
    let catalog = passed(check(&format!("ability Probe\n range {expression}"), csv));
    let Num::Const(value) = catalog.abilities.values().next().unwrap().range.as_ref().unwrap().value else {
        panic!("{expression} is read at run time")
    };
    value
}

const ENGLISH: &str = "item,price,odds,delay,rare\nAxe,1250.5,12.5%,1.5s,true\nÉpée,-3,100%,0s,false\n";
const GERMAN: &str = "item;price;odds;delay;rare\r\nAxe;1.250,50;12,50 %;1,5s;WAHR\r\nÉpée;-3;100%;0s;FALSCH\r\n";

#[test]
fn every_way_of_saving_gives_the_same_values() {
    let marked = format!("\u{feff}{GERMAN}");
    let variants: [Vec<u8>; 10] = [
        ENGLISH.into(),
        GERMAN.into(),
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("sep=;\n{GERMAN}").into(),
        ENGLISH.replace('\n', "\r").trim_end().into(),
        ENGLISH.replace("1250.5", "\"1,250.50\"").replace("true", "TRUE").replace("É", "E\u{301}").into(),
        ENGLISH.replace("1250.5", "1.2505E+03").replace(',', " , ").into(),
        // Google Sheets keeps commas between cells in any language, and quotes the decimal ones.
        ENGLISH.replace("1250.5", "\"1250,5\"").replace("12.5%", "\"12,5%\"").into(),
        format!(",\"Gear; second draft, final\",,,,,\n,,,,,,\n\n,{},,,,,\n", ENGLISH.replace('\n', ",\n,")).into(),
    ];
    let sum = "Gear(Axe).price + Gear(Axe).odds + Gear(Axe).delay / 1s + Gear(Épée).price";
    for csv in variants {
        assert_eq!(constant(sum, csv.clone()), 1249.125, "{}", String::from_utf8_lossy(&csv));
        assert_eq!(
            passed(check("stat Rare default if(Gear(Axe).rare and not Gear(Épée).rare, 7, 0)", csv))
                .stats
                .values()
                .next()
                .unwrap()
                .default,
            7.0
        );
    }
}

#[test]
fn the_other_numbers_of_a_sheet_say_what_its_marks_mean() {
    assert_eq!(constant("Gear(1).n", "k;n\n1;1.500\n2;0,5\n"), 1500.0);
    assert_eq!(constant("Gear(1).n", "k,n\n1,1.500\n2,0.5\n"), 1.5);
    assert_eq!(constant("Gear(1).n", "k,n\n1,\"1,500\"\n2,\"1,000,000\"\n"), 1500.0);
}

#[test]
fn a_header_with_an_empty_corner_is_no_title() {
    assert_eq!(constant("Gear(1).n", "Levels,\n,n\n1,100\n2,200\n"), 100.0);
}

#[test]
fn an_error_names_the_file_the_row_the_column_and_the_cause() {
    for (csv, words) in [
        ("k,n\n1,\"1,500\"\n", "row 2, column B (n): `1,500` is ambiguous"),
        ("k;n\n1;1.500\n", "row 2, column B (n): `1.500` is ambiguous"),
        ("k,n\n1,500\n2,1.500\n", "row 3, column B (n): `1.500` is ambiguous"),
        ("k;n;m\n1;1,250;1.5\n", "row 2, column B (n): `1,250` is ambiguous"),
        ("k,n\n1,10 20\n", "row 2, column B (n): `10 20` is not a number"),
        ("k;n\n1;2\n3\n", "row 3, column B (n): this cell is empty"),
        ("Title\n\nk,n,m\n1,2,3\n2,,3\n", "row 5, column B (n): this cell is empty"),
        ("k,n\n1,2\n1.0,3\n", "row 3, column A (k): `1.0` is repeated"),
        ("k,n\n1,2s\n2,3\n", "row 3, column B (n): `3` is a number, but the cell before it is a duration"),
        ("k,n\n1,#DIV/0!\n", "row 2, column B (n): `#DIV/0!` is not a number"),
        ("k,n\n1,2,3\n", "row 1, column C: this column has cells but no name"),
        ("k\tn\n1\t2\n", "save it as CSV UTF-8"),
    ] {
        let error = only_error(check("", csv));
        assert!(error.contains(words) && error.contains("gear.csv:"), "{words}:\n{error}");
    }
    let error = only_error(check("", *b"item,n\n\xc9p\xe9e,1\n"));
    assert!(error.contains("CSV UTF-8") && error.contains("gear.csv"), "{error}");
}

#[test]
fn names_are_checked_against_what_reads_them() {
    let csv = "item,weight,boon\nAxe,1,Keen\nBow,-1,Kean\n";
    for (statement, words) in [
        ("let n = Gear(Ax).weight", "did you mean `Axe`?"),
        ("let n = Gear(Axe).wieght", "did you mean `weight`?"),
        ("let item = pick Gear by weight", "row 3, column B (weight): a weight cannot be negative"),
        ("for item in Gear\n apply Gear(item).boon\n end", "row 3, column C (boon): there is no effect named `Kean`"),
    ] {
        let error = only_error(check(&format!("effect Keen\nability Use\n {statement}"), csv));
        assert!(error.contains(words), "{words}:\n{error}");
    }
}

#[test]
fn a_sheet_may_have_a_hundred_thousand_rows_in_any_order() {
    let rows: String = (0..100_000).rev().map(|row| format!("{row},{}\n", row * 2)).collect();
    assert_eq!(constant("Gear(77777.5).twice", format!("level,twice\n{rows}")), 155_554.0);
}
