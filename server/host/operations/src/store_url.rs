//! Opens the store that `--store` names.

use std::sync::Arc;
use std::time::Duration;

use ledger_host_common::Error;
use object_store::aws::AmazonS3Builder;
use object_store::azure::MicrosoftAzureBuilder;
use object_store::client::{HttpClient, HttpConnector};
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::local::LocalFileSystem;
use object_store::prefix::PrefixStore;
use object_store::{ClientConfigKey, ClientOptions, ObjectStore, ObjectStoreScheme, RetryConfig};
use quinn::rustls::pki_types::CertificateDer;
use quinn::rustls::pki_types::pem::PemObject;
use url::Url;

use crate::http_client;

const TIMEOUT: Duration = Duration::from_secs(20);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);

/// It makes no request. A bucket's credentials and settings come from its cloud's usual environment variables.
pub fn open_store(url: &str) -> Result<Arc<dyn ObjectStore>, Error> {
    open(url).map_err(|error| Error::Store(error.to_string()))
}

fn open(url: &str) -> Result<Arc<dyn ObjectStore>, Box<dyn std::error::Error>> {
    let usage = "write it as s3://BUCKET/PREFIX, gs://BUCKET/PREFIX, az://CONTAINER/PREFIX or file:///FOLDER";
    let url = Url::parse(url).map_err(|_| usage)?;
    let (scheme, prefix) = ObjectStoreScheme::parse(&url).map_err(|_| usage)?;
    // Ledger tries again by itself, and knows better when.
    let retry = RetryConfig { max_retries: 1, retry_timeout: CONNECT_TIMEOUT, ..RetryConfig::default() };
    macro_rules! bucket {
        ($builder:ty) => {
            Arc::new(PrefixStore::new(
                <$builder>::from_env()
                    .with_url(url)
                    .with_retry(retry)
                    .with_http_connector(Connector::new()?)
                    .build()?,
                prefix,
            ))
        };
    }
    Ok(match scheme {
        ObjectStoreScheme::AmazonS3 => bucket!(AmazonS3Builder),
        ObjectStoreScheme::GoogleCloudStorage => bucket!(GoogleCloudStorageBuilder),
        ObjectStoreScheme::MicrosoftAzure => bucket!(MicrosoftAzureBuilder),
        // A missing folder may be a share that is not mounted, so it is not made.
        ObjectStoreScheme::Local => {
            let folder = LocalFileSystem::new_with_prefix(url.to_file_path().map_err(|()| usage)?)?;
            Arc::new(folder.with_fsync(true).with_automatic_cleanup(true))
        }
        _ => return Err(usage.into()),
    })
}

/// Gives the store the server's own kind of HTTP client, which needs no certificates on disk.
#[derive(Debug)]
struct Connector(Vec<CertificateDer<'static>>);

impl Connector {
    fn new() -> Result<Self, String> {
        let Some(path) = std::env::var_os("SSL_CERT_FILE") else { return Ok(Self(Vec::new())) };
        let text = ledger_text::read(&path).map_err(|error| format!("cannot read SSL_CERT_FILE: {error}"))?;
        Ok(Self(CertificateDer::pem_slice_iter(text.as_bytes()).flatten().collect()))
    }
}

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let allows_http = options.get_config_value(&ClientConfigKey::AllowHttp);
        let allows_http = allows_http.is_some_and(|it| ["1", "true", "on", "yes", "y"].contains(&&*it.to_lowercase()));
        let builder =
            http_client::builder(TIMEOUT, self.0.clone()).connect_timeout(CONNECT_TIMEOUT).https_only(!allows_http);
        builder
            .build()
            .map(HttpClient::new)
            .map_err(|error| object_store::Error::Generic { store: "HTTP", source: error.into() })
    }
}
