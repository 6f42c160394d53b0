//! What is counted, and that the dashboard, the alerts and the manual speak of the same metrics.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ledger_client::{Connector, Trust};
use ledger_host::{Limits, Service};
use ledger_wire::*;
use tokio::net::UdpSocket;

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn commands_are_counted_by_verdict() {
    let service = Service::new(duel(), Limits::default());
    let mut ada = join_in_memory(&service, "keep", "Ada", 1 << 16).await;
    let bo = join_in_memory(&service, "keep", "Bo", 1 << 16).await;
    for target in [me(&bo), me(&ada), me(&bo)] {
        act(&mut ada, "Poke", target).await;
    }
    let text = service.metrics();
    let series: BTreeSet<_> = text.lines().filter_map(|line| line.strip_prefix("ledger_commands_total")).collect();
    assert_eq!(series.len(), 3 + Refusal::ALL.len(), "each is there from the start");
    let counted: Vec<_> = series.into_iter().filter(|line| !line.ends_with(" 0")).collect();
    assert_eq!(counted, [r#"{verdict="BadTarget"} 1"#, r#"{verdict="Done"} 2"#]);
    assert!(text.contains("ledger_disconnects_total{reason=\"Lost\"} 0\n"));
}

#[tokio::test(start_paused = true)]
async fn the_gauges_follow_the_server() {
    let mut limits = Limits::default();
    (limits.rooms, limits.connections) = (7, 9);
    let service = Service::new(duel(), limits);
    let gauges = || ["max_rooms", "max_connections", "connections", "draining"].map(|name| metric(&service, name));
    assert_eq!(gauges(), [7, 9, 0, 0]);
    let _ada = join_in_memory(&service, "keep", "Ada", 1 << 16).await;
    service.drain();
    assert_eq!(gauges(), [7, 9, 1, 1]);
}

#[tokio::test(start_paused = true)]
async fn a_backlog_is_counted_until_its_client_goes() {
    let service = Service::new(duel(), Limits::default());
    let slow = join_in_memory(&service, "keep", "Ada", 64).await;
    let mut bo = join_in_memory(&service, "keep", "Bo", 1 << 16).await;
    for _ in 0..20 {
        act(&mut bo, "Poke", me(&slow)).await;
    }
    tokio::time::sleep(Duration::from_secs(2)).await;
    while bo.try_next().unwrap().is_some() {}
    let unread = metric(&service, "send_backlog_bytes");
    // Ada is due the same blows as Bo, and not his snapshot or his verdicts.
    assert!((100..bo.stats().bytes_received).contains(&unread), "{unread}");
    assert_eq!(metric(&service, "backlogged_clients"), 1);
    drop(slow);
    until_metric(&service, "clients", 1).await;
    assert_eq!([metric(&service, "send_backlog_bytes"), metric(&service, "backlogged_clients")], [0, 0]);
}

#[tokio::test]
async fn traffic_is_what_crossed_the_wire_and_round_trips_are_as_long_as_it_makes_them() {
    const DELAY: Duration = Duration::from_millis(25);
    let server = Server::start();
    let (relay, upstream) = (Arc::new(UdpSocket::bind("127.0.0.1:0").await.unwrap()), server.host.address());
    let trust = Trust::from_pem_file(server.host.ca_path().unwrap()).unwrap();
    let connector = Connector::new(relay.local_addr().unwrap(), &trust).unwrap().timeout(Duration::from_secs(120));
    // These are the sizes of the packets from the server, and of those to it.
    let seen = Arc::new(Mutex::new([Vec::new(), Vec::new()]));
    let (noting, sending, (queue, mut queued)) = (seen.clone(), relay.clone(), tokio::sync::mpsc::channel(1024));
    tokio::spawn(async move {
        let (mut packet, mut client) = ([0; 2048], None);
        while let Ok((length, from)) = relay.recv_from(&mut packet).await {
            // QUIC does not count the packet that opens a connection.
            if client.is_some() {
                noting.lock().unwrap()[usize::from(from != upstream)].push(length as u64);
            }
            let client = *client.get_or_insert(from);
            let to = if from == upstream { client } else { upstream };
            queue.send((tokio::time::Instant::now() + DELAY, packet[..length].to_vec(), to)).await.ok();
        }
    });
    tokio::spawn(async move {
        while let Some((due, packet, to)) = queued.recv().await {
            tokio::time::sleep_until(due).await;
            sending.send_to(&packet, to).await.ok();
        }
    });
    let mut ada = connector.connect(Hello::join("keep", "Ada")).await.unwrap();
    let metric = |name: &str| metric(server.host.service(), name);
    while metric("round_trip_seconds_count") < 2 {
        assert_in_sync(&mut ada).await;
    }
    assert!(metric("udp_sent_bytes_total") > 0, "a live connection is counted");
    assert_eq!(metric(r#"round_trip_seconds_bucket{le="0.035"}"#), 0);
    // The last of these are counted only by the connection's end.
    let herself = me(&ada);
    for _ in 0..10 {
        act(&mut ada, "Poke", herself).await;
    }
    let before_leaving = seen.lock().unwrap().clone();
    ada.leave().await;
    server.until_metric("connections", 0).await;
    tokio::time::sleep(DELAY).await;

    let after = seen.lock().unwrap().clone();
    for (way, (least, most)) in ["sent", "received"].into_iter().zip(before_leaving.iter().zip(&after)) {
        let (packets, bytes) = (metric(&format!("udp_{way}_packets_total")), metric(&format!("udp_{way}_bytes_total")));
        assert!((least.len()..=most.len()).contains(&(packets as usize)), "{way} {packets}: {least:?} {most:?}");
        assert!((least.iter().sum()..=most.iter().sum()).contains(&bytes), "{way} {bytes}: {least:?} {most:?}");
    }
}

fn metrics_named_in(text: &str) -> BTreeSet<&str> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words
        .filter(|word| word.starts_with("ledger_") || word.starts_with("process_"))
        .filter(|&it| it != "ledger_host")
        .collect()
}

#[cfg(target_os = "linux")]
#[test]
fn the_dashboard_the_alerts_and_the_manual_name_what_is_served() {
    let text = Server::start().host.service().metrics();
    let samples = text.lines().filter(|line| !line.starts_with('#'));
    let served: BTreeSet<_> = samples.filter_map(|line| line.split([' ', '{']).next()).collect();
    for file in [
        include_str!("../../../../../docker/grafana/dashboards/ledger.json"),
        include_str!("../../../../../docker/prometheus/alerts.yml"),
    ] {
        let named = metrics_named_in(file);
        assert!(named.len() > 10);
        assert_eq!(Vec::from_iter(named.difference(&served)), [] as [&&str; 0], "these are not served");
    }
    let whole = |name: &str| {
        ["_bucket", "_sum", "_count"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name).to_owned()
    };
    let served: BTreeSet<_> = served.into_iter().map(whole).collect();
    let documented =
        metrics_named_in(include_str!("../../../../../docs/operators/monitoring.md")).into_iter().map(whole).collect();
    assert_eq!(
        Vec::from_iter(served.symmetric_difference(&documented)),
        [] as [&String; 0],
        "only served, or only documented"
    );
}
