//! Spectators who have come before their room's first player.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::sync::{Arc, Mutex, MutexGuard};

use ledger_host_common::{Lifecycle, Phase, lock};
use ledger_host_transport::{Disconnect, Link};
use ledger_wire::{ClientMessage, Close, CloseCode};
use tokio::sync::watch;

/// The names that spectators wait for. Each waiter holds a connection, so the limit on those bounds it.
#[derive(Clone, Default)]
pub(crate) struct AwaitedRooms(Arc<Mutex<BTreeMap<String, watch::Sender<()>>>>);

pub(crate) struct Waiter {
    rooms: AwaitedRooms,
    name: String,
    opened: watch::Receiver<()>,
}

impl AwaitedRooms {
    pub(crate) fn subscribe(&self, name: &str) -> Waiter {
        let opened = self.lock().entry(name.to_owned()).or_default().subscribe();
        Waiter { rooms: self.clone(), name: name.to_owned(), opened }
    }

    pub(crate) fn announce(&self, name: &str) {
        self.lock().remove(name);
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, watch::Sender<()>>> {
        lock(&self.0)
    }
}

impl Waiter {
    /// Waits until the room opens. It fails if the spectator goes, or once the server opens no more rooms.
    pub(crate) async fn wait(mut self, link: &mut Link, lifecycle: &Lifecycle) -> Result<(), Disconnect> {
        let outcome = tokio::select! {
            biased;
            _ = self.opened.changed() => Ok(()),
            () = lifecycle.reached(Phase::Draining) => Err(CloseCode::ShuttingDown.into()),
            cause = until_gone(link) => Err(cause),
        };
        let Self { rooms, name, opened } = self;
        drop(opened);
        let mut rooms = rooms.lock();
        if rooms.get(&name).is_some_and(|waiters| waiters.receiver_count() == 0) {
            rooms.remove(&name);
        }
        outcome
    }
}

async fn until_gone(link: &mut Link) -> Disconnect {
    match poll_fn(|cx| link.poll_message(cx)).await {
        Ok(ClientMessage::Leave) => CloseCode::Left.into(),
        Ok(_) => Close::new(CloseCode::Unexpected, "the room is not open yet, so wait for the welcome").into(),
        Err(cause) => cause,
    }
}
