//! The admin API. `docs/operators/admin.md` is the manual.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::rejection::{BytesRejection, PathRejection};
use axum::extract::{DefaultBodyLimit, Path, Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use ledger_wire::{CloseCode, is_valid_name};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Service;
use crate::directory::DEFAULT_WAIT;
use crate::lifecycle::Phase;
use crate::reload::Reloader;
use crate::room::{Card, Door, Order, Whom};

const MAX_BODY_BYTES: usize = 16 << 10;
/// How long a room has to answer, which it does after its next step.
const ROOM_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_WAIT_SECONDS: u64 = 24 * 60 * 60;

pub(super) fn routes(reloader: Arc<Reloader>) -> Router<Service> {
    Router::new()
        .route("/status", get(status))
        .route("/rooms", get(list).post(create))
        .route("/rooms/{room}", get(inspect).delete(close))
        .route("/rooms/{room}/kick", post(kick))
        .route("/rooms/{room}/restart", post(restart))
        .route("/drain", post(drain))
        .route("/reload", post(reload).with_state(reloader.clone()))
        .merge(crate::results::routes())
        .fallback(async || Refusal::new(StatusCode::NOT_FOUND, "there is no such route"))
        .method_not_allowed_fallback(async || Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "it takes another method"))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(from_fn_with_state(reloader, guard))
}

/// Answered as `{"error": …}`.
pub(crate) struct Refusal(StatusCode, String);

impl Refusal {
    pub fn new(status: StatusCode, why: impl ToString) -> Self {
        Self(status, why.to_string())
    }

    fn no_such_room() -> Self {
        Self::new(StatusCode::NOT_FOUND, CloseCode::NoSuchRoom)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1 }))).into_response()
    }
}

type Answer<T> = Result<T, Refusal>;
pub(crate) type Named = Result<Path<String>, PathRejection>;
type Body = Result<Bytes, BytesRejection>;

async fn guard(State(reloader): State<Arc<Reloader>>, request: Request, next: Next) -> Response {
    let Some(secret) = reloader.admin_secret() else {
        return Refusal::new(StatusCode::NOT_FOUND, "the admin API needs --admin-secret-file").into_response();
    };
    let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    if header.is_some_and(|header| secret.is_in(header)) {
        return next.run(request).await;
    }
    let refusal = Refusal::new(StatusCode::UNAUTHORIZED, "send the admin secret as `Authorization: Bearer SECRET`");
    ([(WWW_AUTHENTICATE, "Bearer")], refusal).into_response()
}

async fn status(State(service): State<Service>) -> Json<Value> {
    let (catalog, catalog_error) = service.catalog_state();
    Json(json!({
        "version": env!("CARGO_PKG_VERSION"),
        "draining": service.phase() != Phase::Serving,
        "rooms": service.room_counts().open(),
        "clients": service.counters().clients.get(),
        "catalog": catalog,
        "catalog_error": catalog_error,
    }))
}

async fn list(State(service): State<Service>) -> Json<Value> {
    let rooms: Vec<Card> = service.doors().iter().map(|door| door.card()).collect();
    Json(json!({ "rooms": rooms }))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewRoom {
    name: String,
    encounter: Option<String>,
    wait_seconds: Option<u64>,
}

async fn create(State(service): State<Service>, body: Body) -> Answer<impl IntoResponse> {
    let NewRoom { name, encounter, wait_seconds } = parse(body)?;
    let wait_seconds = wait_seconds.unwrap_or(DEFAULT_WAIT.as_secs());
    if !is_valid_name(&name) {
        return Err(Refusal::new(StatusCode::BAD_REQUEST, "a name is 1 to 64 bytes, with no control characters"));
    }
    if !(1..=MAX_WAIT_SECONDS).contains(&wait_seconds) {
        return Err(Refusal::new(StatusCode::BAD_REQUEST, format!("wait_seconds is from 1 to {MAX_WAIT_SECONDS}")));
    }
    let door =
        service.reserve_room(&name, encounter.as_deref(), Duration::from_secs(wait_seconds)).map_err(|close| {
            let is_ours = close.code != CloseCode::NoSuchEncounter;
            Refusal::new(if is_ours { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::BAD_REQUEST }, close)
        })?;
    let door = door.ok_or(Refusal::new(StatusCode::CONFLICT, "a room has that name"))?;
    Ok((StatusCode::CREATED, Json(in_time(door.ask(Order::Inspect)).await?)))
}

async fn inspect(State(service): State<Service>, room: Named) -> Answer<impl IntoResponse> {
    Ok(Json(in_time(find(&service, room)?.ask(Order::Inspect)).await?))
}

async fn close(State(service): State<Service>, room: Named) -> Answer<StatusCode> {
    let door = find(&service, room)?;
    in_time(async {
        door.close().await;
        Some(StatusCode::NO_CONTENT)
    })
    .await
}

pub(crate) async fn restart(State(service): State<Service>, room: Named) -> Answer<StatusCode> {
    let restarted = in_time(find(&service, room)?.ask(Order::Restart)).await?;
    restarted.map(|()| StatusCode::NO_CONTENT).map_err(|close| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, close))
}

async fn kick(State(service): State<Service>, room: Named, body: Body) -> Answer<Json<Value>> {
    let (door, whom) = (find(&service, room)?, parse::<Whom>(body)?);
    match in_time(door.ask(|reply| Order::Kick(whom, reply))).await? {
        0 => Err(Refusal::new(StatusCode::NOT_FOUND, "the room has no such player or client")),
        kicked => Ok(Json(json!({ "kicked": kicked }))),
    }
}

async fn drain(State(service): State<Service>) -> impl IntoResponse {
    service.drain();
    (StatusCode::ACCEPTED, status(State(service)).await)
}

async fn reload(State(reloader): State<Arc<Reloader>>) -> Answer<Json<Value>> {
    let service = reloader.service().clone();
    let problems = tokio::task::spawn_blocking(move || reloader.reload()).await;
    let problems = problems.map_err(|error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error))?;
    if !problems.is_empty() {
        return Err(Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, problems.join("\n")));
    }
    Ok(status(State(service)).await)
}

/// Whatever the content type, since `curl -d` does not say JSON.
fn parse<T: DeserializeOwned>(body: Body) -> Answer<T> {
    let body = body.map_err(|rejection| Refusal::new(rejection.status(), rejection.body_text()))?;
    serde_json::from_slice(&body).map_err(|error| Refusal::new(StatusCode::BAD_REQUEST, format!("bad JSON: {error}")))
}

fn find(service: &Service, room: Named) -> Answer<Arc<Door>> {
    room.ok().and_then(|Path(name)| service.door(&name)).ok_or_else(Refusal::no_such_room)
}

async fn in_time<T>(answer: impl Future<Output = Option<T>>) -> Answer<T> {
    let silent = |_| Refusal::new(StatusCode::GATEWAY_TIMEOUT, "the room has not answered, and may yet do it");
    tokio::time::timeout(ROOM_TIMEOUT, answer).await.map_err(silent)?.ok_or_else(Refusal::no_such_room)
}
