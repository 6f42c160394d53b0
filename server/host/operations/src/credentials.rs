//! Reads the token keys and the secrets that an operator supplies.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use ledger_host_common::files::read_text;
use ledger_host_common::{Error, secrets_match};
use ledger_token::{DEFAULT_AUDIENCE, PublicKey, Verifier};
use ledger_wire::Secret;

const MIN_SECRET_CHARS: usize = 16;
const AUDIENCE_NEEDED: &str = "--audience NAME, or one token would work on every server with that key: give this \
    server a name of its own, and mint its tokens with that name as their `aud`";

/// The settings that decide who may join and who may administer. The host's `Config` describes each field.
#[derive(Clone)]
pub struct CredentialFiles {
    pub token_keys: Vec<PathBuf>,
    pub audience: String,
    pub open: bool,
    pub listen: SocketAddr,
    pub admin_secret: Option<PathBuf>,
    pub http: Option<SocketAddr>,
    pub results_secret: Option<PathBuf>,
}

impl CredentialFiles {
    /// Returns `None` for a server that admits anyone. Beyond loopback, the operator must have asked for that.
    pub fn read_verifier(&self) -> Result<Option<Verifier>, Error> {
        let is_loopback = self.listen.ip().to_canonical().is_loopback();
        if self.token_keys.is_empty() {
            return if self.open || is_loopback { Ok(None) } else { Err(Error::Unguarded(self.listen)) };
        }
        if self.open {
            return Err(Error::OpenWithKeys);
        }
        let keys = self.token_keys.iter().map(|path| read_token_keys(path)).collect::<Result<Vec<_>, _>>()?;
        let audience = match &*self.audience {
            "" if is_loopback => DEFAULT_AUDIENCE,
            "" => return Err(Error::Needs { flag: "beyond loopback, --token-key", needs: AUDIENCE_NEEDED }),
            given => given,
        };
        Ok(Some(Verifier::new(audience, keys.concat())))
    }

    /// Returns `None` for a server that has no admin API.
    pub fn read_admin_secret(&self) -> Result<Option<Vec<Secret>>, Error> {
        if self.admin_secret.is_some() && self.http.is_none() {
            return Err(Error::Needs { flag: "--admin-secret-file", needs: "--http ADDR" });
        }
        self.admin_secret.as_deref().map(read_secrets).transpose()
    }
}

/// The admin API's current secrets, which a reload replaces.
pub struct AdminSecret(RwLock<Option<Vec<Secret>>>);

impl AdminSecret {
    pub fn new(secret: Option<Vec<Secret>>) -> Self {
        Self(RwLock::new(secret))
    }

    pub(crate) fn set(&self, secret: Option<Vec<Secret>>) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = secret;
    }

    /// Tells whether an `Authorization` header holds one of the secrets. Returns `None` if there is no admin API.
    pub(crate) fn authorizes(&self, header: &str) -> Option<bool> {
        let given = header.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let current = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let (secrets, given) = (current.as_ref()?, given.map(|(_, given)| Secret(given.trim().to_owned())));
        Some(given.is_some_and(|given| secrets.iter().any(|secret| secrets_match(secret, &given))))
    }
}

fn read_token_keys(path: &Path) -> Result<Vec<PublicKey>, Error> {
    // A key that was given in place of its file's name must not be printed in an error.
    if path.to_string_lossy().contains("-----BEGIN") {
        return Err(Error::KeyAsPath);
    }
    PublicKey::all_from_pem(&read_text(path)?)
        .map_err(|problem| Error::Key { path: path.to_owned(), problem: problem.to_string() })
}

/// Reads one or more secrets, one on each line.
pub(crate) fn read_secrets(path: &Path) -> Result<Vec<Secret>, Error> {
    let text = read_text(path)?;
    let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let is_sound = |line: &&str| line.len() >= MIN_SECRET_CHARS && line.bytes().all(|byte| byte.is_ascii_graphic());
    if lines.is_empty() || !lines.iter().all(is_sound) {
        let problem = format!("a secret is at least {MIN_SECRET_CHARS} ASCII characters, with no space among them");
        return Err(Error::Key { path: path.to_owned(), problem });
    }
    Ok(lines.into_iter().map(|line| Secret(line.to_owned())).collect())
}
