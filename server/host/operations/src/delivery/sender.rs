//! Sends each pending result until the backend takes it.

use std::sync::Arc;
use std::time::Duration;

use ledger_host_common::{Lifecycle, Phase};
use ledger_host_storage::Outbox;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use super::backend::{Backend, Failure};
use super::schedule::{QueuedResult, Schedule};
use super::throttle::Throttle;

/// A failed request counts as in flight for this long, so that a backlog does not flood a failing backend.
const PAUSE: Duration = Duration::from_millis(250);
const LOG_INTERVAL: Duration = Duration::from_secs(30);

pub(super) async fn run(lifecycle: Lifecycle, outbox: Arc<Outbox>, backend: Backend) {
    let backend = Arc::new(backend);
    let (mut schedule, mut requests, mut logged) = (Schedule::default(), JoinSet::new(), None::<Instant>);
    let mut throttle = Throttle::default();
    loop {
        // The outbox may have evicted some of the scheduled results.
        if schedule.len() > 2 * outbox.pending_count() {
            schedule.retain(|name| outbox.is_pending(name));
        }
        let (paused_until, max_requests) = (throttle.paused_until(), throttle.max_requests());
        while requests.len() < max_requests
            && let Some(queued) = schedule.take_ready()
        {
            requests.spawn(send(outbox.clone(), backend.clone(), queued));
        }
        let next_time = paused_until.or(schedule.next_time().filter(|_| requests.len() < max_requests));
        tokio::select! {
            names = outbox.newly_pending() => names.into_iter().for_each(|name| schedule.add(name)),
            () = sleep_until(next_time.unwrap_or_else(Instant::now)), if next_time.is_some() => {}
            () = lifecycle.reached(Phase::Stopping), if !schedule.is_stopping => schedule.begin_stopping(),
            Some(sent) = requests.join_next() => {
                let Ok(Err((queued, Failure { why, is_throttled, retry_after }))) = sent else {
                    throttle.note_delivered();
                    continue;
                };
                if is_throttled {
                    throttle.pause(retry_after);
                }
                outbox.note_delivery_failed();
                if logged.is_none_or(|time| time.elapsed() >= LOG_INTERVAL) {
                    logged = Some(Instant::now());
                    let (fight, to, pending) = (queued.name.id(), backend.origin(&queued.name), outbox.pending_count());
                    tracing::error!(fight, to, pending, "cannot deliver a result, and will try again: {why}");
                }
                schedule.retry(queued);
            },
        }
    }
}

async fn send(outbox: Arc<Outbox>, backend: Arc<Backend>, queued: QueuedResult) -> Result<(), (QueuedResult, Failure)> {
    let name = &queued.name;
    let failure = match outbox.read(name).await {
        _ if !outbox.is_pending(name) => return Ok(()),
        Err(error) => format!("cannot read it: {error}").into(),
        Ok(body) => match backend.post(name, body).await {
            Ok(()) => {
                tracing::debug!(fight = name.id(), "delivered a result");
                outbox.note_delivered(name);
                return Ok(());
            }
            Err(failure) => failure,
        },
    };
    // The throttle must hear at once, before any other request starts.
    if !failure.is_throttled {
        sleep(PAUSE).await;
    }
    Err((queued, failure))
}
