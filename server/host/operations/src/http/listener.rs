//! Serves HTTP, with limits on the number and the age of connections.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use ledger_host_transport::AddressCounts;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout, timeout_at};

/// A listener may use one in this many of the process's file descriptors, so that journals and the other listener
/// always have theirs.
const DESCRIPTOR_SHARE: usize = 8;
/// A connection has this long before it may be closed to make way for another.
const MIN_AGE: Duration = Duration::from_millis(250);
const MAX_HEAD_BYTES: usize = 32 << 10;
/// This limits the time to send a request's head, including the idle time before it.
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
/// A connection accepts requests for this long, and then has as long again to read its last response.
const MAX_AGE: Duration = Duration::from_secs(60);
/// Accepting fails when file descriptors run out, and retrying at once would not help.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

struct Connection {
    task: JoinHandle<()>,
    opened: Instant,
    /// Whether a request of its is being handled.
    is_busy: Arc<AtomicBool>,
}

/// Serves at most `max_connections` at once, or fewer if the process may open few files.
pub(crate) async fn serve(listener: TcpListener, routes: Router, max_connections: usize) {
    let max_connections = max_connections.min(descriptor_limit() / DESCRIPTOR_SHARE).max(1);
    let (mut open, addresses) = (Vec::<Connection>::new(), AddressCounts::default());
    loop {
        let Ok((stream, peer)) = listener.accept().await else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let Some(address_permit) = addresses.take(peer.ip(), None) else { continue };
        open.retain(|connection| !connection.task.is_finished());
        if open.len() >= max_connections {
            close_one(&mut open).await;
        }
        stream.set_nodelay(true).ok();
        let is_busy = Arc::<AtomicBool>::default();
        let serving = serve_connection(stream, routes.clone(), is_busy.clone());
        let task = tokio::spawn(async move {
            serving.await;
            drop(address_permit);
        });
        open.push(Connection { task, opened: Instant::now(), is_busy });
    }
}

/// Closes the oldest idle connection, or else the oldest. Otherwise idle callers could keep a health probe waiting.
async fn close_one(open: &mut Vec<Connection>) {
    let idle = open.iter().position(|connection| !connection.is_busy.load(Ordering::Relaxed));
    let Connection { mut task, opened, .. } = open.remove(idle.unwrap_or(0));
    if timeout_at(opened + MIN_AGE, &mut task).await.is_err() {
        task.abort();
        task.await.ok();
    }
}

fn descriptor_limit() -> usize {
    #[cfg(unix)]
    if let Ok(limit) = rlimit::Resource::NOFILE.get_soft() {
        return limit.try_into().unwrap_or(usize::MAX);
    }
    usize::MAX
}

async fn serve_connection(
    stream: impl AsyncRead + AsyncWrite + Unpin + 'static,
    routes: Router,
    is_busy: Arc<AtomicBool>,
) {
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(move |request| {
        let (responding, is_busy) = (routes.call(request), is_busy.clone());
        async move {
            is_busy.store(true, Ordering::Relaxed);
            let response = responding.await;
            is_busy.store(false, Ordering::Relaxed);
            response
        }
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service));
    if timeout(MAX_AGE, &mut connection).await.is_err() {
        connection.as_mut().graceful_shutdown();
        timeout(MAX_AGE, connection).await.ok();
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncWriteExt;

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
            serve_connection(theirs, routes.clone(), Arc::default()).await;
            assert_eq!(began.elapsed().as_secs(), lasts.as_secs(), "{sent:?}");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn the_oldest_idle_connection_makes_way_before_a_busy_one() {
        let connection = |is_busy| Connection {
            task: tokio::spawn(std::future::pending()),
            opened: Instant::now(),
            is_busy: Arc::new(AtomicBool::new(is_busy)),
        };
        let (mut open, began) = (Vec::from([true, false, false].map(connection)), Instant::now());
        let tasks = Vec::from_iter(open.iter().map(|connection| connection.task.abort_handle()));
        for closed in [[false, true, false], [false, true, true], [true; 3]] {
            close_one(&mut open).await;
            assert_eq!(Vec::from_iter(tasks.iter().map(|task| task.is_finished())), closed);
        }
        assert_eq!(began.elapsed(), MIN_AGE);
    }
}
