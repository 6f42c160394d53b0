//! Sends each pending result until the backend takes it.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use super::Backend;
use super::schedule::{Parcel, Schedule};
use crate::Service;
use crate::lifecycle::Phase;
use crate::storage::Outbox;

const MAX_REQUESTS: usize = 8;
/// A request that failed keeps its place this long, so that a long backlog does not flood a backend that is unwell.
const PAUSE: Duration = Duration::from_millis(250);
const REMINDER_TIME: Duration = Duration::from_secs(30);

pub(super) async fn run(service: Service, outbox: Arc<Outbox>, backend: Backend) {
    let (backend, metrics) = (Arc::new(backend), &service.counters().results);
    let (mut schedule, mut requests, mut logged) = (Schedule::default(), JoinSet::new(), None::<Instant>);
    loop {
        // The outbox may have dropped some.
        if schedule.len() > 2 * metrics.pending.get() as usize {
            schedule.retain(|name| outbox.is_pending(name));
        }
        while requests.len() < MAX_REQUESTS
            && let Some(parcel) = schedule.take_ready()
        {
            requests.spawn(send(outbox.clone(), backend.clone(), parcel));
        }
        let next_time = schedule.next_time().filter(|_| requests.len() < MAX_REQUESTS);
        tokio::select! {
            names = outbox.arrivals() => names.into_iter().for_each(|name| schedule.add(name)),
            () = sleep_until(next_time.unwrap_or_else(Instant::now)), if next_time.is_some() => {}
            () = service.reached(Phase::Stopping), if !schedule.is_last_call => schedule.last_call(),
            Some(sent) = requests.join_next() => if let Ok(Err((parcel, why))) = sent {
                metrics.failures.inc();
                if logged.is_none_or(|time| time.elapsed() >= REMINDER_TIME) {
                    logged = Some(Instant::now());
                    let (fight, to, pending) = (parcel.name.fight(), backend.origin(), metrics.pending.get());
                    tracing::error!(fight, to, pending, "cannot deliver a result, and will try again: {why}");
                }
                schedule.retry(parcel);
            },
        }
    }
}

async fn send(outbox: Arc<Outbox>, backend: Arc<Backend>, parcel: Parcel) -> Result<(), (Parcel, String)> {
    let name = &parcel.name;
    let why = match outbox.read(name).await {
        _ if !outbox.is_pending(name) => return Ok(()),
        Err(error) => format!("cannot read it: {error}"),
        Ok(body) => match backend.post(name.fight(), body).await {
            Ok(()) => {
                tracing::debug!(fight = name.fight(), "delivered a result");
                outbox.note_delivered(name);
                return Ok(());
            }
            Err(why) => why,
        },
    };
    sleep(PAUSE).await;
    Err((parcel, why))
}
