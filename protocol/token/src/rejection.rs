//! Why a token is refused.

/// Why a token is refused. Its words are fixed, and hold nothing of the token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Rejection {
    /// It is not a JWT.
    #[error("the token is not a JWT")]
    Malformed,
    /// It has no signature.
    #[error("the token is not signed")]
    Unsigned,
    /// No key has its algorithm.
    #[error("the token's algorithm is not that of any of the server's keys")]
    Algorithm,
    /// No key verifies its signature.
    #[error("the token was not signed by any of the server's keys")]
    Forged,
    /// Its `exp` has passed.
    #[error("the token has expired")]
    Expired,
    /// Its `nbf` has not come.
    #[error("the token is not valid yet")]
    Early,
    /// Its `aud` does not name this server.
    #[error("the token is for another server")]
    Audience,
    /// It lacks this required claim.
    #[error("the token has no `{0}` claim")]
    Missing(&'static str),
    /// A claim has the wrong form.
    #[error("the token's `{name}` claim must be {form}")]
    BadClaim {
        /// The claim's name.
        name: &'static str,
        /// What it must be, in words.
        form: &'static str,
    },
    /// Its `character` has the wrong form.
    #[error("the token's `{name}` must be {form}")]
    BadCharacter {
        /// `character`, or a path such as `character.bases`.
        name: &'static str,
        /// What it must be, in words.
        form: &'static str,
    },
}
