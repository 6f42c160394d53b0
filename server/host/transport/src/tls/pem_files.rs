//! Reads and checks a certificate file and its key's file.

use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use ledger_host_common::Error;
use ledger_host_common::files::read_text;
use quinn::rustls;
use quinn::rustls::pki_types::pem::PemObject;
use quinn::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use quinn::rustls::sign::CertifiedKey;
use x509_parser::certificate::X509Certificate;
use x509_parser::oid_registry::OID_KEY_TYPE_EC_PUBLIC_KEY;
use x509_parser::time::ASN1Time;

use super::provider::provider;

const EC_REMEDY: &str = "; an EC key must be P-256 or P-384 and include its public part, which Java leaves out: add it \
    with `openssl ec -in OLD -out NEW`";

pub(super) struct PemPaths {
    pub cert: PathBuf,
    pub key: PathBuf,
}

#[derive(PartialEq, Eq)]
pub(super) struct PemPair {
    cert: String,
    key: String,
}

impl PemPaths {
    pub(super) fn read(&self) -> Result<PemPair, Error> {
        // A key that was given in place of its file's name must not be printed in an error.
        if self.key.to_string_lossy().contains("-----BEGIN") {
            return Err(Error::certificate(&self.cert, "its key must be given as the name of a file"));
        }
        // Files that were joined into a chain may each have brought a byte-order mark, which would hide a certificate.
        let read = |path| read_text(path).map(|text| text.replace('\u{feff}', ""));
        Ok(PemPair { cert: read(&self.cert)?, key: read(&self.key)? })
    }

    /// Checks that the chain is whole and the key is its own. Also tells when the chain's first certificate is valid.
    pub(super) fn open(&self, pair: &PemPair, now: SystemTime) -> Result<(CertifiedKey, Range<SystemTime>), Error> {
        let chain: Vec<_> =
            CertificateDer::pem_slice_iter(pair.cert.as_bytes()).collect::<Result<_, _>>().unwrap_or_default();
        let first =
            chain.first().ok_or_else(|| Error::certificate(&self.cert, "it holds no whole chain in PEM form"))?;
        let parsed = self.parse(first)?;
        let time = |at: ASN1Time| SystemTime::UNIX_EPOCH + Duration::from_secs(at.timestamp().try_into().unwrap_or(0));
        let (start, expiry) = (time(parsed.validity().not_before), time(parsed.validity().not_after));
        let is_ec = parsed.public_key().algorithm.algorithm == OID_KEY_TYPE_EC_PUBLIC_KEY;
        if expiry < now {
            let when = humantime::format_rfc3339_seconds(expiry);
            return Err(Error::certificate(&self.cert, format!("it expired at {when}")));
        }
        let private = PrivateKeyDer::from_pem_slice(pair.key.as_bytes())
            .map_err(|_| Error::certificate(&self.key, "it holds no unencrypted private key in PEM form"))?;
        let unfit = |error| {
            let is_unparsed = !matches!(error, rustls::Error::InconsistentKeys(_));
            let remedy = if is_ec && is_unparsed { EC_REMEDY } else { "" };
            Error::certificate(
                &self.key,
                format!("it is not a usable key for {} ({error}){remedy}", self.cert.display()),
            )
        };
        Ok((CertifiedKey::from_der(chain, private, &provider()).map_err(unfit)?, start..expiry))
    }

    pub(super) fn parse<'a>(&self, certificate: &'a CertificateDer) -> Result<X509Certificate<'a>, Error> {
        let parsed = x509_parser::parse_x509_certificate(certificate);
        Ok(parsed.map_err(|e| Error::certificate(&self.cert, format!("a certificate in it is malformed ({e})")))?.1)
    }
}
