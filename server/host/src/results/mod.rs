//! Fights' results, for a game's backend.

mod metrics;

pub(crate) use self::metrics::ResultsMetrics;

/// Where fights' results go.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Results {}
