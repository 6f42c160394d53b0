//! Servers that share a store, which here is a folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ledger_client::{Client, Error};
use ledger_host::Host;
use ledger_journal::Replay;
use ledger_wire::*;
use tempfile::TempDir;

use crate::support::data_folder::*;
use crate::support::operator::*;
use crate::support::*;

pub const PATIENT: Duration = Duration::from_mins(30);
/// A server with this lease soon takes any other for lost, whatever that one's own is.
pub const HASTY: Duration = Duration::from_millis(450);

/// Its fight takes two pokes to win.
pub fn on(store: &TempDir, lease: Duration) -> DataFolder {
    let mut folder = bout_folder();
    folder.catalog =
        catalog("bout.ledger", &[("bout.ledger", &BOUT.replace("base MaxHealth 1\n", "base MaxHealth 2\n"))]);
    folder.config.storage.store = Some(format!("file://{}", store.path().display()));
    folder.config.storage.store_timing.lease = lease;
    folder
}

pub fn stored(store: &TempDir, folder: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(store.path().join(folder)).into_iter().flatten().map(|entry| entry.unwrap().path());
    // A file that is still being written has a `#` in its name.
    paths.filter(|path| !path.file_name().unwrap().to_str().unwrap().contains('#')).collect()
}

pub async fn try_enter(host: &Host, hello: Hello) -> Result<Client, Error> {
    with_timeout(connector(host, host.ca_path().unwrap()).connect(hello)).await
}

/// Tries until the room's last server has let go or been taken for lost.
pub async fn insist(host: &Host, hello: Hello) -> Result<Client, Error> {
    with_timeout(async {
        loop {
            match try_enter(host, hello.clone()).await {
                Err(error) if matches!(error.close_code(), Some(CloseCode::Moved | CloseCode::ServerFull)) => {}
                outcome => break outcome,
            }
        }
    })
    .await
}

pub fn resuming(client: &Client) -> Hello {
    let welcome = client.replica().welcome().unwrap();
    let mut hello = Hello::join(&*welcome.room, "Ada");
    hello.resume = welcome.resume();
    hello
}

/// Waits until the store has all that the server has done so far.
pub async fn until_stored(host: &Host, store: &TempDir, marker: Hello) {
    // A result is published only after the segment that holds it, and all before, has been stored.
    win(&mut begin(host, marker).await).await;
    eventually(|| !stored(store, "results").is_empty()).await;
}

pub fn straw(client: &Client) -> EntityId {
    client.view().focus().next().unwrap().id()
}

/// Enters, and plays half of the fight.
pub async fn begin(host: &Host, hello: Hello) -> Client {
    let mut client = insist(host, hello).await.unwrap();
    hit(&mut client).await;
    client
}

pub async fn hit(client: &mut Client) {
    let straw = straw(client);
    assert_eq!(act(client, "Poke", straw).await, Verdict::Done);
}

pub fn assert_verifies(replay: &Path) {
    let replay = Replay::from_bytes(fs::read(replay).unwrap()).unwrap();
    replay.verify().unwrap();
    assert!(replay.summary().logged_from <= replay.summary().started);
}

/// A server that has none of a lost one's files, and need not wait for a lease before it seals that one's log.
pub fn heir_of(lost: &DataFolder, store: &TempDir) -> DataFolder {
    let heir = on(store, PATIENT);
    fs::copy(lost.path("store-log"), heir.path("store-log")).unwrap();
    heir
}

/// Returns a switch that has the store refuse every write to a log, or take them again.
#[cfg(unix)]
pub fn refusing(store: &TempDir) -> impl Fn(bool) {
    let switch = |refuses| {
        std::os::unix::fs::symlink(if refuses { "ill" } else { "well" }, store.path().join("link")).unwrap();
        fs::rename(store.path().join("link"), store.path().join("logs")).unwrap();
    };
    fs::create_dir(store.path().join("well")).unwrap();
    fs::write(store.path().join("ill"), "").unwrap();
    switch(false);
    switch
}
