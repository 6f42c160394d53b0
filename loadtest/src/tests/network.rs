//! The bad network, the measure of staleness, and the flags that ask for them.

use std::sync::Arc;
use std::time::Duration;

use clap::Parser;
use tokio::net::UdpSocket;
use tokio::time::Instant;

use crate::Plan;
use crate::conditioner::{LinkConditioner, LinkConditions, MAX_IN_FLIGHT, SeededRng};
use crate::misbehaving::MisbehaviourKind;
use crate::relay::Relay;
use crate::staleness::Staleness;

const MS: Duration = Duration::from_millis(1);

/// Sends a packet each millisecond. Returns which came out, in order, and how many milliseconds each took.
fn carry(loss: f64, jitter: u32, seed: u64) -> Vec<(u32, u32)> {
    let mut link =
        LinkConditioner::new(LinkConditions { loss, delay: 75 * MS, jitter: jitter * MS }, SeededRng::new(seed, 0));
    let (start, mut out) = (Instant::now(), Vec::new());
    for now in 0..10_100 {
        if now < 10_000 {
            link.push(now, start + now * MS);
        }
        out.extend(std::iter::from_fn(|| link.take_due(start + now * MS)).map(|sent| (sent, now - sent)));
    }
    out
}

#[test]
fn a_seed_decides_the_losses_and_the_order() {
    assert_eq!(carry(0.05, 10, 1), carry(0.05, 10, 1));
    assert_ne!(carry(0.05, 10, 1), carry(0.05, 10, 2));
}

#[test]
fn the_share_asked_for_is_lost() {
    assert_eq!((carry(0.0, 10, 1).len(), carry(1.0, 10, 1).len()), (10_000, 0));
    assert!((9_420..=9_580).contains(&carry(0.05, 10, 1).len()));
}

#[test]
fn only_jitter_reorders_and_it_keeps_its_bounds() {
    let (steady, jittery) = (carry(0.05, 0, 1), carry(0.05, 10, 1));
    assert!(steady.is_sorted() && steady.iter().all(|&(_, took)| took == 75));
    let times = || jittery.iter().map(|&(_, took)| took);
    assert!(!jittery.is_sorted());
    assert_eq!((times().min(), times().max()), (Some(66), Some(85)));
}

#[test]
fn a_full_link_drops() {
    let (mut link, now) = (LinkConditioner::new(LinkConditions::default(), SeededRng::new(1, 0)), Instant::now());
    assert_eq!((0..2 * MAX_IN_FLIGHT).filter(|&packet| link.push(packet, now)).count(), MAX_IN_FLIGHT);
}

#[tokio::test]
async fn a_relay_carries_both_ways_until_it_is_cut() {
    let bind = || async { UdpSocket::bind("127.0.0.1:0").await.unwrap() };
    let (server, old, new, mut buffer) = (bind().await, bind().await, bind().await, [0; 8]);
    let relay =
        Relay::start(server.local_addr().unwrap(), LinkConditions::default(), SeededRng::new(1, 0), Arc::default());
    let relay = relay.unwrap();
    let exchange = async {
        old.send_to(&[1], relay.address).await.unwrap();
        let (_, back) = server.recv_from(&mut buffer).await.unwrap();
        server.send_to(&[buffer[0] + 1], back).await.unwrap();
        old.recv(&mut buffer).await.unwrap();
        assert_eq!(buffer[0], 2);

        relay.cut();
        old.send_to(&[3], relay.address).await.unwrap();
        new.send_to(&[4], relay.address).await.unwrap();
        server.recv(&mut buffer).await.unwrap();
        assert_eq!(buffer[0], 4);

        // A new connection that is given the old one's port.
        old.send_to(&[0xc0], relay.address).await.unwrap();
        server.recv(&mut buffer).await.unwrap();
        assert_eq!(buffer[0], 0xc0);
    };
    tokio::time::timeout(Duration::from_secs(60), exchange).await.unwrap();
}

/// Sorted samples in milliseconds, for frames given as their step and how late they came, on a 150 ms round trip.
fn staleness(frames: impl Iterator<Item = (u64, f64)>, silence: f64) -> Vec<u128> {
    let (mut tracker, mut samples, mut now) = (Staleness::default(), Vec::new(), 0.0);
    tracker.note_round_trip(150 * MS);
    for (step, late) in frames {
        now = (step as f64 / 60.0 + late).max(now);
        tracker.frame(step, now, |sample| samples.push(sample.as_millis()));
    }
    tracker.end(now + silence, |sample| samples.push(sample.as_millis()));
    samples.sort();
    samples
}

#[test]
fn a_prompt_replica_is_stale_by_the_way_there_and_at_most_a_step_however_quiet_the_room() {
    for gap in [1, 60] {
        let samples = staleness((0..=600).step_by(gap).map(|step| (step, 0.0)), 0.9);
        assert!(samples.len() > 1_000 && samples.iter().all(|sample| (75..=92).contains(sample)), "{samples:?}");
    }
}

#[test]
fn a_stall_counts_for_as_long_as_it_lasts() {
    let samples = staleness((0..=600).map(|step| (step, if step == 300 { 1.0 } else { 0.0 })), 0.0);
    assert!((99..=101).contains(&samples.iter().filter(|&&sample| sample > 92).count()));
    assert!((1_080..=1_092).contains(samples.last().unwrap()));
}

#[test]
fn a_stall_that_never_ends_counts_too() {
    let samples = staleness((0..=60).map(|step| (step, 0.0)), 3.0);
    assert!((2_060..=2_075).contains(samples.last().unwrap()));
}

#[test]
fn a_tenth_misbehave_in_every_way() {
    let kinds: Vec<_> = (0..40).filter_map(|bot| MisbehaviourKind::of(bot, 0.1)).collect();
    assert_eq!(
        kinds,
        [
            MisbehaviourKind::NeverReads,
            MisbehaviourKind::Floods,
            MisbehaviourKind::SendsJunk,
            MisbehaviourKind::NeverGreets
        ]
    );
    assert!((0..40).all(|bot| MisbehaviourKind::of(bot, 0.0).is_none()));
}

fn plan(flags: &str) -> Result<Plan, String> {
    let words = format!("ledger-loadtest --server 127.0.0.1:1 --ca cert.pem {flags}");
    let plan = Plan::try_parse_from(words.split_whitespace()).map_err(|error| error.to_string())?;
    plan.check().map(|()| plan)
}

#[test]
fn the_flags_give_the_link_conditions() {
    let conditions = plan("--loss 5% --delay 75ms --jitter 10ms").unwrap().conditions();
    assert_eq!(conditions, LinkConditions { loss: 0.05, delay: 75 * MS, jitter: 10 * MS });
    assert!(!plan("").unwrap().needs_relay());
}

#[test]
fn a_wrong_flag_is_explained() {
    for (flags, explanation) in [
        ("--loss 0.05", "such as 5%"),
        ("--loss 101%", "from 0% to 100%"),
        ("--loss NaN%", "from 0% to 100%"),
        ("--misbehaving 100%", "at most 90%"),
        ("--delay 75", "unit"),
        ("--delay 1h", "at most 10s"),
        ("--delay 5ms --jitter 6ms", "--jitter cannot be more than --delay"),
        ("--audience eu", "--token-key"),
        ("--churn --one-fight", "cannot be used with"),
    ] {
        let error = plan(flags).unwrap_err();
        assert!(error.contains(explanation), "{flags}: {error}");
    }
}
