//! The client as a C library. `docs/clients/c.md` is the guide, and `include/ledger.h` is made from this crate.
//!
//! Each pointer that a caller passes must be null or valid, and text must end with a NUL.

#![allow(unsafe_code, reason = "C calls it with pointers")]
#![allow(clippy::missing_safety_doc, reason = "one rule, which is stated above, covers every function")]

mod arena;
mod arguments;
mod catalog;
mod events;
mod frame;
mod handles;
mod locating;
mod session;
#[cfg(test)]
mod tests;
mod types;

use std::ffi::c_char;

use ledger_client::Error;
use ledger_client::wire::{Intent, QuestionId, Refusal, Summary};

use self::arguments::{micros, order};
use self::handles::{Outcome, guard, with};
use self::session::Session;
pub use self::types::*;

/// Starts to connect, and returns at once. Poll the handle to follow it, and close it in the end whatever happens.
///
/// On failure the handle is 0, and `problem` gets words for a person, cut to `problem_size` bytes. It may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ledger_connect(
    options: *const LedgerOptions,
    handle: *mut u64,
    problem: *mut c_char,
    problem_size: u32,
) -> LedgerResult {
    // SAFETY: the caller keeps the header's rules for pointers.
    guard(|| unsafe {
        let fail = |(result, text): (LedgerResult, String)| {
            if !problem.is_null() && problem_size > 0 {
                let length = text.floor_char_boundary(problem_size as usize - 1);
                problem.copy_from_nonoverlapping(text.as_ptr().cast(), length);
                problem.add(length).write(0);
            }
            result
        };
        put(handle, 0);
        let missing = || fail((LedgerResult::BadArgument, "the options and the handle must be given".into()));
        let options = options.as_ref().filter(|_| !handle.is_null()).ok_or_else(missing)?;
        let (connector, hello) = arguments::connection(options).map_err(fail)?;
        let session =
            Session::start(connector, hello).map_err(|error| fail((LedgerResult::Setup, error.to_string())))?;
        put(handle, handles::insert(session));
        Ok(())
    })
}

/// Takes in what has arrived, and gives the room as it is now. It never waits. Call it once a frame, after input.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ledger_poll(handle: u64, frame: *mut *const LedgerFrame) -> LedgerResult {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { put(frame, std::ptr::null()) };
    with(handle, |session| {
        // SAFETY: as above.
        *unsafe { frame.as_mut() }.ok_or(LedgerResult::BadArgument)? = session.poll();
        Ok(())
    })
}

/// Gives up the seat, unless `keep_seat` leaves it held for a ticket. It returns once its threads have ended.
#[unsafe(no_mangle)]
pub extern "C" fn ledger_close(handle: u64, keep_seat: bool) -> LedgerResult {
    guard(|| handles::remove(handle).map(|session| session.close(keep_seat)))
}

/// Sets the token for later connections. A reconnection needs one that has not expired.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ledger_set_token(handle: u64, token: *const c_char) -> LedgerResult {
    with(handle, |session| {
        // SAFETY: the caller keeps the header's rules for pointers.
        session.client.set_token(unsafe { arguments::text(token) }.ok().flatten().ok_or(LedgerResult::BadArgument)?);
        Ok(())
    })
}

/// Answers a frame's `asks_location`, within ten seconds. Whatever is null stays as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ledger_move_to(
    handle: u64,
    server: *const c_char,
    token: *const c_char,
    certificate_pem: *const c_char,
) -> LedgerResult {
    with(handle, |session| {
        // SAFETY: the caller keeps the header's rules for pointers.
        session.locating.answer(unsafe { arguments::location(server, token, certificate_pem) }?);
        Ok(())
    })
}

/// Sets `refusal` to the LEDGER_REFUSAL that an act would get now, or to 0. The server may still refuse.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ledger_check(
    handle: u64,
    ability: i32,
    aim: *const LedgerAim,
    refusal: *mut u32,
) -> LedgerResult {
    with(handle, |session| {
        // SAFETY: the caller keeps the header's rules for pointers.
        let (aim, refusal) = unsafe { (arguments::aim(aim)?, refusal.as_mut().ok_or(LedgerResult::BadArgument)?) };
        let (me, ability) = (session.client.view().me(), arguments::ability(ability)?);
        *refusal = me.map_or(Err(Refusal::NotSeated), |me| me.can_use_at(ability, aim)).err().map_or(0, Refusal::code);
        Ok(())
    })
}

