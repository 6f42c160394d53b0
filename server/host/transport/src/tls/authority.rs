//! A certificate authority, either the data folder's or a fleet's. It is long-lived, so that clients are given it once,
//! and it signs short-lived leaves.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ledger_host_common::Error;
use ledger_host_common::files::{create_once, read_text};
use quinn::rustls::RootCertStore;
use quinn::rustls::client::WebPkiServerVerifier;
use quinn::rustls::client::danger::ServerCertVerifier;
use quinn::rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, UnixTime};
use quinn::rustls::sign::CertifiedKey;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
    PKCS_ECDSA_P256_SHA256,
};

use super::pem_files::PemPaths;
use super::provider::provider;
use super::signer::Signer;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const AUTHORITY_LIFETIME: Duration = DAY.saturating_mul(20 * 365);
/// Browsers pin a certificate by hash only if it is valid for at most 14 days, backdating included.
pub(super) const LEAF_LIFETIME: Duration = DAY.saturating_mul(12);
/// Backdating allows for a client whose clock is behind.
pub(super) const BACKDATING: Duration = DAY;
const LOOPBACK_NAMES: [&str; 3] = ["localhost", "127.0.0.1", "::1"];

type BoxError = Box<dyn std::error::Error>;

pub(super) struct Authority {
    path: PathBuf,
    certificate: CertificateDer<'static>,
    /// The chain from a leaf to the root. It is empty if this authority is the root.
    intermediates: Vec<CertificateDer<'static>>,
    issuer: Issuer<'static, Signer>,
    names: BTreeSet<String>,
}

/// Returns the paths of the folder's `cert.pem` and `key.pem`, which are created if they are missing.
pub(super) fn local(folder: &Path) -> Result<PemPaths, Error> {
    let (cert, key) = (folder.join("cert.pem"), folder.join("key.pem"));
    let unwritable = |cause| Error::DataFolder { path: folder.to_owned(), cause };
    // A certificate whose key is missing is never replaced, since clients trust it.
    if !cert.exists() {
        if !key.exists() {
            let made = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).map_err(|e| Error::certificate(&key, e))?;
            create_once(folder, &key, made.serialize_pem().as_bytes(), 0o600).map_err(unwritable)?;
        }
        let private = KeyPair::from_pem(&read_text(&key)?)
            .map_err(|_| Error::certificate(&key, "it holds no PKCS #8 private key in PEM form"))?;
        let made = authority_params().self_signed(&private).map_err(|e| Error::certificate(&cert, e))?;
        create_once(folder, &cert, made.pem().as_bytes(), 0o644).map_err(unwritable)?;
    }
    Ok(PemPaths { cert, key })
}

impl Authority {
    /// The authority's leaves will name loopback as well as `extra_names`.
    pub(super) fn new(paths: &PemPaths, own: &CertifiedKey, extra_names: &[String]) -> Result<Self, Error> {
        if let Some(name) = extra_names.iter().find(|name| ServerName::try_from(name.as_str()).is_err()) {
            return Err(Error::Name(name.clone()));
        }
        let (path, certificate) = (paths.cert.clone(), own.cert[0].clone());
        let parsed = paths.parse(&own.cert[0])?;
        if !parsed.is_ca() {
            return Err(Error::certificate(&path, "it is not an authority's certificate (it lacks CA:TRUE)"));
        }
        let signer = Signer::new(&*own.key, &parsed.public_key().subject_public_key.data)
            .ok_or_else(|| Error::certificate(&paths.key, "it is not an RSA, P-256, P-384 or Ed25519 key"))?;
        let issuer = Issuer::from_ca_cert_der(&certificate, signer).map_err(|e| Error::certificate(&path, e))?;
        let is_root = |link: &CertificateDer| paths.parse(link).is_ok_and(|it| it.subject() == it.issuer());
        let intermediates = own.cert.iter().filter(|link| !is_root(link)).cloned().collect();
        let names = LOOPBACK_NAMES.map(String::from).into_iter().chain(extra_names.iter().cloned()).collect();
        Ok(Self { path, certificate, intermediates, issuer, names })
    }

    /// Signs a new leaf and verifies it as a client would, so that an unusable authority is reported here.
    pub(super) fn issue(&self, now: SystemTime) -> Result<CertifiedKey, Error> {
        let leaf = self.sign_leaf(now).map_err(|e| Error::certificate(&self.path, e))?;
        self.verify(&leaf.cert[0], "localhost", now)
            .map_err(|e| Error::certificate(&self.path, format!("clients would refuse what it signs ({e})")))?;
        Ok(leaf)
    }

    fn sign_leaf(&self, now: SystemTime) -> Result<CertifiedKey, BoxError> {
        let mut params = CertificateParams::new(Vec::from_iter(self.names.clone()))?;
        params.distinguished_name.push(DnType::CommonName, "Ledger server");
        params.not_before = (now - BACKDATING).into();
        params.not_after = (now + LEAF_LIFETIME).into();
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
        let mut chain = vec![params.signed_by(&key, &self.issuer)?.into()];
        chain.extend_from_slice(&self.intermediates);
        Ok(CertifiedKey::from_der(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into(), &provider())?)
    }

    pub(super) fn verify(&self, leaf: &CertificateDer, name: &str, now: SystemTime) -> Result<(), BoxError> {
        let mut roots = RootCertStore::empty();
        roots.add(self.certificate.clone())?;
        let verifier = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), provider()).build()?;
        let now = UnixTime::since_unix_epoch(now.duration_since(SystemTime::UNIX_EPOCH)?);
        verifier.verify_server_cert(leaf, &[], &ServerName::try_from(name)?, &[], now)?;
        Ok(())
    }
}

fn authority_params() -> CertificateParams {
    let now = SystemTime::now();
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "Ledger local authority");
    params.not_before = (now - BACKDATING).into();
    params.not_after = (now + AUTHORITY_LIFETIME).into();
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    params
}
