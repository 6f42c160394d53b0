//! The private listener: health, metrics and the admin API.

mod admin;
mod secret;

use std::fmt::Display;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use tokio::net::TcpListener;
use tokio::runtime::Handle;

pub(crate) use self::admin::{Named, Refusal, restart};
pub(crate) use self::secret::{AdminSecret, read_secret};
use crate::reload::Reloader;
use crate::{Error, Service};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(crate) fn bind(address: SocketAddr, runtime: &Handle) -> Result<(TcpListener, SocketAddr), Error> {
    let _entered = runtime.enter();
    let bound = std::net::TcpListener::bind(address).and_then(|listener| {
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        Ok((TcpListener::from_std(listener)?, address))
    });
    bound.map_err(|cause| Error::Listen { protocol: "TCP", address, cause })
}

pub(crate) async fn serve(listener: TcpListener, service: Service, reloader: Arc<Reloader>) {
    let routes = Router::new()
        .route("/healthz", get(async |State(service): State<Service>| probe(service.health().await)))
        .route("/readyz", get(async |State(service): State<Service>| probe(service.readiness())))
        .route("/metrics", get(metrics))
        .nest("/admin", admin::routes(reloader))
        .with_state(service);
    if let Err(error) = axum::serve(listener, routes).await {
        tracing::error!(%error, "the HTTP listener stopped");
    }
}

fn probe(outcome: Result<(), impl Display>) -> (StatusCode, String) {
    match outcome {
        Ok(()) => (StatusCode::OK, "ok\n".into()),
        Err(why) => (StatusCode::SERVICE_UNAVAILABLE, format!("{why}\n")),
    }
}

async fn metrics(State(service): State<Service>) -> impl IntoResponse {
    ([(CONTENT_TYPE, OPEN_METRICS)], service.metrics())
}
