//! The players' UDP socket, which any thread may read and write. Where the system can, one call moves many packets.

use std::io::{self, ErrorKind, IoSliceMut};
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::ops::Range;

use quinn::udp::{RecvMeta, Transmit, UdpSocketState};

/// One call sends at most this many.
pub(super) const PACKETS_PER_SEND: usize = 64;

pub(super) struct Socket {
    udp: UdpSocket,
    /// It is absent where the system refuses its socket options, as Wine does.
    state: Option<UdpSocketState>,
    /// A socket on all of a machine's addresses must answer from the one that the client dialed.
    names_source: bool,
}

/// Packets to send, in order.
#[derive(Default)]
pub(super) struct Packets {
    bytes: Vec<u8>,
    list: Vec<Packet>,
}

struct Packet {
    destination: SocketAddr,
    source: Option<IpAddr>,
    bytes: Range<usize>,
}

impl Packets {
    pub(super) fn push(&mut self, destination: SocketAddr, source: Option<IpAddr>, bytes: &[u8]) {
        self.list.push(Packet { destination, source, bytes: self.bytes.len()..self.bytes.len() + bytes.len() });
        self.bytes.extend_from_slice(bytes);
    }

    pub(super) fn len(&self) -> usize {
        self.list.len()
    }

    /// Takes as many of the others as keep it under this many bytes, and drops the rest.
    pub(super) fn take_from(&mut self, others: &mut Self, limit: usize) {
        let Self { bytes, list } = std::mem::take(others);
        for packet in list {
            if self.list.first().map_or(0, |first| self.bytes.len() - first.bytes.start) < limit {
                self.push(packet.destination, packet.source, &bytes[packet.bytes]);
            }
        }
    }
}

/// The packets of one pass over some connections.
#[derive(Default)]
pub(super) struct Output {
    pub packets: Packets,
    scratch: Vec<u8>,
}

impl Output {
    /// Adds the packet that `make` writes, if it writes one.
    pub(super) fn add(&mut self, make: impl FnOnce(&mut Vec<u8>) -> Option<quinn_proto::Transmit>) -> bool {
        self.scratch.clear();
        let made = make(&mut self.scratch);
        made.inspect(|it| self.packets.push(it.destination, it.src_ip, &self.scratch[..it.size])).is_some()
    }
}

impl Socket {
    pub(super) fn new(udp: UdpSocket) -> io::Result<Self> {
        udp.set_nonblocking(true)?;
        let (state, names_source) = (UdpSocketState::new((&udp).into()).ok(), udp.local_addr()?.ip().is_unspecified());
        Ok(Self { udp, state, names_source })
    }

    pub(super) fn may_fragment(&self) -> bool {
        self.state.as_ref().is_none_or(UdpSocketState::may_fragment)
    }

    /// Completes when there is something to read. A socket that tokio always watched would wake a thread for each packet
    /// in or out, so only a second handle is registered, for as long as this waits.
    pub(super) async fn readable(&self) -> io::Result<()> {
        tokio::net::UdpSocket::from_std(self.udp.try_clone()?)?.readable().await
    }

    /// Returns how many of the buffers it has filled.
    pub(super) fn receive(&self, buffers: &mut [IoSliceMut], meta: &mut [RecvMeta]) -> io::Result<usize> {
        let Some(state) = &self.state else {
            let (len, addr) = self.udp.recv_from(&mut buffers[0])?;
            meta[0] = RecvMeta { addr, len, stride: len, ..RecvMeta::default() };
            return Ok(1);
        };
        state.recv((&self.udp).into(), buffers, meta)
    }

    /// Sends the packets, and leaves those that the system's buffer has no room for.
    pub(super) fn send(&self, packets: &mut Packets) {
        let mut sent = 0;
        while sent < packets.len() {
            sent += match self.send_first(&packets.list[sent..], &packets.bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return drop(packets.list.drain(..sent)),
                // Any other error is about one packet, which QUIC takes for lost.
                outcome => outcome.unwrap_or(1).max(1),
            };
        }
        packets.list.clear();
        packets.bytes.clear();
    }

    /// Sends one or more from the front, and returns how many.
    fn send_first(&self, packets: &[Packet], bytes: &[u8]) -> io::Result<usize> {
        let source_of = |packet: &Packet| packet.source.filter(|_| self.names_source);
        let (first, src_ip) = (&packets[0], source_of(&packets[0]));
        #[cfg(target_os = "linux")]
        if let alike @ 2.. =
            packets.iter().take(PACKETS_PER_SEND).take_while(|packet| source_of(packet) == src_ip).count()
        {
            let packets = packets[..alike].iter().map(|packet| (packet.destination, &bytes[packet.bytes.clone()]));
            return super::sendmmsg::send(&self.udp, packets, src_ip);
        }
        let (destination, contents) = (first.destination, &bytes[first.bytes.clone()]);
        let transmit = Transmit { destination, ecn: None, contents, segment_size: None, src_ip };
        match &self.state {
            Some(state) => state.try_send((&self.udp).into(), &transmit).map(|()| 1),
            None => self.udp.send_to(contents, destination).map(|_| 1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only Linux has all of 127.0.0.0/8 on loopback.
    #[cfg(target_os = "linux")]
    #[test]
    fn each_packet_of_a_batch_leaves_from_its_own_source_and_a_bad_one_stops_no_other() {
        let peer = UdpSocket::bind("127.0.0.1:0").unwrap();
        peer.set_read_timeout(Some(std::time::Duration::from_secs(30))).unwrap();
        // It stands for a socket on every address, which a test should not open.
        let socket = Socket { names_source: true, ..Socket::new(UdpSocket::bind("127.0.0.1:0").unwrap()).unwrap() };
        let (mut packets, sources) = (Packets::default(), [2, 2, 2, 3, 4, 4]);
        for (number, last) in (0..).zip(sources) {
            let (destination, source) = (peer.local_addr().unwrap(), Some(IpAddr::from([127, 0, 0, last])));
            packets.push(destination, source, &[number]);
            if number == 1 {
                packets.push(destination, source, &[0; 70_000]);
            }
        }
        socket.send(&mut packets);
        assert_eq!(packets.len(), 0);
        for (number, last) in (0..).zip(sources) {
            let mut bytes = [0; 2];
            let (length, from) = peer.recv_from(&mut bytes).unwrap();
            assert_eq!((&bytes[..length], from.ip()), (&[number][..], IpAddr::from([127, 0, 0, last])));
        }
    }

    #[test]
    fn packets_are_held_in_order_up_to_a_limit() {
        let (mut held, destination) = (Packets::default(), SocketAddr::from(([127, 0, 0, 1], 1)));
        for first in [0, 2] {
            let mut more = Packets::default();
            (first..first + 2).for_each(|number| more.push(destination, None, &[number; 10]));
            held.take_from(&mut more, 30);
            assert_eq!(more.len(), 0);
        }
        assert_eq!(Vec::from_iter(held.list.iter().map(|packet| held.bytes[packet.bytes.start])), [0, 1, 2]);
    }
}
