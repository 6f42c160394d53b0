//! The admin API's routes for results.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use axum::Router;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use ledger_host_storage::{Outbox, ResultName};
use serde::Deserialize;

use super::error::ApiError;

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 1_000;

pub(super) fn routes(outbox: Arc<Outbox>) -> Router {
    Router::new().route("/results", get(list)).route("/results/{fight}", get(fetch)).with_state(outbox)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Filter {
    room: Option<String>,
    limit: Option<usize>,
    /// A fight's id. Only older results are listed.
    before: Option<String>,
}

async fn list(
    State(outbox): State<Arc<Outbox>>,
    filter: Result<Query<Filter>, QueryRejection>,
) -> Result<impl IntoResponse, ApiError> {
    let Query(filter) = filter.map_err(|rejection| ApiError::new(StatusCode::BAD_REQUEST, rejection.body_text()))?;
    let limit = filter.limit.unwrap_or(DEFAULT_LIMIT);
    if !(1..=MAX_LIMIT).contains(&limit) {
        return Err(ApiError::new(StatusCode::BAD_REQUEST, format!("limit is from 1 to {MAX_LIMIT}")));
    }
    let before = filter.before.map(|fight| outbox.find(&fight).ok_or_else(no_such_result)).transpose()?;
    let mut bodies = Vec::new();
    for name in outbox.newest(filter.room.as_deref(), before.as_ref(), limit) {
        bodies.extend(read(&outbox, &name).await?);
    }
    Ok(json([br#"{"results":["#, &bodies.join(&b',')[..], b"]}"].concat()))
}

async fn fetch(
    State(outbox): State<Arc<Outbox>>,
    fight: Result<Path<String>, PathRejection>,
) -> Result<impl IntoResponse, ApiError> {
    let name = fight.ok().and_then(|Path(fight)| outbox.find(&fight)).ok_or_else(no_such_result)?;
    read(&outbox, &name).await?.map(json).ok_or_else(no_such_result)
}

/// Returns `None` if the result has been deleted meanwhile.
async fn read(outbox: &Arc<Outbox>, name: &ResultName) -> Result<Option<Vec<u8>>, ApiError> {
    outbox.read(name).await.map(Some).or_else(|error: io::Error| match error.kind() {
        ErrorKind::NotFound => Ok(None),
        _ => Err(ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, format!("cannot read a result: {error}"))),
    })
}

fn no_such_result() -> ApiError {
    ApiError::new(StatusCode::NOT_FOUND, "there is no result of that fight")
}

fn json(body: Vec<u8>) -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/json")], body)
}
