//! Locking that outlasts a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// It ignores poisoning, since a panic must end only the connection or the room that had it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
