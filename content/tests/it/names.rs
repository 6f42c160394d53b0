//! The engine never names content.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use ledger_lang::{Catalog, Disk, compile};

const CONTENT: &str = env!("CARGO_MANIFEST_DIR");

fn files_under(folder: &Path, extension: &str, found: &mut Vec<PathBuf>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() && !["tests", "examples", "target"].iter().any(|skipped| path.ends_with(skipped)) {
            files_under(&path, extension, found);
        } else if path.extension().is_some_and(|found| found == extension) && !path.ends_with("tests.rs") {
            found.push(path);
        }
    }
}

fn names_in(catalog: &Catalog) -> Vec<String> {
    macro_rules! names {
        ($($table:ident),*) => { [$(catalog.$table.values().map(|item| item.name.clone()).collect::<Vec<_>>()),*].concat() };
    }
    names!(stats, pools, tables, stages, tags, groups, cues, roles, effects, abilities, archetypes, encounters)
}

/// Engine code could only pick content out by a string that is its name.
#[test]
fn no_string_in_the_engine_is_a_name_from_content() {
    let mut catalogs = vec![Path::new(CONTENT).join(ledger_content::RAID)];
    catalogs.push(Path::new(CONTENT).join("starter/game.ledger"));
    catalogs.extend(crate::GAMES.map(PathBuf::from));
    files_under(&Path::new(CONTENT).join("cookbook"), "ledger", &mut catalogs);
    let compiled = catalogs.iter().map(|path| compile(path.to_str().unwrap(), &Disk).value.unwrap());
    let names: BTreeSet<_> = compiled.flat_map(|catalog| names_in(&catalog)).collect();
    let mut sources = Vec::new();
    for folder in ["server", "protocol", "loadtest"] {
        files_under(&Path::new(CONTENT).join("..").join(folder), "rs", &mut sources);
    }
    assert!(names.len() > 100 && sources.len() > 100);
    let mut named = Vec::new();
    for path in sources {
        let text = fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let found = names.iter().filter(|name| code.contains(&format!("\"{name}\"")));
        named.extend(found.map(|name| format!("{}: {name}", path.display())));
    }
    assert!(named.is_empty(), "{named:#?}");
}
