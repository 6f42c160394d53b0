//! The transport of a browser: HTTP/3's settings, a CONNECT request, and then a session with one stream.
//!
//! ```text
//! each side's control stream   SETTINGS
//! the first two-way stream     CONNECT /ledger, 200, and at the end a capsule with a close code
//! the second                   0x41, the first one's id, and then exactly what a raw client's stream carries
//! a datagram                   a quarter of that id, and then exactly what a raw client's datagram carries
//! ```

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use http::StatusCode;
use http::header::ORIGIN;
use ledger_wire::Close;
use quinn_proto::Dir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;
use web_transport_proto::{
    Capsule, ConnectRequest, ConnectResponse, Frame, Http3CapsuleReader, Settings, StreamUni, VarInt,
};

use crate::endpoint::{Connection, Stream};
use crate::origins::Origins;
use crate::transport::Completion;

pub(crate) const ALPN: &[u8] = b"h3";
const PATH: &str = "/ledger";
/// This allows for HTTP/3's own three streams, and for those of unknown types that a client may open to test the
/// server.
const MAX_UNI_STREAMS: u8 = 8;
const H3_NO_ERROR: u32 = 0x100;
const H3_GENERAL_PROTOCOL_ERROR: u32 = 0x101;
/// How long the end of a session, or a refusal, is given to cross the network.
const LINGER: Duration = Duration::from_secs(1);
/// WebTransport sets this limit.
const MAX_REASON_BYTES: usize = 1_024;

/// Why a connection did not become a session with a stream.
pub(crate) enum HandshakeError {
    Origin,
    /// The client did not ask for a session in time.
    NoRequest,
    /// The server gave up, because the hello is overdue or it is stopping.
    Closed(Close),
    Other(String),
}

impl<E: std::error::Error> From<E> for HandshakeError {
    fn from(error: E) -> Self {
        Self::Other(error.to_string())
    }
}

/// Closes a connection that has no session to carry a close code.
pub(super) fn abort(connection: &Connection, why: &str) {
    connection.close(H3_GENERAL_PROTOCOL_ERROR, why);
}

/// A WebTransport session. Dropping it ends the connection.
pub(crate) struct Session {
    id: u64,
    pub datagram_prefix: Vec<u8>,
    closing: mpsc::Sender<Close>,
    /// The code that the client closed with. The sender is dropped when the session ends.
    end: watch::Receiver<Option<u32>>,
    /// Once the stream has failed, the wait for that code.
    failing: Option<Pin<Box<dyn Future<Output = ()> + Send + Sync>>>,
}

impl Session {
    pub(super) async fn accept(connection: &Connection, origins: &Origins) -> Result<Self, HandshakeError> {
        connection.with(|quic| quic.set_max_concurrent_streams(Dir::Uni, MAX_UNI_STREAMS.into()));
        exchange_settings(connection).await?;
        let mut stream = connection.accept(Dir::Bi).await?;
        let request = ConnectRequest::read(&mut stream).await?;
        // Only a browser vouches for an origin. Any other client could have come by raw QUIC.
        let refusal = if request.headers.get(ORIGIN).is_some_and(|origin| !origins.allows(origin.as_bytes())) {
            Some((StatusCode::FORBIDDEN, HandshakeError::Origin))
        } else if request.url.path() != PATH {
            Some((StatusCode::NOT_FOUND, HandshakeError::Other(format!("the path is not {PATH}"))))
        } else {
            None
        };
        let status = refusal.as_ref().map_or(StatusCode::OK, |(status, _)| *status);
        ConnectResponse::from(status).write(&mut stream).await?;
        if let Some((_, failure)) = refusal {
            stream.shutdown().await.ok();
            timeout(LINGER, connection.closed()).await.ok();
            return Err(failure);
        }
        let ((closing, closes), (end_sender, end)) = (mpsc::channel(1), watch::channel(None));
        let (id, connection, mut datagram_prefix) = (stream.id.into(), connection.clone(), Vec::new());
        VarInt::from_u64(id / 4)?.encode(&mut datagram_prefix);
        tokio::spawn(async move {
            end_sender.send_replace(run_session(stream, closes).await);
            connection.close(H3_NO_ERROR, "");
        });
        Ok(Self { id, datagram_prefix, closing, end, failing: None })
    }

