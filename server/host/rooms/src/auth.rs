//! Checks a hello against its token, and limits it to what the token allows.

use std::sync::{PoisonError, RwLock};
use std::time::SystemTime;

use ledger_host_storage::{TokenId, resolve_character};
use ledger_lang::Catalog;
use ledger_room::Vantage;
use ledger_sim::Character;
use ledger_token::{Rejection, Verified, Verifier};
use ledger_wire::{ClientMessage, Close, CloseCode, Hello, SeatId, is_valid_name};

pub struct Authenticator {
    /// Without a verifier, anyone may join.
    verifier: RwLock<Option<Verifier>>,
}

/// The claims of a valid token that a hello has no field for.
pub(crate) struct VerifiedToken {
    pub character: Option<ledger_token::Character>,
    /// What its bearer sees as a spectator. A hello cannot choose this, or anyone could spy on a side.
    pub vantage: Vantage,
    /// A digest of all the claims, which is the same however they were signed or spelt.
    pub id: TokenId,
    /// The last moment at which the token is accepted.
    pub expires: SystemTime,
}

impl Authenticator {
    pub fn new(verifier: Option<Verifier>) -> Self {
        Self { verifier: RwLock::new(verifier) }
    }

    pub fn set_verifier(&self, verifier: Option<Verifier>) {
        *self.verifier.write().unwrap_or_else(PoisonError::into_inner) = verifier;
    }

    /// Checks a client's first message. The token is removed from the hello, so that nothing later can leak it.
    pub(crate) fn authenticate(&self, message: ClientMessage) -> Result<(Hello, Option<VerifiedToken>), Close> {
        let ClientMessage::Hello(mut hello) = message else {
            return Err(Close::new(CloseCode::Unexpected, "the first message must be a hello"));
        };
        let token = hello.token.take();
        if hello.watch {
            hello.resume = None;
        }
        // A resume ticket needs no token, and outlasts the token that earned it. The room checks the ticket.
        let verifier = self.verifier.read().unwrap_or_else(PoisonError::into_inner);
        let verified = match verifier.as_ref().filter(|_| hello.resume.is_none()) {
            Some(verifier) => {
                let token = token.ok_or_else(|| Close::new(CloseCode::Unauthorized, "the server needs a token"))?;
                let verified = verifier.verify_at(token.0.trim(), SystemTime::now()).map_err(refusal)?;
                Some(apply_claims(&mut hello, verified)?)
            }
            None => None,
        };
        let needs_name = !hello.watch && hello.resume.is_none();
        if !is_valid_name(&hello.room) || (needs_name && !is_valid_name(&hello.player)) {
            return Err(Close::new(CloseCode::BadName, "a name is 1 to 64 bytes, with no control characters"));
        }
        Ok((*hello, verified))
    }
}

fn refusal(rejection: Rejection) -> Close {
    let code = match rejection {
        Rejection::BadCharacter { .. } => CloseCode::BadCharacter,
        _ => CloseCode::Unauthorized,
    };
    Close::new(code, rejection.to_string())
}

/// Overrides the hello's choices with those that the token makes.
fn apply_claims(hello: &mut Hello, Verified { claims, id, expires, .. }: Verified) -> Result<VerifiedToken, Close> {
    if hello.room != claims.room {
        return Err(Close::new(CloseCode::Unauthorized, "the token is for another room"));
    }
    (hello.player, hello.encounter) = (claims.player, claims.encounter);
    hello.watch |= claims.spectator;
    let wishes = &mut hello.wishes;
    if claims.seat.is_some() || claims.role.is_some() {
        (wishes.seat, wishes.role, wishes.archetype) = (claims.seat.map(SeatId), claims.role, None);
    }
    if claims.character.is_some() {
        wishes.archetype = None;
    }
    wishes.side = claims.side.or(wishes.side);
    let vantage = claims.seat.map(Vantage::Seat).or(claims.side.map(Vantage::Side)).unwrap_or_default();
    Ok(VerifiedToken { character: claims.character, vantage, id, expires })
}

impl VerifiedToken {
    /// Resolves the character's names in the room's own catalog, which may be older than the server's.
    pub(crate) fn character(&self, catalog: &Catalog) -> Result<Option<Character>, Close> {
        let resolved = self.character.as_ref().map(|named| resolve_character(named, catalog));
        resolved.transpose().map_err(|why| Close::new(CloseCode::BadCharacter, why))
    }
}
