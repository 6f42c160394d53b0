//! What a page asks a live server. `docs/operators/server.md` is the manual.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::SystemTime;

use axum::extract::{Request, State};
use axum::http::header::{ACCESS_CONTROL_ALLOW_ORIGIN, HOST, ORIGIN, VARY};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use url::Origin;

use super::origins::{self, Origins};
use crate::http::{self, Named, Refusal};
use crate::room::Card;
use crate::tls::Certificates;
use crate::{Config, Error, Service};

pub(crate) struct Api {
    pub service: Service,
    pub certificates: Arc<Certificates>,
    pub origins: Arc<Origins>,
    pub config: Config,
    pub players: SocketAddr,
    pub page: SocketAddr,
}

impl Api {
    pub fn routes(self) -> Result<Router, Error> {
        if let Some(dial) = self.config.web.dial.as_ref().filter(|dial| !is_host_and_port(dial)) {
            return Err(Error::Dial(dial.clone()));
        }
        let api = Arc::new(self);
        Ok(Router::new()
            .route("/api/server", get(server))
            .route("/api/rooms", get(rooms))
            .layer(from_fn_with_state(api.clone(), share))
            .route("/api/rooms/{room}/restart", post(restart))
            .with_state(api))
    }

    fn needs_token(&self) -> bool {
        !self.config.token_keys.is_empty()
    }

    /// Whether the request is from the designer's own page. Another site's has another `Origin`, or, if it has made
    /// its name lead here, another `Host`.
    fn is_from_designer(&self, headers: &HeaderMap) -> bool {
        let is_workbench = self.config.watch && self.page.ip().to_canonical().is_loopback() && !self.needs_token();
        let origin = headers.get(ORIGIN).map(|origin| origin.to_str().ok().and_then(origins::parse));
        is_workbench && loopback_host(headers).is_some_and(|own| origin.is_none_or(|origin| origin == Some(own)))
    }

    /// A browser tries `localhost` at one address only, and that may not be the one that is listened on.
    fn dial(&self, headers: &HeaderMap) -> Option<String> {
        let mut players = self.players;
        if players.ip().is_unspecified() {
            players.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        self.config.web.dial.clone().or_else(|| loopback_host(headers).map(|_| players.to_string()))
    }
}

fn loopback_host(headers: &HeaderMap) -> Option<Origin> {
    let origin = origins::parse(&format!("http://{}", headers.get(HOST)?.to_str().ok()?))?;
    matches!(&origin, Origin::Tuple(_, host, _) if origins::is_loopback(host)).then_some(origin)
}

fn is_host_and_port(text: &str) -> bool {
    let has_port = text.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok_and(|port| port > 0));
    has_port && origins::parse(&format!("https://{text}")).is_some()
}

/// Lets the pages that may connect read the answer.
async fn share(State(api): State<Arc<Api>>, request: Request, next: Next) -> Response {
    let origin = request.headers().get(ORIGIN).filter(|origin| api.origins.admit(origin)).cloned();
    let allowance = origin.map(|origin| [(ACCESS_CONTROL_ALLOW_ORIGIN, origin)]);
    (allowance, [(VARY, "origin")], next.run(request).await).into_response()
}

async fn server(State(api): State<Arc<Api>>, headers: HeaderMap) -> Json<Value> {
    let (can_restart, (hash, problem)) = (api.is_from_designer(&headers), api.service.catalog_state());
    let catalog = api.service.catalog();
    let encounters: Vec<&str> = catalog.encounters.values().map(|encounter| &*encounter.name).collect();
    Json(json!({
        "mode": "live",
        "port": api.players.port(),
        "address": api.dial(&headers),
        "certificate_hashes": api.certificates.pins(SystemTime::now()),
        "needs_token": api.needs_token(),
        "can_restart": can_restart,
        "catalog": hash,
        // It quotes the catalog's source.
        "catalog_error": problem.filter(|_| can_restart),
        "encounters": encounters,
    }))
}

async fn rooms(State(api): State<Arc<Api>>) -> Json<Value> {
    let doors = if api.needs_token() { Vec::new() } else { api.service.doors() };
    let rooms = doors.iter().map(|door| {
        let Card { name, catalog, encounter, fight, seats, players, spectators, .. } = door.card();
        let fight = fight.map(|fight| json!({ "attempt": fight.attempt, "standing": fight.standing }));
        json!({
            "name": name,
            "catalog": catalog,
            "encounter": encounter,
            "fight": fight,
            "seats": seats,
            "players": players,
            "spectators": spectators,
        })
    });
    Json(json!({ "rooms": rooms.collect::<Vec<_>>() }))
}

async fn restart(State(api): State<Arc<Api>>, headers: HeaderMap, room: Named) -> Result<StatusCode, Refusal> {
    if !api.is_from_designer(&headers) {
        let why = "only the server's own page may restart a room, on loopback, with --watch and no --token-key";
        return Err(Refusal::new(StatusCode::FORBIDDEN, why));
    }
    http::restart(State(api.service.clone()), room).await
}