    pub(super) async fn accept_stream(&self, connection: &Connection) -> Result<Stream, HandshakeError> {
        let mut stream = connection.accept(Dir::Bi).await?;
        let (kind, session) = (VarInt::read(&mut stream).await?, VarInt::read(&mut stream).await?);
        if Frame(kind) != Frame::WEBTRANSPORT || session.into_inner() != self.id {
            return Err(HandshakeError::Other("the second stream is not the session's".into()));
        }
        // Otherwise a stream that has ended would make way for another, which nobody would read.
        connection.with(|quic| quic.set_max_concurrent_streams(Dir::Bi, 0u8.into()));
        Ok(stream)
    }

    /// Reads or writes the session's stream. A closing browser resets that and sends its code separately, so an error
    /// waits for the session to end.
    pub(super) fn poll_stream<T>(
        &mut self,
        cx: &mut Context,
        attempt: impl FnOnce(&mut Context) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        if self.failing.is_none()
            && let Ok(done) = ready!(attempt(cx))
        {
            return Poll::Ready(Ok(done));
        }
        let end = self.end.clone();
        let failing =
            self.failing.get_or_insert_with(|| Box::pin(async { _ = timeout(LINGER, session_ended(end)).await }));
        ready!(failing.as_mut().poll(cx));
        *failing = Box::pin(async {});
        Poll::Ready(Err(io::ErrorKind::ConnectionReset.into()))
    }

    /// Returns the code that the client closed the session with.
    pub(super) fn peer_code(&self) -> Option<u32> {
        *self.end.borrow()
    }

    /// Sends the reason to the client. It completes in a bounded time, when the session has ended.
    pub(super) fn close(&self, close: &Close) -> Completion {
        self.closing.try_send(close.clone()).ok();
        Box::pin(session_ended(self.end.clone()))
    }
}

async fn session_ended(mut end: watch::Receiver<Option<u32>>) {
    while end.changed().await.is_ok() {}
}

/// The streams stay open. Those that are not read can hold no more than the connection's window.
async fn exchange_settings(connection: &Connection) -> Result<(), HandshakeError> {
    let mut settings = Settings::default();
    settings.enable_webtransport(1);
    settings.write(&mut connection.open(Dir::Uni).await?).await?;
    for _ in 0..MAX_UNI_STREAMS {
        let mut stream = connection.accept(Dir::Uni).await?;
        let is_control = StreamUni(VarInt::read(&mut stream).await?) == StreamUni::CONTROL;
        // The parser expects the stream's type, which has just been read, so it is put back.
        if is_control && Settings::read(&mut [0].chain(&mut stream)).await?.supports_webtransport() == 0 {
            return Err(HandshakeError::Other("the client does not offer WebTransport".into()));
        }
        if is_control {
            return Ok(());
        }
    }
    Err(HandshakeError::Other("the client has no control stream".into()))
}

/// Waits for either side to end the session. Returns the client's code, if the client ended it.
async fn run_session(mut stream: Stream, mut closes: mpsc::Receiver<Close>) -> Option<u32> {
    let mut capsules = Http3CapsuleReader::new(stream.clone());
    let mut closed_by_client = std::pin::pin!(async {
        loop {
            match capsules.read().await.ok()? {
                Some(Capsule::CloseWebTransportSession { code, .. }) => return Some(code),
                // A stream that ends with no capsule means the code 0.
                None => return Some(0),
                Some(_) => {}
            }
        }
    });
    let close = tokio::select! {
        code = &mut closed_by_client => return code,
        close = closes.recv() => close?,
    };
    let send_close = async {
        stream.write_all(&closing_frame(&close)).await.ok()?;
        stream.shutdown().await.ok()?;
        closed_by_client.await
    };
    timeout(LINGER, send_close).await.ok();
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
