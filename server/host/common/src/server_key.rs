//! The secret in the data folder, from which other keys are derived. It lets a restarted server honour the resume
//! tickets that it issued, and reset its old connections.

use std::path::Path;

use ledger_wire::Secret;
use ring::hmac::{self, HMAC_SHA256, Key};
use subtle::ConstantTimeEq;

use crate::error::Error;
use crate::files::create_once;

const FILE_NAME: &str = "secret.key";
const MAGIC: &[u8] = b"ledger secret ";
const VERSION: &[u8] = b"1\n";
const SECRET_BYTES: usize = 32;

pub struct ServerKey(Key);

impl ServerKey {
    /// Makes a key for a server that has no data folder.
    pub fn ephemeral() -> Self {
        Self::new(&random_secret())
    }

    /// Reads the folder's key, which is created if there is none.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(FILE_NAME);
        if !path.exists() {
            create_once(folder, &path, &[MAGIC, VERSION, &random_secret()].concat(), 0o600)
                .map_err(|cause| Error::DataFolder { path: folder.to_owned(), cause })?;
        }
        let file = std::fs::read(&path).map_err(|cause| Error::Read { path: path.clone(), cause })?;
        Self::parse(&file).map_err(|problem| Error::Key { path, problem: problem.into() })
    }

    fn parse(file: &[u8]) -> Result<Self, &'static str> {
        const DAMAGED: &str = "it is damaged; remove it to have a new one made, which voids every resume ticket";
        let versioned = file.strip_prefix(MAGIC).filter(|rest| rest.len() >= VERSION.len()).ok_or(DAMAGED)?;
        let secret = versioned.strip_prefix(VERSION).ok_or("it was written by a newer version of Ledger")?;
        Ok(Self::new(secret.try_into().map_err(|_| DAMAGED)?))
    }

    fn new(secret: &[u8; SECRET_BYTES]) -> Self {
        Self(Key::new(HMAC_SHA256, secret))
    }

    /// Derives the bytes of a key that serves one purpose. The same purpose always gives the same bytes.
    pub fn derive(&self, purpose: &str) -> [u8; SECRET_BYTES] {
        let tag = hmac::sign(&self.0, purpose.as_bytes());
        std::array::from_fn(|at| tag.as_ref()[at])
    }
}

/// Compares two secrets in constant time.
pub fn secrets_match(one: &Secret, other: &Secret) -> bool {
    one.0.as_bytes().ct_eq(other.0.as_bytes()).into()
}

fn random_secret() -> [u8; SECRET_BYTES] {
    let mut bytes = [0; SECRET_BYTES];
    getrandom::fill(&mut bytes).expect("the system gives random bytes");
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOLDEN: &[u8] = b"ledger secret 1\n0123456789abcdef0123456789abcdef";

    #[test]
    fn a_cut_or_newer_file_is_refused() {
        for length in 0..GOLDEN.len() {
            assert!(ServerKey::parse(&GOLDEN[..length]).is_err_and(|why| why.contains("damaged")));
        }
        assert!(ServerKey::parse(b"ledger secret 2\n").is_err_and(|why| why.contains("newer")));
    }
}
