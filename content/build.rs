//! Lists the files of each game, to be embedded.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Each game's name, and the folder that it is in. A game has its folder to itself, or else the files with its name.
fn games(root: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let mut games = Vec::from(["starter", "raid", "dungeon", "arena"].map(|name| (name.to_owned(), root.join(name))));
    for path in entries(&root.join("cookbook"))? {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if path.join(&name).with_extension("ledger").is_file() {
            games.push((name, path));
        } else if path.extension().is_some_and(|extension| extension == "ledger") {
            games.push((name, root.join("cookbook")));
        }
    }
    Ok(games)
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// Only content is taken, so that no key or data folder of someone who ran a game in place gets into the program.
fn files_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in entries(folder)? {
        if path.is_dir() {
            files.extend(files_under(&path)?);
        } else if ["ledger", "play", "csv", "tmx", "svg", "toml", "py"]
            .iter()
            .any(|it| path.extension() == Some(it.as_ref()))
        {
            files.push(path);
        }
    }
    Ok(files)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (root, mut list) = (env::current_dir()?, String::new());
    for (name, folder) in games(&root)? {
        println!("cargo::rerun-if-changed={}", folder.display());
        let mut files = files_under(&folder)?;
        files.retain(|path| folder.ends_with(&name) || path.file_stem() == Some(name.as_ref()));
        write!(list, "Game {{ name: {name:?}, files: &[")?;
        for path in files {
            let relative = path.strip_prefix(&folder)?.to_string_lossy().replace('\\', "/");
            write!(list, "({relative:?}, include_str!({path:?})),")?;
        }
        writeln!(list, "] }},")?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("games.rs"), format!("&[{list}]"))?)
}
