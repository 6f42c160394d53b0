//! Who gets in: a hello is checked against its token, and becomes what the token allows.

use std::sync::{PoisonError, RwLock};

use ledger_lang::Catalog;
use ledger_sim::{Character, to_micros};
use ledger_token::{Claims, PublicKey, Rejection, Verifier};
use ledger_wire::{ClientMessage, Close, CloseCode, Hello, SeatId, is_valid_name};

use crate::secrets::Secrets;
use crate::{Config, Error, tls};

pub(crate) struct Gate {
    /// Without one, anyone gets in.
    verifier: RwLock<Option<Verifier>>,
    pub secrets: Secrets,
}

/// What a token has proved, beyond what a hello can say.
pub(crate) struct Pass {
    pub character: Option<ledger_token::Character>,
}

/// None for a server that admits anyone, which one beyond loopback must be told to do.
pub(crate) fn verifier(config: &Config) -> Result<Option<Verifier>, Error> {
    if config.token_keys.is_empty() {
        let is_allowed = config.open || config.listen.ip().to_canonical().is_loopback();
        return if is_allowed { Ok(None) } else { Err(Error::Unguarded(config.listen)) };
    }
    if config.open {
        return Err(Error::OpenWithKeys);
    }
    let keys = config.token_keys.iter().map(|path| {
        // A key given in place of its file's name must not be printed as that name.
        if path.to_string_lossy().contains("-----BEGIN") {
            return Err(Error::KeyAsPath);
        }
        PublicKey::from_pem(&String::from_utf8_lossy(&tls::read(path)?))
            .map_err(|problem| Error::Key { path: path.clone(), problem: problem.to_string() })
    });
    Ok(Some(Verifier::new(&config.audience, keys.collect::<Result<Vec<_>, _>>()?)))
}

impl Gate {
    pub fn new(verifier: Option<Verifier>, secrets: Secrets) -> Self {
        Self { verifier: RwLock::new(verifier), secrets }
    }

    pub fn set_verifier(&self, verifier: Option<Verifier>) {
        *self.verifier.write().unwrap_or_else(PoisonError::into_inner) = verifier;
    }

    /// The token goes no further than this.
    pub fn check(&self, message: ClientMessage) -> Result<(Hello, Option<Pass>), Close> {
        let ClientMessage::Hello(mut hello) = message else {
            return Err(Close::new(CloseCode::Unexpected, "the first message must be a hello"));
        };
        let token = hello.token.take();
        if hello.watch {
            hello.resume = None;
        }
        // A ticket is proof enough, and outlasts the token that earned it. Its room checks it.
        let verifier = self.verifier.read().unwrap_or_else(PoisonError::into_inner);
        let pass = match verifier.as_ref().filter(|_| hello.resume.is_none()) {
            Some(verifier) => {
                let token = token.ok_or_else(|| Close::new(CloseCode::Unauthorized, "the server needs a token"))?;
                Some(narrow(&mut hello, verifier.verify(token.0.trim()).map_err(refusal)?)?)
            }
            None => None,
        };
        let needs_name = !hello.watch && hello.resume.is_none();
        if !is_valid_name(&hello.room) || (needs_name && !is_valid_name(&hello.player)) {
            return Err(Close::new(CloseCode::BadName, "a name is 1 to 64 bytes, with no control characters"));
        }
        Ok((*hello, pass))
    }
}

fn refusal(rejection: Rejection) -> Close {
    let code = if rejection == Rejection::BadCharacter { CloseCode::BadCharacter } else { CloseCode::Unauthorized };
    Close::new(code, rejection.to_string())
}

/// Leaves the hello only the choices that the token does not make.
fn narrow(hello: &mut Hello, claims: Claims) -> Result<Pass, Close> {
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
    Ok(Pass { character: claims.character })
}

impl Pass {
    /// By the room's own catalog, which may be older than the server's.
    pub fn character(&self, catalog: &Catalog) -> Result<Option<Character>, Close> {
        let Some(named) = &self.character else { return Ok(None) };
        let base = |(name, &value): (&String, &f64)| {
            let stat = find("stat", name, |name| catalog.stat_named(name))?;
            if catalog.stats[stat].formula.is_some() {
                return Err(Close::new(CloseCode::BadCharacter, format!("{name:?} has a formula, and takes no base")));
            }
            Ok((stat, to_micros(value)))
        };
        let effects = named.effects.iter().map(|name| find("effect", name, |name| catalog.effect_named(name)));
        let grants = named.grants.iter().map(|name| find("ability", name, |name| catalog.ability_named(name)));
        Ok(Some(Character {
            archetype: find("archetype", &named.archetype, |name| catalog.archetype_named(name))?,
            bases: named.bases.iter().map(base).collect::<Result<_, _>>()?,
            effects: effects.collect::<Result<_, _>>()?,
            grants: grants.collect::<Result<_, _>>()?,
        }))
    }
}

fn find<Id>(kind: &str, name: &str, look_up: impl Fn(&str) -> Option<Id>) -> Result<Id, Close> {
    const MOST_QUOTED_CHARS: usize = 64;
    look_up(name).ok_or_else(|| {
        let name: String = name.chars().take(MOST_QUOTED_CHARS).collect();
        Close::new(CloseCode::BadCharacter, format!("the room's catalog has no {kind} {name:?}"))
    })
}
