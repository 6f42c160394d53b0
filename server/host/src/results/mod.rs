//! Fights' results, for a game's backend.

/// Where fights' results go.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Results {}
