//! Reads a connection's frames, and replaces the connection when it is lost.

use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use ledger_wire::{ClientMessage, CloseCode, Hello, Secret, Update, Welcome};

use super::{Client, Status};
use crate::Error;
use crate::transport::Transport;
use crate::transport_factory::{Task, is_retryable};

pub(super) enum Phase {
    Connecting(Task<Transport>),
    Connected { transport: Transport, welcomed: bool },
    Ended(Error),
}

/// The time from a loss to the next welcome.
pub(super) struct Outage {
    cause: Error,
    last_failure: Option<Error>,
    failures: u32,
    deadline: Task<()>,
    /// A stream that is not QUIC is kept until it has been replaced, because the server would take its end for leaving.
    _abandoned: Option<Transport>,
}

impl Client {
    /// Sets how long to keep trying after a loss. The default is a minute, and zero turns reconnection off.
    pub fn reconnect_for(&mut self, limit: Duration) {
        self.reconnect_for = limit;
    }

    /// Sets the token for later connections. A reconnection needs one that has not expired.
    pub fn set_token(&mut self, token: impl Into<String>) {
        self.hello.token = Some(Secret(token.into()));
    }

    /// Loses the connection on purpose, with whatever was on its way, and keeps the seat. Does nothing unless live.
    pub fn drop_connection(&mut self) {
        if let Phase::Connected { transport, welcomed: true } = &self.phase {
            transport.close(&CloseCode::Away.into());
            self.handle_failure(Error::Lost("it was dropped on purpose".into()));
        }
    }

    /// Applies one message, or handles one lost connection.
    pub(super) fn poll_frame(&mut self, cx: &mut Context) -> Poll<Result<(), Error>> {
        loop {
            let was_live = self.status() == Status::Live;
            self.give_up_if_late(cx);
            let failure = match &mut self.phase {
                Phase::Ended(error) => return Poll::Ready(Err(error.clone())),
                Phase::Connecting(opening) => ready!(opening.poll(cx))
                    .map(|transport| self.phase = Phase::send_hello(transport, &self.hello))
                    .err(),
                Phase::Connected { transport, .. } => {
                    transport.flush(cx, &mut self.stats);
                    match transport.splitter.next_message() {
                        Ok(Some(message)) => match self.replica.apply(message, &mut self.fresh) {
                            Ok(()) => break,
                            Err(error) => Some(error.into()),
                        },
                        Ok(None) => ready!(transport.poll_fill(cx, &mut self.stats)).err(),
                        Err(error) => Some(error.into()),
                    }
                }
            };
            if let Some(error) = failure {
                self.handle_failure(error);
                if was_live && self.status() == Status::Reconnecting {
                    return Poll::Ready(Ok(()));
                }
            }
        }
        self.stats.frames += 1;
        let now = Instant::now();
        self.clock.observe(self.replica.step(), now);
        let mut fresh = std::mem::take(&mut self.fresh);
        fresh.drain(..).for_each(|update| self.handle_update(update));
        self.fresh = fresh;
        if let Phase::Connected { transport, .. } = &mut self.phase
            && !self.unanswered.is_empty()
        {
            transport.probe(now);
        }
        Poll::Ready(Ok(()))
    }

    fn handle_update(&mut self, update: Update) {
        match update {
            Update::Closed(close) => return self.handle_failure(Error::Closed(close)),
            Update::Welcomed => self.handle_welcome(),
            Update::Snapshot => {
                self.stats.snapshots += 1;
                self.awaits_snapshot = false;
            }
            Update::Verdict { number, .. } => {
                self.stats.verdicts += 1;
                self.unanswered.retain(|&(waiting, _)| waiting != number);
            }
            Update::HashChecked { matched: false, .. } if !self.awaits_snapshot => {
                self.awaits_snapshot = self.write(&ClientMessage::Resync).is_ok();
            }
            _ => {}
        }
        self.updates.push_back(update);
    }

    fn handle_welcome(&mut self) {
        let welcome = self.replica.welcome();
        self.last_number = self.last_number.max(welcome.map_or(0, |it| it.last_number));
        // The next hello must never take a new seat, where the unanswered commands would run a second time.
        self.hello.resume = welcome.and_then(Welcome::resume);
        self.hello.watch = self.hello.resume.is_none();
        if let Phase::Connected { welcomed, .. } = &mut self.phase {
            *welcomed = true;
        }
        if self.outage.take().is_some() {
            self.stats.reconnects += 1;
            self.updates.push_back(Update::Reconnected);
            for (number, intent) in self.unanswered.clone() {
                // It was sent once, so it is not too large.
                self.write(&ClientMessage::Command { number, intent }).ok();
            }
        }
    }

    /// Reconnects or ends, after a connection or an attempt at one has failed.
    fn handle_failure(&mut self, error: Error) {
        let was_live = self.status() == Status::Live;
        let may_retry = (was_live || self.outage.is_some()) && is_retryable(&error) && !self.reconnect_for.is_zero();
        let Some(factory) = self.factory.as_ref().filter(|_| may_retry) else { return self.end(error) };
        if let Phase::Connected { transport, .. } = &self.phase {
            transport.add_quic_stats(&mut self.stats);
            transport.close(&CloseCode::Away.into());
        }
        let failures = self.outage.as_ref().map_or(0, |outage| outage.failures.saturating_add(1));
        let lost =
            std::mem::replace(&mut self.phase, Phase::Connecting(factory.reopen(failures, self.stats.round_trip)));
        if let Some(outage) = &mut self.outage {
            (outage.failures, outage.last_failure) = (failures, Some(error));
            return;
        }
        self.updates.push_back(Update::Reconnecting { reason: error.to_string() });
        self.outage = Some(Outage {
            cause: error,
            last_failure: None,
            failures,
            deadline: factory.timer(self.reconnect_for),
            _abandoned: if let Phase::Connected { transport, .. } = lost { transport.into_plain() } else { None },
        });
    }

    fn give_up_if_late(&mut self, cx: &mut Context) {
        let Some(outage) = &mut self.outage else { return };
        let Poll::Ready(timer) = outage.deadline.poll(cx) else { return };
        let cause = if let Error::Lost(problem) = &outage.cause { problem.clone() } else { outage.cause.to_string() };
        let last = outage.last_failure.as_ref().map_or_else(String::new, |failure| format!(" ({failure})"));
        let late = Error::Lost(format!("{cause}, and {:?} of reconnecting failed{last}", self.reconnect_for));
        self.end(timer.err().unwrap_or(late));
    }

    /// Ends the client. Every way of ending passes through here.
    pub(super) fn end(&mut self, error: Error) {
        if let Phase::Connected { transport, .. } = &self.phase {
            transport.add_quic_stats(&mut self.stats);
            if let Error::Protocol(fault) = &error {
                transport.close(&fault.clone().into());
            }
        }
        (self.phase, self.outage) = (Phase::Ended(error), None);
    }
}

impl Phase {
    pub(super) fn send_hello(mut transport: Transport, hello: &Hello) -> Self {
        match transport.queue(&hello.clone().into()) {
            Ok(()) => Self::Connected { transport, welcomed: false },
            Err(_) => Self::Ended(Error::Setup("the hello is too large to send".into())),
        }
    }
}
