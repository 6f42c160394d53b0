//! One run's combat log, as JSON Lines.

use std::io::{self, Write};

use ledger_log::Log;
use serde_json::json;

use crate::batch::{Batch, join, spawn};

impl Batch {
    /// Plays one run, numbered from 1, just as [`Self::run`] does, and writes what happens in it.
    pub fn log(&self, run: u32, out: impl Write + Send) -> io::Result<()> {
        std::thread::scope(|scope| join(spawn(scope, move || self.write_log(run, out))?))
    }

    fn write_log(&self, run: u32, out: impl Write) -> io::Result<()> {
        let catalog = &*self.catalog;
        let mut log = Log::new(catalog, out);
        let encounter = &catalog.encounters[self.encounter].name;
        log.line(
            0,
            "begin",
            json!({"encounter": encounter, "seed": self.setup.seed.to_string(), "run": run, "rate": catalog.rate}),
        )?;
        let mut written = Ok(());
        let sim = self.play(self.set_up(run)?, |sim| {
            if written.is_ok() {
                written = log.observe(sim);
            }
        });
        written?;
        log.line(sim.now(), "end", json!({"state_hash": format!("{:016x}", sim.state_hash())}))?;
        log.into_inner().flush()
    }
}
