//! The flags of `ledger serve` that concern browsers.

use std::net::SocketAddr;

use ledger_host::Web;

#[derive(clap::Args)]
#[command(next_help_heading = "Browsers")]
#[group(id = "browsers")]
pub struct Args {
    /// Where to serve the page (TCP) [default: nowhere, or with --watch on loopback, the address of --listen]
    #[arg(long, env = "LEDGER_WEB", value_name = "ADDR")]
    web: Option<SocketAddr>,
    /// The origin of another page that may connect, such as https://game.example, or * for any
    #[arg(long, env = "LEDGER_WEB_ORIGIN", value_name = "URL", value_delimiter = ',')]
    web_origin: Vec<String>,
    /// Where browsers reach --listen [default: the page's host, at the port of --listen]
    #[arg(long, env = "LEDGER_WEB_DIAL", value_name = "HOST:PORT")]
    web_dial: Option<String>,
}

impl Args {
    pub fn apply(self, web: &mut Web) {
        (web.listen, web.origins, web.dial) = (self.web, self.web_origin, self.web_dial);
    }
}
