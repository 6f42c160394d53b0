//! `ledger token`

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use ledger_token::{Character, Claims, DEFAULT_AUDIENCE, SigningKey};

use crate::console::{self, Exit};

const PRIVATE_FILE: &str = "token-key.pem";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a key pair: a private file to mint with, and a public one for `ledger serve --token-key`
    Keys(Keys),
    /// Print a token that lets one player into one room
    Mint(Box<Mint>),
}

#[derive(clap::Args)]
pub struct Keys {
    /// Where to write the private key
    #[arg(long, value_name = "FILE", default_value = PRIVATE_FILE)]
    private: PathBuf,
    /// Where to write the public key [default: the private key's path, ending in .pub]
    #[arg(long, value_name = "FILE")]
    public: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Mint {
    /// The private key
    #[arg(long, value_name = "FILE", default_value = PRIVATE_FILE)]
    key: PathBuf,
    /// The player's name
    #[arg(long, value_name = "NAME", value_parser = name)]
    player: String,
    /// The room's name
    #[arg(long, value_name = "NAME", value_parser = name)]
    room: String,
    /// The server's --audience
    #[arg(long, env = "LEDGER_AUDIENCE", value_name = "NAME", default_value = DEFAULT_AUDIENCE)]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    audience: String,
    /// How long it can be used to join
    #[arg(long, value_name = "TIME", default_value = "10m")]
    valid_for: humantime::Duration,
    /// What the room runs, if this player opens it [default: the catalog's first]
    #[arg(long, value_name = "NAME")]
    encounter: Option<String>,
    /// The seat's number, from 0 [default: the player's choice]
    #[arg(long, value_name = "N")]
    seat: Option<u32>,
    /// Any free seat of this role
    #[arg(long, value_name = "NAME")]
    role: Option<String>,
    /// The side, in an open arena or a match
    #[arg(long, value_name = "N")]
    side: Option<u32>,
    /// Only watch, and see what any --seat or --side sees
    #[arg(long, conflicts_with_all = ["role", "character"])]
    spectator: bool,
    /// What the player brings, such as '{"archetype": "Knight", "bases": {"Armor": 40}, "effects": [], "grants": []}'
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Character>(text))]
    character: Option<Character>,
}

pub fn run(command: Command) -> Exit {
    console::print(match command {
        Command::Keys(args) => keys(args)?,
        Command::Mint(args) => mint(*args)?,
    })?;
    Ok(ExitCode::SUCCESS)
}

fn keys(Keys { private, public }: Keys) -> Result<String, String> {
    let public = public.unwrap_or_else(|| private.with_extension("pub"));
    let key = SigningKey::generate();
    create(&private, &key.to_pem(), 0o600)?;
    // A private key without its public key would only block the next try.
    create(&public, &key.public_pem(), 0o644).inspect_err(|_| drop(fs::remove_file(&private)))?;
    Ok(format!("private key, to mint with: {}\npublic key, for --token-key: {}", private.display(), public.display()))
}

fn create(path: &Path, text: &str, #[cfg_attr(not(unix), expect(unused))] mode: u32) -> Result<(), String> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    let written = options.write(true).create_new(true).open(path).and_then(|mut file| {
        file.write_all(text.as_bytes()).and_then(|()| file.sync_all()).inspect_err(|_| drop(fs::remove_file(path)))
    });
    written.map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => format!("{} exists, and a key is never overwritten", path.display()),
        _ => format!("cannot write {}: {error}", path.display()),
    })
}

fn mint(args: Mint) -> Result<String, String> {
    let path = args.key.display();
    let pem = ledger_text::read(&args.key).map_err(|error| format!("cannot read {path}: {error}"))?;
    let key = SigningKey::from_pem(&pem).map_err(|error| format!("cannot use {path}: {error}"))?;
    let mut claims = Claims::new(args.audience, args.player, args.room, args.valid_for.into());
    (claims.encounter, claims.seat, claims.role, claims.side) = (args.encounter, args.seat, args.role, args.side);
    (claims.spectator, claims.character) = (args.spectator, args.character);
    Ok(key.mint(&claims))
}

fn name(text: &str) -> Result<String, &'static str> {
    ledger_wire::is_valid_name(text).then(|| text.into()).ok_or("a name is 1 to 64 bytes, with no control characters")
}

#[cfg(test)]
mod tests {
    use clap::Parser;
    use ledger_token::{PublicKey, Verifier};

    use super::*;

    #[derive(Parser)]
    struct Cli {
        #[command(flatten)]
        mint: Mint,
    }

    fn mint_with(key_file: &[u8]) -> Result<String, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, key_file).unwrap();
        let key = file.path().to_str().unwrap();
        mint(Cli::parse_from(["mint", "--key", key, "--player", "Ada", "--room", "keep", "--audience", "eu"]).mint)
    }

    fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(bytes_of).collect()
    }

    #[test]
    fn a_key_may_have_a_byte_order_mark_and_any_other_encoding_is_refused() {
        let key = SigningKey::generate();
        let verifier = Verifier::new("eu", vec![PublicKey::from_pem(&key.public_pem()).unwrap()]);
        let marked = format!("\u{feff}{}", key.to_pem());
        for bytes in [marked.clone().into(), utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes)] {
            assert_eq!(verifier.verify(&mint_with(&bytes).unwrap()).unwrap().player, "Ada");
        }
        for bytes in [utf16(&key.to_pem(), u16::to_le_bytes), [b"Zo\xeb\n", key.to_pem().as_bytes()].concat()] {
            assert!(mint_with(&bytes).unwrap_err().ends_with(": it is not UTF-8 text; save it as UTF-8"));
        }
    }
}
