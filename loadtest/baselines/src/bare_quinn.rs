//! A quinn server that sends a trace, reads what its clients send, and does nothing else.

use quinn::{Endpoint, Incoming, RecvStream, SendStream};
use tokio::task::JoinSet;
use tokio::time::Instant;

use crate::trace::{Failure, Trace};

/// Serves until the process is killed.
pub async fn serve(endpoint: Endpoint, trace: &'static Trace) -> Result<(), Failure> {
    let (mut joining, mut clients) = (JoinSet::new(), Vec::new());
    while clients.len() < trace.greetings.len() {
        tokio::select! {
            Some(incoming) = endpoint.accept() => drop(joining.spawn(greet(incoming, trace))),
            Some(joined) = joining.join_next() => clients.push(joined??),
        }
    }
    clients.sort_by_key(|(number, _)| *number);
    let (mut streams, mut rooms, began) = (clients.into_iter().map(|(_, it)| it), JoinSet::new(), Instant::now());
    for room in 0..trace.rooms.len() {
        let streams = streams.by_ref().take(trace.clients_per_room()).collect();
        rooms.spawn(run_room(trace, room, streams, began));
    }
    Ok(rooms.join_next().await.ok_or("the trace has no rooms")??)
}

async fn greet(incoming: Incoming, trace: &Trace) -> Result<(usize, SendStream), Failure> {
    let (mut send, mut receive) = incoming.await?.accept_bi().await?;
    let mut number = [0; 4];
    receive.read_exact(&mut number).await?;
    let number = u32::from_be_bytes(number) as usize;
    send.write_all(trace.greetings.get(number).ok_or("the trace has no such client")?).await?;
    tokio::spawn(read_commands(receive));
    Ok((number, send))
}

async fn read_commands(mut stream: RecvStream) {
    while let Ok(Some(_)) = stream.read_chunk(usize::MAX, true).await {}
}

async fn run_room(trace: &'static Trace, room: usize, mut streams: Vec<SendStream>, began: Instant) {
    for (step, messages) in trace.rooms[room].iter().enumerate().filter(|(_, it)| !it.is_empty()) {
        trace.await_step(began, room, step).await;
        for (client, bytes) in messages {
            // A client may leave a moment before the trace ends.
            streams[*client].write_chunk(bytes.as_slice().into()).await.ok();
        }
    }
    std::future::pending().await
}
