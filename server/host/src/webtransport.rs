//! A browser's way to its one stream: HTTP/3's settings, a CONNECT request, and then a session that can say why it ends.
//!
//! ```text
//! each side's control stream   SETTINGS
//! the first two-way stream     CONNECT /ledger, 200, and at the end a capsule with a close code
//! the second                   0x41, the first one's id, and then exactly what a raw client's stream carries
//! ```

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::http::StatusCode;
use axum::http::header::ORIGIN;
use ledger_wire::{Close, CloseCode};
use quinn::{Connection, RecvStream, SendStream};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, Join, ReadBuf};
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;
use web_transport_proto::{
    Capsule, ConnectRequest, ConnectResponse, Frame, Http3CapsuleReader, Settings, StreamUni, VarInt,
};

use crate::web::Origins;

pub(crate) const ALPN: &[u8] = b"h3";
/// The reason under which a refused page is counted.
pub(crate) const WRONG_ORIGIN: &str = "Origin";
const PATH: &str = "/ledger";
/// HTTP/3's own three, and room for those of unknown types, which a client may open to test that they are borne.
const MAX_ONE_WAY_STREAMS: u8 = 8;
const H3_NO_ERROR: u32 = 0x100;
const H3_GENERAL_PROTOCOL_ERROR: u32 = 0x101;
/// How long the end of a session, or a refusal, is given to cross the network.
const LINGER: Duration = Duration::from_secs(1);
/// WebTransport's limit.
const MAX_REASON_BYTES: usize = 1_024;

/// Why a connection did not become a session with a stream.
pub(crate) enum Failure {
    Origin,
    /// By the server, whose deadline has passed or which is stopping.
    Closed(Close),
    Other(String),
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Other(error.to_string())
    }
}

/// For a connection that has no session to say it in.
pub(crate) fn abort(connection: &Connection, why: &str) {
    connection.close(H3_GENERAL_PROTOCOL_ERROR.into(), why.as_bytes());
}

/// Dropping it ends the connection.
pub(crate) struct Session {
    id: u64,
    closing: mpsc::Sender<Close>,
    /// The code that the client closed with. Its sender goes when the session is over.
    end: watch::Receiver<Option<u32>>,
}

impl Session {
    pub async fn accept(connection: &Connection, origins: &Origins) -> Result<Self, Failure> {
        connection.set_max_concurrent_uni_streams(MAX_ONE_WAY_STREAMS.into());
        let controls = exchange_settings(connection).await?;
        let (mut send, mut receive) = connection.accept_bi().await?;
        let request = ConnectRequest::read(&mut receive).await?;
        // Only a browser vouches for an origin. Any other client could have come by raw QUIC.
        let refusal = if request.headers.get(ORIGIN).is_some_and(|origin| !origins.admit(origin)) {
            Some((StatusCode::FORBIDDEN, Failure::Origin))
        } else if request.url.path() != PATH {
            Some((StatusCode::NOT_FOUND, Failure::Other(format!("the path is not {PATH}"))))
        } else {
            None
        };
        let status = refusal.as_ref().map_or(StatusCode::OK, |(status, _)| *status);
        ConnectResponse::from(status).write(&mut send).await?;
        if let Some((_, failure)) = refusal {
            send.finish().ok();
            timeout(LINGER, connection.closed()).await.ok();
            return Err(failure);
        }
        let ((closing, closes), (ending, end)) = (mpsc::channel(1), watch::channel(None));
        let (id, connection) = (send.id().into(), connection.clone());
        tokio::spawn(async move {
            ending.send_replace(attend(send, receive, closes).await);
            connection.close(H3_NO_ERROR.into(), b"");
            drop(controls);
        });
        Ok(Self { id, closing, end })
    }

    pub async fn accept_stream(&self, connection: &Connection) -> Result<Stream, Failure> {
        let (send, mut receive) = connection.accept_bi().await?;
        let (kind, session) = (VarInt::read(&mut receive).await?, VarInt::read(&mut receive).await?);
        if Frame(kind) != Frame::WEBTRANSPORT || session.into_inner() != self.id {
            return Err(Failure::Other("the second stream is not the session's".into()));
        }
        // Or a stream that has ended would make way for another, which nobody would read.
        connection.set_max_concurrent_bi_streams(0u8.into());
        Ok(Stream { inner: tokio::io::join(receive, send), end: self.end.clone(), failing: None })
    }

