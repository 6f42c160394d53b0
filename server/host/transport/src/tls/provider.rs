//! The cryptography behind every TLS connection of the process.

use std::sync::Arc;

use quinn::rustls;
use quinn::rustls::crypto::CryptoProvider;

#[allow(deprecated, reason = "it lacks post-quantum key exchange, but quinn is built on ring alone")]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}
