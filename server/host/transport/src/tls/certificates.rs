//! Holds the current certificate, renews it, and serves it to new connections.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use ledger_host_common::{Error, lock};
use quinn::rustls;
use quinn::rustls::server::{ClientHello, ResolvesServerCert};
use quinn::rustls::sign::CertifiedKey;

use super::authority::{self, Authority, LEAF_LIFETIME};
use super::identity::Identity;
use super::pem_files::{PemPair, PemPaths};
use super::pin;
use super::provider::provider;

const RENEW_AFTER: Duration = Duration::from_secs(LEAF_LIFETIME.as_secs() / 2);

/// A browser that asks for hashes within this time of a renewal is also given the next leaf's.
const ANNOUNCE_AHEAD: Duration = Duration::from_secs(60 * 60);

pub struct Certificates {
    paths: PemPaths,
    /// The names to certify, if the files are an authority's.
    names: Option<Vec<String>>,
    current: Mutex<Current>,
}

struct Current {
    pair: PemPair,
    /// When the certificate in the files is valid. An authority's leaves are renewed automatically.
    validity: Range<SystemTime>,
    authority: Option<Authority>,
    leaf: Arc<CertifiedKey>,
    issued: SystemTime,
    /// The next leaf and when it was issued, once a browser has been told of it.
    next: Option<(CertifiedKey, SystemTime)>,
}

impl Current {
    fn new(paths: &PemPaths, pair: PemPair, names: Option<&[String]>) -> Result<Self, Error> {
        let issued = SystemTime::now();
        let (own, validity) = paths.open(&pair, issued)?;
        let authority = names.map(|names| Authority::new(paths, &own, names)).transpose()?;
        let leaf = Arc::new(authority.as_ref().map_or(Ok(own), |authority| authority.issue(issued))?);
        Ok(Self { pair, validity, authority, leaf, issued, next: None })
    }
}

impl Certificates {
    pub fn load(identity: &Identity, data: &Path) -> Result<Self, Error> {
        let (paths, names) = match identity.clone() {
            Identity::Local { names } => (authority::local(data)?, Some(names)),
            Identity::Authority { cert, key, names } => (PemPaths { cert, key }, Some(names)),
            Identity::Files { cert, key } => (PemPaths { cert, key }, None),
        };
        let current = Mutex::new(Current::new(&paths, paths.read()?, names.as_deref())?);
        Ok(Self { paths, names, current })
    }

    /// Reads the files again, for new connections. If they cannot be used, nothing changes.
    pub fn reload(&self) -> Result<(), Error> {
        let pair = self.paths.read()?;
        // Unchanged files keep their leaf, which a browser may have pinned.
        if pair != self.current().pair {
            let new = Current::new(&self.paths, pair, self.names.as_deref())?;
            *self.current() = new;
            tracing::info!(path = %self.paths.cert.display(), "new connections will get the new certificate");
        }
        Ok(())
    }

    /// Returns the files that a reload reads.
    pub fn paths(&self) -> Vec<PathBuf> {
        vec![self.paths.cert.clone(), self.paths.key.clone()]
    }

    /// Returns when the certificate in the files is valid.
    pub fn validity(&self) -> Range<SystemTime> {
        self.current().validity.clone()
    }

    /// Returns the file that clients must trust, unless the certificate is the operator's own.
    pub fn authority_path(&self) -> Option<&Path> {
        self.names.is_some().then_some(&self.paths.cert)
    }

    fn current(&self) -> MutexGuard<'_, Current> {
        lock(&self.current)
    }

    /// Returns the current leaf. It is renewed on use, since a suspended machine or a corrected clock would defeat a
    /// timer.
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

    /// Returns the hashes that a browser which connects now, or soon, should pin.
    pub fn pins(&self, now: SystemTime) -> Vec<String> {
        let leaf = self.leaf(now);
        let mut current = self.current();
        if current.next.is_none() && !is_fresh(current.issued, now + ANNOUNCE_AHEAD) {
            current.next = current.authority.as_ref().and_then(|it| it.issue(now).ok()).map(|next| (next, now));
        }
        let next = current.next.as_ref().map(|(next, _)| next);
        [&*leaf].into_iter().chain(next).filter_map(|leaf| pin::hash(&leaf.cert[0])).collect()
    }

    pub(crate) fn server_config(self: Arc<Self>, protocols: Vec<Vec<u8>>) -> rustls::ServerConfig {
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

#[cfg(test)]
mod tests {
    use std::fs;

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

        // A leaf that was announced and then went stale unused is not served.
        let (announced, later) = (certificates.pins(start + 2 * RENEW_AFTER - ANNOUNCE_AHEAD / 2), start + DAY * 40);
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
