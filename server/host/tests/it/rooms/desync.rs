//! A client whose replica goes wrong notices, counts it, and repairs it.

use ledger_client::Client;
use ledger_host::{Limits, Service};
use ledger_wire::*;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, copy, duplex, split};

use crate::support::*;

/// Passes everything on but the server's second message.
async fn lose_a_frame(client: DuplexStream, server: DuplexStream) -> std::io::Result<()> {
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) = (split(client), split(server));
    tokio::spawn(async move { copy(&mut from_client, &mut to_server).await });
    let (mut splitter, mut count, mut bytes) = (Splitter::for_server_messages(), 0, [0; 1 << 10]);
    while let read @ 1.. = from_server.read(&mut bytes).await? {
        splitter.push(&bytes[..read]);
        while let Some(message) = splitter.next_message().unwrap() {
            count += 1;
            if count != 2 {
                let mut length = Vec::new();
                frame::put_length(&mut length, message.len());
                to_client.write_all(&[&length, message].concat()).await?;
            }
        }
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_lost_frame_is_a_desync_even_though_a_resync_follows() {
    let service = Service::new(duel(), Limits::default());
    let ((ours, relay_client), (relay_server, theirs)) = (duplex(1 << 16), duplex(1 << 16));
    service.serve(theirs);
    tokio::spawn(lose_a_frame(relay_client, relay_server));
    let mut ada = Client::over(ours, Hello::join("keep", "Ada"));
    ada.ready().await.unwrap();
    let bo = join_in_memory(&service, "keep", "Bo", 1 << 16).await;

    until(&mut ada, |ada| ada.stats().snapshots == 2).await;
    let resynced = ada.stats();
    assert!(resynced.desyncs > 0 && ada.view().entity(me(&bo)).is_some());
    until(&mut ada, |ada| ada.stats().hash_checks > resynced.hash_checks + 2).await;
    assert_eq!((ada.stats().desyncs, ada.stats().snapshots), (resynced.desyncs, 2));
}
