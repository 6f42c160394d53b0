//! Loads rooms from the shared store: for a player who has come, or to end one that nobody has come back to.

use std::sync::Arc;

use ledger_journal::Catalogs;
use ledger_lang::Catalog;
use tokio::runtime::Handle;

use crate::recovery::RecoveredRoom;
use crate::remote::{Bundle, Lease, StoreError};
use crate::report::Report;
use crate::room_files::RoomFiles;
use crate::room_storage::RoomStorage;
use crate::room_store::RoomStore;

/// A room that ends the process must not go on to end every server on the store.
const MAX_LOSSES: u32 = 3;

pub enum Claimed {
    /// No room has the name, and one may be opened under this lease.
    Free(Arc<Lease>),
    Room(Box<RecoveredRoom>),
}

/// Claims a name in the shared store, and loads its room if it has one. `rules` must have stacks that can run rules.
pub async fn claim_room(
    store: &Arc<RoomStore>,
    name: &str,
    catalog: Arc<Catalog>,
    rules: &Handle,
) -> Result<Claimed, StoreError> {
    claim(store, name, Catalogs::with(catalog), rules, false).await
}

/// Has the server clear up after lost ones, and end the rooms that nobody comes back to.
pub fn start_sweeping(store: &Arc<RoomStore>, rules: Handle) {
    let Some(remote) = &store.remote else { return };
    let store = Arc::downgrade(store);
    remote.start_sweeping(move |name| {
        let (store, rules) = (store.upgrade(), rules.clone());
        async move {
            let Some(store) = store else { return Err(StoreError::Failed("the server is stopping".into())) };
            match claim(&store, &name, Catalogs::default(), &rules, true).await {
                Ok(Claimed::Room(mut room)) => {
                    tracing::warn!(room = name, "nobody has come back to the room, so it is ended");
                    room.storage.end(Report::of_closing(&name, &room.sim)).await;
                    Ok(())
                }
                Ok(Claimed::Free(_)) | Err(StoreError::Elsewhere) => Ok(()),
                Err(error) => Err(error),
            }
        }
    });
}

async fn claim(
    store: &Arc<RoomStore>,
    name: &str,
    catalogs: Catalogs,
    rules: &Handle,
    is_last_chance: bool,
) -> Result<Claimed, StoreError> {
    let remote = store.remote.as_ref().ok_or_else(|| StoreError::Failed("there is no store".into()))?;
    let (lease, bundle) = remote.take(name).await?;
    store.tokens.import(&bundle.tokens);
    if bundle.has_ended() {
        return Ok(Claimed::Free(lease));
    }
    let (store, name) = (store.clone(), name.to_owned());
    let loading = rules.spawn_blocking(move || load(&store, &name, lease, &bundle, &catalogs, is_last_chance));
    loading.await.map_err(|error| StoreError::Failed(error.to_string()))?
}

/// A journal that this server cannot read is left for one that can, until the room is overdue.
fn load(
    store: &Arc<RoomStore>,
    name: &str,
    lease: Arc<Lease>,
    bundle: &Bundle,
    catalogs: &Catalogs,
    is_last_chance: bool,
) -> Result<Claimed, StoreError> {
    let _span = tracing::error_span!("room", room = name).entered();
    let mut files = RoomFiles::new(name, store, Some(lease.clone()));
    if bundle.losses >= MAX_LOSSES {
        tracing::error!("each server that took the room up was soon lost, so its fight is abandoned");
        files.give_up(&bundle.fallback);
        return Ok(Claimed::Free(lease));
    }
    match ledger_journal::recover_sharing(&bundle.journal, catalogs) {
        Ok(room) => {
            files.receive(bundle)?;
            let sim = files.resume(room, Vec::new());
            store.remote.iter().for_each(|remote| remote.count_taken_up());
            Ok(Claimed::Room(RecoveredRoom { sim, storage: RoomStorage::around(store, files, None) }.into()))
        }
        Err(error) if is_last_chance || bundle.journal.is_empty() => {
            tracing::error!(%error, "the stored journal cannot be loaded, so its fight is abandoned");
            files.give_up(&bundle.fallback);
            Ok(Claimed::Free(lease))
        }
        Err(error) => {
            tracing::error!(%error, "the stored journal cannot be loaded, and is left for another server");
            Err(StoreError::Elsewhere)
        }
    }
}
