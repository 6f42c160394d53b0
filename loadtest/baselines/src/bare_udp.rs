//! A server that sends a trace's steps as plain datagrams: no encryption, no acknowledgements and no resending.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;

use tokio::net::UdpSocket;
use tokio::time::Instant;

use crate::trace::{Failure, Trace};

/// A client joins by sending its number, which is sent back. Goes on until it is killed.
pub async fn serve(socket: UdpSocket, trace: &'static Trace) -> Result<(), Failure> {
    let (socket, mut clients) = (Arc::new(socket), BTreeMap::new());
    while clients.len() < trace.greetings.len() {
        let mut number = [0; 4];
        let (_, address) = socket.recv_from(&mut number).await?;
        clients.insert(u32::from_be_bytes(number), address);
        socket.send_to(&number, address).await?;
    }
    let (mut addresses, began) = (clients.into_values(), Instant::now());
    for room in 0..trace.rooms.len() {
        let addresses = addresses.by_ref().take(trace.clients_per_room()).collect();
        tokio::spawn(run_room(trace, room, socket.clone(), addresses, began));
    }
    let mut command = [0; 1_500];
    loop {
        socket.recv_from(&mut command).await?;
    }
}

async fn run_room(trace: &Trace, room: usize, socket: Arc<UdpSocket>, addresses: Vec<SocketAddr>, began: Instant) {
    for (step, messages) in trace.rooms[room].iter().enumerate().filter(|(_, it)| !it.is_empty()) {
        trace.await_step(began, room, step).await;
        for (client, bytes) in messages {
            socket.send_to(bytes, addresses[*client]).await.ok();
        }
    }
}
