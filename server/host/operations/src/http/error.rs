//! The error that every JSON route returns.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use ledger_wire::CloseCode;
use serde_json::json;

/// It is sent as `{"error": …}`.
pub(crate) struct ApiError(StatusCode, String);

impl ApiError {
    pub(crate) fn new(status: StatusCode, why: impl ToString) -> Self {
        Self(status, why.to_string())
    }

    pub(crate) fn no_such_room() -> Self {
        Self::new(StatusCode::NOT_FOUND, CloseCode::NoSuchRoom)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1 }))).into_response()
    }
}
