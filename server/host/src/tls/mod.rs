//! The certificate that the server shows: the operator's own, or a leaf of the local authority.

mod authority;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};
use std::{fmt, fs};

use quinn::rustls;
use quinn::rustls::crypto::CryptoProvider;
use quinn::rustls::pki_types::pem::PemObject;
use quinn::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use quinn::rustls::server::{ClientHello, ResolvesServerCert};
use quinn::rustls::sign::CertifiedKey;

pub(crate) use self::authority::create;
use self::authority::{Authority, LEAF_LIFE};
use crate::Error;

const RENEW_AFTER: Duration = Duration::from_secs(LEAF_LIFE.as_secs() / 2);

/// Where the server's certificate comes from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Identity {
    /// The authority in the data folder certifies loopback and these further host names and addresses.
    Local { names: Vec<String> },
    /// PEM files: a chain with its leaf first, and the leaf's private key.
    Files { cert: PathBuf, key: PathBuf },
}

pub(crate) struct Certificates {
    authority: Option<Authority>,
    /// The operator's chain and key.
    files: Option<(PathBuf, PathBuf)>,
    current: Mutex<Leaf>,
}

struct Leaf {
    key: Arc<CertifiedKey>,
    issued: SystemTime,
}

impl Certificates {
    pub fn load(identity: &Identity, data: &Path) -> Result<Self, Error> {
        let issued = SystemTime::now();
        let (key, authority) = match identity {
            Identity::Local { names } => {
                let authority = Authority::open(data, names)?;
                (authority.issue(issued)?, Some(authority))
            }
            Identity::Files { cert, key } => (load_files(cert, key)?, None),
        };
        let files = if let Identity::Files { cert, key } = identity { Some((cert.clone(), key.clone())) } else { None };
        Ok(Self { authority, files, current: Mutex::new(Leaf { key: Arc::new(key), issued }) })
    }

    /// Reads the operator's files again, for new connections. If they cannot be used, nothing changes.
    pub fn reload(&self) -> Result<(), Error> {
        if let Some((cert, key)) = &self.files {
            let key = Arc::new(load_files(cert, key)?);
            self.current.lock().unwrap_or_else(PoisonError::into_inner).key = key;
        }
        Ok(())
    }

    pub fn authority_path(&self) -> Option<&Path> {
        Some(&self.authority.as_ref()?.path)
    }

    /// Renews on use rather than by a timer, which a suspended machine or a corrected clock would defeat.
    fn leaf(&self, now: SystemTime) -> Arc<CertifiedKey> {
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        let is_fresh = now.duration_since(current.issued).is_ok_and(|age| age < RENEW_AFTER);
        if let (Some(authority), false) = (&self.authority, is_fresh) {
            match authority.issue(now) {
                Ok(key) => current.key = Arc::new(key),
                Err(error) => tracing::error!(%error, "the certificate was not renewed"),
            }
            current.issued = now;
        }
        current.key.clone()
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

fn load_files(cert: &Path, key: &Path) -> Result<CertifiedKey, Error> {
    let chain: Vec<_> = CertificateDer::pem_slice_iter(&read(cert)?).collect::<Result<_, _>>().unwrap_or_default();
    if chain.is_empty() {
        return Err(Error::certificate(cert, "it holds no certificate in PEM form"));
    }
    let private = PrivateKeyDer::from_pem_slice(&read(key)?)
        .map_err(|_| Error::certificate(key, "it holds no private key in PEM form"))?;
    CertifiedKey::from_der(chain, private, &provider())
        .map_err(|e| Error::certificate(key, format!("it is not a usable key for {} ({e})", cert.display())))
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

    #[test]
    fn a_leaf_is_renewed_before_it_expires_and_never_valid_for_14_days() {
        let folder = tempfile::tempdir().unwrap();
        let certificates = local(folder.path()).unwrap();
        let authority = certificates.authority.as_ref().unwrap();
        let start = SystemTime::now();
        let first = certificates.leaf(start);
        let valid_on = |day: &u32| authority.verify(&first.cert[0], "localhost", start - DAY * 30 + DAY * *day).is_ok();
        assert!((12..=14).contains(&(0..60).filter(valid_on).count()));

        assert_eq!(certificates.leaf(start + DAY).cert, first.cert);
        for day in 0..40 {
            let now = start + DAY * day;
            authority.verify(&certificates.leaf(now).cert[0], "localhost", now + DAY).unwrap();
        }
    }

    #[test]
    fn a_leaf_names_loopback_and_what_was_asked_for() {
        let folder = tempfile::tempdir().unwrap();
        let certificates = local(folder.path()).unwrap();
        let now = SystemTime::now();
        let leaf = certificates.leaf(now);
        let names = |name| certificates.authority.as_ref().unwrap().verify(&leaf.cert[0], name, now).is_ok();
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
        assert!(local(ours.path()).unwrap_err().to_string().contains("clients would refuse"));
        fs::remove_file(ours.path().join("key.pem")).unwrap();
        assert!(matches!(local(ours.path()), Err(Error::Read { .. })));
        assert_eq!(fs::read(ours.path().join("cert.pem")).unwrap(), before);
    }
}
