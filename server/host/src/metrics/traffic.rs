//! What crosses the network, from the figures that QUIC keeps for each connection.

use std::ops::{AddAssign, Sub};

use prometheus_client::metrics::counter::Counter;
use prometheus_client::registry::Registry;
use quinn::ConnectionStats;

use super::add;

const FIGURES: [(&str, &str); 5] = [
    ("udp_sent_bytes", "Bytes of UDP payload sent"),
    ("udp_received_bytes", "Bytes of UDP payload received"),
    ("udp_sent_packets", "UDP datagrams sent"),
    ("udp_received_packets", "UDP datagrams received"),
    ("lost_packets", "Packets that were sent and never acknowledged"),
];

/// In the order of [`FIGURES`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Usage([u64; FIGURES.len()]);

impl From<&ConnectionStats> for Usage {
    fn from(ConnectionStats { udp_tx, udp_rx, path, .. }: &ConnectionStats) -> Self {
        Self([udp_tx.bytes, udp_rx.bytes, udp_tx.datagrams, udp_rx.datagrams, path.lost_packets])
    }
}

impl Sub for Usage {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at].saturating_sub(earlier.0[at])))
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.0.iter_mut().zip(more.0).for_each(|(sum, more)| *sum += more);
    }
}

pub(crate) struct Traffic([Counter; FIGURES.len()]);

impl Traffic {
    pub(super) fn new(all: &mut Registry) -> Self {
        Self(FIGURES.map(|(name, help)| add(all, name, help)))
    }

    pub fn count(&self, usage: Usage) {
        self.0.iter().zip(usage.0).for_each(|(counter, more)| _ = counter.inc_by(more));
    }
}
