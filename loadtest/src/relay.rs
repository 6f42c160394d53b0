//! Simulates one bot's bad network: a UDP relay on loopback, with a link conditioner in each direction.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::io::ReadBuf;
use tokio::net::UdpSocket;
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

use crate::conditioner::{LinkConditioner, LinkConditions, SeededRng};

/// A relay carries a bot's current connection, and earlier ones that may still be closing. The oldest is dropped first.
const MAX_FLOWS: usize = 4;
/// This is larger than any packet that QUIC sends.
pub(crate) const MAX_PACKET_BYTES: usize = 2_048;

/// The totals of all the relays of a run, in both directions.
#[derive(Default)]
pub(crate) struct PacketCounts {
    pub packets: AtomicU64,
    pub bytes: AtomicU64,
    pub dropped: AtomicU64,
}

/// The relay stops when it is dropped.
pub struct Relay {
    pub address: SocketAddr,
    cut: Arc<Notify>,
    is_down: Arc<AtomicBool>,
    task: JoinHandle<()>,
}

impl Relay {
    /// Starts a relay that only delays packets, by this much each way.
    pub fn with_delay(server: SocketAddr, delay: Duration) -> io::Result<Self> {
        Self::start(server, LinkConditions { delay, ..LinkConditions::default() }, SeededRng::new(0, 0), Arc::default())
    }

    pub(crate) fn start(
        server: SocketAddr,
        conditions: LinkConditions,
        mut rng: SeededRng,
        counts: Arc<PacketCounts>,
    ) -> io::Result<Self> {
        let client_socket = socket_toward((Ipv4Addr::LOCALHOST, 0).into())?;
        let (address, cut) = (client_socket.local_addr()?, Arc::new(Notify::new()));
        let (up, down) = (LinkConditioner::new(conditions, rng.fork()), LinkConditioner::new(conditions, rng.fork()));
        let is_down = Arc::new(AtomicBool::new(false));
        let forwarder =
            Forwarder { server, client_socket, flows: VecDeque::new(), up, down, counts, is_down: is_down.clone() };
        Ok(Self { address, task: tokio::spawn(forwarder.run(cut.clone())), cut, is_down })
    }

    /// While a relay is down it loses every packet, and afterwards its connections go on.
    pub fn set_down(&self, is_down: bool) {
        self.is_down.store(is_down, Relaxed);
    }

    /// Carries nothing more for the connections that it has seen, as if their cable were pulled.
    pub fn cut(&self) {
        self.cut.notify_one();
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Returns a local address with any free port that can reach `address`. It is on loopback if `address` is.
pub(crate) fn port_toward(address: SocketAddr) -> SocketAddr {
    let local: IpAddr = match address.ip() {
        IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(ip) if ip.is_loopback() => Ipv6Addr::LOCALHOST.into(),
        IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    (local, 0).into()
}

pub(crate) fn socket_toward(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = std::net::UdpSocket::bind(port_toward(address))?;
    socket.set_nonblocking(true)?;
    UdpSocket::from_std(socket)
}

/// Whether it is a QUIC Initial packet: a long header, of type 0.
fn begins_a_connection(packet: &[u8]) -> bool {
    packet.first().is_some_and(|first| first & 0xb0 == 0x80)
}

/// Each client gets its own socket toward the server, so that the server sees one address for each client.
struct Flow {
    client: SocketAddr,
    /// This is `None` once the flow has been cut.
    upstream: Option<UdpSocket>,
}

struct Packet {
    client: SocketAddr,
    bytes: Vec<u8>,
}

struct Forwarder {
    server: SocketAddr,
    client_socket: UdpSocket,
    flows: VecDeque<Flow>,
    up: LinkConditioner<Packet>,
    down: LinkConditioner<Packet>,
    counts: Arc<PacketCounts>,
    is_down: Arc<AtomicBool>,
}

impl Forwarder {
    async fn run(mut self, cut: Arc<Notify>) {
        let mut scratch = [0; MAX_PACKET_BYTES];
        loop {
            let due = self.up.next_due().into_iter().chain(self.down.next_due()).min();
            tokio::select! {
                biased;
                () = cut.notified() => self.flows.iter_mut().for_each(|flow| flow.upstream = None),
                () = poll_fn(|cx| self.poll_receive(cx, &mut scratch)) => {}
                () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {}
            }
            self.deliver().await;
        }
    }

    /// Takes a packet from each socket that has one. A socket error is treated as a lost packet.
    fn poll_receive(&mut self, cx: &mut Context, scratch: &mut [u8]) -> Poll<()> {
        let (now, mut progress) = (Instant::now(), Poll::Pending);
        let mut receive = |socket: &UdpSocket| {
            let mut buffer = ReadBuf::new(scratch);
            let Poll::Ready(from) = socket.poll_recv_from(cx, &mut buffer) else { return None };
            progress = Poll::Ready(());
            Some((from.ok().filter(|_| !self.is_down.load(Relaxed))?, buffer.filled().to_vec()))
        };
        for Flow { client, upstream } in &self.flows {
            if let Some((_, bytes)) = upstream.as_ref().and_then(&mut receive).filter(|(from, _)| *from == self.server)
            {
                self.counts.count(bytes.len(), self.down.push(Packet { client: *client, bytes }, now));
            }
        }
        if let Some((client, bytes)) = receive(&self.client_socket) {
            // The system may give a new connection the port of one that was cut.
            self.flows.retain(|flow| flow.client != client || flow.upstream.is_some() || !begins_a_connection(&bytes));
            self.open_flow(client);
            self.counts.count(bytes.len(), self.up.push(Packet { client, bytes }, now));
        }
        progress
    }

    fn open_flow(&mut self, client: SocketAddr) {
        if self.flows.iter().all(|flow| flow.client != client) {
            self.flows.truncate(MAX_FLOWS - 1);
            self.flows.push_front(Flow { client, upstream: socket_toward(self.server).ok() });
        }
    }

    fn upstream(&self, client: SocketAddr) -> Option<&UdpSocket> {
        self.flows.iter().find(|flow| flow.client == client)?.upstream.as_ref()
    }

    async fn deliver(&mut self) {
        let now = Instant::now();
        while let Some(Packet { client, bytes }) = self.up.take_due(now) {
            if let Some(upstream) = self.upstream(client) {
                upstream.send_to(&bytes, self.server).await.ok();
            }
        }
        while let Some(Packet { client, bytes }) = self.down.take_due(now) {
            if self.upstream(client).is_some() {
                self.client_socket.send_to(&bytes, client).await.ok();
            }
        }
    }
}

impl PacketCounts {
    fn count(&self, bytes: usize, is_carried: bool) {
        self.bytes.fetch_add(bytes as u64, Relaxed);
        self.packets.fetch_add(1, Relaxed);
        self.dropped.fetch_add(u64::from(!is_carried), Relaxed);
    }
}
