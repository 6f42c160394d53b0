//! Progress on standard error: a bar on a terminal, and otherwise a line every few seconds.

use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

const LINE_INTERVAL: Duration = Duration::from_secs(5);
const BAR_STEPS: u64 = 1_000;

pub enum Progress {
    Bar(ProgressBar),
    Lines { next: Instant },
    Quiet,
}

impl Progress {
    pub fn new(quiet: bool) -> Self {
        if quiet {
            return Self::Quiet;
        }
        if !std::io::stderr().is_terminal() {
            return Self::Lines { next: Instant::now() + Duration::from_secs(1) };
        }
        let style = ProgressStyle::with_template("{bar:24.red/white.dim} {wide_msg}").expect("the template is valid");
        Self::Bar(ProgressBar::new(BAR_STEPS).with_style(style))
    }

    /// Prints a line that stays on the screen.
    pub fn announce(&self, text: &str) {
        match self {
            Self::Bar(bar) => bar.println(text),
            Self::Lines { .. } => drop(writeln!(std::io::stderr(), "{text}")),
            Self::Quiet => {}
        }
    }

    /// `filled` is from 0 to 1.
    pub fn show(&mut self, filled: f64, text: String) {
        match self {
            Self::Bar(bar) => {
                bar.set_position((filled * BAR_STEPS as f64) as u64);
                bar.set_message(text);
            }
            Self::Lines { next } if Instant::now() >= *next => {
                *next = Instant::now() + LINE_INTERVAL;
                // A closed pipe is no reason to stop the run.
                let _ = writeln!(std::io::stderr(), "{text}");
            }
            Self::Lines { .. } | Self::Quiet => {}
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Self::Bar(bar) = self {
            bar.finish_and_clear();
        }
    }
}
