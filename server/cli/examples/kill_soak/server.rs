//! The real `ledger serve`, as a child process.

use std::fs::{self, OpenOptions};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;

use crate::{Outcome, ROOM, TIMEOUT};

pub struct Server {
    child: Child,
    journal: PathBuf,
    pub address: String,
    pub ca: String,
}

impl Server {
    pub fn start(ledger: &Path, folder: &Path, listen: &str) -> Outcome<Self> {
        let (data, log) = (folder.join("data"), OpenOptions::new().create(true).append(true).open(folder.join("log"))?);
        let mut command = Command::new(ledger);
        // An audit reads back through the journal, so the journal must never be compacted.
        command.args(["serve", "--listen", listen, "--journal-size", "1GiB", "--data"]).arg(&data).env_clear();
        let child = command.stdout(Stdio::piped()).stderr(log).spawn();
        let child = child.map_err(|error| format!("cannot run {}: {error}", ledger.display()))?;
        let journal = data.join(format!("rooms/{ROOM}.journal"));
        let mut server = Self { child, journal, address: String::new(), ca: String::new() };

        let (output, (sender, lines)) = (server.child.stdout.take().ok_or("no output")?, mpsc::channel());
        std::thread::spawn(move || BufReader::new(output).lines().try_for_each(|line| sender.send(line)));
        let line = lines.recv_timeout(TIMEOUT).map_err(|_| "the server did not become ready")??;
        let after = |key| line.split_once(key).map(|(_, rest)| rest).ok_or(format!("no {key} in {line:?}"));
        server.address = after("listen=")?.chars().take_while(|&it| it != ' ').collect();
        server.ca = after("ca=")?.into();
        Ok(server)
    }

    /// Kills the server with SIGKILL.
    pub fn kill(&mut self) -> Outcome {
        if let Some(status) = self.child.try_wait()? {
            return Err(format!("the server ended by itself: {status}").into());
        }
        self.child.kill()?;
        self.child.wait()?;
        Ok(())
    }

    /// Cuts `cut_bytes` off the room's journal file, and returns a copy of what is left.
    pub fn journal(&self, cut_bytes: u64) -> Outcome<Vec<u8>> {
        if cut_bytes > 0 {
            let file = OpenOptions::new().write(true).open(&self.journal)?;
            file.set_len(file.metadata()?.len().saturating_sub(cut_bytes))?;
        }
        Ok(fs::read(&self.journal).map_err(|error| format!("cannot read {}: {error}", self.journal.display()))?)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill().ok();
    }
}