    /// It takes a bounded time.
    pub async fn close(&self, close: &Close) {
        self.closing.try_send(close.clone()).ok();
        over(self.end.clone()).await;
    }

    pub fn was_left(&self) -> bool {
        *self.end.borrow() == Some(CloseCode::Left.code())
    }
}

async fn over(mut end: watch::Receiver<Option<u32>>) {
    while end.changed().await.is_ok() {}
}

/// Gives the streams that must stay open. Those that are not read can hold no more than the connection's window.
async fn exchange_settings(connection: &Connection) -> Result<(SendStream, Vec<RecvStream>), Failure> {
    let (mut settings, mut ours) = (Settings::default(), connection.open_uni().await?);
    settings.enable_webtransport(1);
    settings.write(&mut ours).await?;
    let mut theirs = Vec::new();
    while theirs.len() < MAX_ONE_WAY_STREAMS.into() {
        let mut stream = connection.accept_uni().await?;
        let is_control = StreamUni(VarInt::read(&mut stream).await?) == StreamUni::CONTROL;
        // The reader expects the type that has just been taken.
        if is_control && Settings::read(&mut [0].chain(&mut stream)).await?.supports_webtransport() == 0 {
            return Err(Failure::Other("the client does not offer WebTransport".into()));
        }
        theirs.push(stream);
        if is_control {
            return Ok((ours, theirs));
        }
    }
    Err(Failure::Other("the client has no control stream".into()))
}

/// Waits for either side to end the session. Gives the client's code, if it was the one.
async fn attend(mut send: SendStream, receive: RecvStream, mut closes: mpsc::Receiver<Close>) -> Option<u32> {
    let mut capsules = Http3CapsuleReader::new(receive);
    let mut closed_by_client = std::pin::pin!(async {
        loop {
            match capsules.read().await.ok()? {
                Some(Capsule::CloseWebTransportSession { code, .. }) => return Some(code),
                // A plain end is the code 0.
                None => return Some(0),
                Some(_) => {}
            }
        }
    });
    let close = tokio::select! {
        code = &mut closed_by_client => return code,
        close = closes.recv() => close?,
    };
    let last_words = async {
        send.write_all(&closing_frame(&close)).await.ok()?;
        send.finish().ok()?;
        closed_by_client.await
    };
    timeout(LINGER, last_words).await.ok();
    None
}

fn closing_frame(close: &Close) -> Vec<u8> {
    let reason = close.text[..close.text.floor_char_boundary(MAX_REASON_BYTES)].to_owned();
    let (mut capsule, mut frame) = (Vec::new(), Vec::new());
    Capsule::CloseWebTransportSession { code: close.code.code(), reason }.encode(&mut capsule);
    Frame::DATA.encode(&mut frame);
    VarInt::from_u32(capsule.len() as u32).encode(&mut frame);
    [frame, capsule].concat()
}

/// A browser that closes resets its stream and sends its code apart, so a failure here waits for the session's end.
pub(crate) struct Stream {
    inner: Join<RecvStream, SendStream>,
    end: watch::Receiver<Option<u32>>,
    failing: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
}

impl Stream {
    fn poll<T>(
        &mut self,
        cx: &mut Context,
        attempt: impl FnOnce(Pin<&mut Join<RecvStream, SendStream>>, &mut Context) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        if self.failing.is_none()
            && let Ok(done) = ready!(attempt(Pin::new(&mut self.inner), cx))
        {
            return Poll::Ready(Ok(done));
        }
        let end = self.end.clone();
        let failing = self.failing.get_or_insert_with(|| Box::pin(async { _ = timeout(LINGER, over(end)).await }));
        ready!(failing.as_mut().poll(cx));
        *failing = Box::pin(async {});
        Poll::Ready(Err(io::ErrorKind::ConnectionReset.into()))
    }
}

impl AsyncRead for Stream {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, space: &mut ReadBuf) -> Poll<io::Result<()>> {
        self.poll(cx, |inner, cx| inner.poll_read(cx, space))
    }
}

impl AsyncWrite for Stream {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll(cx, |inner, cx| inner.poll_write(cx, bytes))
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.poll(cx, |inner, cx| inner.poll_flush(cx))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.poll(cx, |inner, cx| inner.poll_shutdown(cx))
    }
}
