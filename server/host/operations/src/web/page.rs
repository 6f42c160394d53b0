//! The page's embedded files, and the headers of every response.

use axum::Router;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderName, StatusCode};
use axum::middleware::map_response;
use axum::response::Response;
use axum::routing::get;

use crate::http::ApiError;

const INDEX: &str = "page/index.html";
/// `https:` is for WebTransport, whose port is never the page's origin.
const POLICY: &str = "default-src 'self'; img-src 'self' data:; connect-src 'self' https:; object-src 'none'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const HEADERS: [(HeaderName, &str); 5] = [
    (CONTENT_SECURITY_POLICY, POLICY),
    (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    // With `no-referrer`, the page's own POST would have the origin `null`.
    (REFERRER_POLICY, "same-origin"),
    (HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
    // Certificate hashes must be fresh, and a page must never mix modules of two versions.
    (CACHE_CONTROL, "no-store"),
];

pub(super) fn with_page(mut routes: Router) -> Router {
    for &(path, bytes) in ledger_web::FILES {
        let file = get(([(CONTENT_TYPE, media_type(path))], bytes));
        routes = routes.route(&if path == INDEX { "/".into() } else { format!("/{path}") }, file);
    }
    routes
        .fallback(async || ApiError::new(StatusCode::NOT_FOUND, "there is no such route"))
        .method_not_allowed_fallback(async || ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "it takes another method"))
        .layer(map_response(async |response: Response| (HEADERS, response)))
}

fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("json") => "application/json",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        _ => "application/octet-stream",
    }
}
