//! The tokens that let players in: standard JWTs, signed by a backend and verified by a server that holds only
//! public keys. `docs/operators/security.md` is the manual.
//!
//! ```
//! use std::time::Duration;
//! use ledger_token::{Claims, SigningKey, Verifier};
//!
//! let key = SigningKey::generate();
//! let token = key.mint(&Claims::new("ledger", "Ada", "keep", Duration::from_secs(60)));
//! let verifier = Verifier::new("ledger", [key.public_key()]);
//! assert_eq!(verifier.verify(&token).unwrap().player, "Ada");
//! ```

#![warn(missing_docs, unreachable_pub)]

mod character;
mod claims;
mod keys;
mod payload;
mod rejection;
mod verifier;

pub use character::{Character, Instance};
pub use claims::Claims;
pub use keys::{KeyError, PublicKey, SigningKey};
pub use rejection::Rejection;
pub use verifier::{LEEWAY, Verified, Verifier};

/// The `aud` that a server on loopback answers to unless it is given a name.
pub const DEFAULT_AUDIENCE: &str = "ledger";
