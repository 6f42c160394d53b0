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
use ledger_host_common::Phase;
use ledger_host_rooms::{DEFAULT_WAIT, KickTarget, RoomCommand, RoomHandle, RoomInfo, RoomRegistry};
use ledger_host_storage::Outbox;
use ledger_wire::{CloseCode, is_valid_name};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::error::ApiError;
use super::results;
use crate::credentials::AdminSecret;
use crate::reload::Reloader;

const MAX_BODY_BYTES: usize = 16 << 10;
/// How long a room has to answer, which it does after its next step.
const ROOM_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_WAIT_SECONDS: u64 = 24 * 60 * 60;

pub(super) fn routes(rooms: Arc<RoomRegistry>, outbox: Arc<Outbox>, reloader: Arc<Reloader>) -> Router {
    let secret = reloader.admin_secret.clone();
    Router::new()
        .route("/status", get(status))
        .route("/rooms", get(list).post(create))
        .route("/rooms/{room}", get(inspect).delete(close))
        .route("/rooms/{room}/kick", post(kick))
        .route("/rooms/{room}/restart", post(restart))
        .route("/drain", post(drain))
        .route("/reload", post(reload).with_state((reloader, rooms.clone())))
        .with_state(rooms)
        .merge(results::routes(outbox))
        .fallback(async || ApiError::new(StatusCode::NOT_FOUND, "there is no such route"))
        .method_not_allowed_fallback(async || ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "it takes another method"))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(from_fn_with_state(secret, authorize))
}

type ApiResult<T> = Result<T, ApiError>;
pub(crate) type RoomPath = Result<Path<String>, PathRejection>;
type Body = Result<Bytes, BytesRejection>;

async fn authorize(State(secret): State<Arc<AdminSecret>>, request: Request, next: Next) -> Response {
    let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    let Some(is_authorized) = secret.authorizes(header.unwrap_or_default()) else {
        return ApiError::new(StatusCode::NOT_FOUND, "the admin API needs --admin-secret-file").into_response();
    };
    if is_authorized {
        return next.run(request).await;
    }
    let refusal = ApiError::new(StatusCode::UNAUTHORIZED, "send the admin secret as `Authorization: Bearer SECRET`");
    ([(WWW_AUTHENTICATE, "Bearer")], refusal).into_response()
}

async fn status(State(rooms): State<Arc<RoomRegistry>>) -> Json<Value> {
    let (catalog, catalog_error) = rooms.catalog().status();
    Json(json!({
        "version": env!("CARGO_PKG_VERSION"),
        "draining": rooms.phase() != Phase::Serving,
        "rooms": rooms.counts().open(),
        "clients": rooms.clients(),
        "catalog": catalog,
        "catalog_error": catalog_error,
    }))
}

