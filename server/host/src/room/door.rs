//! How the rest of the server reaches a room.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::Instant;

use super::card::Card;
use super::orders::Order;
use super::{Guest, Origin};

/// How many may wait at a room's door for its next step.
const MAX_ARRIVALS: usize = 1_024;
const MAX_ORDERS: usize = 16;

pub(crate) struct Door {
    arrivals: mpsc::Sender<Box<Guest>>,
    orders: mpsc::Sender<Order>,
    pub(super) bell: Arc<Notify>,
    notice: Mutex<Notice>,
}

/// The room's side of its door.
pub(super) struct Hall {
    pub arrivals: mpsc::Receiver<Box<Guest>>,
    pub orders: mpsc::Receiver<Order>,
}

/// What can be read without waking the room.
pub(super) struct Notice {
    pub card: Card,
    /// When the room will next run, at the latest.
    pub due: Instant,
}

impl Door {
    pub(super) fn new(name: &str, origin: &Origin) -> (Arc<Self>, Hall) {
        let ((arrivals, arrived), (orders, ordered)) = (mpsc::channel(MAX_ARRIVALS), mpsc::channel(MAX_ORDERS));
        let notice = Mutex::new(Notice { card: Card::new(name, origin), due: Instant::now() });
        let door = Self { arrivals, orders, bell: Arc::default(), notice };
        (Arc::new(door), Hall { arrivals: arrived, orders: ordered })
    }

    /// Gives the guest back if too many are waiting.
    pub fn enter(&self, guest: Guest) -> Option<Box<Guest>> {
        let refused = self.arrivals.try_send(Box::new(guest)).err();
        self.ring();
        refused.map(mpsc::error::TrySendError::into_inner)
    }

    /// Has the room do something after its next step. None if it closes first.
    pub async fn ask<T>(&self, order: impl FnOnce(oneshot::Sender<T>) -> Order) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        self.orders.send(order(reply)).await.ok()?;
        self.ring();
        answer.await.ok()
    }

    /// Ends the room for good, and waits until its name is free.
    pub async fn close(&self) {
        self.orders.send(Order::Close).await.ok();
        self.ring();
        self.orders.closed().await;
    }

    /// Makes a sleeping room run its next step.
    pub fn ring(&self) {
        self.bell.notify_one();
    }

    pub fn card(&self) -> Card {
        self.notice().card.clone()
    }

    pub fn due(&self) -> Instant {
        self.notice().due
    }

    pub(super) fn notice(&self) -> MutexGuard<'_, Notice> {
        self.notice.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
