//! Counts the connections from each address.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex, MutexGuard};

use ledger_host_common::lock;

/// This is enough for several raids behind one router.
pub const DEFAULT_CONNECTIONS_PER_ADDRESS: u32 = 256;

/// It holds only addresses that have a connection, so the limit on those bounds it.
#[derive(Clone, Default)]
pub struct AddressCounts(Arc<Mutex<HashMap<IpAddr, u32>>>);

/// Counts one connection against its address until it is dropped.
pub struct AddressPermit {
    addresses: AddressCounts,
    pub(crate) network: IpAddr,
}

impl AddressCounts {
    /// Returns `None` if the address is at its limit. The address must be validated, or a forged packet could use up
    /// another's allowance.
    pub fn take(&self, address: IpAddr, limit: Option<u32>) -> Option<AddressPermit> {
        let address = address.to_canonical();
        let default = if address.is_loopback() { u32::MAX } else { DEFAULT_CONNECTIONS_PER_ADDRESS };
        let (network, mut counts) = (network(address), self.counts());
        let count = counts.get(&network).copied().unwrap_or(0);
        (count < limit.unwrap_or(default)).then(|| {
            counts.insert(network, count + 1);
            AddressPermit { addresses: self.clone(), network }
        })
    }

    fn counts(&self) -> MutexGuard<'_, HashMap<IpAddr, u32>> {
        lock(&self.0)
    }
}

impl Drop for AddressPermit {
    fn drop(&mut self) {
        let mut counts = self.addresses.counts();
        if let Some(count @ 2..) = counts.remove(&self.network) {
            counts.insert(self.network, count - 1);
        }
    }
}

/// One IPv6 subscriber has a whole /64 to choose from.
fn network(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V4(_) => address,
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ipv6_network_and_a_mapped_address_each_count_as_one() {
        let addresses = AddressCounts::default();
        let take = |address: &str| addresses.take(address.parse().unwrap(), Some(1));
        let held = ["2001:db8::1", "2001:db8:0:1::1", "192.0.2.1", "::ffff:192.0.2.2"].map(|at| take(at).unwrap());
        for address in ["2001:db8::ffff:0:0:2", "::ffff:192.0.2.1", "192.0.2.2"] {
            assert!(take(address).is_none(), "{address}");
        }
        drop(held);
        assert!(addresses.counts().is_empty());
    }

    #[test]
    fn by_default_only_loopback_is_exempt() {
        let addresses = AddressCounts::default();
        for (address, allowed) in [("192.0.2.1", 256), ("127.0.0.1", 300), ("::1", 300)] {
            let permits: Vec<_> = (0..300).filter_map(|_| addresses.take(address.parse().unwrap(), None)).collect();
            assert_eq!(permits.len(), allowed, "{address}");
        }
    }
}
