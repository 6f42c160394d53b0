//! The private listener: health and metrics.

use std::net::SocketAddr;

use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use tokio::net::TcpListener;

use crate::{Error, Service};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(crate) fn bind(address: SocketAddr) -> Result<(TcpListener, SocketAddr), Error> {
    let bound = std::net::TcpListener::bind(address).and_then(|listener| {
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        Ok((TcpListener::from_std(listener)?, address))
    });
    bound.map_err(|cause| Error::Listen { protocol: "TCP", address, cause })
}

pub(crate) async fn serve(listener: TcpListener, service: Service) {
    let routes = Router::new().route("/healthz", get("ok\n")).route("/metrics", get(metrics)).with_state(service);
    if let Err(error) = axum::serve(listener, routes).await {
        tracing::error!(%error, "the HTTP listener stopped");
    }
}

async fn metrics(State(service): State<Service>) -> impl IntoResponse {
    ([(CONTENT_TYPE, OPEN_METRICS)], service.metrics())
}
