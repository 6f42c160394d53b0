//! The page with one recorded fight, and no server behind it.

use std::net::SocketAddr;

use axum::body::Bytes;
use axum::routing::get;
use axum::{Json, Router};
use ledger_host_common::Error;

use super::site::Site;

/// Serves the page on a thread of its own until it is dropped.
pub struct ReplayPage(Site);

impl ReplayPage {
    /// `about` is the answer to `/api/server`, and `stream` the answer to `/api/replay`.
    pub fn start(address: SocketAddr, about: serde_json::Value, stream: Vec<u8>) -> Result<Self, Error> {
        let (mut site, stream) = (Site::bind(address)?, Bytes::from(stream));
        let api = Router::new().route("/api/server", get(Json(about)));
        site.open(api.route("/api/replay", get(async move || stream)));
        Ok(Self(site))
    }

    /// Returns the URL for a browser on this machine.
    pub fn link(&self) -> String {
        self.0.link()
    }
}
