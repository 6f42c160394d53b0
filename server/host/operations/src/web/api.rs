//! The routes that the page calls on a live server. `docs/operators/server.md` is the manual.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::SystemTime;

use axum::extract::rejection::JsonRejection;
use axum::extract::{Request, State};
use axum::http::header::{ACCESS_CONTROL_ALLOW_ORIGIN, HOST, ORIGIN, VARY};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use ledger_host_rooms::{Question, RoomCommand, RoomInfo, RoomRegistry};
use ledger_host_transport::origins::{self, Origins};
use ledger_host_transport::tls::Certificates;
use serde_json::{Value, json};
use url::Origin;

use crate::http::{self, ApiError, RoomPath};

/// The routes under `/api`.
pub struct Api {
    pub rooms: Arc<RoomRegistry>,
    pub certificates: Arc<Certificates>,
    pub origins: Arc<Origins>,
    /// The operator's `--web-dial`.
    pub dial: Option<String>,
    /// The server watches its catalog, needs no token, and has its page on loopback.
    pub is_for_designer: bool,
    pub needs_token: bool,
    pub players: SocketAddr,
}

impl Api {
    pub fn routes(self) -> Router {
        let api = Arc::new(self);
        Router::new()
            .route("/api/server", get(server))
            .route("/api/rooms", get(rooms))
            .layer(from_fn_with_state(api.clone(), allow_cors))
            .route("/api/rooms/{room}/restart", post(restart))
            .route("/api/rooms/{room}/why", post(why))
            .with_state(api)
    }

    /// Returns whether the request comes from the designer's own page. A request from another site has another
    /// `Origin`, or another `Host` if the site uses DNS rebinding.
    fn is_from_designer(&self, headers: &HeaderMap) -> bool {
        let origin = headers.get(ORIGIN).map(|origin| origin.to_str().ok().and_then(origins::parse));
        self.is_for_designer
            && loopback_host(headers).is_some_and(|own| origin.is_none_or(|origin| origin == Some(own)))
    }

    fn check_designer(&self, headers: &HeaderMap) -> Result<(), ApiError> {
        let why = "only the server's own page may do this, on loopback, with --watch and no --token-key";
        self.is_from_designer(headers).then_some(()).ok_or_else(|| ApiError::new(StatusCode::FORBIDDEN, why))
    }

    /// Returns the address that the page should dial. It avoids `localhost`, since a browser tries only one of that
    /// name's addresses, which may not be the one that the server listens on.
    fn dial(&self, headers: &HeaderMap) -> Option<String> {
        let mut players = self.players;
        if players.ip().is_unspecified() {
            players.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        self.dial.clone().or_else(|| loopback_host(headers).map(|_| players.to_string()))
    }
}

fn loopback_host(headers: &HeaderMap) -> Option<Origin> {
    let origin = origins::parse(&format!("http://{}", headers.get(HOST)?.to_str().ok()?))?;
    matches!(&origin, Origin::Tuple(_, host, _) if origins::is_loopback(host)).then_some(origin)
}

/// Lets the pages that may connect read the answer.
async fn allow_cors(State(api): State<Arc<Api>>, request: Request, next: Next) -> Response {
    let origin = request.headers().get(ORIGIN).filter(|origin| api.origins.allows(origin.as_bytes())).cloned();
    let allow_origin = origin.map(|origin| [(ACCESS_CONTROL_ALLOW_ORIGIN, origin)]);
    (allow_origin, [(VARY, "origin")], next.run(request).await).into_response()
}

async fn server(State(api): State<Arc<Api>>, headers: HeaderMap) -> Json<Value> {
    let (can_restart, (hash, problem)) = (api.is_from_designer(&headers), api.rooms.catalog().status());
    let catalog = api.rooms.catalog().get();
    let encounters: Vec<&str> = catalog.encounters.values().map(|encounter| &*encounter.name).collect();
    Json(json!({
        "mode": "live",
        "port": api.players.port(),
        "address": api.dial(&headers),
        "certificate_hashes": api.certificates.pins(SystemTime::now()),
        "needs_token": api.needs_token,
        "can_restart": can_restart,
        "catalog": hash,
        // Only the designer sees the error, since it quotes the catalog's source.
        "catalog_error": problem.filter(|_| can_restart),
        "encounters": encounters,
    }))
}

async fn rooms(State(api): State<Arc<Api>>) -> Json<Value> {
    let handles = if api.needs_token { Vec::new() } else { api.rooms.all() };
    let rooms = handles.iter().map(|handle| {
        let RoomInfo { name, catalog, encounter, fight, seats, players, spectators, .. } = handle.info();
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

async fn restart(State(api): State<Arc<Api>>, headers: HeaderMap, room: RoomPath) -> Result<StatusCode, ApiError> {
    api.check_designer(&headers)?;
    http::restart(State(api.rooms.clone()), room).await
}

async fn why(
    State(api): State<Arc<Api>>,
    headers: HeaderMap,
    room: RoomPath,
    question: Result<Json<Question>, JsonRejection>,
) -> Result<Json<Value>, ApiError> {
    api.check_designer(&headers)?;
    let usage = "send JSON with `entity` and `stat`, with `entity` and `pool`, or with `tick` and `entities`";
    let Json(question) = question.map_err(|_| ApiError::new(StatusCode::BAD_REQUEST, usage))?;
    let lines = http::ask(&api.rooms, room, |reply| RoomCommand::Explain(question, reply)).await?;
    let lines = lines.ok_or_else(|| ApiError::new(StatusCode::NOT_FOUND, "the room no longer knows of that"))?;
    Ok(Json(json!({ "lines": lines })))
}
