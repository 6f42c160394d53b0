//! The game's backend, and one request to it.

use std::error::Error as StdError;
use std::net::IpAddr;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ledger_host_common::Error;
use ledger_host_common::files::read_text;
use ledger_host_storage::{ReportKind, ReportName};
use ledger_lang::Catalog;
use ledger_wire::Secret;
use quinn::rustls::RootCertStore;
use quinn::rustls::pki_types::CertificateDer;
use quinn::rustls::pki_types::pem::PemObject;
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, StatusCode, Url};

use super::config::Results;
use super::signing::{SecretFile, ledger_signature, webhook_signature};
use super::throttle::parse_retry_after;
use crate::http_client;

const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Backend {
    results: Endpoint,
    departures: Option<Endpoint>,
    secrets: Option<SecretFile>,
}

struct Endpoint {
    client: Client,
    url: Url,
}

/// Why a result was not delivered.
pub(super) struct Failure {
    pub why: String,
    /// Whether the backend asked for fewer requests, by 429 or by `Retry-After`.
    pub is_throttled: bool,
    pub retry_after: Option<Duration>,
}

impl From<String> for Failure {
    fn from(why: String) -> Self {
        Self { why, is_throttled: false, retry_after: None }
    }
}

impl Backend {
    /// Returns `None` if no URL is set, in which case results are only stored.
    pub fn load(results: &Results, catalog: &Catalog) -> Result<Option<Self>, Error> {
        let Some(url) = &results.url else {
            let given = [
                ("--results-secret-file", results.secret.is_some()),
                ("--results-ca", results.ca.is_some()),
                ("--departures-url", results.departures_url.is_some()),
            ];
            let stray = given.into_iter().find(|&(_, is_given)| is_given);
            return stray.map_or(Ok(None), |(flag, _)| Err(Error::Needs { flag, needs: "--results-url URL" }));
        };
        if catalog.has_progress() && results.departures_url.is_none() {
            let needs =
                "--departures-url URL too, or players who leave early would lose what this catalog saves and awards";
            return Err(Error::Needs { flag: "--results-url", needs });
        }
        let url = parse_url("--results-url", url)?;
        let departures = results.departures_url.as_ref().map(|url| parse_url("--departures-url", url)).transpose()?;
        if results.ca.is_some() && url.scheme() != "https" {
            return Err(Error::Needs { flag: "--results-ca", needs: "an https:// address in --results-url" });
        }
        let secrets = results.secret.as_deref().map(SecretFile::open).transpose()?;
        let authorities = results.ca.as_deref().map(read_authorities).transpose()?.unwrap_or_default();
        let endpoint = |url: Url| {
            let builder = http_client::builder(TIMEOUT, authorities.clone());
            let client = if is_loopback(&url) { builder.no_proxy() } else { builder }.build();
            Ok(Endpoint { client: client.map_err(|error| Error::ResultsClient(describe(error)))?, url })
        };
        Ok(Some(Self { results: endpoint(url)?, departures: departures.map(endpoint).transpose()?, secrets }))
    }

    fn endpoint(&self, name: &ReportName) -> Option<&Endpoint> {
        match name.kind() {
            ReportKind::Result => Some(&self.results),
            ReportKind::Departure => self.departures.as_ref(),
        }
    }

    /// Returns the part of a report's URL that is safe to log, since a path or a query can hold a secret.
    pub(super) fn origin(&self, name: &ReportName) -> Option<String> {
        self.endpoint(name).map(|endpoint| endpoint.url.origin().ascii_serialization())
    }

    pub(super) async fn post(&self, name: &ReportName, body: Vec<u8>) -> Result<(), Failure> {
        // A reload can bring a catalog that saves. Its departures then wait for a start that has their URL.
        let Endpoint { client, url } = self.endpoint(name).ok_or_else(|| "there is no --departures-url".to_owned())?;
        let timestamp = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let mut request = client
            .post(url.clone())
            .header(CONTENT_TYPE, "application/json")
            .header("Idempotency-Key", name.id())
            .header("webhook-id", name.id())
            .header("webhook-timestamp", timestamp);
        if let Some(file) = &self.secrets {
            let secrets = file.current().await;
            request = request
                .header("Ledger-Signature", ledger_signature(&secrets[0], &body))
                .header("webhook-signature", webhook_signature(&secrets, name.id(), timestamp, &body));
        }
        let response = request.body(body).send().await.map_err(describe)?;
        let status = response.status();
        if status.is_success() {
            return Ok(());
        }
        let header = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok());
        let retry_after = header.and_then(|text| parse_retry_after(text, SystemTime::now()));
        let is_throttled = status == StatusCode::TOO_MANY_REQUESTS || retry_after.is_some();
        Err(Failure { why: format!("it answered {status}"), is_throttled, retry_after })
    }
}

fn parse_url(flag: &'static str, url: &Secret) -> Result<Url, Error> {
    let needs = "a whole http:// or https:// address, such as https://game.example/results";
    Url::parse(&url.0).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or(Error::Needs { flag, needs })
}

fn read_authorities(path: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
    let all: Vec<_> =
        CertificateDer::pem_slice_iter(read_text(path)?.as_bytes()).collect::<Result<_, _>>().unwrap_or_default();
    let (usable, _) = RootCertStore::empty().add_parsable_certificates(all.iter().cloned());
    if usable == 0 { Err(Error::certificate(path, "it holds no certificate in PEM form")) } else { Ok(all) }
}

/// A loopback URL must bypass any proxy, which would connect to its own loopback.
fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// Describes an error and its causes, without the URL.
fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn StdError), |&error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
