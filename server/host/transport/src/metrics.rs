//! The metrics of connections and their traffic.

use ledger_host_common::metrics::{Labelled, histogram, register};
use ledger_wire::CloseCode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use crate::link::Disconnect;
use crate::transport::Traffic;

/// The reason under which a browser is counted when its page's origin is not allowed.
pub(crate) const WRONG_ORIGIN: &str = "Origin";
/// The reason for an HTTP/3 connection that never asked for a session, such as the spare one that Firefox opens.
pub(crate) const NO_REQUEST: &str = "NoRequest";
const ROUND_TRIPS: [f64; 14] = [0.001, 0.005, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.25, 0.5, 1.0, 2.5, 5.0];

pub(crate) struct TransportMetrics {
    pub connections: Gauge,
    pub max_connections: Gauge,
    pub retries: Counter,
    pub round_trip_seconds: Histogram,
    disconnects: Labelled<Counter>,
    sent_bytes: Counter,
    received_bytes: Counter,
    sent_packets: Counter,
    received_packets: Counter,
    lost_packets: Counter,
}

impl TransportMetrics {
    pub(crate) fn new(registry: &mut Registry) -> Self {
        let disconnects: Labelled<Counter> = register(registry, "disconnects", "Connections that ended, by reason");
        // Every series starts at 0, since Prometheus sees no increase in one that first appears at 1.
        for reason in
            CloseCode::ALL.iter().map(|code| code.name()).chain([Disconnect::Lost.reason(), WRONG_ORIGIN, NO_REQUEST])
        {
            disconnects.get_or_create(&[("reason", reason)]).inc_by(0);
        }
        Self {
            connections: register(registry, "connections", "Connections, in rooms or on their way in or out"),
            max_connections: register(registry, "max_connections", "The most connections that there may be"),
            retries: register(registry, "quic_retries", "Handshakes that were asked to prove their address first"),
            round_trip_seconds: histogram(
                registry,
                "round_trip_seconds",
                "Clients' round trips, about once a second",
                ROUND_TRIPS,
            ),
            disconnects,
            sent_bytes: register(registry, "udp_sent_bytes", "Bytes of UDP payload sent"),
            received_bytes: register(registry, "udp_received_bytes", "Bytes of UDP payload received"),
            sent_packets: register(registry, "udp_sent_packets", "UDP datagrams sent"),
            received_packets: register(registry, "udp_received_packets", "UDP datagrams received"),
            lost_packets: register(registry, "lost_packets", "Packets that were sent and never acknowledged"),
        }
    }

    pub(crate) fn count_disconnect(&self, reason: &'static str) {
        self.disconnects.get_or_create(&[("reason", reason)]).inc();
    }

    pub(crate) fn count_traffic(&self, traffic: Traffic) {
        self.sent_bytes.inc_by(traffic.sent_bytes);
        self.received_bytes.inc_by(traffic.received_bytes);
        self.sent_packets.inc_by(traffic.sent_packets);
        self.received_packets.inc_by(traffic.received_packets);
        self.lost_packets.inc_by(traffic.lost_packets);
    }
}
