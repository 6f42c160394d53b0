//! Turns the client's hook for a room's location into a flag and a call, since the library calls nothing back.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ledger_client::{Connector, Location};
use tokio::sync::watch;

#[derive(Default)]
pub(crate) struct Locating {
    is_asking: Arc<AtomicBool>,
    answer: watch::Sender<Option<Location>>,
}

impl Locating {
    pub(crate) fn attach(&self, connector: Connector) -> Connector {
        let (is_asking, answer) = (self.is_asking.clone(), self.answer.clone());
        connector.locate(move |_| {
            let mut answer = answer.subscribe();
            is_asking.store(true, Ordering::Relaxed);
            async move { answer.changed().await.ok().and_then(|()| answer.borrow().clone()) }
        })
    }

    pub(crate) fn take_question(&self) -> bool {
        self.is_asking.swap(false, Ordering::Relaxed)
    }

    pub(crate) fn answer(&self, location: Option<Location>) {
        self.answer.send_replace(location);
    }
}
