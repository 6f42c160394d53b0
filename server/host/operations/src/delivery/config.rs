//! The settings for results.

use std::path::PathBuf;
use std::time::Duration;

/// Where fights' results go, and how many are kept.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[warn(missing_docs)]
pub struct Results {
    /// The URL to which each result is POSTed. It is a secret because it may hold credentials.
    pub url: Option<ledger_wire::Secret>,
    /// The URL to which each departure is POSTed. A catalog that saves or awards anything needs it beside `url`.
    pub departures_url: Option<ledger_wire::Secret>,
    /// A file that holds the secrets with which each request is signed, one on each line.
    pub secret: Option<PathBuf>,
    /// A PEM file of authorities to trust beside the public ones.
    pub ca: Option<PathBuf>,
    /// How long a stopping server goes on delivering. The default is [`Self::DEFAULT_WAIT`], or
    /// [`Self::DEFAULT_AGONES_WAIT`] under Agones.
    pub wait: Option<Duration>,
    /// The most disk space for all results together, delivered or not.
    pub bytes: u64,
    /// How long a result is kept, whether or not it was delivered.
    pub age: Duration,
}

impl Results {
    /// With a short drain, it fits in the 10 s that Docker allows by default.
    pub const DEFAULT_WAIT: Duration = Duration::from_secs(3);
    /// This is long, because a pod has no next start to send what is left.
    pub const DEFAULT_AGONES_WAIT: Duration = Duration::from_mins(10);
}

impl Default for Results {
    fn default() -> Self {
        Self {
            url: None,
            departures_url: None,
            secret: None,
            ca: None,
            wait: None,
            bytes: 256 << 20,
            age: Duration::from_hours(30 * 24),
        }
    }
}
