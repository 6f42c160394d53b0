//! Offers a server more than one thread can send, and counts the packets that arrive with one thread and with two.

use std::time::Duration;

use ledger_client::{Connector, Trust};
use ledger_wire::{ClientMessage, Hello};
use quinn::Connection;
use tokio::time::{Instant, sleep};

use super::journals::room_name;
use super::process::{self, Process};
use super::run::{measure, temp_folder};
use super::workload::SEATS;
use crate::Outcome;
use crate::figure::Figure;

const ROOMS: usize = 360;
/// A client costs as much as the server spends on it, so more would leave a second thread no core on a small machine.
const CLIENTS_PER_ROOM: usize = 5;
/// A round takes half a minute.
const MAX_ROUNDS: usize = 3;
/// A room's fight starts this long after its first player comes.
const WAIT_FOR_FIGHTS: Duration = Duration::from_secs(5);

pub fn threads(rounds: usize) -> Outcome<Vec<Figure>> {
    // The clients keep to one thread, so that they leave the server as much of a small machine as they can.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut figure = Figure::new("threads", "packets a second", None);
    for _ in 0..rounds.min(MAX_ROUNDS) {
        let (one, two) = (runtime.block_on(run(1, &mut figure))?, runtime.block_on(run(2, &mut figure))?);
        figure.add_round(two, one);
    }
    Ok(vec![figure])
}

async fn run(threads: usize, figure: &mut Figure) -> Outcome<f64> {
    let (data, mut command) = (temp_folder()?, process::command("ledger")?);
    command.args(["serve", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--no-overload-control"]);
    // Journals are written on other threads, which would hide the limit.
    command.arg("--no-journal").arg(format!("--threads={threads}"));
    let server = Process::start(command.arg("--data").arg(data.path()))?;
    let address = server.address("listen").ok_or("the server printed no address")?;
    let connector = Connector::new(address, &Trust::from_pem_file(data.path().join("cert.pem"))?)?;
    let mut connections = Vec::new();
    for room in 0..ROOMS {
        // One idle player opens the room, in its last seat. Brains play the others.
        let mut player = Hello::join(room_name(room), "idle");
        player.wishes.seat = Some(ledger_wire::SeatId(SEATS as u32 - 1));
        for hello in [player].into_iter().chain((1..CLIENTS_PER_ROOM).map(|_| Hello::watch(room_name(room)))) {
            connections.push(discard_frames(&connector, hello).await?);
        }
    }
    sleep(WAIT_FOR_FIGHTS).await;
    let run = measure(&server, &connections, Instant::now()).await?;
    if let Some(reason) = connections.iter().find_map(Connection::close_reason) {
        return Err(format!("a client was closed: {reason}").into());
    }
    connections.iter().for_each(|connection| connection.close(0u8.into(), b""));
    figure.add_extra(&format!("with_{threads}_server_percent"), 100.0 * run.cores);
    let lateness = run.metrics.quantile("ledger_tick_lateness_seconds", 0.5)?;
    figure.add_extra(&format!("with_{threads}_tick_lateness_p50_at_most_ms"), lateness * 1e3);
    figure.add_extra(&format!("with_{threads}_clients_percent"), 100.0 * run.client_cores);
    figure.add_extra(&format!("with_{threads}_bytes_down_per_client_s"), run.traffic.bytes_down);
    Ok(run.traffic.packets_down * connections.len() as f64)
}

async fn discard_frames(connector: &Connector, hello: Hello) -> Outcome<Connection> {
    let (connection, mut greeting) = (connector.handshake_only().await?, Vec::new());
    let (mut send, mut receive) = connection.open_bi().await?;
    ClientMessage::from(hello).encode(&mut greeting);
    send.write_all(&greeting).await?;
    tokio::spawn(async move {
        while let Ok(Some(_)) = receive.read_chunk(usize::MAX, false).await {}
        // Ending the stream sooner would leave the room.
        drop(send);
    });
    Ok(connection)
}
