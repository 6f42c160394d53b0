//! The client's errors.

use ledger_wire::{Close, CloseCode, WireError};
use quinn::ConnectionError;

/// Why a call failed. Each prints as one line for a person.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The address or the trusted certificates cannot be used.
    #[error("{0}")]
    Setup(String),
    /// No connection could be made.
    #[error("cannot reach the server: {0}")]
    Unreachable(String),
    /// The server's certificate failed verification.
    #[error("the server's certificate is not trusted: {0}")]
    Untrusted(String),
    /// The server refused the client or ended the connection, and said why.
    #[error("the server closed the connection: {0}")]
    Closed(Close),
    /// The connection was lost, and reconnecting failed or is off.
    #[error("the connection was lost: {0}")]
    Lost(String),
    /// The server sent bytes that cannot be decoded.
    #[error("the server cannot be understood: {0}")]
    Protocol(#[from] WireError),
    /// Nothing was sent, as the client is not in its room at the moment. It can be tried again.
    #[error("the client is connecting")]
    Connecting,
    /// Nothing was sent, as the intent is longer than a server takes. The connection goes on.
    #[error("the intent is too large to send")]
    TooLarge,
    /// A queue is full. The connection goes on: take updates, and try again.
    #[error("too many commands are unanswered, or too many updates untaken")]
    Backlog,
}

impl Error {
    /// Returns the server's reason, if it gave one.
    pub fn close_code(&self) -> Option<CloseCode> {
        if let Self::Closed(close) = self { Some(close.code) } else { None }
    }

    /// This is not a `From`, because that would make quinn's version part of this crate's API.
    pub(crate) fn from_quic(error: ConnectionError) -> Self {
        // TLS alerts are these codes in QUIC, and this side raises one when it refuses a certificate.
        const TLS_ALERTS: std::ops::Range<u64> = 0x100..0x200;
        match error {
            ConnectionError::ApplicationClosed(close) => {
                let code = CloseCode::from(u32::try_from(close.error_code.into_inner()).unwrap_or(u32::MAX));
                let text = String::from_utf8_lossy(&close.reason);
                Self::Closed(if text.is_empty() { code.into() } else { Close::new(code, text) })
            }
            ConnectionError::TransportError(error) if TLS_ALERTS.contains(&error.code.into()) => {
                Self::Untrusted(error.reason)
            }
            error => Self::Lost(error.to_string()),
        }
    }
}
