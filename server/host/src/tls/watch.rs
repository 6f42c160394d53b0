//! Takes up certificate files that have been changed.
//!
//! It looks, and does not wait to be told: two small files cost nothing, and no way of mounting them can hide a change.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::Certificates;
use super::pair::Pair;
use crate::Service;

const INTERVAL: Duration = Duration::from_secs(1);

pub(crate) fn watch(certificates: Arc<Certificates>, service: Service) -> impl Future<Output = ()> {
    let last = Ok(certificates.current().pair.clone());
    let mut watch = Watch { last, is_judged: true, certificates, service };
    watch.tell_expiry();
    async move {
        loop {
            tokio::time::sleep(INTERVAL).await;
            let Ok(((), same)) = tokio::task::spawn_blocking(move || (watch.look(), watch)).await else { return };
            watch = same;
        }
    }
}

struct Watch {
    certificates: Arc<Certificates>,
    service: Service,
    /// What the last look found, and whether that has been taken or refused.
    last: Result<Pair, String>,
    is_judged: bool,
}

impl Watch {
    /// Files are judged only when two looks agree, since a chain that is half written may be well formed.
    fn look(&mut self) {
        let found = self.certificates.paths.read().map_err(|error| error.to_string());
        if found != self.last {
            (self.last, self.is_judged) = (found, false);
        } else if !std::mem::replace(&mut self.is_judged, true)
            && let Err(problem) = found.and_then(|pair| self.certificates.take(pair).map_err(|error| error.to_string()))
        {
            self.service.counters().failed_reloads.inc();
            tracing::error!("not reloaded: {problem}");
        }
        self.tell_expiry();
    }

    fn tell_expiry(&self) {
        let expiry = self.certificates.current().expiry.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        self.service.counters().certificate_expiry.set(expiry.as_secs() as i64);
    }
}
