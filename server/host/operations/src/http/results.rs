//! The admin API's routes for results and departures.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use axum::Router;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use ledger_host_storage::{Outbox, ReportKind, ReportName};
use serde::Deserialize;

use super::error::ApiError;

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 1_000;

pub(super) fn routes(outbox: Arc<Outbox>) -> Router {
    let routes = |kind, key, missing| {
        let state = Reports { outbox: outbox.clone(), kind, key, missing };
        Router::new()
            .route(&format!("/{key}"), get(list))
            .route(&format!("/{key}/{{id}}"), get(fetch))
            .with_state(state)
    };
    routes(ReportKind::Result, "results", "there is no result of that fight").merge(routes(
        ReportKind::Departure,
        "departures",
        "there is no departure of that tenure",
    ))
}

/// The reports of one kind.
#[derive(Clone)]
struct Reports {
    outbox: Arc<Outbox>,
    kind: ReportKind,
    /// The route, and the field that holds a list.
    key: &'static str,
    missing: &'static str,
}

impl Reports {
    fn find(&self, id: &str) -> Result<ReportName, ApiError> {
        self.outbox.find(id).filter(|name| name.kind() == self.kind).ok_or_else(|| self.not_found())
    }

    fn not_found(&self) -> ApiError {
        ApiError::new(StatusCode::NOT_FOUND, self.missing)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Filter {
    room: Option<String>,
    limit: Option<usize>,
    /// A report's id. Only older ones are listed.
    before: Option<String>,
}

async fn list(
    State(reports): State<Reports>,
    filter: Result<Query<Filter>, QueryRejection>,
) -> Result<impl IntoResponse, ApiError> {
    let Query(filter) = filter.map_err(|rejection| ApiError::new(StatusCode::BAD_REQUEST, rejection.body_text()))?;
    let limit = filter.limit.unwrap_or(DEFAULT_LIMIT);
    if !(1..=MAX_LIMIT).contains(&limit) {
        return Err(ApiError::new(StatusCode::BAD_REQUEST, format!("limit is from 1 to {MAX_LIMIT}")));
    }
    let before = filter.before.map(|id| reports.find(&id)).transpose()?;
    let mut bodies = Vec::new();
    for name in reports.outbox.newest(reports.kind, filter.room.as_deref(), before.as_ref(), limit) {
        bodies.extend(read(&reports.outbox, &name).await?);
    }
    Ok(json([format!(r#"{{"{}":["#, reports.key).as_bytes(), &bodies.join(&b',')[..], b"]}"].concat()))
}

async fn fetch(
    State(reports): State<Reports>,
    id: Result<Path<String>, PathRejection>,
) -> Result<impl IntoResponse, ApiError> {
    let name = reports.find(&id.map_err(|_| reports.not_found())?)?;
    read(&reports.outbox, &name).await?.map(json).ok_or_else(|| reports.not_found())
}

/// Returns `None` if the result has been deleted meanwhile.
async fn read(outbox: &Arc<Outbox>, name: &ReportName) -> Result<Option<Vec<u8>>, ApiError> {
    outbox.read(name).await.map(Some).or_else(|error: io::Error| match error.kind() {
        ErrorKind::NotFound => Ok(None),
        _ => Err(ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, format!("cannot read a result: {error}"))),
    })
}

fn json(body: Vec<u8>) -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/json")], body)
}
