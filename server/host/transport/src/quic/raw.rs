//! The transport of a native client: one bidirectional QUIC stream.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use ledger_wire::{Close, CloseCode};
use quinn::{Connection, ConnectionError, RecvStream, SendStream};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::datagrams::QuicDatagrams;
use super::metered::MeteredConnection;
use crate::transport::{Completion, Datagrams, PathInfo, Traffic, Transport};

pub(super) struct RawQuic {
    pub receive: RecvStream,
    pub send: SendStream,
    pub datagrams: QuicDatagrams,
    pub metered: MeteredConnection,
}

pub(super) fn close(connection: &Connection, close: &Close) {
    connection.close(close.code.code().into(), close.text.as_bytes());
}

impl Transport for RawQuic {
    fn poll_read(&mut self, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        AsyncRead::poll_read(Pin::new(&mut self.receive), cx, buffer)
    }

    fn poll_write(&mut self, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        AsyncWrite::poll_write(Pin::new(&mut self.send), cx, bytes)
    }

    fn probe(&mut self) {
        self.metered.probe();
    }

    fn poll_finish(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        AsyncWrite::poll_shutdown(Pin::new(&mut self.send), cx)
    }

    fn close(&self, reason: &Close) -> Completion {
        close(&self.metered.connection, reason);
        Box::pin(async {})
    }

    fn datagrams(&mut self) -> Option<&mut dyn Datagrams> {
        Some(&mut self.datagrams)
    }

    fn peer_left(&self) -> bool {
        let (reason, left) = (self.metered.connection.close_reason(), CloseCode::Left.code().into());
        matches!(reason, Some(ConnectionError::ApplicationClosed(close)) if close.error_code == left)
    }

    fn drained(&self) -> Completion {
        self.metered.drained()
    }

    fn path(&self) -> Option<PathInfo> {
        Some(self.metered.path())
    }

    fn sample(&mut self) -> Option<(Traffic, Duration)> {
        Some(self.metered.sample())
    }
}
