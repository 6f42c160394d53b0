//! The flags of `ledger serve` for results.

use std::path::PathBuf;
use std::time::Duration;

use ledger_host::Config;
use ledger_wire::Secret;

use super::storage::size;

#[derive(clap::Args)]
#[command(next_help_heading = "Results")]
#[group(id = "results")]
pub struct Args {
    /// Where each fight's result is POSTed, at least once [default: they are only kept]
    #[arg(long, env = "LEDGER_RESULTS_URL", value_name = "URL", hide_env_values = true)]
    results_url: Option<String>,
    /// Where the awards and the character of each player who leaves early are POSTed, as results are
    #[arg(long, env = "LEDGER_DEPARTURES_URL", value_name = "URL", hide_env_values = true)]
    departures_url: Option<String>,
    /// A file that holds the secrets with which results are signed, one on each line [default: unsigned]
    #[arg(long, env = "LEDGER_RESULTS_SECRET_FILE", value_name = "FILE")]
    results_secret_file: Option<PathBuf>,
    /// Authorities (PEM) to trust for the results' URL, beside the public ones
    #[arg(long, env = "LEDGER_RESULTS_CA", value_name = "FILE")]
    results_ca: Option<PathBuf>,
    /// How long a server that is stopping goes on delivering results [default: 3s, or 10m under Agones]
    #[arg(long, env = "LEDGER_RESULTS_WAIT", value_name = "TIME", value_parser = humantime::parse_duration)]
    results_wait: Option<Duration>,
    /// How much of the disk results may take [default: 256MiB]
    #[arg(long, env = "LEDGER_RESULTS_SPACE", value_name = "SIZE", value_parser = size)]
    results_space: Option<u64>,
    /// How long a result is kept, delivered or not [default: 30days]
    #[arg(long, env = "LEDGER_RESULTS_AGE", value_name = "TIME", value_parser = humantime::parse_duration)]
    results_age: Option<Duration>,
}

impl Args {
    pub fn apply(self, config: &mut Config) {
        let results = &mut config.results;
        // Compose passes a variable that is not set as an empty one.
        [results.url, results.departures_url] =
            [self.results_url, self.departures_url].map(|url| url.filter(|url| !url.is_empty()).map(Secret));
        (results.secret, results.ca, results.wait) = (self.results_secret_file, self.results_ca, self.results_wait);
        results.bytes = self.results_space.unwrap_or(results.bytes);
        results.age = self.results_age.unwrap_or(results.age);
    }
}
