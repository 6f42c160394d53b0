//! A datagram may bring a command before the stream does.

use ledger_client::Core;
use ledger_wire::*;
use quinn::{Connection, RecvStream, SendStream};

use crate::support::browser::{Session, with_page};
use crate::support::*;

async fn read_until(core: &mut Core, receive: &mut RecvStream, holds: impl Fn(&Core) -> bool) {
    while !holds(core) {
        let chunk = with_timeout(receive.read_chunk(usize::MAX, true)).await.unwrap().unwrap();
        core.receive(&chunk.bytes);
        while core.apply_next(std::time::Instant::now()) {}
    }
}

async fn runs_once(connection: &Connection, prefix: &[u8], mut send: SendStream, mut receive: RecvStream) {
    let now = std::time::Instant::now();
    let mut core = Core::new(Hello::join("keep", format!("Ada {}", prefix.len())), now);
    core.connected(now);
    let offset = core.outgoing().len();
    send.write_all(core.outgoing()).await.unwrap();
    core.wrote(offset);
    read_until(&mut core, &mut receive, |core| core.stats().snapshots == 1).await;

    core.send(Intent::Cancel, now).unwrap();
    let mut datagram = prefix.to_vec();
    put_datagram(&mut datagram, offset as u64, core.outgoing());
    // Even loopback may lose one, so it is sent again with each frame.
    let sent = |core: &Core| {
        for bytes in [&[0xff; 20][..], &[], &datagram] {
            connection.send_datagram(bytes.to_vec().into()).unwrap();
        }
        core.unanswered() == 0
    };
    read_until(&mut core, &mut receive, sent).await;

    core.send(Intent::Cancel, now).unwrap();
    send.write_all(core.outgoing()).await.unwrap();
    read_until(&mut core, &mut receive, |core| core.unanswered() == 0).await;
    assert_eq!(core.stats().verdicts, 2);
}

#[tokio::test]
async fn a_command_runs_once_however_it_comes() {
    let server = Server::with(duel(), with_page);
    let raw = server.connector.handshake_only().await.unwrap();
    let (send, receive) = raw.open_bi().await.unwrap();
    runs_once(&raw, &[], send, receive).await;

    let session = Session::open(&server.host).await;
    let (receive, send) = session.stream().await.into_inner();
    runs_once(&session.connection, &[0], send, receive).await;
}
