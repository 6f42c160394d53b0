//! Carries a core's bytes. Nothing here blocks, so a game's frame loop can drive it as well as a task can.

mod quic;
mod socket;

use std::mem::MaybeUninit;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

pub(crate) use self::quic::Quic;
pub(crate) use self::socket::bind_endpoint;
use crate::{Core, Error};

const READ_BYTES: usize = 16 << 10;

pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Sync {}

impl<S: AsyncRead + AsyncWrite + Send + Sync> Stream for S {}

/// One connection.
pub(crate) enum Transport {
    Quic(Box<Quic>),
    Plain(Pin<Box<dyn Stream>>),
}

impl Transport {
    pub(crate) fn over(stream: impl Stream + 'static) -> Self {
        Self::Plain(Box::pin(stream))
    }

    /// Writes what the stream will take. A failure is left for the reader to find, after the server's last message.
    pub(crate) fn flush(&mut self, cx: &mut Context, core: &mut Core) {
        while !core.outgoing().is_empty() {
            let written = match self {
                Self::Quic(quic) => quic.poll_write(cx, core.outgoing()),
                Self::Plain(stream) => stream.as_mut().poll_write(cx, core.outgoing()),
            };
            let Poll::Ready(Ok(written @ 1..)) = written else { return };
            core.wrote(written);
        }
    }

    /// Gives the core more bytes.
    pub(crate) fn poll_receive(&mut self, cx: &mut Context, core: &mut Core) -> Poll<Result<(), Error>> {
        let stream = match self {
            Self::Quic(quic) => return quic.poll_receive(cx, core),
            Self::Plain(stream) => stream,
        };
        let mut space = [MaybeUninit::uninit(); READ_BYTES];
        let mut buffer = ReadBuf::uninit(&mut space);
        ready!(stream.as_mut().poll_read(cx, &mut buffer)).map_err(|error| Error::Lost(error.to_string()))?;
        core.receive(buffer.filled());
        Poll::Ready(if buffer.filled().is_empty() { Err(Error::Lost("the stream ended".into())) } else { Ok(()) })
    }
}
