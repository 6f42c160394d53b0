//! The server's answers to commands.

use crate::{AbilityId, Refusal};

/// The one answer to a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The command was run.
    Done,
    /// The act waits for its turn. An [`crate::Event::Fate`] will say whether it started.
    Queued,
    /// The command did nothing.
    Refused(Refused),
    /// The number was used before, so the command was not run again, and its first verdict is no longer remembered.
    Forgotten,
}

impl Verdict {
    /// Whether the command was run or queued.
    pub fn is_accepted(self) -> bool {
        matches!(self, Self::Done | Self::Queued)
    }
}

/// Why a command was refused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Refused {
    /// The kind of refusal.
    pub reason: Refusal,
    /// For `Requires`: the ability, and which of its requirements. [`crate::Summary::explain`] gives the words.
    pub requirement: Option<(AbilityId, u32)>,
}

impl From<Refusal> for Refused {
    fn from(reason: Refusal) -> Self {
        Self { reason, requirement: None }
    }
}

impl Refused {
    pub(crate) fn to_fields(self) -> [i64; 3] {
        let (ability, line) = self.requirement.map_or((0, 0), |(ability, line)| (i64::from(ability.0) + 1, line));
        [self.reason.code().into(), ability, line.into()]
    }

    pub(crate) fn from_fields(fields: &[i64]) -> Self {
        let requirement = crate::fact::index(fields[1]).map(|ability| (AbilityId(ability), fields[2] as u32));
        Self { reason: (fields[0] as u32).into(), requirement }
    }
}
