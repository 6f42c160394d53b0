//! What the system's signals ask of a server.

use std::io;
use std::time::Duration;

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

/// After a second signal, the server has this long to save its rooms and tell its clients.
const LAST_MOMENT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(unix), expect(dead_code))]
pub enum Request {
    /// SIGTERM asks for a drain.
    Drain,
    /// Ctrl-C stops at once, since whoever is at a terminal does not mean to wait for a fight.
    Stop,
    /// SIGHUP asks for a reload.
    Reload,
}

/// Listens on a thread of its own, which ends the process after a second signal whatever the others are stuck on.
pub fn watch() -> io::Result<UnboundedReceiver<Request>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut signals = runtime.block_on(async { Signals::listen() })?;
    let (sender, requests) = unbounded_channel();
    std::thread::Builder::new().name("ledger-signals".into()).spawn(move || {
        let mut is_signalled = false;
        let second = loop {
            let request = runtime.block_on(signals.next());
            sender.send(request).ok();
            if request != Request::Reload && std::mem::replace(&mut is_signalled, true) {
                break request;
            }
        };
        std::thread::sleep(LAST_MOMENT);
        // These are the codes that a shell reports for a process that SIGINT or SIGTERM ended.
        std::process::exit(if second == Request::Stop { 130 } else { 143 });
    })?;
    Ok(requests)
}

#[cfg(unix)]
pub struct Signals([tokio::signal::unix::Signal; 3]);

#[cfg(unix)]
impl Signals {
    pub fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};

        Ok(Self([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?, signal(SignalKind::hangup())?]))
    }

    pub async fn next(&mut self) -> Request {
        let [terminate, interrupt, hang_up] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => Request::Drain,
            _ = interrupt.recv() => Request::Stop,
            _ = hang_up.recv() => Request::Reload,
        }
    }
}

#[cfg(windows)]
pub struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    pub fn listen() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    pub async fn next(&mut self) -> Request {
        self.0.recv().await;
        Request::Stop
    }
}
