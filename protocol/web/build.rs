//! Lists every file in `lib/` and `page/`, so that a new one cannot be forgotten.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut paths = Vec::new();
    for folder in ["lib", "page"] {
        println!("cargo::rerun-if-changed={folder}");
        if Path::new(folder).exists() {
            list(folder, &mut paths)?;
        }
    }
    paths.sort();
    let entry = |path| format!("({path:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),\n");
    let entries: String = paths.iter().map(entry).collect();
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&out).join("files.rs"), format!("&[\n{entries}]"))
}

fn list(folder: &str, paths: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        // What editors leave behind.
        if name.starts_with(['.', '#']) || name.ends_with('~') {
            continue;
        }
        let path = format!("{folder}/{name}");
        if Path::new(&path).is_dir() { list(&path, paths)? } else { paths.push(path) }
    }
    Ok(())
}
