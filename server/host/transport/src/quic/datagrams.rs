//! A QUIC connection's datagrams, bare or in a WebTransport session.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use quinn::Connection;
use web_transport_proto::VarInt;

use crate::transport::Datagrams;

type Reading = Pin<Box<dyn Future<Output = Bytes> + Send>>;

pub(super) struct QuicDatagrams {
    connection: Connection,
    /// What each starts with, which is nothing outside a session.
    prefix: Box<[u8]>,
    reading: Reading,
}

impl QuicDatagrams {
    /// `session` is the id of the stream that opened a WebTransport session.
    pub(super) fn new(connection: &Connection, session: Option<u64>) -> Self {
        let mut prefix = Vec::new();
        session.and_then(|id| VarInt::from_u64(id / 4).ok()).inspect(|quarter| quarter.encode(&mut prefix));
        Self { connection: connection.clone(), prefix: prefix.into(), reading: read(connection.clone()) }
    }
}

/// It never completes once the connection has ended, which the stream reports.
fn read(connection: Connection) -> Reading {
    Box::pin(async move {
        let datagram = connection.read_datagram().await.ok();
        if let Some(datagram) = datagram { datagram } else { std::future::pending().await }
    })
}

impl Datagrams for QuicDatagrams {
    fn send(&mut self, datagram: &[u8]) {
        // It fails if the client takes no datagrams, and the stream then serves alone.
        self.connection.send_datagram([&self.prefix, datagram].concat().into()).ok();
    }

    fn poll_receive(&mut self, cx: &mut Context) -> Poll<Bytes> {
        let datagram = ready!(self.reading.as_mut().poll(cx));
        self.reading = read(self.connection.clone());
        Poll::Ready(datagram.strip_prefix(&*self.prefix).map_or_else(Bytes::new, |rest| datagram.slice_ref(rest)))
    }

    fn peer_reads_in_order(&self) -> bool {
        !self.prefix.is_empty()
    }
}
