//! The load tester's bots against a real server, over QUIC.

use std::sync::Arc;

use clap::Parser;
use ledger_host::{Config, Host};
use ledger_lang::{Memory, compile};
use ledger_loadtest::{Plan, Report};
use tempfile::TempDir;

pub const YARD: &str = "\
stat Vigour default 30
pool Life max Vigour
damage Life
link team
allegiance team
ability Chop
  target one enemy
  cooldown 0.5s
  deal 5 to target
archetype Side
archetype Log
  full Life
archetype Woodcutter
  full Life
  grants Chop
";

pub const CHORE: &str = "\
encounter Chore
  make camp Side
  make wood Side
  make log Log with team = wood
  seats 2 Hand Woodcutter with team = camp
  focus log
  starts when players() = seats()
  won when log.dead
  resets after 1s
";

/// The built-in raid, with its catalog first.
pub fn raid_files() -> Vec<(&'static str, &'static str)> {
    let mut files = ledger_content::FILES.to_vec();
    files.sort_by_key(|(path, _)| *path != ledger_content::RAID);
    files
}

/// Serves the first file, and plays it with these flags.
async fn play(files: &[(&str, &str)], flags: &[&str]) -> Result<Report, String> {
    play_with(files, flags, |_| {}).await
}

async fn play_with(files: &[(&str, &str)], flags: &[&str], set: impl FnOnce(&mut Config)) -> Result<Report, String> {
    let checked = compile(files[0].0, &Memory::new(files.iter().copied()));
    let catalog = checked.value.unwrap_or_else(|| panic!("{}", checked.diagnostics.render(false)));
    let data = TempDir::new().unwrap();
    let mut config = Config::new(data.path());
    config.overload_control = false;
    set(&mut config);
    let host = Host::start(Arc::new(catalog), config).unwrap();
    let (server, ca) = (host.address().to_string(), data.path().join("cert.pem"));
    let common = ["ledger-loadtest", "--quiet", "--server", &server, "--ca", ca.to_str().unwrap()];
    let report = ledger_loadtest::run(&Plan::parse_from(common.iter().chain(flags)), std::future::pending()).await;
    host.shutdown().await;
    report
}

#[tokio::test]
async fn one_fight_ends_with_its_outcome_and_meter() {
    let report = play(&[("yard.ledger", &format!("{YARD}{CHORE}"))], &["--one-fight", "--duration=2m"]).await.unwrap();
    let fight = report.fight.as_ref().unwrap();
    assert!(report.passed() && fight.won && report.clients == 2, "{report}");
    assert_eq!(fight.meter.iter().map(|row| row.damage).sum::<f64>(), 30.0);
}

#[tokio::test]
async fn bots_expect_the_server_name_that_they_are_given() {
    let text = format!("{YARD}{CHORE}");
    for road in ["--delay=0s", "--delay=1ms"] {
        for (name, connected) in [("--server-name=localhost", 2), ("--server-name=other.internal", 0)] {
            let report = play(&[("yard.ledger", &text)], &[name, road, "--one-fight", "--duration=2m"]).await.unwrap();
            assert_eq!(report.connected, connected, "{report}");
        }
    }
}

#[tokio::test]
async fn the_built_in_tactics_fit_the_built_in_raid() {
    let tactics = concat!("--tactics=", env!("CARGO_MANIFEST_DIR"), "/../../content/raid/bots.toml");
    let report = play(&raid_files(), &[tactics, "--raids=2", "--players=3", "--duration=1s"]).await.unwrap();
    assert!(report.passed() && report.connected == 6, "{report}");
    let error = play(&[("yard.ledger", YARD)], &[tactics]).await.unwrap_err();
    assert!(error.contains("bots.toml: the catalog has no role"), "{error}");
}

#[tokio::test]
async fn an_open_arena_takes_bots_but_has_no_fight_to_show() {
    let report = play(&[("yard.ledger", YARD)], &["--players=4", "--duration=1s"]).await.unwrap();
    assert!(report.passed() && report.connected == 4, "{report}");
    assert!(play(&[("yard.ledger", YARD)], &["--one-fight"]).await.unwrap_err().contains("open arena"));
}

#[tokio::test]
async fn a_bot_that_gets_no_seat_fails_the_run() {
    let report = play(&[("yard.ledger", &format!("{YARD}{CHORE}"))], &["--players=3", "--duration=1s"]).await.unwrap();
    assert_eq!((report.connected, report.failures[0].as_str()), (2, "bots that did not connect: 1"));
}

#[tokio::test]
async fn minted_tokens_admit_the_bots_to_the_encounter_asked_for() {
    let (keys, key) = (TempDir::new().unwrap(), ledger_token::SigningKey::generate());
    let (private, public) = (keys.path().join("key.pem"), keys.path().join("key.pub"));
    std::fs::write(&private, key.to_pem()).unwrap();
    std::fs::write(&public, key.public_pem()).unwrap();
    let flags = ["--token-key", private.to_str().unwrap(), "--encounter=Sump", "--duration=1s"];
    let report = play_with(&raid_files(), &flags, |config| config.token_keys.push(public)).await.unwrap();
    assert!(report.passed() && report.connected == 5, "{report}");
}
