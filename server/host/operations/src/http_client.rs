//! Builds every HTTP client that the server uses.

use std::time::Duration;

use ledger_host_transport::tls::provider;
use quinn::rustls::pki_types::CertificateDer;
use quinn::rustls::{ClientConfig, RootCertStore};
use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder};

/// The client trusts `authorities` and the public ones. Those are built in, since an image on `scratch` has none.
pub(crate) fn builder(timeout: Duration, authorities: Vec<CertificateDer<'static>>) -> ClientBuilder {
    let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
    roots.add_parsable_certificates(authorities);
    let tls = ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .expect("ring has the default versions")
        .with_root_certificates(roots)
        .with_no_client_auth();
    let agent = concat!("ledger/", env!("CARGO_PKG_VERSION"));
    Client::builder().tls_backend_preconfigured(tls).timeout(timeout).redirect(Policy::none()).user_agent(agent)
}