/// Uses an ability. The aim may be null, and each choice is a whole number or a card's ability.
///
/// Like each command below, it sets `number`, unless that is null, to what the events that answer it will bear.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ledger_act(
    handle: u64,
    ability: i32,
    aim: *const LedgerAim,
    choices: *const i64,
    choice_count: u32,
    number: *mut u64,
) -> LedgerResult {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { send(handle, number, |_| order(ability, aim, choices, choice_count).map(Intent::Act)) }
}

/// Puts an ability on the timeline, at one of the frame's spots. With a spot below 0, it goes last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ledger_plan(
    handle: u64,
    ability: i32,
    aim: *const LedgerAim,
    choices: *const i64,
    choice_count: u32,
    spot: f64,
    number: *mut u64,
) -> LedgerResult {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe {
        send(handle, number, |summary| {
            let spot = Some(ticks(summary, spot)?).filter(|&spot| spot >= 0);
            Ok(Intent::Plan(order(ability, aim, choices, choice_count)?, spot))
        })
    }
}

/// Removes the planned entry that has this start.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ledger_unplan(handle: u64, start: f64, number: *mut u64) -> LedgerResult {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { send(handle, number, |summary| ticks(summary, start).map(Intent::Unplan)) }
}

/// Answers the oldest prompt that asks this question, or with -1 the oldest of all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ledger_answer(handle: u64, question: i32, value: i64, number: *mut u64) -> LedgerResult {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe {
        send(handle, number, |_| Ok(Intent::Answer { question: question.try_into().ok().map(QuestionId), value }))
    }
}

/// Stops the running cast, and drops a queued act.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ledger_cancel(handle: u64, number: *mut u64) -> LedgerResult {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { send(handle, number, |_| Ok(Intent::Cancel)) }
}

/// Finishes a releasable channel early.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ledger_release(handle: u64, number: *mut u64) -> LedgerResult {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { send(handle, number, |_| Ok(Intent::Release)) }
}

/// Walks to a place, round whatever is in the way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ledger_walk_to(handle: u64, x: f64, y: f64, number: *mut u64) -> LedgerResult {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { send(handle, number, |_| Ok(Intent::WalkTo([micros(x)?, micros(y)?, 0]))) }
}

/// Walks in a direction until told otherwise. Send it when it changes and after a reconnection, and not each frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ledger_walk_toward(handle: u64, x: f64, y: f64, number: *mut u64) -> LedgerResult {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { send(handle, number, |_| Ok(Intent::WalkToward([micros(x)?, micros(y)?]))) }
}

/// Stops walking.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ledger_halt(handle: u64, number: *mut u64) -> LedgerResult {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { send(handle, number, |_| Ok(Intent::Halt)) }
}

fn ticks(summary: &Summary, seconds: f64) -> Outcome<i64> {
    micros(seconds * f64::from(summary.rate))
}

unsafe fn send(handle: u64, number: *mut u64, intent: impl FnOnce(&Summary) -> Outcome<Intent>) -> LedgerResult {
    // SAFETY: the caller keeps the header's rules for pointers.
    let give = |value| unsafe { put(number, value) };
    give(0);
    with(handle, |Session { client, .. }| {
        client.send(intent(client.replica().summary())?).map(give).map_err(|error| match error {
            Error::Connecting => LedgerResult::NotLive,
            Error::Backlog => LedgerResult::Backlog,
            Error::TooLarge => LedgerResult::TooLarge,
            _ => LedgerResult::Ended,
        })
    })
}

/// Writes a value, unless the pointer is null.
unsafe fn put<T>(place: *mut T, value: T) {
    if !place.is_null() {
        // SAFETY: the caller promises that it is valid.
        unsafe { place.write(value) };
    }
}