async fn list(State(rooms): State<Arc<RoomRegistry>>) -> Json<Value> {
    let rooms: Vec<RoomInfo> = rooms.all().iter().map(|handle| handle.info()).collect();
    Json(json!({ "rooms": rooms }))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewRoom {
    name: String,
    encounter: Option<String>,
    wait_seconds: Option<u64>,
}

async fn create(State(rooms): State<Arc<RoomRegistry>>, body: Body) -> ApiResult<impl IntoResponse> {
    let NewRoom { name, encounter, wait_seconds } = parse(body)?;
    let wait_seconds = wait_seconds.unwrap_or(DEFAULT_WAIT.as_secs());
    if !is_valid_name(&name) {
        return Err(ApiError::new(StatusCode::BAD_REQUEST, "a name is 1 to 64 bytes, with no control characters"));
    }
    if !(1..=MAX_WAIT_SECONDS).contains(&wait_seconds) {
        return Err(ApiError::new(StatusCode::BAD_REQUEST, format!("wait_seconds is from 1 to {MAX_WAIT_SECONDS}")));
    }
    // It may wait for the store.
    let reserve = move || rooms.reserve(&name, encounter.as_deref(), Duration::from_secs(wait_seconds));
    let reserved = tokio::task::spawn_blocking(reserve).await.unwrap_or(Err(CloseCode::Internal.into()));
    let handle = reserved.map_err(|close| {
        let is_ours = close.code != CloseCode::NoSuchEncounter;
        ApiError::new(if is_ours { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::BAD_REQUEST }, close)
    })?;
    let handle = handle.ok_or(ApiError::new(StatusCode::CONFLICT, "a room has that name"))?;
    Ok((StatusCode::CREATED, Json(with_timeout(handle.ask(RoomCommand::Inspect)).await?)))
}

async fn inspect(State(rooms): State<Arc<RoomRegistry>>, room: RoomPath) -> ApiResult<impl IntoResponse> {
    Ok(Json(ask(&rooms, room, RoomCommand::Inspect).await?))
}

pub(crate) async fn ask<T>(
    rooms: &RoomRegistry,
    room: RoomPath,
    command: impl FnOnce(tokio::sync::oneshot::Sender<T>) -> RoomCommand,
) -> ApiResult<T> {
    with_timeout(find(rooms, room)?.ask(command)).await
}

async fn close(State(rooms): State<Arc<RoomRegistry>>, room: RoomPath) -> ApiResult<StatusCode> {
    let handle = find(&rooms, room)?;
    with_timeout(async {
        handle.close().await;
        Some(StatusCode::NO_CONTENT)
    })
    .await
}

pub(crate) async fn restart(State(rooms): State<Arc<RoomRegistry>>, room: RoomPath) -> ApiResult<StatusCode> {
    let restarted = with_timeout(find(&rooms, room)?.ask(RoomCommand::Restart)).await?;
    restarted.map(|()| StatusCode::NO_CONTENT).map_err(|close| ApiError::new(StatusCode::SERVICE_UNAVAILABLE, close))
}

async fn kick(State(rooms): State<Arc<RoomRegistry>>, room: RoomPath, body: Body) -> ApiResult<Json<Value>> {
    let (handle, target) = (find(&rooms, room)?, parse::<KickTarget>(body)?);
    match with_timeout(handle.ask(|reply| RoomCommand::Kick(target, reply))).await? {
        0 => Err(ApiError::new(StatusCode::NOT_FOUND, "the room has no such player or client")),
        kicked => Ok(Json(json!({ "kicked": kicked }))),
    }
}

async fn drain(State(rooms): State<Arc<RoomRegistry>>) -> impl IntoResponse {
    rooms.drain();
    (StatusCode::ACCEPTED, status(State(rooms)).await)
}

async fn reload(State((reloader, rooms)): State<(Arc<Reloader>, Arc<RoomRegistry>)>) -> ApiResult<Json<Value>> {
    let problems = tokio::task::spawn_blocking(move || reloader.reload()).await;
    let problems = problems.map_err(|error| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, error))?;
    if !problems.is_empty() {
        return Err(ApiError::new(StatusCode::UNPROCESSABLE_ENTITY, problems.join("\n")));
    }
    Ok(status(State(rooms)).await)
}

/// Parses JSON whatever the content type, since `curl -d` does not send the JSON type.
fn parse<T: DeserializeOwned>(body: Body) -> ApiResult<T> {
    let body = body.map_err(|rejection| ApiError::new(rejection.status(), rejection.body_text()))?;
    serde_json::from_slice(&body).map_err(|error| ApiError::new(StatusCode::BAD_REQUEST, format!("bad JSON: {error}")))
}

fn find(rooms: &RoomRegistry, room: RoomPath) -> ApiResult<Arc<RoomHandle>> {
    room.ok().and_then(|Path(name)| rooms.get(&name)).ok_or_else(ApiError::no_such_room)
}

async fn with_timeout<T>(answer: impl Future<Output = Option<T>>) -> ApiResult<T> {
    let timed_out = |_| ApiError::new(StatusCode::GATEWAY_TIMEOUT, "the room has not answered, and may yet do it");
    tokio::time::timeout(ROOM_TIMEOUT, answer).await.map_err(timed_out)?.ok_or_else(ApiError::no_such_room)
}
