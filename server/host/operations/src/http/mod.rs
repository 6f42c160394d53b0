//! The private listener: health, metrics and the admin API.

mod admin;
mod error;
pub(crate) mod listener;
mod results;

use std::fmt::Display;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use ledger_host_common::Error;
use ledger_host_storage::Outbox;
use tokio::net::TcpListener;
use tokio::runtime::Handle;

use crate::health::Health;
use crate::metrics::MetricsExporter;
use crate::reload::Reloader;

pub(crate) use self::admin::{RoomPath, ask, restart};
pub(crate) use self::error::ApiError;

const MAX_CONNECTIONS: usize = 256;
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Binds a TCP listener that will run on this runtime, and returns its address too.
pub fn bind(address: SocketAddr, runtime: &Handle) -> Result<(TcpListener, SocketAddr), Error> {
    let _entered = runtime.enter();
    let bound = std::net::TcpListener::bind(address).and_then(|listener| {
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        Ok((TcpListener::from_std(listener)?, address))
    });
    bound.map_err(|cause| Error::Listen { protocol: "TCP", address, cause })
}

/// Serves the private routes for as long as the server runs.
pub async fn serve(
    listener: TcpListener,
    health: Health,
    metrics: Arc<MetricsExporter>,
    outbox: Arc<Outbox>,
    reloader: Arc<Reloader>,
) {
    let (rooms, liveness) = (health.rooms.clone(), health.clone());
    let routes = Router::new()
        .route("/healthz", get(async move || probe(liveness.liveness().await)))
        .route("/readyz", get(async move || probe(health.readiness())))
        .route("/metrics", get(async move || ([(CONTENT_TYPE, OPEN_METRICS)], metrics.render())))
        .nest("/admin", admin::routes(rooms, outbox, reloader));
    listener::serve(listener, routes, MAX_CONNECTIONS).await;
}

fn probe(outcome: Result<(), impl Display>) -> (StatusCode, String) {
    match outcome {
        Ok(()) => (StatusCode::OK, "ok\n".into()),
        Err(why) => (StatusCode::SERVICE_UNAVAILABLE, format!("{why}\n")),
    }
}
