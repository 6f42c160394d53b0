//! Which pages may connect. A browser names its page in `Origin`, and no script can change that.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::http::HeaderValue;
use url::{Host, Origin, Url};

use crate::{Config, Error, Identity};

/// Strangers choose how often they are refused.
const WARNING_INTERVAL: Duration = Duration::from_secs(10);
const MOST_QUOTED_CHARS: usize = 200;

pub(crate) struct Origins {
    is_any_allowed: bool,
    listed: Vec<Origin>,
    /// The page's port, and its hosts beside loopback.
    own: Option<(u16, Vec<Host>)>,
    last_warning: Mutex<Option<Instant>>,
}

impl Origins {
    pub fn new(config: &Config, page: Option<SocketAddr>) -> Result<Self, Error> {
        let listed = config.web.origins.iter().filter(|text| *text != "*");
        let listed = listed.map(|text| parse(text).ok_or_else(|| Error::Origin(text.clone())));
        let names = match &config.identity {
            Identity::Local { names } | Identity::Authority { names, .. } => &names[..],
            Identity::Files { .. } => &[],
        };
        let own = page.map(|page| {
            let named = names.iter().filter_map(|name| name.parse().map(host_of).or_else(|_| Host::parse(name)).ok());
            (page.port(), named.chain(Some(page.ip()).filter(|ip| !ip.is_unspecified()).map(host_of)).collect())
        });
        let is_any_allowed = config.web.origins.iter().any(|text| text == "*");
        Ok(Self { is_any_allowed, listed: listed.collect::<Result<_, _>>()?, own, last_warning: Mutex::default() })
    }

    /// Logs a refusal with its remedy, since a browser tells the page nothing.
    pub fn admit(&self, header: &HeaderValue) -> bool {
        let text = String::from_utf8_lossy(header.as_bytes());
        if self.is_any_allowed || parse(&text).is_some_and(|it| self.listed.contains(&it) || self.is_own(&it)) {
            return true;
        }
        let mut last = self.last_warning.lock().unwrap_or_else(PoisonError::into_inner);
        if last.is_none_or(|last| last.elapsed() >= WARNING_INTERVAL) {
            *last = Some(Instant::now());
            let origin: String = text.chars().take(MOST_QUOTED_CHARS).collect();
            tracing::warn!(?origin, "a page was refused: if it is yours, give its origin to --web-origin");
        }
        false
    }

    fn is_own(&self, origin: &Origin) -> bool {
        let (Origin::Tuple(_, host, port), Some((own_port, hosts))) = (origin, &self.own) else { return false };
        port == own_port && (is_loopback(host) || hosts.contains(host))
    }
}

/// A scheme, a host and perhaps a port, and no more.
pub(super) fn parse(text: &str) -> Option<Origin> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let is_bare = url.as_str().strip_suffix('/') == Some(&url.origin().ascii_serialization());
    (is_bare && !text.contains('*')).then(|| url.origin())
}

pub(super) fn is_loopback(host: &Host) -> bool {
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
