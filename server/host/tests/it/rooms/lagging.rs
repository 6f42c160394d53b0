//! A client that falls behind is brought up to date from a snapshot, and keeps its connection.

use std::time::Duration;

use ledger_client::Client;
use ledger_host::{Limits, Service};
use ledger_wire::*;
use tokio::time::{Instant, sleep};

use crate::support::*;

const BUSY: &str = "
pool Health max 1000000
damage Health
effect Flicker
  every 2t
    repeat 10
      deal random(1, 2) to holder
    end
ability Kindle
  apply Flicker
ability Call
  repeat 100
    spawn Mob
  end
ability Storm
  repeat 20
    deal random(1, 9) to all others
  end
archetype Hero
  full Health
  grants Kindle Call Storm
archetype Mob
  full Health
";

fn service(backlog_bytes: usize) -> Service {
    let mut limits = Limits::default();
    limits.backlog_bytes = backlog_bytes;
    Service::new(catalog("busy.ledger", &[("busy.ledger", BUSY)]), limits)
}

/// Takes one frame, and notes the numbers of its verdicts.
async fn take_frame(client: &mut Client, answered: &mut Vec<u64>) {
    for update in with_timeout(client.next_frame()).await.unwrap() {
        if let Update::Verdict { number, .. } = update {
            answered.push(number);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_step_and_a_snapshot_that_are_larger_than_the_backlog_drop_nobody() {
    let service = service(500);
    let mut ada = join_in_memory(&service, "keep", "Ada", 64).await;
    assert_eq!(act(&mut ada, "Call", Aim::Nothing).await, Verdict::Done);
    assert_in_sync(&mut ada).await;
    let before = ada.stats();
    assert_eq!(act(&mut ada, "Storm", Aim::Nothing).await, Verdict::Done);
    assert_in_sync(&mut ada).await;

    let after = ada.stats();
    assert_eq!((after.snapshots - before.snapshots, after.verdicts), (1, 2));
    // The step's 2,000 hits would take far more than its snapshot.
    assert!((500..8_000).contains(&(after.bytes_received - before.bytes_received)), "{after:?}");
    assert_eq!(
        ada.view().entities().filter(|it| it.damage_pool().is_some_and(|pool| pool.value < pool.max)).count(),
        100
    );
    assert_eq!(metric(&service, "catch_ups_total"), after.snapshots - 1);
}

#[tokio::test(start_paused = true)]
async fn a_slow_reader_stays_near_the_present_and_gets_each_verdict_once() {
    let service = service(Limits::default().backlog_bytes);
    let mut ada = join_in_memory(&service, "keep", "Ada", 64).await;
    let (start, first_step) = (Instant::now(), ada.replica().step());
    let (mut sent, mut answered) =
        (vec![ada.send(Intent::act(ability(&ada, "Kindle"), Aim::Nothing)).unwrap()], Vec::new());
    let mut was_seen_to_lag = false;
    // It takes ten frames a second, of the thirty or more that there are.
    while start.elapsed() < Duration::from_secs(90) {
        sleep(Duration::from_millis(100)).await;
        take_frame(&mut ada, &mut answered).await;
        if ada.unanswered() < 10 {
            sent.push(ada.send(Intent::Cancel).unwrap());
        }
        was_seen_to_lag |= metric(&service, "lagging_clients") == 1;
        let behind = start.elapsed().as_secs_f64() - (ada.replica().step() - first_step) as f64 / 60.0;
        assert!(behind < 5.0, "{behind}");
    }
    while ada.unanswered() > 0 {
        take_frame(&mut ada, &mut answered).await;
    }
    assert_in_sync(&mut ada).await;
    assert_eq!((answered, was_seen_to_lag, metric(&service, "lagging_clients")), (sent, true, 0));
}
