//! Rooms against the clock, on virtual time.

use std::time::Duration;

use ledger_client::Client;
use ledger_host::{Limits, Service};
use ledger_wire::*;
use tokio::time::{Instant, advance, sleep};

use crate::support::*;

async fn room() -> (Service, Client) {
    let service = Service::new(duel(), Limits::default());
    let client = join_in_memory(&service, "keep", "Ada", 1 << 20).await;
    (service, client)
}

/// Returns the step that answers a command sent now.
async fn next_step(client: &mut Client) -> u64 {
    with_timeout(client.ask(Intent::Cancel)).await.unwrap();
    client.replica().step()
}

#[tokio::test(start_paused = true)]
async fn a_busy_room_steps_sixty_times_a_second_without_drift() {
    let (service, mut ada) = room().await;
    let first = next_step(&mut ada).await;
    let (start, frames) = (Instant::now(), ada.stats().frames);
    for step in 1..=3_600 {
        assert_eq!(next_step(&mut ada).await, first + step);
    }
    assert_eq!((start.elapsed(), ada.stats().frames - frames), (Duration::from_secs(60), 3_600));
    assert_eq!(metric(&service, "tick_overruns_total"), 0);
}

#[tokio::test(start_paused = true)]
async fn an_idle_room_wakes_only_for_its_hashes_and_keeps_time() {
    let (service, mut ada) = room().await;
    let first = next_step(&mut ada).await;
    let woken = metric(&service, "steps_total");
    sleep(Duration::from_millis(600_005)).await;
    assert!((600..=700).contains(&(metric(&service, "steps_total") - woken)), "{}", service.metrics());

    assert_eq!(next_step(&mut ada).await, first + 36_001);
    assert_eq!((metric(&service, "tick_overruns_total"), ada.stats().desyncs), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn after_a_stall_the_catch_up_is_bounded_and_counted() {
    let (service, mut ada) = room().await;
    let first = next_step(&mut ada).await;
    // With a command waiting the room is awake, so that none of the stall is sleep.
    ada.send(Intent::Cancel).unwrap();
    tokio::task::yield_now().await;
    advance(Duration::from_millis(2_005)).await;
    until(&mut ada, |ada| ada.unanswered() == 0).await;

    assert_eq!(ada.replica().step(), first + 15);
    assert_eq!((metric(&service, "tick_overruns_total"), metric(&service, "skipped_steps_total")), (1, 105));
    assert_eq!(next_step(&mut ada).await, first + 16);
}
