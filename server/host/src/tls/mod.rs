//! The certificate that the server shows: the operator's own, or a leaf of an authority.

mod authority;
mod pair;
mod pin;
mod signer;
mod watch;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};
use std::{fmt, fs};

use quinn::rustls;
use quinn::rustls::crypto::CryptoProvider;
use quinn::rustls::server::{ClientHello, ResolvesServerCert};
use quinn::rustls::sign::CertifiedKey;

pub(crate) use self::authority::create;
use self::authority::{Authority, LEAF_LIFE};
use self::pair::{Pair, Paths};
pub(crate) use self::watch::watch;
use crate::Error;

const RENEW_AFTER: Duration = Duration::from_secs(LEAF_LIFE.as_secs() / 2);

/// A browser that asks for hashes so shortly before a renewal is also given the next leaf's.
const NOTICE: Duration = Duration::from_secs(60 * 60);

/// Where the server's certificate comes from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Identity {
    /// The authority in the data folder certifies loopback and these further host names and addresses.
    Local { names: Vec<String> },
    /// As `Local`, with an authority from PEM files that are only read, which many servers can share.
    Authority { cert: PathBuf, key: PathBuf, names: Vec<String> },
    /// PEM files: a chain with its leaf first, and the leaf's private key.
    Files { cert: PathBuf, key: PathBuf },
}

pub(crate) struct Certificates {
    paths: Paths,
    /// What to certify, if the files are an authority's.
    names: Option<Vec<String>>,
    current: Mutex<Current>,
}

struct Current {
    pair: Pair,
    /// Of the certificate in the files. An authority's leaves renew themselves.
    expiry: SystemTime,
    authority: Option<Authority>,
    leaf: Arc<CertifiedKey>,
    issued: SystemTime,
    /// The next leaf and when it was issued, once a browser has been told of it.
    next: Option<(CertifiedKey, SystemTime)>,
}

impl Current {
    fn new(paths: &Paths, pair: Pair, names: Option<&[String]>) -> Result<Self, Error> {
        let issued = SystemTime::now();
        let (own, expiry) = paths.open(&pair, issued)?;
        let authority = names.map(|names| Authority::new(paths, &own, names)).transpose()?;
        let leaf = Arc::new(authority.as_ref().map_or(Ok(own), |authority| authority.issue(issued))?);
        Ok(Self { pair, expiry, authority, leaf, issued, next: None })
    }
}

impl Certificates {
    pub fn load(identity: &Identity, data: &Path) -> Result<Self, Error> {
        let (paths, names) = match identity.clone() {
            Identity::Local { names } => (authority::local(data)?, Some(names)),
            Identity::Authority { cert, key, names } => (Paths { cert, key }, Some(names)),
            Identity::Files { cert, key } => (Paths { cert, key }, None),
        };
        let current = Mutex::new(Current::new(&paths, paths.read()?, names.as_deref())?);
        Ok(Self { paths, names, current })
    }

    /// Reads the files again, for new connections. If they cannot be used, nothing changes.
    pub fn reload(&self) -> Result<(), Error> {
        self.take(self.paths.read()?)
    }

    /// The same files keep their leaf, which a browser may have pinned.
    fn take(&self, pair: Pair) -> Result<(), Error> {
        if pair != self.current().pair {
            let new = Current::new(&self.paths, pair, self.names.as_deref())?;
            *self.current() = new;
            tracing::info!(path = %self.paths.cert.display(), "new connections will get the new certificate");
        }
        Ok(())
    }

    pub fn authority_path(&self) -> Option<&Path> {
        self.names.is_some().then_some(&self.paths.cert)
    }

    fn current(&self) -> MutexGuard<'_, Current> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Renews on use rather than by a timer, which a suspended machine or a corrected clock would defeat.
    fn leaf(&self, now: SystemTime) -> Arc<CertifiedKey> {
        let mut current = self.current();
        if !is_fresh(current.issued, now)
            && let Some((leaf, issued)) = current.next.take()
        {
            (current.leaf, current.issued) = (Arc::new(leaf), issued);
        }
        if let (Some(authority), false) = (&current.authority, is_fresh(current.issued, now)) {
            match authority.issue(now) {
                Ok(leaf) => current.leaf = Arc::new(leaf),
                Err(error) => tracing::error!(%error, "the certificate was not renewed"),
            }
            current.issued = now;
        }
        current.leaf.clone()
    }

    /// The hashes by which a browser that connects now, or soon, may know the leaf.
    pub fn pins(&self, now: SystemTime) -> Vec<String> {
        let leaf = self.leaf(now);
        let mut current = self.current();
        if current.next.is_none() && !is_fresh(current.issued, now + NOTICE) {
            current.next = current.authority.as_ref().and_then(|it| it.issue(now).ok()).map(|next| (next, now));
        }
        let next = current.next.as_ref().map(|(next, _)| next);
        [&*leaf].into_iter().chain(next).filter_map(|leaf| pin::hash(&leaf.cert[0])).collect()
    }

