//! A certificate file and its key's file, as they were read at one time.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use quinn::rustls::pki_types::pem::PemObject;
use quinn::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use quinn::rustls::sign::CertifiedKey;
use x509_parser::certificate::X509Certificate;

use super::{provider, read};
use crate::Error;

pub(super) struct Paths {
    pub cert: PathBuf,
    pub key: PathBuf,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Pair {
    cert: Vec<u8>,
    key: Vec<u8>,
}

impl Paths {
    pub fn read(&self) -> Result<Pair, Error> {
        // An error would repeat it, into the log.
        if self.key.to_string_lossy().contains("-----BEGIN") {
            return Err(Error::certificate(&self.cert, "its key must be given as the name of a file"));
        }
        Ok(Pair { cert: read(&self.cert)?, key: read(&self.key)? })
    }

    /// Checks that the chain is whole and the key is its own. Also tells when the chain's first certificate expires.
    pub fn open(&self, pair: &Pair, now: SystemTime) -> Result<(CertifiedKey, SystemTime), Error> {
        let chain: Vec<_> = CertificateDer::pem_slice_iter(&pair.cert).collect::<Result<_, _>>().unwrap_or_default();
        let first =
            chain.first().ok_or_else(|| Error::certificate(&self.cert, "it holds no whole chain in PEM form"))?;
        let seconds = self.parse(first)?.validity().not_after.timestamp();
        let expiry = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.try_into().unwrap_or(0));
        if expiry < now {
            let when = humantime::format_rfc3339_seconds(expiry);
            return Err(Error::certificate(&self.cert, format!("it expired at {when}")));
        }
        let private = PrivateKeyDer::from_pem_slice(&pair.key)
            .map_err(|_| Error::certificate(&self.key, "it holds no unencrypted private key in PEM form"))?;
        let unfit =
            |e| Error::certificate(&self.key, format!("it is not a usable key for {} ({e})", self.cert.display()));
        Ok((CertifiedKey::from_der(chain, private, &provider()).map_err(unfit)?, expiry))
    }

    pub fn parse<'a>(&self, certificate: &'a CertificateDer) -> Result<X509Certificate<'a>, Error> {
        let parsed = x509_parser::parse_x509_certificate(certificate);
        Ok(parsed.map_err(|e| Error::certificate(&self.cert, format!("a certificate in it is malformed ({e})")))?.1)
    }
}
