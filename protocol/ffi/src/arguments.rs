//! Checks what C passes in, and turns it into the client's own types.

use std::ffi::{CStr, c_char};
use std::time::Duration;

use ledger_client::wire::*;
use ledger_client::{Connector, Location, Trust};

use crate::handles::Outcome;
use crate::types::*;

/// # Safety
/// The pointer is null, or to text that ends with a NUL.
pub(crate) unsafe fn text(text: *const c_char) -> Result<Option<String>, std::str::Utf8Error> {
    // SAFETY: the caller promises it.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str().map(String::from)).transpose()
}

pub(crate) fn micros(value: f64) -> Outcome<Micros> {
    value.is_finite().then(|| to_micros(value)).ok_or(LedgerResult::BadArgument)
}

/// # Safety
/// The pointer is null or valid.
pub(crate) unsafe fn aim(aim: *const LedgerAim) -> Outcome<Aim> {
    // SAFETY: the caller promises it.
    Ok(match unsafe { aim.as_ref() } {
        Some(LedgerAim { is_point: true, point, .. }) => {
            Aim::Point([micros(point.x)?, micros(point.y)?, micros(point.z)?])
        }
        Some(&LedgerAim { entity: entity @ 1.., .. }) => Aim::Entity(EntityId(entity)),
        _ => Aim::Nothing,
    })
}

pub(crate) fn ability(ability: i32) -> Outcome<AbilityId> {
    ability.try_into().map(AbilityId).map_err(|_| LedgerResult::BadArgument)
}

/// # Safety
/// The aim is null or valid, and `choices` is null or has `count` numbers.
pub(crate) unsafe fn order(id: i32, at: *const LedgerAim, choices: *const i64, count: u32) -> Outcome<Order> {
    // SAFETY: the caller promises it.
    let mut order = Order::new(ability(id)?, unsafe { aim(at) }?);
    if count > 0 {
        let choices = Some(choices).filter(|it| !it.is_null()).ok_or(LedgerResult::BadArgument)?;
        // SAFETY: the caller promises it.
        order.choices.extend(unsafe { std::slice::from_raw_parts(choices, count as usize) }.iter().copied().map(Some));
    }
    Ok(order)
}

/// # Safety
/// Each pointer is null, or to text that ends with a NUL.
pub(crate) unsafe fn location(
    server: *const c_char,
    token: *const c_char,
    pem: *const c_char,
) -> Outcome<Option<Location>> {
    // SAFETY: the caller promises it.
    let read = |given| unsafe { text(given) }.map_err(|_| LedgerResult::BadArgument);
    let Some(mut location) = read(server)?.map(Location::new) else { return Ok(None) };
    location.token = read(token)?;
    location.trust =
        read(pem)?.map(|pem| Trust::from_pem(pem.as_bytes())).transpose().map_err(|_| LedgerResult::BadArgument)?;
    Ok(Some(location))
}

/// An error has words for a person.
///
/// # Safety
/// Each of the options' pointers is null, or to text that ends with a NUL.
pub(crate) unsafe fn connection(options: &LedgerOptions) -> Result<(Connector, Hello), (LedgerResult, String)> {
    let bad = |problem: String| (LedgerResult::BadArgument, problem);
    // SAFETY: the caller promises it.
    let read = |name: &str, given| unsafe { text(given) }.map_err(|_| bad(format!("the {name} is not UTF-8")));
    let need = |name: &str, given| read(name, given)?.ok_or_else(|| bad(format!("the {name} must be given")));
    let unusable = |error: ledger_client::Error| (LedgerResult::Setup, error.to_string());

    let (room, player) = (need("room", options.room)?, read("player", options.player)?);
    let mut hello = player.map_or_else(|| Hello::watch(&room), |player| Hello::join(&room, player));
    hello.can_move = options.can_move;
    hello.encounter = read("encounter", options.encounter)?;
    hello.token = read("token", options.token)?.map(Secret);
    (hello.wishes.role, hello.wishes.archetype) = (read("role", options.role)?, read("archetype", options.archetype)?);
    hello.wishes.seat = options.has_seat.then_some(SeatId(options.seat));
    hello.wishes.side = options.has_side.then_some(options.side);
    if let Some(ticket) = read("ticket", options.ticket)? {
        let resume = hello.resume.insert(Resume::default());
        (resume.seat, resume.ticket) = (SeatId(options.seat), Secret(ticket));
    }

    let trust = match read("certificate", options.certificate_pem)? {
        Some(pem) => Trust::from_pem(pem.as_bytes())
            .map_err(|error| (LedgerResult::Setup, format!("cannot use the certificate: {error}"))),
        None => Trust::from_pem_file(need("certificate or its file", options.certificate_file)?).map_err(unusable),
    };
    let mut connector = Connector::new(need("server", options.server)?, &trust?).map_err(unusable)?;
    if let Some(name) = read("server name", options.server_name)? {
        connector = connector.server_name(name);
    }
    if options.reconnect_seconds != 0.0 {
        let limit = Duration::try_from_secs_f64(options.reconnect_seconds.max(0.0));
        connector = connector.reconnect_for(limit.unwrap_or(Duration::MAX));
    }
    Ok((connector, hello))
}
