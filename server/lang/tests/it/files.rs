//! Files as people save them, and includes.

use ledger_lang::{Disk, Memory, Sources, compile};

use crate::{catalog, check, check_plays, only_error, passed};

const CLEAN: &str = "stat Élan\nability 火球\n  requires Élan > -1 else \"trop tôt\"\n";

/// Describes a catalog without its sources and spans, which depend on byte offsets.
fn meaning(bytes: impl Into<Vec<u8>>) -> String {
    let catalog = passed(check(bytes));
    let (test, message) = &catalog.abilities[catalog.ability_named("火球").unwrap()].requires[0];
    format!("{:?} {} {:?} {message}", catalog.stat_named("Élan"), test.span.line, test.value)
}

#[test]
fn every_way_of_saving_gives_the_same_catalog() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let marked = format!("\u{FEFF}{CLEAN}");
    let texts = [
        marked.clone(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "  \n"),
        CLEAN.replace("  ", "\t"),
        CLEAN.replace(' ', "\u{A0}"),
        CLEAN.replacen('"', "“", 1).replace('"', "”"),
        CLEAN.replace('-', "−"),
        CLEAN.replacen('É', "E\u{301}", 1),
        CLEAN.replace("Élan", "\u{200F}Élan\u{200E}"),
        CLEAN.trim_end().into(),
    ];
    let wide = [utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes)];
    for bytes in texts.into_iter().map(String::into_bytes).chain(wide) {
        assert_eq!(meaning(bytes), meaning(CLEAN));
    }
}

#[test]
fn a_decimal_comma_does_not_pass_for_another_coordinate() {
    let at = |place: &str| check(format!("ability Blink\n  move holder to {place}"));
    for place in ["1,5, 2", "2, -1,5", "1,5, 2,5", "point(1,5, 2)"] {
        assert!(only_error(at(place)).contains("decimal comma"), "{place}");
    }
    for place in ["1, 5, 2", "1,5,2", "1.5, 2"] {
        passed(at(place));
    }
}

#[test]
fn foreign_quotes_and_a_capital_from_are_named() {
    assert!(only_error(check("include «a.ledger»")).contains("double quotes"));
    let error = only_error(check_plays("catalog tour.ledger\nplay \"p\"\n  expect 1 = 1 From A: b"));
    assert!(error.contains("upper and lower case differ: did you mean `from`?"), "{error}");
}

#[test]
fn an_include_finds_a_file_whose_accents_are_stored_apart() {
    let folder = tempfile::tempdir().unwrap();
    let main = folder.path().join("main.ledger");
    std::fs::write(&main, "include \"e\u{301}te\u{301}.ledger\"").unwrap();
    std::fs::write(folder.path().join("e\u{301}te\u{301}.ledger"), "stat A").unwrap();
    assert_eq!(passed(compile(main.to_str().unwrap(), &Disk)).stats.len(), 1);
}

#[test]
fn any_other_encoding_gets_one_error_that_says_to_save_as_utf_8() {
    let unmarked = |bytes: fn(u16) -> [u8; 2]| CLEAN.encode_utf16().flat_map(bytes).collect();
    let windows_1252 = b"stat A\nstat \xC9lan\nstat B = \xC9lan".to_vec();
    for bytes in [windows_1252, unmarked(u16::to_le_bytes), unmarked(u16::to_be_bytes), b"PK\x03\x04\0\0".to_vec()] {
        let included = Memory::new([("a.ledger", b"include \"game.ledger\"".to_vec()), ("game.ledger", bytes.clone())]);
        for error in [only_error(check(bytes)), only_error(compile("a.ledger", &included))] {
            assert!(error.contains("cannot read game.ledger: it is not UTF-8 text; save it as UTF-8"), "{error}");
        }
    }
}

/// A journal stores `Catalog::sources`, and recovery compiles them again.
#[test]
fn stored_sources_compile_to_the_same_catalog() {
    let text = format!("\u{FEFF}\u{FEFF}{}", CLEAN.replace('\n', "\r\n").replacen('É', "E\u{301}", 1));
    for bytes in [text.encode_utf16().flat_map(u16::to_le_bytes).collect(), text.into_bytes()] {
        let first = passed(check(bytes));
        assert_eq!(first.sources.files[0].text, CLEAN);
        assert_eq!(format!("{:?}", passed(compile("game.ledger", &first.sources))), format!("{first:?}"));
    }
}

#[test]
fn an_include_is_read_once_in_place_and_the_sources_compile_alone() {
    let files = Memory::new([
        ("game/main.ledger", "stat A\ninclude \"parts\\b.ledger\"\nstat D\ninclude \"./c.ledger\""),
        ("game/parts/b.ledger", "stat B\ninclude \"../c.ledger\"\ninclude \"../main.ledger\""),
        ("game/c.ledger", "stat C\r\n"),
    ]);
    let first = passed(compile("./game/main.ledger", &files));
    assert_eq!(first.stats.values().map(|stat| stat.name.as_str()).collect::<String>(), "ABCD");
    let paths: Vec<_> = first.sources.files.iter().map(|file| file.path.as_str()).collect();
    assert_eq!(paths, ["./game/main.ledger", "game/parts/b.ledger", "game/c.ledger"]);
    assert_eq!(format!("{:?}", passed(compile(paths[0], &first.sources))), format!("{first:?}"));
}

#[test]
fn a_missing_include_is_the_only_error() {
    let error = only_error(check("include \"stats.ledger\"\npool Life max Vitality"));
    assert!(error.contains("cannot read stats.ledger: there is no such file"), "{error}");
}

#[test]
fn an_empty_file_is_an_empty_catalog() {
    assert_eq!(catalog("").rate, 60);
}

#[test]
fn the_disk_refuses_what_is_not_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    assert!(only_error(compile(path, &Disk)).contains("it is a folder"));
    assert!(only_error(compile(&format!("{path}/gone.ledger"), &Disk)).contains("there is no such file"));
    #[cfg(unix)]
    assert!(only_error(compile("/dev/null", &Disk)).contains("not an ordinary file"));
}

#[cfg(unix)]
#[test]
fn two_paths_to_one_file_read_it_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    std::fs::write(path("main.ledger"), "include \"a.ledger\"\ninclude \"alias.ledger\"").unwrap();
    std::fs::write(path("a.ledger"), "stat A").unwrap();
    std::os::unix::fs::symlink(path("a.ledger"), path("alias.ledger")).unwrap();
    let sources: Sources = passed(compile(path("main.ledger").to_str().unwrap(), &Disk)).sources;
    assert_eq!(passed(compile(&sources.files[0].path, &sources)).stats.len(), 1);
}

#[cfg(unix)]
#[test]
fn an_include_leaves_a_linked_folder_as_the_system_does() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    std::fs::create_dir_all(path("real/game")).unwrap();
    std::os::unix::fs::symlink(path("real/game"), path("link")).unwrap();
    let main = format!("include \"../common.ledger\"\ninclude \"{}\"", path("common.ledger").display());
    for (name, text) in
        [("link/main.ledger", &*main), ("real/common.ledger", "stat Near"), ("common.ledger", "stat Far")]
    {
        std::fs::write(path(name), text).unwrap();
    }
    let first = passed(compile(path("link/main.ledger").to_str().unwrap(), &Disk));
    assert_eq!(first.stats.values().map(|stat| stat.name.as_str()).collect::<String>(), "NearFar");
    assert_eq!(format!("{:?}", passed(compile(&first.sources.files[0].path, &first.sources))), format!("{first:?}"));
}
