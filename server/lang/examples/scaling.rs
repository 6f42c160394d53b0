//! Times the check of generated catalogs of two sizes, and fails if the cost grows faster than the size.

use std::env;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use ledger_lang::{Linter, Memory};

const SMALL: usize = 1_000;
const LARGE: usize = 10_000;
const MAX_RATIO: f64 = 12.0;
const RUNS: usize = 21;
const SHEET_ROWS: usize = 100_000;
const MAX_SHEET_MS: f64 = 1_000.0;

/// Ten declarations that every class shares.
const COMMON: &str = "\
stat Vigour default 100
stat Haste default 1 min 0.1
pool Life max Vigour * 10
damage Life
link side
allegiance side
stages Boost Guard
tags Magic carried
phases clock Haste
archetype Creature
  full Life
";

/// Ten declarations. `@` is the class's number and `~` another's, and `?` marks a name to misspell.
const CLASS: &str = r#"
stat Power@ default 10 min 0 max 500
stat Rating@ = Power@? * 2 + Vigour / 10
pool Focus@ max 100 + Power@ regen 5
tags School@ carried
define scaled@(share) = share * Rating@
effect Blight@
  tagged Magic
  lasts 12s
  stack count up to 3 per source
  keep bite = source.Power@ / 4
  Haste x 0.9
  every 3s
    deal self.bite * self.stacks to holder
  on expire
    deal 5 to all enemies of source within 8 of holder
effect Mastery@
  Power@ + 5
  before Damage by holder having School@ at Boost
    scale 120% when chance(25%)
  before Damage of holder having School~ at Guard
    absorb into Focus@
  after Applied Blight@? by holder once per 5s
    gain Focus@ 10
ability Bolt@
  tagged Magic School@
  target one enemy
  range 30
  windup 1.5s
  costs Focus@ 20
  requires not has(holder, Blight~) else "blighted"
  deal scaled@(1.5) to target
  apply Blight@ to target
ability Nova@ is Bolt@
  cooldown 20s charges 2
  for foe in all enemies within 5 of target
    if foe.Life < 100
      deal scaled@(0.5) to foe
    end
  end
archetype Class@ is Creature
  base Power@ 20
  full Focus@
  has Mastery@
  grants Bolt@? Nova@
"#;

fn generate(declarations: usize, misspelt: bool) -> Memory {
    let classes = declarations / 10 - 1;
    let class = CLASS.replace('?', if misspelt { "q" } else { "" });
    let numbered = |n: usize| class.replace('@', &n.to_string()).replace('~', &((n * 7 + 1) % classes).to_string());
    Memory::new([("game.ledger", COMMON.to_owned() + &(0..classes).map(numbered).collect::<String>())])
}

/// Times all that `ledger check` does, except reading files and printing.
fn time_check(files: &Memory, misspelt: bool) -> Duration {
    let start = Instant::now();
    let mut linter = Linter::new(files);
    let said = linter.catalog("game.ledger").to_string() + &linter.warnings().to_string();
    let elapsed = start.elapsed();
    assert!(if misspelt { said.contains("did you mean") } else { said.is_empty() }, "{said}");
    elapsed
}

/// Times a check in a new process, so that no run inherits the heap of another.
fn time_apart(declarations: usize, label: &str) -> Duration {
    let program = env::current_exe().expect("this program's path");
    let run = Command::new(program).args([&declarations.to_string(), label]).output().expect("a new process");
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    Duration::from_nanos(String::from_utf8_lossy(&run.stdout).trim().parse().expect("nanoseconds"))
}

/// Times a catalog that picks from, and reads, a sheet with a name and four values in each row.
fn time_sheet() -> Duration {
    let rows: String =
        (0..SHEET_ROWS).map(|row| format!("Item{row},{},{row}.25,{}s,TRUE\n", row % 9, row % 60)).collect();
    let rules = "sheet Items from \"items.csv\"\nability Roll\n let item = pick Items by weight\n award Gold Items(item).price\n\
        archetype Roller\n grants Roll\n";
    time_check(
        &Memory::new([("game.ledger", rules.into()), ("items.csv", format!("item,weight,price,delay,rare\n{rows}"))]),
        false,
    )
}

fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

fn main() -> ExitCode {
    if let [_, declarations, label] = &env::args().collect::<Vec<_>>()[..] {
        let (declarations, misspelt) = (declarations.parse().expect("a count of declarations"), label == "misspelt");
        println!("{}", time_check(&generate(declarations, misspelt), misspelt).as_nanos());
        return ExitCode::SUCCESS;
    }
    let mut linear = true;
    for label in ["clean", "misspelt"] {
        // The sizes are interleaved, so that other work on the machine slows both alike.
        let times = (0..RUNS).map(|_| (time_apart(SMALL, label), time_apart(LARGE, label))).unzip();
        let (small, large) = (median_ms(times.0), median_ms(times.1));
        let ratio = large / small;
        println!("{label}: {SMALL} declarations in {small:.1} ms, {LARGE} in {large:.1} ms: {ratio:.1}x");
        linear &= ratio <= MAX_RATIO;
    }
    if !linear {
        eprintln!("the cost grew more than {MAX_RATIO}x");
    }
    let sheet = median_ms((0..RUNS).map(|_| time_sheet()).collect());
    println!("sheet: {SHEET_ROWS} rows in {sheet:.1} ms, of {MAX_SHEET_MS} allowed");
    if linear && sheet < MAX_SHEET_MS { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
