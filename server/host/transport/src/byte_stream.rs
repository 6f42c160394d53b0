//! A transport over any byte stream, such as a pipe in memory.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use ledger_wire::Close;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use crate::transport::{Completion, PathInfo, Traffic, Transport};

pub(crate) struct ByteStream<S>(pub Pin<Box<S>>);

impl<S: AsyncRead + AsyncWrite + Send> Transport for ByteStream<S> {
    fn poll_read(&mut self, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        self.0.as_mut().poll_read(cx, buffer)
    }

    fn poll_write(&mut self, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.0.as_mut().poll_write(cx, bytes)
    }

    fn poll_finish(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        self.0.as_mut().poll_shutdown(cx)
    }

    fn drained(&self) -> Completion {
        Box::pin(async {})
    }

    fn close(&self, _: &Close) -> Completion {
        Box::pin(async {})
    }

    fn peer_left(&self) -> bool {
        false
    }

    fn path(&self) -> Option<PathInfo> {
        None
    }

    fn sample(&mut self) -> Option<(Traffic, Duration)> {
        None
    }
}
