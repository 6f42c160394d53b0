//! The flags of `ledger serve` for agones.

use ledger_host::Config;

#[derive(clap::Args)]
#[group(id = "agones")]
pub struct Args {}

impl Args {
    pub fn apply(self, _: &mut Config) {}
}
