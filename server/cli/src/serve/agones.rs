//! The flags of `ledger serve` for life in an Agones fleet.

use ledger_host::{Agones, Config};

use super::limits::timeout;

#[derive(clap::Args)]
#[command(next_help_heading = "Agones")]
#[group(id = "agones")]
pub struct Args {
    /// The sidecar's HTTP port on loopback, which Agones sets [default: not in a fleet]
    #[arg(long, env = "AGONES_SDK_HTTP_PORT", value_name = "PORT", value_parser = clap::value_parser!(u16).range(1..))]
    agones_port: Option<u16>,
    /// How long an allocation waits for its first player, before it is given back
    #[arg(long, env = "LEDGER_ALLOCATION_TIMEOUT", value_name = "TIME", default_value = "60s", value_parser = timeout)]
    allocation_timeout: humantime::Duration,
}

impl Args {
    pub fn apply(self, config: &mut Config) {
        let Some(port) = self.agones_port else { return };
        config.agones.insert(Agones::new(port)).allocation_timeout = self.allocation_timeout.into();
        if !config.token_keys.is_empty() && config.audience == ledger_token::DEFAULT_AUDIENCE {
            tracing::warn!("a token is good on every server of the fleet: set --audience to the GameServer's name");
        }
    }
}
