//! Lets a game say where its room has gone.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use ledger_wire::Hello;

use crate::Trust;

const TIMEOUT: Duration = Duration::from_secs(10);

/// Where to look for a room, as a matchmaker says.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Location {
    /// The server, as `host:port`.
    pub server: String,
    /// A fresh token. Without one, the last is sent again.
    pub token: Option<String>,
    /// The server's certificate, if the last one's does not cover it.
    pub trust: Option<Trust>,
}

impl Location {
    /// Takes the server as `host:port`.
    pub fn new(server: impl ToString) -> Self {
        Self { server: server.to_string(), token: None, trust: None }
    }
}

type Answer = Pin<Box<dyn Future<Output = Option<Location>> + Send>>;

#[derive(Clone)]
pub(crate) struct Locator(Arc<dyn Fn(&Hello) -> Answer + Send + Sync>);

impl Locator {
    pub(crate) fn new<F>(ask: impl Fn(&Hello) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Option<Location>> + Send + 'static,
    {
        Self(Arc::new(move |hello| Box::pin(ask(hello))))
    }

    pub(crate) async fn ask(&self, hello: &Hello) -> Option<Location> {
        tokio::time::timeout(TIMEOUT, self.0(hello)).await.ok().flatten()
    }
}

impl std::fmt::Debug for Locator {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Locator")
    }
}
