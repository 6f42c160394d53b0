//! The table of open clients. A handle is a number that is never reused, so a stale one can do no harm.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::session::Session;
use crate::types::LedgerResult;

pub(crate) type Outcome<T = ()> = Result<T, LedgerResult>;

struct Table {
    last: u64,
    /// A session is `None` if it was closed while another thread waited for it.
    open: BTreeMap<u64, Arc<Mutex<Option<Session>>>>,
}

fn table() -> MutexGuard<'static, Table> {
    static TABLE: Mutex<Table> = Mutex::new(Table { last: 0, open: BTreeMap::new() });
    TABLE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs the body of an exported function, so that no panic leaves it.
pub(crate) fn guard(body: impl FnOnce() -> Outcome) -> LedgerResult {
    catch_unwind(AssertUnwindSafe(body)).map_or(LedgerResult::Internal, |done| done.err().unwrap_or(LedgerResult::Ok))
}

pub(crate) fn insert(session: Session) -> u64 {
    let Table { last, open } = &mut *table();
    *last += 1;
    open.insert(*last, Arc::new(Mutex::new(Some(session))));
    *last
}

pub(crate) fn with(handle: u64, body: impl FnOnce(&mut Session) -> Outcome) -> LedgerResult {
    guard(|| {
        let session = table().open.get(&handle).cloned().ok_or(LedgerResult::BadHandle)?;
        let mut session = session.lock().map_err(|_| LedgerResult::Internal)?;
        body(session.as_mut().ok_or(LedgerResult::BadHandle)?)
    })
}

pub(crate) fn remove(handle: u64) -> Outcome<Session> {
    let mut table = table();
    let session = table.open.remove(&handle).ok_or(LedgerResult::BadHandle)?;
    // An empty map keeps a node, which an editor that unloads the library would leak.
    if table.open.is_empty() {
        table.open = BTreeMap::new();
    }
    drop(table);
    session.lock().unwrap_or_else(PoisonError::into_inner).take().ok_or(LedgerResult::BadHandle)
}
