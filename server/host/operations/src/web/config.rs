//! The settings for browsers.

use std::net::SocketAddr;

use ledger_host_common::Error;
use ledger_host_transport::origins;

/// The settings for the page and for browser clients.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[warn(missing_docs)]
pub struct Web {
    /// The TCP address of the page. Without one there is no page, unless the server watches its catalog and listens on
    /// loopback.
    pub listen: Option<SocketAddr>,
    /// The origins of other pages that may connect, such as `https://game.example`, or `*` for any.
    pub origins: Vec<String>,
    /// The `HOST:PORT` at which browsers reach the players' port. The default is the page's host with that port's
    /// number.
    pub dial: Option<String>,
}

impl Web {
    /// Checks the form of [`Self::dial`].
    #[doc(hidden)]
    pub fn check_dial(&self) -> Result<(), Error> {
        self.dial.as_ref().filter(|dial| !is_host_and_port(dial)).map_or(Ok(()), |dial| Err(Error::Dial(dial.clone())))
    }
}

fn is_host_and_port(text: &str) -> bool {
    let has_port = text.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok_and(|port| port > 0));
    has_port && origins::parse(&format!("https://{text}")).is_some()
}
