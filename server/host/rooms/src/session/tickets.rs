//! Resume tickets, with which a player takes a seat back after losing a connection.

use ledger_host_common::ServerKey;
use ledger_wire::{SeatId, Secret};
use ring::hmac::{self, HMAC_SHA256, Key};

/// Issues tickets. A ticket is a signature, so none needs to be stored.
pub struct Tickets(Key);

impl Tickets {
    pub fn new(key: &ServerKey) -> Self {
        Self::with_secret(&Self::secret_of(key))
    }

    pub fn secret_of(key: &ServerKey) -> [u8; 32] {
        key.derive("resume tickets")
    }

    pub fn with_secret(secret: &[u8]) -> Self {
        Self(Key::new(HMAC_SHA256, secret))
    }

    /// The ticket is valid for one tenure of this seat, in the room with this seed.
    pub(crate) fn issue(&self, seed: u64, seat: SeatId, tenure: u32, player: &str) -> Secret {
        let mut subject = [&seed.to_le_bytes()[..], &seat.0.to_le_bytes(), player.as_bytes()].concat();
        // A seat that release 1 stored has the tenure 0, and its player holds a ticket that names none.
        if tenure != 0 {
            // No UTF-8 holds this byte, so no name can pass for a tenure.
            subject.push(0xff);
            subject.extend(tenure.to_le_bytes());
        }
        let tag = hmac::sign(&self.0, &subject);
        Secret(format!("{:032x}", u128::from_be_bytes(std::array::from_fn(|at| tag.as_ref()[at]))))
    }
}

#[cfg(test)]
mod tests {
    use ledger_host_common::secrets_match;

    use super::*;

    #[test]
    fn a_version_1_key_file_gives_the_same_tickets_for_ever() {
        let data = tempfile::tempdir().unwrap();
        std::fs::write(data.path().join("secret.key"), b"ledger secret 1\n0123456789abcdef0123456789abcdef").unwrap();
        let tickets = Tickets::new(&ServerKey::open(data.path()).unwrap());
        let ticket = tickets.issue(7, SeatId(2), 0, "Ada");
        assert_eq!(ticket.0, "f98add0bb460863cff823b7594c64095");
        for (seed, seat, tenure, player) in [(8, 2, 0, "Ada"), (7, 3, 0, "Ada"), (7, 2, 1, "Ada"), (7, 2, 0, "Bo")] {
            assert!(!secrets_match(&ticket, &tickets.issue(seed, SeatId(seat), tenure, player)));
        }
    }
}
