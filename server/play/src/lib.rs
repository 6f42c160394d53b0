//! Runs play files: steps that drive a room, and expectations of what it then holds.

mod condition;
mod expect;
mod find;
mod history;
mod junit;
mod report;
mod runner;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use ledger_lang::script::{Play, Script};
use ledger_lang::{Checked, Files, Memory, compile_plays};
use ledger_sim::limits::STACK_BYTES;

pub use find::{find_files, find_play_files};
pub use ledger_log::printer::counted;
pub use report::{Failure, Outcome, Report, Unchecked};
use runner::Runner;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Runs only the plays whose id or title holds this text, in any case.
    pub filter: Option<String>,
    /// Fills [`Outcome::trace`].
    pub trace: bool,
    /// Colours the errors of a file that does not check.
    pub colour: bool,
    /// Once this is set, every play fails soon, however long it would run.
    pub cancel: Option<Arc<AtomicBool>>,
}

impl Options {
    fn selects(&self, play: &Play) -> bool {
        let Some(filter) = self.filter.as_deref().map(str::to_lowercase) else { return true };
        play.id.iter().chain([&play.title]).any(|text| text.to_lowercase().contains(&filter))
    }
}

/// Compiles a play file and runs its plays.
pub fn run_file(path: &str, files: &dyn Files, options: &Options) -> Report {
    run_checked(path, compile_plays(path, files), options)
}

/// Runs a play file that has been compiled, or reports its errors.
pub fn run_checked(path: &str, checked: Checked<Script>, options: &Options) -> Report {
    match checked.value {
        Some(script) => run(&script, options),
        None => {
            let file = Unchecked { path: path.to_owned(), errors: checked.diagnostics.render(options.colour) };
            Report { plays: Vec::new(), unchecked: vec![file] }
        }
    }
}

/// Runs plays against a catalog, both given as text. `plays` has no `catalog` line.
///
/// ```
/// let catalog = "stat Wits default 3\narchetype Fox";
/// let report = ledger_play::run_text(catalog, "play \"a fox is sly\"\n make f Fox\n expect f.Wits = 3");
/// assert!(report.passed(), "{report}");
/// ```
pub fn run_text(catalog: &str, plays: &str) -> Report {
    let plays = format!("catalog test.ledger\n{plays}");
    let files = Memory::new([("test.ledger", catalog), ("test.play", plays.as_str())]);
    run_file("test.play", &files, &Options::default())
}

/// Runs compiled plays, on a thread with the stack that a room needs.
pub fn run(script: &Script, options: &Options) -> Report {
    let selected = || script.plays.iter().filter(|play| options.selects(play));
    let plays = std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().name("plays".into()).stack_size(STACK_BYTES);
        match builder.spawn_scoped(scope, || selected().map(|play| run_play(script, play, options)).collect()) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(error) => {
                selected().map(|play| failed_to_run(script, play, format!("no thread to run on: {error}"))).collect()
            }
        }
    });
    Report { plays, unchecked: Vec::new() }
}

fn run_play(script: &Script, play: &Play, options: &Options) -> Outcome {
    let began = Instant::now();
    let result = catch_unwind(AssertUnwindSafe(|| {
        let mut runner = Runner::new(script, play, options)?;
        let failure = runner.run_steps().err().map(|failure| *failure);
        Ok::<_, ledger_sim::SetupError>((failure, runner.history.into_trace(), runner.answers))
    }));
    match result {
        Ok(Err(error)) => failed_to_run(script, play, error.to_string()),
        Ok(Ok((failure, trace, answers))) => {
            Outcome { failure, trace, answers, took: began.elapsed(), ..Outcome::new(script, play) }
        }
        Err(_) => {
            failed_to_run(script, play, "the engine panicked, which is a bug in Ledger and not in this play".into())
        }
    }
}

fn failed_to_run(script: &Script, play: &Play, why: String) -> Outcome {
    Outcome { failure: Some(Failure::new(&script.sources, play.span, vec![why])), ..Outcome::new(script, play) }
}
