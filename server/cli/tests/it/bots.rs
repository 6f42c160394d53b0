//! The load tester's bots against a real server, over QUIC.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Parser;
use ledger_host::{Config, Host};
use ledger_lang::{Memory, compile};
use ledger_loadtest::{Merge, Plan, Report};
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

/// A server in this process, whose catalog is the first of its files.
pub struct TestServer {
    pub host: Host,
    pub ca: PathBuf,
    _data: TempDir,
}

impl TestServer {
    pub fn start(files: &[(&str, &str)], configure: impl FnOnce(&mut Config)) -> Self {
        let checked = compile(files[0].0, &Memory::new(files.iter().copied()));
        let catalog = checked.value.unwrap_or_else(|| panic!("{}", checked.diagnostics.render(false)));
        let data = TempDir::new().unwrap();
        let mut config = Config::new(data.path());
        config.overload_control = false;
        configure(&mut config);
        Self { host: Host::start(Arc::new(catalog), config).unwrap(), ca: data.path().join("cert.pem"), _data: data }
    }

    /// The load tester's plan for this server, with more flags.
    pub fn plan(&self, flags: &[&str]) -> Plan {
        let (server, ca) = (self.host.address().to_string(), self.ca.to_str().unwrap());
        Plan::parse_from(["ledger-loadtest", "--quiet", "--server", &server, "--ca", ca].iter().chain(flags))
    }
}

async fn play_with(
    files: &[(&str, &str)],
    flags: &[&str],
    configure: impl FnOnce(&mut Config),
) -> Result<Report, String> {
    let server = TestServer::start(files, configure);
    let report = ledger_loadtest::run(&server.plan(flags), std::future::pending()).await;
    server.host.shutdown().await;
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
async fn a_meter_leaves_out_the_seats_that_are_out_of_view_and_says_so() {
    let text = format!("{YARD}{CHORE}  interest 10\n  seats 3 Lookout Woodcutter with team = camp at 500, 0\n");
    let report = play(&[("yard.ledger", &text)], &["--one-fight", "--duration=2m"]).await.unwrap();
    let fight = report.fight.as_ref().unwrap();
    assert_eq!((fight.meter.len(), fight.seats_out_of_view), (2, 3), "{report}");
    assert!(report.to_string().contains("leave out the 3 seats"), "{report}");
}

#[tokio::test]
async fn bots_expect_the_server_name_that_they_are_given() {
    let text = format!("{YARD}{CHORE}");
    for delay in ["--delay=0s", "--delay=1ms"] {
        for (name, connected) in [("--server-name=localhost", 2), ("--server-name=other.internal", 0)] {
            let report = play(&[("yard.ledger", &text)], &[name, delay, "--one-fight", "--duration=2m"]).await.unwrap();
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
async fn runs_that_share_a_room_take_their_own_seats_and_merge_into_one_report() {
    let (folder, key) = (TempDir::new().unwrap(), ledger_token::SigningKey::generate());
    let [private, public, both] = ["key.pem", "key.pub", "both.json"].map(|name| folder.path().join(name));
    std::fs::write(&private, key.to_pem()).unwrap();
    std::fs::write(&public, key.public_pem()).unwrap();
    let server = TestServer::start(&raid_files(), |config| config.token_keys = vec![public]);
    let key = format!("--token-key={}", private.display());
    let [first, second] = ["--part=0", "--part=1"]
        .map(|part| server.plan(&[part, &key, "--room=wall", "--encounter=Siege", "--players=3", "--duration=2s"]));
    let run = |plan| ledger_loadtest::run(plan, std::future::pending());
    let (first, second) = tokio::try_join!(run(&first), run(&second)).unwrap();
    std::fs::write(&both, [&first, &second].map(|it| serde_json::to_string_pretty(it).unwrap()).join("\r\n")).unwrap();

    let merge = |flags: &[&str]| Merge::parse_from(["merge", both.to_str().unwrap()].iter().chain(flags)).run();
    let merged = merge(&["--expect=2"]).unwrap();
    assert!(merged.passed() && merged.connected == 6, "{merged}");
    assert_eq!(merged.hash_checks, first.hash_checks + second.hash_checks);
    assert_eq!(merge(&["--expect=3"]).unwrap().failures, ["reports: 2 of 3"]);
    assert!(merge(&[private.to_str().unwrap()]).unwrap_err().contains("key.pem: it is not what --json prints"));
    server.host.shutdown().await;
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

#[tokio::test]
async fn every_file_may_have_a_byte_order_mark_and_other_encodings_are_refused() {
    let (folder, key) = (TempDir::new().unwrap(), ledger_token::SigningKey::generate());
    let [public, ca, private, tactics] = ["key.pub", "ca.pem", "key.pem", "bots.toml"].map(|it| folder.path().join(it));
    std::fs::write(&public, key.public_pem()).unwrap();
    let server = TestServer::start(&raid_files(), |config| config.token_keys.push(public));
    let mut plan = server.plan(&["--players=1", "--duration=100ms"]);
    (plan.ca, plan.token_key, plan.tactics) = (ca.clone(), Some(private.clone()), Some(tactics.clone()));
    let certificate = std::fs::read_to_string(&server.ca).unwrap();
    let files = [(ca, certificate), (private, key.to_pem()), (tactics, ledger_content::TACTICS.to_owned())];

    let utf_16: fn(String) -> Vec<u8> = |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for encode in [String::into_bytes, utf_16] {
        for (path, text) in &files {
            std::fs::write(path, encode(format!("\u{feff}{}", text.replace('\n', "\r\n")))).unwrap();
        }
        let report = ledger_loadtest::run(&plan, std::future::pending()).await.unwrap();
        assert!(report.passed() && report.connected == 1, "{report}");
    }
    for (path, text) in &files {
        std::fs::write(path, utf_16(text.clone())).unwrap();
        let error = ledger_loadtest::run(&plan, std::future::pending()).await.unwrap_err();
        assert_eq!(error, format!("cannot read {}: it is not UTF-8 text; save it as UTF-8", path.display()));
        std::fs::write(path, text).unwrap();
    }
    server.host.shutdown().await;
}
