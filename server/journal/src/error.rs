//! Why a file cannot be used.

use ledger_sim::{RULES_VERSION, RestoreError};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("it is not a Ledger {0}")]
    WrongKind(&'static str),
    #[error("it is in format {found}, and this build reads formats up to {known}: use a newer Ledger")]
    NewerFormat { found: u32, known: u32 },
    /// A journal that holds no state at all.
    #[error("it ends before its first snapshot does")]
    Unfinished,
    #[error("it is damaged at byte {at}: {why}")]
    Damaged { at: usize, why: &'static str },
    #[error("its catalog does not compile with this build")]
    Catalog,
    #[error(transparent)]
    Snapshot(#[from] RestoreError),
    #[error("the state differs at step {step}: its hash is {found:016x}, and {recorded:016x} was recorded")]
    Diverged { step: u64, recorded: u64, found: u64 },
    #[error("its {part} is not what its inputs give, at line {line}")]
    Mismatch { part: &'static str, line: usize },
    #[error("its inputs are not those of one fight: {0}")]
    BadInputs(&'static str),
    #[error("its spectator's stream is unsound: {0}")]
    BadStream(&'static str),
    #[error("it was made under rules version {0}, and this build has version {RULES_VERSION}")]
    OtherRules(u32),
    #[error("it is in format {0}, whose state hashes this build cannot compute")]
    EarlierFormat(u32),
    #[error(transparent)]
    Unreadable(ledger_sim::save::Error),
    #[error("the room panicked when it was run again")]
    Panicked,
    #[error("the journal holds no finished attempt {0}")]
    NoSuchFight(u64),
    #[error("{0}")]
    Io(String),
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error.to_string())
    }
}
