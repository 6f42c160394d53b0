//! `ledger new`

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use ledger_content::GAMES;

use crate::console::{self, Exit, unwritable};

/// The data folder holds the server's keys.
const IGNORED: (&str, &str) = (".gitignore", "ledger-data/\n");

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write it in, which is made if it is missing
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The game to start from
    #[arg(long, value_name = "NAME", default_value = GAMES[0].name)]
    #[arg(value_parser = PossibleValuesParser::new(GAMES.iter().map(|game| game.name)))]
    from: String,
}

pub fn run(Args { folder, from }: Args) -> Exit {
    let game = GAMES.iter().find(|game| game.name == from).ok_or("there is no such game")?;
    let exists = |name: &str| folder.join(name).symlink_metadata().is_ok();
    if let Some((name, _)) = game.files.iter().find(|(name, _)| exists(name)) {
        return Err(format!("{} already exists, so nothing was written", folder.join(name).display()));
    }
    for (name, text) in game.files.iter().chain((!exists(IGNORED.0)).then_some(&IGNORED)) {
        let path = folder.join(name);
        let made = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(&path));
        made.and_then(|mut file| file.write_all(text.as_bytes())).map_err(|error| unwritable(&path, error))?;
    }
    let (folder, catalog) = (folder.to_string_lossy(), game.catalog());
    console::print(format_args!(
        "Wrote {catalog} and its plays in {folder}. Next:\n\n  cd {}\n  ledger play .\n  \
         ledger serve --content {catalog} --watch\n\nThe server prints a link to open in a browser.",
        quoted(&folder)
    ))?;
    Ok(ExitCode::SUCCESS)
}

/// Quotes a path for this system's shell, if it needs that.
fn quoted(path: &str) -> String {
    match path.chars().all(|c| c.is_alphanumeric() || "-_./:".contains(c) || cfg!(windows) && c == '\\') {
        true => path.into(),
        false if cfg!(windows) => format!("\"{path}\""),
        false => format!("'{}'", path.replace('\'', r"'\''")),
    }
}
