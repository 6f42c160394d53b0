//! The server's lasting secret and the keys made from it. Through them a restarted server honours the tickets that
//! it gave, and tells its old connections that they are over.

use std::path::Path;

use ledger_wire::{SeatId, Secret};
use ring::hmac::{self, HMAC_SHA256, Key};
use subtle::ConstantTimeEq;

use crate::Error;
use crate::tls::{create, read};

const FILE_NAME: &str = "secret.key";
const MAGIC: &[u8] = b"ledger secret ";
const VERSION: &[u8] = b"1\n";
const SECRET_BYTES: usize = 32;

pub(crate) struct Secrets {
    root: Key,
    tickets: Key,
}

impl Secrets {
    /// For a server with no folder.
    pub fn ephemeral() -> Self {
        Self::new(&fresh())
    }

    /// Makes the folder's secret if it has none.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(FILE_NAME);
        if !path.exists() {
            create(folder, &path, &[MAGIC, VERSION, &fresh()].concat(), 0o600)
                .map_err(|cause| Error::DataFolder { path: folder.to_owned(), cause })?;
        }
        Self::parse(&read(&path)?).map_err(|problem| Error::Key { path, problem: problem.into() })
    }

    fn parse(file: &[u8]) -> Result<Self, &'static str> {
        const DAMAGED: &str = "it is damaged; remove it to have a new one made, which voids every resume ticket";
        let versioned = file.strip_prefix(MAGIC).filter(|rest| rest.len() >= VERSION.len()).ok_or(DAMAGED)?;
        let secret = versioned.strip_prefix(VERSION).ok_or("it was written by a newer version of Ledger")?;
        Ok(Self::new(secret.try_into().map_err(|_| DAMAGED)?))
    }

    fn new(secret: &[u8; SECRET_BYTES]) -> Self {
        let root = Key::new(HMAC_SHA256, secret);
        Self { tickets: derive(&root, "resume tickets"), root }
    }

    pub fn reset_key(&self) -> Key {
        derive(&self.root, "stateless resets")
    }

    pub fn connection_id_key(&self) -> u64 {
        u64::from_le_bytes(start(hmac::sign(&self.root, b"connection ids")))
    }

    /// Good for as long as this player has this seat in the room of this seed.
    pub fn ticket(&self, seed: u64, seat: SeatId, player: &str) -> Secret {
        let subject = [&seed.to_le_bytes()[..], &seat.0.to_le_bytes(), player.as_bytes()].concat();
        Secret(format!("{:032x}", u128::from_be_bytes(start(hmac::sign(&self.tickets, &subject)))))
    }
}

/// In constant time.
pub(crate) fn are_equal(one: &Secret, other: &Secret) -> bool {
    one.0.as_bytes().ct_eq(other.0.as_bytes()).into()
}

fn fresh() -> [u8; SECRET_BYTES] {
    crate::service::random().expect("the system gives random bytes")
}

fn derive(root: &Key, purpose: &str) -> Key {
    Key::new(HMAC_SHA256, hmac::sign(root, purpose.as_bytes()).as_ref())
}

fn start<const BYTES: usize>(tag: hmac::Tag) -> [u8; BYTES] {
    std::array::from_fn(|at| tag.as_ref()[at])
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOLDEN: &[u8] = b"ledger secret 1\n0123456789abcdef0123456789abcdef";

    #[test]
    fn a_version_1_file_gives_the_same_tickets_for_ever() {
        let secrets = Secrets::parse(GOLDEN).unwrap();
        let ticket = secrets.ticket(7, SeatId(2), "Ada");
        assert_eq!(ticket.0, "f98add0bb460863cff823b7594c64095");
        for (seed, seat, player) in [(8, 2, "Ada"), (7, 3, "Ada"), (7, 2, "Bo")] {
            assert!(!are_equal(&ticket, &secrets.ticket(seed, SeatId(seat), player)));
        }
    }

    #[test]
    fn a_cut_or_newer_file_is_refused() {
        for length in 0..GOLDEN.len() {
            assert!(Secrets::parse(&GOLDEN[..length]).is_err_and(|why| why.contains("damaged")));
        }
        assert!(Secrets::parse(b"ledger secret 2\n").is_err_and(|why| why.contains("newer")));
    }
}
