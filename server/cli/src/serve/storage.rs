//! The flags of `ledger serve` that say what it keeps in its folder.

use std::time::Duration;

use ledger_host::Storage;

#[derive(clap::Args)]
#[command(next_help_heading = "Storage")]
#[group(id = "storage")]
pub struct Args {
    /// A bucket or folder that servers share, so that rooms can move: s3://, gs://, az:// or file:///
    #[arg(long, env = "LEDGER_STORE", value_name = "URL")]
    store: Option<String>,
    /// Keep no journals: rooms end with the process, and leave no replays
    #[arg(long, env = "LEDGER_NO_JOURNAL", value_parser = clap::builder::BoolishValueParser::new())]
    no_journal: bool,
    /// How much a room's journal may grow before it starts anew from a snapshot [default: 4MiB]
    #[arg(long, env = "LEDGER_JOURNAL_SIZE", value_name = "SIZE", value_parser = size)]
    journal_size: Option<u64>,
    /// How much of the disk replays may take; 0 keeps none [default: 1GiB]
    #[arg(long, env = "LEDGER_REPLAY_SPACE", value_name = "SIZE", value_parser = size)]
    replay_space: Option<u64>,
    /// How long a replay is kept [default: 30days]
    #[arg(long, env = "LEDGER_REPLAY_AGE", value_name = "TIME", value_parser = humantime::parse_duration)]
    replay_age: Option<Duration>,
}

impl Args {
    pub fn apply(&self, storage: &mut Storage) {
        storage.store = self.store.clone();
        storage.journals = !self.no_journal;
        storage.journal_bytes = self.journal_size.unwrap_or(storage.journal_bytes);
        storage.replay_bytes = self.replay_space.unwrap_or(storage.replay_bytes);
        storage.replay_age = self.replay_age.unwrap_or(storage.replay_age);
    }
}

/// Each room keeps its journal open, and a common default allows fewer files than there may be rooms.
pub fn allow_many_open_files() {
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(%error, "cannot raise the limit on open files");
    }
}

pub fn size(text: &str) -> Result<u64, String> {
    text.parse::<bytesize::ByteSize>().map(|size| size.0).map_err(|_| "expected a size such as 500MB or 2GiB".into())
}
