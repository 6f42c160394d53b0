//! A connection and its streams, as their user holds them.

use std::io::{self, ErrorKind};
use std::ops::Deref;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use quinn_proto::{ConnectionError, Dir, Incoming, ReadError, StreamId, WriteError};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::connection::{Awaited, SharedConnection};
use super::driver::{Endpoint, SendBatch};

/// A user's hold on a connection, which is closed when the last clone is dropped.
#[derive(Clone)]
pub(crate) struct Connection(Arc<CloseOnDrop>);

struct CloseOnDrop {
    connection: Arc<SharedConnection>,
    endpoint: Arc<Endpoint>,
}

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        self.connection.close(0, "");
    }
}

impl Deref for Connection {
    type Target = SharedConnection;

    fn deref(&self) -> &SharedConnection {
        &self.0.connection
    }
}

impl Connection {
    /// Begins the server's part of a handshake.
    pub(crate) fn begin(endpoint: &Arc<Endpoint>, incoming: Incoming) -> Result<Self, ConnectionError> {
        Ok(Self(Arc::new(CloseOnDrop { connection: endpoint.accept(incoming)?, endpoint: endpoint.clone() })))
    }

    pub(crate) fn send_with(&self, batch: &mut SendBatch) {
        batch.push(&self.0.endpoint, self.0.connection.clone());
    }

    pub(crate) async fn accept(&self, direction: Dir) -> io::Result<Stream> {
        Ok(Stream { id: self.until(|quic| quic.streams().accept(direction)).await?, connection: self.clone() })
    }

    pub(crate) async fn open(&self, direction: Dir) -> io::Result<Stream> {
        Ok(Stream { id: self.until(|quic| quic.streams().open(direction)).await?, connection: self.clone() })
    }
}

/// A stream, in whichever directions it has. Dropping it does not end it.
#[derive(Clone)]
pub(crate) struct Stream {
    pub connection: Connection,
    pub id: StreamId,
}

impl Stream {
    /// Takes what there is room for. It is sent when the connection is next driven.
    pub(crate) fn poll_queue(&self, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.connection.poll(cx, Awaited::Stream(self.id), |quic| match quic.send_stream(self.id).write(bytes) {
            Err(WriteError::Blocked) => None,
            written => Some(written.map_err(io::Error::other)),
        })
    }
}

impl AsyncRead for Stream {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        self.connection.poll(cx, Awaited::Stream(self.id), |quic| {
            let mut stream = quic.recv_stream(self.id);
            // Its state is freed once its end has been read.
            let Ok(mut chunks) = stream.read(true) else { return Some(Ok(())) };
            let chunk = chunks.next(buffer.remaining());
            if chunks.finalize().should_transmit() {
                self.connection.send_soon();
            }
            match chunk {
                Ok(chunk) => {
                    buffer.put_slice(chunk.as_ref().map_or(&[], |chunk| &chunk.bytes));
                    Some(Ok(()))
                }
                Err(ReadError::Blocked) => None,
                Err(ReadError::Reset(_)) => Some(Err(ErrorKind::ConnectionReset.into())),
            }
        })
    }
}

impl AsyncWrite for Stream {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = self.poll_queue(cx, bytes);
        self.connection.send_soon();
        written
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        let finished = self.connection.with(|quic| quic.send_stream(self.id).finish());
        self.connection.send_soon();
        Poll::Ready(finished.map_err(io::Error::other))
    }
}