    pub fn server_config(self: Arc<Self>, protocols: Vec<Vec<u8>>) -> rustls::ServerConfig {
        let mut config = rustls::ServerConfig::builder_with_provider(provider())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .expect("ring has TLS 1.3")
            .with_no_client_auth()
            .with_cert_resolver(self);
        config.alpn_protocols = protocols;
        config
    }
}

impl ResolvesServerCert for Certificates {
    fn resolve(&self, _: ClientHello) -> Option<Arc<CertifiedKey>> {
        Some(self.leaf(SystemTime::now()))
    }
}

impl fmt::Debug for Certificates {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Certificates").field("authority", &self.authority_path()).finish_non_exhaustive()
    }
}

fn is_fresh(issued: SystemTime, now: SystemTime) -> bool {
    now.duration_since(issued).is_ok_and(|age| age < RENEW_AFTER)
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|cause| Error::Read { path: path.to_owned(), cause })
}

#[allow(deprecated, reason = "it lacks post-quantum key exchange, but quinn is built on ring alone")]
pub(crate) fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: Duration = Duration::from_secs(24 * 60 * 60);

    fn local(folder: &Path) -> Result<Certificates, Error> {
        Certificates::load(&Identity::Local { names: vec!["raid.example".into(), "192.0.2.7".into()] }, folder)
    }

    fn is_valid(certificates: &Certificates, leaf: &CertifiedKey, name: &str, now: SystemTime) -> bool {
        certificates.current().authority.as_ref().unwrap().verify(&leaf.cert[0], name, now).is_ok()
    }

    #[test]
    fn a_leaf_is_renewed_before_it_expires_and_never_valid_for_14_days() {
        let folder = tempfile::tempdir().unwrap();
        let certificates = local(folder.path()).unwrap();
        let start = SystemTime::now();
        let first = certificates.leaf(start);
        let valid_on = |day: &u32| is_valid(&certificates, &first, "localhost", start - DAY * 30 + DAY * *day);
        assert!((12..=14).contains(&(0..60).filter(valid_on).count()));

        assert_eq!(certificates.leaf(start + DAY).cert, first.cert);
        for day in 0..40 {
            let now = start + DAY * day;
            assert!(is_valid(&certificates, &certificates.leaf(now), "localhost", now + DAY));
        }
    }

    #[test]
    fn hashes_that_are_fetched_just_before_a_renewal_hold_just_after_it() {
        let folder = tempfile::tempdir().unwrap();
        let certificates = local(folder.path()).unwrap();
        let served = |now| pin::hash(&certificates.leaf(now).cert[0]).unwrap();
        let (start, second) = (certificates.current().issued, Duration::from_secs(1));
        let first = served(start);
        assert_eq!(certificates.pins(start + DAY), std::slice::from_ref(&first));

        let fetched = certificates.pins(start + RENEW_AFTER - second);
        assert_eq!(fetched, [first, served(start + RENEW_AFTER + second)]);
        assert_ne!(fetched[0], fetched[1]);
        assert_eq!(certificates.pins(start + RENEW_AFTER + second), fetched[1..]);

        // One that was announced and then slept through is not served when it is stale.
        let (announced, later) = (certificates.pins(start + 2 * RENEW_AFTER - NOTICE / 2), start + DAY * 40);
        assert_eq!(announced.len(), 2);
        assert_eq!(certificates.pins(later), [served(later)]);
        assert!(is_valid(&certificates, &certificates.leaf(later), "localhost", later));
    }

    #[test]
    fn a_leaf_names_loopback_and_what_was_asked_for() {
        let folder = tempfile::tempdir().unwrap();
        let certificates = local(folder.path()).unwrap();
        let now = SystemTime::now();
        let leaf = certificates.leaf(now);
        let names = |name| is_valid(&certificates, &leaf, name, now);
        assert!(["localhost", "127.0.0.1", "::1", "raid.example", "192.0.2.7"].into_iter().all(names));
        assert!(!names("other.example"));
    }

    #[test]
    fn an_authority_with_the_wrong_key_or_none_is_refused_and_kept() {
        let (ours, theirs) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        local(ours.path()).unwrap();
        local(theirs.path()).unwrap();
        let before = fs::read(ours.path().join("cert.pem")).unwrap();

        fs::copy(theirs.path().join("key.pem"), ours.path().join("key.pem")).unwrap();
        assert!(local(ours.path()).unwrap_err().to_string().contains("not a usable key"));
        fs::remove_file(ours.path().join("key.pem")).unwrap();
        assert!(matches!(local(ours.path()), Err(Error::Read { .. })));
        assert_eq!(fs::read(ours.path().join("cert.pem")).unwrap(), before);
    }
}
