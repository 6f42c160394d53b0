//! Which servers a client trusts.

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
    /// Trusts every certificate in a file, such as a server's `cert.pem` or a system's bundle.
    pub fn from_pem_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let pem = ledger_text::read(path).map_err(|e| Error::Setup(format!("cannot read {}: {e}", path.display())))?;
        Self::from_pem(pem.as_bytes()).map_err(|e| Error::Setup(format!("cannot use {}: {e}", path.display())))
    }

    /// Trusts every certificate in PEM text, which may begin with a byte-order mark.
    pub fn from_pem(pem: &[u8]) -> Result<Self, Error> {
        let pem = ledger_text::decode(pem).map_err(|e| Error::Setup(e.to_string()))?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem.as_bytes()).map_while(Result::ok));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_certificate_may_begin_with_a_byte_order_mark() {
        let pem = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap().cert.pem();
        let marked = format!("\u{feff}{pem}");
        let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let file = tempfile::NamedTempFile::new().unwrap();
        for bytes in [pem.as_bytes(), marked.as_bytes(), &utf16] {
            std::fs::write(&file, bytes).unwrap();
            assert_eq!(Trust::from_pem_file(&file).unwrap().roots.len(), 1);
            assert_eq!(Trust::from_pem(bytes).unwrap().roots.len(), 1);
        }
    }

    #[test]
    fn a_file_that_is_not_text_is_named_in_the_error() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, b"\x30\x82\x01\xff").unwrap();
        let error = Trust::from_pem_file(&file).unwrap_err().to_string();
        assert!(error.contains(&file.path().display().to_string()) && error.contains("save it as UTF-8"), "{error}");
    }
}
