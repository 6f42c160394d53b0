//! Decides which pages may connect. A browser names its page in `Origin`, and no script can change that.

use std::net::{IpAddr, SocketAddr};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use ledger_host_common::{Error, lock};
use url::{Host, Origin, Url};

/// Warnings are limited, since anyone can cause one.
const WARNING_INTERVAL: Duration = Duration::from_secs(10);
const MAX_QUOTED_CHARS: usize = 200;

pub struct Origins {
    is_any_allowed: bool,
    listed: Vec<Origin>,
    /// The port of the server's own page, and its hosts beside loopback.
    own: Option<(u16, Vec<Host>)>,
    last_warning: Mutex<Option<Instant>>,
}

impl Origins {
    /// Allows the `allowed` origins, and the server's own `page` under any of the `names` in its certificate.
    pub fn new(allowed: &[String], names: &[String], page: Option<SocketAddr>) -> Result<Self, Error> {
        let listed = allowed.iter().filter(|text| *text != "*");
        let listed = listed.map(|text| parse(text).ok_or_else(|| Error::Origin(text.clone())));
        let own = page.map(|page| {
            let named = names.iter().filter_map(|name| name.parse().map(host_of).or_else(|_| Host::parse(name)).ok());
            (page.port(), named.chain(Some(page.ip()).filter(|ip| !ip.is_unspecified()).map(host_of)).collect())
        });
        let is_any_allowed = allowed.iter().any(|text| text == "*");
        Ok(Self { is_any_allowed, listed: listed.collect::<Result<_, _>>()?, own, last_warning: Mutex::default() })
    }

    /// Checks an `Origin` header. A refusal is logged with its remedy, since a browser tells the page nothing.
    pub fn allows(&self, header: &[u8]) -> bool {
        let text = String::from_utf8_lossy(header);
        if self.is_any_allowed || parse(&text).is_some_and(|it| self.listed.contains(&it) || self.is_own(&it)) {
            return true;
        }
        let mut last = lock(&self.last_warning);
        if last.is_none_or(|last| last.elapsed() >= WARNING_INTERVAL) {
            *last = Some(Instant::now());
            let origin: String = text.chars().take(MAX_QUOTED_CHARS).collect();
            tracing::warn!(?origin, "a page was refused: if it is yours, give its origin to --web-origin");
        }
        false
    }

    fn is_own(&self, origin: &Origin) -> bool {
        let (Origin::Tuple(_, host, port), Some((own_port, hosts))) = (origin, &self.own) else { return false };
        port == own_port && (is_loopback(host) || hosts.contains(host))
    }
}

/// Parses a scheme, a host and an optional port, and refuses anything more.
pub fn parse(text: &str) -> Option<Origin> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let is_bare = url.as_str().strip_suffix('/') == Some(&url.origin().ascii_serialization());
    (is_bare && !text.contains('*')).then(|| url.origin())
}

pub fn is_loopback(host: &Host) -> bool {
    match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    }
}

fn host_of(address: IpAddr) -> Host {
    match address {
        IpAddr::V4(address) => Host::Ipv4(address),
        IpAddr::V6(address) => Host::Ipv6(address),
    }
}
