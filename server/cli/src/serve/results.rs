//! The flags of `ledger serve` for results.

use ledger_host::Config;

#[derive(clap::Args)]
#[group(id = "results")]
pub struct Args {}

impl Args {
    pub fn apply(self, _: &mut Config) {}
}
