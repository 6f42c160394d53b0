//! The sidecar's REST API. It answers a change at once, and stores it in the cluster some time later.

use std::collections::BTreeMap;
use std::time::Duration;

use reqwest::{Client, RequestBuilder, Response, StatusCode};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::http_client;

const COUNTER: &str = "rooms";
/// The Fleet's `allocationOverflow` sets it.
const DRAIN_LABEL: &str = "ledger/drain";
/// The sidecar puts `agones.dev/sdk-` before it.
const CERTIFICATE_HASHES: &str = "certificate-hashes";
const LAST_ALLOCATED: &str = "agones.dev/last-allocated";

/// How long to wait before trying the sidecar again.
pub(super) const RETRY_AFTER: Duration = Duration::from_millis(250);
const TIMEOUT: Duration = Duration::from_secs(3);
/// The sidecar never lets go of a dropped watch, so one is kept for as long as it lasts.
const WATCH_TIMEOUT: Duration = Duration::MAX;
/// Kubernetes stores no object this large.
const MAX_ANSWER_BYTES: usize = 2 << 20;

#[derive(Debug, thiserror::Error)]
pub(super) enum SidecarError {
    /// The request changed nothing.
    #[error("{0}")]
    Refused(String),
    /// The request may or may not have been applied.
    #[error("{0}")]
    Unanswered(String),
}

impl From<reqwest::Error> for SidecarError {
    fn from(error: reqwest::Error) -> Self {
        if error.is_connect() { Self::Refused(error.to_string()) } else { Self::Unanswered(error.to_string()) }
    }
}

/// A GameServer as the cluster stores it. A field may be left out when it is zero, and be null when it is not set.
#[derive(Deserialize)]
pub(super) struct GameServer {
    #[serde(alias = "objectMeta")]
    object_meta: Option<Metadata>,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    labels: BTreeMap<String, String>,
    annotations: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Status {
    state: State,
    #[serde(default)]
    counters: BTreeMap<String, Counter>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(super) enum State {
    #[serde(alias = "PortAllocation", alias = "Creating", alias = "Scheduled")]
    Starting,
    Ready,
    Allocated,
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Counter {
    #[serde(deserialize_with = "int64")]
    pub count: u64,
    #[serde(deserialize_with = "int64")]
    pub capacity: u64,
}

/// Reads a count that is written as a string or as a number.
fn int64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let number = value.as_i64().or_else(|| value.as_str()?.parse().ok());
    number.and_then(|number| number.try_into().ok()).ok_or_else(|| D::Error::custom("not a count"))
}

impl GameServer {
    pub(super) fn state(&self) -> State {
        self.status.state
    }

    /// Returns the counter as the allocator sees it.
    pub(super) fn stored_counter(&self) -> Option<Counter> {
        self.status.counters.get(COUNTER).copied()
    }

    pub(super) fn has_drain_label(&self) -> bool {
        self.object_meta.as_ref().and_then(|meta| meta.labels.get(DRAIN_LABEL)).is_some_and(|value| value == "true")
    }

    pub(super) fn certificate_hashes(&self) -> &str {
        let key = format!("agones.dev/sdk-{CERTIFICATE_HASHES}");
        self.object_meta.as_ref().and_then(|meta| meta.annotations.get(&key)).map_or("", String::as_str)
    }

    /// Returns a timestamp that changes with every allocation.
    pub(super) fn last_allocated(&self) -> Option<&str> {
        Some(self.object_meta.as_ref()?.annotations.get(LAST_ALLOCATED)?)
    }
}

pub(super) struct Sidecar {
    client: Client,
    port: u16,
}

impl Sidecar {
    pub(super) fn new(port: u16) -> reqwest::Result<Self> {
        Ok(Self { client: http_client::builder(TIMEOUT, Vec::new()).no_proxy().build()?, port })
    }

    /// Posts one of the actions `ready`, `allocate`, `health` and `shutdown`.
    pub(super) async fn post(&self, action: &str) -> Result<(), SidecarError> {
        send(self.client.post(self.url(action)).json(&json!({}))).await.map(drop)
    }

    pub(super) async fn game_server(&self) -> Result<GameServer, SidecarError> {
        self.get(self.url("gameserver")).await
    }

    /// Reads the counter, including changes that the cluster has yet to store.
    pub(super) async fn counter(&self) -> Result<Counter, SidecarError> {
        self.get(self.counter_url()).await
    }

    /// Sends a difference, since setting the count could overwrite a concurrent allocation.
    pub(super) async fn add_to_count(&self, difference: i64) -> Result<(), SidecarError> {
        self.update_counter(json!({ "countDiff": difference.to_string() })).await
    }

    /// Agones lowers the count too, if it is above the new capacity.
    pub(super) async fn set_capacity(&self, capacity: u64) -> Result<(), SidecarError> {
        self.update_counter(json!({ "capacity": capacity.to_string() })).await
    }

    pub(super) async fn set_certificate_hashes(&self, hashes: &str) -> Result<(), SidecarError> {
        let annotation = json!({ "key": CERTIFICATE_HASHES, "value": hashes });
        send(self.client.put(self.url("metadata/annotation")).json(&annotation)).await.map(drop)
    }

    /// Calls back whenever an event ends, until the stream does. Events repeat and may be out of date, so one only
    /// says that it is time to read the GameServer, and none of its bytes are kept.
    pub(super) async fn watch(&self, changed: impl Fn()) -> Result<(), SidecarError> {
        let request = self.client.get(self.url("watch/gameserver")).timeout(WATCH_TIMEOUT);
        let mut stream = request.send().await?.error_for_status()?;
        while let Some(chunk) = stream.chunk().await? {
            if chunk.contains(&b'\n') {
                changed();
            }
        }
        Ok(())
    }

    async fn update_counter(&self, change: Value) -> Result<(), SidecarError> {
        send(self.client.patch(self.counter_url()).json(&change)).await.map(drop)
    }

    async fn get<T: DeserializeOwned>(&self, url: String) -> Result<T, SidecarError> {
        let body = send(self.client.get(&url)).await?;
        serde_json::from_slice(&body).map_err(|error| SidecarError::Unanswered(format!("cannot read {url}: {error}")))
    }

    fn counter_url(&self) -> String {
        self.url(&format!("v1beta1/counters/{COUNTER}"))
    }

    fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}/{path}", self.port)
    }
}

async fn send(request: RequestBuilder) -> Result<Vec<u8>, SidecarError> {
    let response = request.send().await?;
    let status = response.status();
    let body = body_of(response).await?;
    if status.is_success() {
        return Ok(body);
    }
    let text = format!("{status}: {:?}", String::from_utf8_lossy(&body[..body.len().min(200)]));
    // These statuses mean that the sidecar's HTTP gateway got no answer itself.
    let is_lost = matches!(status, StatusCode::SERVICE_UNAVAILABLE | StatusCode::GATEWAY_TIMEOUT);
    Err(if is_lost { SidecarError::Unanswered(text) } else { SidecarError::Refused(text) })
}

async fn body_of(mut response: Response) -> Result<Vec<u8>, SidecarError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > MAX_ANSWER_BYTES {
            return Err(SidecarError::Unanswered("the answer is too long".into()));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
