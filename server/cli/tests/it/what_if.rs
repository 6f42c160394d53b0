//! `ledger sim` with `--set`, `--against` and `--character`.

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

const CATALOG: &str = "\
define Luck = 0
stat Power default 2
pool Life max 100
damage Life
archetype Post
  full Life
archetype Statue
archetype Axe
  think 1s
    deal Power + random(0, Luck) to all others
encounter Chop
  make post Post
  seats 2 Cutter Axe
  won when post.dead
  lost when elapsed() >= 20s
";

/// Returns what it prints, or its error.
fn sim(folder: &TempDir, args: &str) -> Result<String, String> {
    std::fs::write(folder.path().join("a.ledger"), CATALOG).unwrap();
    std::fs::write(folder.path().join("b.ledger"), CATALOG.replace("Luck = 0", "Luck = 1")).unwrap();
    let args = ["sim", "a.ledger"].into_iter().chain(args.split(' '));
    let output = Command::new(env!("CARGO_BIN_EXE_ledger")).current_dir(folder).args(args).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if output.status.success() { Ok(out) } else { Err(err) }
}

fn report(args: &str) -> Value {
    serde_json::from_str(&sim(&TempDir::new().unwrap(), &format!("--json {args}")).unwrap()).unwrap()
}

/// A brain first thinks at the start, so ten blows take 9 s.
#[test]
fn a_sweep_has_a_report_and_a_bar_for_each_value() {
    let sweep = report("--set Axe.Power=1,5,10")["sweep"].clone();
    let figures = [0, 1, 2].map(|at| {
        json!([
            sweep[at]["changes"][0],
            sweep[at]["win_rate"],
            sweep[at]["length"]["all"]["mean"].as_f64().map(f64::round)
        ])
    });
    assert_eq!(
        figures,
        [json!(["Axe.Power=1", 0.0, 20.0]), json!(["Axe.Power=5", 1.0, 9.0]), json!(["Axe.Power=10", 1.0, 4.0])]
    );
    let folder = TempDir::new().unwrap();
    let text = sim(&folder, "--set Luck=0,9 --html sweep.html").unwrap();
    assert!(text.contains("Luck=0  ····················   0.0% (no interval, since all runs are identical)"), "{text}");
    assert!(text.contains("Luck=9  ████████████████████ 100.0% (95% interval 96.3% to 100.0%)"), "{text}");
    assert_eq!(std::fs::read_to_string(folder.path().join("sweep.html")).unwrap().matches("<svg").count(), 2);
}

#[test]
fn a_comparison_pairs_the_runs_by_their_seeds() {
    let same = report("--set Luck=1 --against b.ledger");
    assert_eq!(same["report"]["state_hash"], same["against"]["state_hash"]);
    assert_eq!(
        [&same["differences"][1]["figure"], &same["differences"][1]["interval"]],
        [&json!("seconds"), &json!([0.0, 0.0])]
    );

    let damage = report("--against b.ledger")["differences"].as_array().unwrap().last().unwrap().clone();
    let [low, high] = [0, 1].map(|end| damage["interval"][end].as_f64().unwrap());
    assert!(damage["figure"] == "Axe damage a second" && -0.7 < low && low < high && high < -0.3, "{damage}");
    assert_eq!(report("--set Power=5 --against a.ledger")["differences"][0]["interval"], Value::Null);
}

#[test]
fn a_seat_plays_a_tokens_character() {
    let seconds = |seat| {
        let report = report(&format!(r#"--character {seat}={{"archetype":"Axe","bases":{{"Power":8}}}}"#));
        report["length"]["all"]["mean"].as_f64().unwrap().round()
    };
    assert_eq!([seconds("1"), seconds("Cutter")], [9.0, 6.0]);
}

#[test]
fn a_mistake_is_named_before_any_run() {
    for (args, why) in [
        ("--set Luk=1", "did you mean `Luck`?"),
        ("--set Luck", "Name=VALUE"),
        ("--set Luck=1s", "expected a duration"),
        ("--set Axe.Powr=1", "no stat named `Powr`"),
        ("--set Luck=1 --set Luck=2", "set twice"),
        ("--set Luck=1,2 --against b.ledger", "a sweep takes neither"),
        ("--against gone.ledger", "cannot read gone.ledger"),
        ("--against b.ledger --html b.ledger", "cannot write b.ledger"),
        (r#"--character 2={"archetype":"Axe"}"#, "no role or seat 2"),
        (r#"--character 0={"archetype":"Statue"}"#, "has no `think`"),
        (r#"--character 0={"archetype":"Saw"}"#, "no archetype \"Saw\""),
        ("--character 0=gone.json", "cannot read gone.json"),
    ] {
        let error = sim(&TempDir::new().unwrap(), args).unwrap_err();
        assert!(error.contains(why), "{args}: {error}");
    }
}
