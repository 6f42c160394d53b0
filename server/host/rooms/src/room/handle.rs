//! How the rest of the server reaches a room.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use ledger_host_common::lock;
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::Instant;

use super::commands::RoomCommand;
use super::info::RoomInfo;
use super::source::RoomSource;
use crate::session::PendingClient;

/// How many clients may wait for a room's next step to enter it.
pub(crate) const MAX_ARRIVALS: usize = 1_024;
const MAX_COMMANDS: usize = 16;

/// The way to reach a room from outside its task.
pub struct RoomHandle {
    arrivals: mpsc::Sender<Box<PendingClient>>,
    commands: mpsc::Sender<RoomCommand>,
    pub(super) wakeup: Arc<Notify>,
    status: Mutex<RoomStatus>,
}

/// The receiving ends of a handle's queues, which the room's task owns.
pub(super) struct RoomInbox {
    pub arrivals: mpsc::Receiver<Box<PendingClient>>,
    pub commands: mpsc::Receiver<RoomCommand>,
}

/// What can be read without waking the room.
pub(super) struct RoomStatus {
    pub info: RoomInfo,
    /// When the room will next run, at the latest.
    pub due: Instant,
    /// The time spent in rules that has yet to be taken, but for that since `in_rules_since`.
    rule_time: Duration,
    in_rules_since: Option<Instant>,
}

impl RoomStatus {
    /// Counts the time in rules up to now, and says whether the room is in its rules from now on.
    pub(super) fn set_in_rules(&mut self, is_in_rules: bool) {
        let now = Instant::now();
        let since = std::mem::replace(&mut self.in_rules_since, is_in_rules.then_some(now));
        self.rule_time += since.map_or(Duration::ZERO, |since| now - since);
    }
}

impl RoomHandle {
    pub(super) fn new(name: &str, source: &RoomSource) -> (Arc<Self>, RoomInbox) {
        let ((arrivals, arrival_queue), (commands, command_queue)) =
            (mpsc::channel(MAX_ARRIVALS), mpsc::channel(MAX_COMMANDS));
        let (info, due) = (RoomInfo::new(name, source), Instant::now());
        let status = Mutex::new(RoomStatus { info, due, rule_time: Duration::ZERO, in_rules_since: None });
        let handle = Self { arrivals, commands, wakeup: Arc::default(), status };
        (Arc::new(handle), RoomInbox { arrivals: arrival_queue, commands: command_queue })
    }

    /// Gives the client back if too many are waiting.
    pub(crate) fn enqueue(&self, client: PendingClient) -> Option<Box<PendingClient>> {
        let refused = self.arrivals.try_send(Box::new(client)).err();
        self.wake();
        refused.map(mpsc::error::TrySendError::into_inner)
    }

    /// Has the room run a command after its next step. Returns `None` if the room closes first.
    pub async fn ask<T>(&self, command: impl FnOnce(oneshot::Sender<T>) -> RoomCommand) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        self.commands.send(command(reply)).await.ok()?;
        self.wake();
        answer.await.ok()
    }

    /// Ends the room for good, and waits until its name is free.
    pub async fn close(&self) {
        self.commands.send(RoomCommand::Close).await.ok();
        self.wake();
        self.commands.closed().await;
    }

    /// Asks the room to end for good, without waiting for it.
    pub(crate) fn evict(&self) {
        self.commands.try_send(RoomCommand::Close).ok();
        self.wake();
    }

    /// Makes a sleeping room run its next step.
    pub(crate) fn wake(&self) {
        self.wakeup.notify_one();
    }

    pub fn info(&self) -> RoomInfo {
        self.status().info.clone()
    }

    /// Returns the latest time at which the room should next run.
    pub fn due(&self) -> Instant {
        self.status().due
    }

    /// Returns how long the room has spent in its rules since the last call, even if it is in the middle of a step.
    pub(crate) fn take_rule_time(&self) -> Duration {
        let mut status = self.status();
        let is_in_rules = status.in_rules_since.is_some();
        status.set_in_rules(is_in_rules);
        std::mem::take(&mut status.rule_time)
    }

    pub(super) fn status(&self) -> MutexGuard<'_, RoomStatus> {
        lock(&self.status)
    }
}
