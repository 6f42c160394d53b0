//! Decides what follows a lost connection: another attempt, or the end.

use std::time::{Duration, Instant};

use ledger_wire::{ClientMessage, Close, CloseCode, Update};

use super::{Core, Phase, Status};
use crate::Error;

/// This outlasts a server's grace period, even if a restart begins that period again.
pub(crate) const RECONNECT_FOR: Duration = Duration::from_secs(60);
const FIRST_BACKOFF: Duration = Duration::from_millis(50);
const LONGEST_BACKOFF: Duration = Duration::from_secs(1);
/// A dead port never answers, so an attempt is abandoned after this long.
const FIRST_ATTEMPT: Duration = Duration::from_millis(500);
const LONGEST_ATTEMPT: Duration = Duration::from_secs(2);

/// What a [`Core`] needs its driver to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Drop the connection, or the attempt at one. If there is a reason, close it with that first.
    Disconnect(Option<Close>),
    /// Make a connection, and then call [`Core::connected`] or [`Core::lost`].
    Dial {
        /// How long to wait first.
        delay: Duration,
        /// How long to try for. Add a few round trips.
        timeout: Duration,
    },
}

/// The time from a loss to the next welcome.
pub(super) struct Outage {
    cause: Error,
    last_failure: Option<Error>,
    failures: u32,
    deadline: Option<Instant>,
}

impl Core {
    /// Sets how long to keep trying after a loss. The default is a minute, and zero turns reconnection off.
    pub fn reconnect_for(&mut self, limit: Duration) {
        self.reconnect_for = limit;
    }

    /// Takes the next thing that the driver must do.
    pub fn next_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    /// Tells it that a connection, or an attempt at one, has failed.
    pub fn lost(&mut self, error: Error, now: Instant) {
        let close = if let Error::Protocol(fault) = &error { Some(fault.clone().into()) } else { None };
        self.fail(error, close, now);
    }

    /// Loses the connection on purpose, and keeps the seat. Does nothing unless live.
    pub fn drop_connection(&mut self, now: Instant) {
        if self.status() == Status::Live {
            self.fail(Error::Lost("it was dropped on purpose".into()), Some(CloseCode::Away.into()), now);
        }
    }

    /// Gives up the seat. A live client ends when the server has let go, and any other at once.
    pub fn leave(&mut self) {
        self.reconnect_for = Duration::ZERO;
        if self.write(&ClientMessage::Leave) == Err(Error::Connecting) {
            self.end(Error::Closed(CloseCode::Left.into()), None);
        }
    }

    /// Ends at once, and leaves the seat held for a ticket.
    pub fn step_away(&mut self) {
        self.end(Error::Closed(CloseCode::Away.into()), Some(CloseCode::Away.into()));
    }

    /// Returns when to call [`Self::give_up`], if it is reconnecting.
    pub fn deadline(&self) -> Option<Instant> {
        self.outage.as_ref()?.deadline
    }

    /// Ends it, if it is reconnecting.
    pub fn give_up(&mut self) {
        let Some(outage) = &self.outage else { return };
        let cause = if let Error::Lost(problem) = &outage.cause { problem.clone() } else { outage.cause.to_string() };
        let last = outage.last_failure.as_ref().map_or_else(String::new, |failure| format!(" ({failure})"));
        let late = Error::Lost(format!("{cause}, and {:?} of reconnecting failed{last}", self.reconnect_for));
        self.end(late, Some(CloseCode::Away.into()));
    }

    /// `close` is for the server, if no other attempt follows.
    fn fail(&mut self, error: Error, close: Option<Close>, now: Instant) {
        let has_joined = matches!(self.status(), Status::Live | Status::Reconnecting);
        let is_misdirected =
            self.hello.can_move && self.ending().is_none() && error.close_code() == Some(CloseCode::Moved);
        if !(has_joined || is_misdirected) || !is_retryable(&error) || self.reconnect_for.is_zero() {
            return self.end(error, close);
        }
        let failures = self.outage.as_ref().map_or(0, |outage| outage.failures.saturating_add(1));
        let (delay, timeout) = (backoff(failures), doubled(FIRST_ATTEMPT, failures, LONGEST_ATTEMPT));
        self.actions.extend([Action::Disconnect(Some(CloseCode::Away.into())), Action::Dial { delay, timeout }]);
        self.phase = Phase::Dialing;
        if let Some(outage) = &mut self.outage {
            (outage.failures, outage.last_failure) = (failures, Some(error));
            return;
        }
        self.updates.push_back(Update::Reconnecting { reason: error.to_string() });
        let deadline = now.checked_add(self.reconnect_for);
        self.outage = Some(Outage { cause: error, last_failure: None, failures, deadline });
    }

    /// Every way of ending passes through here.
    pub(super) fn end(&mut self, error: Error, close: Option<Close>) {
        if self.ending().is_none() {
            let mut taken_back = Vec::new();
            self.predictor.iter_mut().for_each(|it| it.forget(&self.replica, &mut taken_back));
            self.updates.extend(taken_back);
            self.actions.push_back(Action::Disconnect(close));
            (self.phase, self.outage) = (Phase::Ended(error), None);
        }
    }
}

/// Whether another connection might succeed after this error.
fn is_retryable(error: &Error) -> bool {
    use CloseCode::*;
    matches!(error, Error::Lost(_) | Error::Unreachable(_))
        || matches!(error.close_code(), Some(ShuttingDown | TooSlow | Internal | ServerFull | HelloTimeout | Moved))
}

/// The delay is jittered, so that the players of a restarted server do not all come at once.
fn backoff(failures: u32) -> Duration {
    doubled(FIRST_BACKOFF, failures, LONGEST_BACKOFF).mul_f64(0.5 + fastrand::f64() / 2.0)
}

fn doubled(first: Duration, times: u32, most: Duration) -> Duration {
    first.saturating_mul(2u32.saturating_pow(times)).min(most)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoffs_double_up_to_a_second_and_differ() {
        for (failures, most) in [(0, 50), (1, 100), (4, 800), (5, 1000), (u32::MAX, 1000)] {
            let backoffs: Vec<_> = (0..100).map(|_| backoff(failures)).collect();
            assert!(backoffs.iter().all(|backoff| (most / 2..=most).contains(&backoff.as_millis())));
            assert!(backoffs.iter().any(|&backoff| backoff != backoffs[0]));
        }
    }

    #[test]
    fn a_refusal_of_the_player_is_final() {
        use CloseCode::*;
        for code in [Left, Replaced, Kicked, Unauthorized, CannotResume, TooFast, RoomClosed, Malformed, Version]
            .into_iter()
            .chain([Displaced, Restarted])
        {
            assert!(!is_retryable(&Error::Closed(code.into())), "{code:?}");
        }
        assert!(!is_retryable(&Error::Untrusted(String::new())));
    }
}
