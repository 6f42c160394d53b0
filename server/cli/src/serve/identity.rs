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
    /// An authority (PEM) that signs this server's certificate, in place of the local one; a fleet shares it
    #[arg(long, env = "LEDGER_CA_CERT", value_name = "FILE", requires = "ca_key", conflicts_with = "cert")]
    ca_cert: Option<PathBuf>,
    /// That authority's private key (PEM)
    #[arg(
        long,
        env = "LEDGER_CA_KEY",
        value_name = "FILE",
        requires = "ca_cert",
        conflicts_with = "cert",
        hide_env_values = true
    )]
    ca_key: Option<PathBuf>,
    /// More host names and IP addresses for the authority to certify
    #[arg(long, env = "LEDGER_SAN", value_name = "NAME", value_delimiter = ',', conflicts_with = "cert")]
    san: Vec<String>,
}

impl Args {
    pub fn identity(self) -> Identity {
        match (self.cert.zip(self.key), self.ca_cert.zip(self.ca_key)) {
            (Some((cert, key)), _) => Identity::Files { cert, key },
            (None, Some((cert, key))) => Identity::Authority { cert, key, names: self.san },
            (None, None) => Identity::Local { names: self.san },
        }
    }
}
