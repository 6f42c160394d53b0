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
use serde::Deserialize;

use crate::Service;
use crate::http::Refusal;
use crate::storage::{Outbox, ResultName};

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 1_000;

pub(crate) fn routes() -> Router<Service> {
    Router::new().route("/results", get(list)).route("/results/{fight}", get(fetch))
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
    State(service): State<Service>,
    filter: Result<Query<Filter>, QueryRejection>,
) -> Result<impl IntoResponse, Refusal> {
    let Query(filter) = filter.map_err(|rejection| Refusal::new(StatusCode::BAD_REQUEST, rejection.body_text()))?;
    let (outbox, limit) = (outbox(&service)?, filter.limit.unwrap_or(DEFAULT_LIMIT));
    if !(1..=MAX_LIMIT).contains(&limit) {
        return Err(Refusal::new(StatusCode::BAD_REQUEST, format!("limit is from 1 to {MAX_LIMIT}")));
    }
    let before = filter.before.map(|fight| outbox.find(&fight).ok_or_else(no_such_result)).transpose()?;
    let mut bodies = Vec::new();
    for name in outbox.newest(filter.room.as_deref(), before.as_ref(), limit) {
        bodies.extend(read(outbox, &name).await?);
    }
    Ok(json([br#"{"results":["#, &bodies.join(&b',')[..], b"]}"].concat()))
}

async fn fetch(
    State(service): State<Service>,
    fight: Result<Path<String>, PathRejection>,
) -> Result<impl IntoResponse, Refusal> {
    let outbox = outbox(&service)?;
    let name = fight.ok().and_then(|Path(fight)| outbox.find(&fight)).ok_or_else(no_such_result)?;
    read(outbox, &name).await?.map(json).ok_or_else(no_such_result)
}

/// None if it has gone meanwhile.
async fn read(outbox: &Arc<Outbox>, name: &ResultName) -> Result<Option<Vec<u8>>, Refusal> {
    outbox.read(name).await.map(Some).or_else(|error: io::Error| match error.kind() {
        ErrorKind::NotFound => Ok(None),
        _ => Err(Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, format!("cannot read a result: {error}"))),
    })
}

fn outbox(service: &Service) -> Result<&Arc<Outbox>, Refusal> {
    service.0.outbox.get().ok_or_else(no_such_result)
}

fn no_such_result() -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "there is no result of that fight")
}

fn json(body: Vec<u8>) -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/json")], body)
}
