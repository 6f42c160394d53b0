//! The flags of `ledger serve` that say what certificate it shows.

use std::path::PathBuf;

use ledger_host::Identity;

#[derive(clap::Args)]
#[command(next_help_heading = "Certificates")]
#[group(id = "identity")]
pub struct Args {
    /// Your own certificate chain (PEM), in place of the local authority
    #[arg(long, env = "LEDGER_CERT", value_name = "FILE", requires = "key")]
    cert: Option<PathBuf>,
    /// That certificate's private key (PEM)
    #[arg(long, env = "LEDGER_KEY", value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
    /// More host names and IP addresses for the local authority to certify
    #[arg(long, env = "LEDGER_SAN", value_name = "NAME", value_delimiter = ',', conflicts_with = "cert")]
    san: Vec<String>,
}

impl Args {
    pub fn identity(self) -> Identity {
        match self.cert.zip(self.key) {
            Some((cert, key)) => Identity::Files { cert, key },
            None => Identity::Local { names: self.san },
        }
    }
}
