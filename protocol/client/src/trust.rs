//! Which servers a client believes.

use std::path::Path;
use std::sync::Arc;

use quinn::crypto::rustls::QuicClientConfig;
use quinn::rustls::pki_types::CertificateDer;
use quinn::rustls::pki_types::pem::PemObject;
use quinn::rustls::{self, RootCertStore};

use crate::Error;

/// The certificate authorities that may vouch for a server. There is no way to skip the check.
#[derive(Clone, Debug)]
pub struct Trust {
    roots: Arc<RootCertStore>,
}

impl Trust {
    /// Every certificate in a file, such as a server's `cert.pem` or a system's bundle.
    pub fn from_pem_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let pem = std::fs::read(path).map_err(|e| Error::Setup(format!("cannot read {}: {e}", path.display())))?;
        Self::from_pem(&pem).map_err(|e| Error::Setup(format!("cannot use {}: {e}", path.display())))
    }

    pub fn from_pem(pem: &[u8]) -> Result<Self, Error> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem).map_while(Result::ok));
        if roots.is_empty() {
            return Err(Error::Setup("it holds no certificate in PEM form".into()));
        }
        Ok(Self { roots: Arc::new(roots) })
    }

    pub(crate) fn crypto(&self) -> QuicClientConfig {
        #[allow(deprecated, reason = "it lacks post-quantum key exchange, but quinn is built on ring alone")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut tls = rustls::ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(&[&rustls::version::TLS13])
            .expect("ring has TLS 1.3")
            .with_root_certificates(self.roots.clone())
            .with_no_client_auth();
        tls.alpn_protocols = vec![ledger_wire::ALPN.to_vec()];
        tls.try_into().expect("ring has QUIC's initial cipher")
    }
}
