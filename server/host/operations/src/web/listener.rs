//! Serves HTTP to untrusted clients, with limits on the number and the age of their connections.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use ledger_host_transport::AddressCounts;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

/// Any more connections wait in the system's backlog.
const MAX_CONNECTIONS: usize = 1_024;
const MAX_HEAD_BYTES: usize = 32 << 10;
/// This limits the time to send a request's head, including the idle time before it.
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
/// A connection accepts requests for this long, and then has as long again to read its last response.
const MAX_AGE: Duration = Duration::from_secs(60);
/// Accepting fails when file descriptors run out, and retrying at once would not help.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub(super) async fn serve(listener: TcpListener, routes: Router) {
    let (permits, addresses) = (Arc::new(Semaphore::new(MAX_CONNECTIONS)), AddressCounts::default());
    while let Ok(permit) = permits.clone().acquire_owned().await {
        let Ok((stream, peer)) = listener.accept().await else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let Some(address_permit) = addresses.take(peer.ip(), None) else { continue };
        stream.set_nodelay(true).ok();
        let routes = routes.clone();
        tokio::spawn(async move {
            serve_connection(stream, routes).await;
            drop((permit, address_permit));
        });
    }
}

async fn serve_connection(stream: impl AsyncRead + AsyncWrite + Unpin + 'static, routes: Router) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes)));
    if timeout(MAX_AGE, &mut connection).await.is_err() {
        connection.as_mut().graceful_shutdown();
        timeout(MAX_AGE, connection).await.ok();
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncWriteExt;
    use tokio::time::Instant;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_connection_that_is_silent_idle_or_does_not_read_is_ended() {
        let routes = Router::new()
            .route("/", axum::routing::get("ok"))
            .route("/long", axum::routing::get(async || vec![0; 1 << 20]));
        for (sent, lasts) in [
            ("", HEAD_TIMEOUT),
            ("GET / HTTP/1.1\r\nHost:", HEAD_TIMEOUT),
            ("GET / HTTP/1.1\r\n\r\n", HEAD_TIMEOUT),
            ("GET /long HTTP/1.1\r\n\r\n", 2 * MAX_AGE),
        ] {
            let ((mut ours, theirs), began) = (tokio::io::duplex(4 << 10), Instant::now());
            ours.write_all(sent.as_bytes()).await.unwrap();
            serve_connection(theirs, routes.clone()).await;
            assert_eq!(began.elapsed().as_secs(), lasts.as_secs(), "{sent:?}");
        }
    }
}
