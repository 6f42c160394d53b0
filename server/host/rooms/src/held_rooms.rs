//! The rooms in which nobody is connected, and all the held seats are for one address. They cost that address no
//! connection, so without a limit of their own they could fill the server.

use std::collections::{BTreeMap, VecDeque};
use std::net::IpAddr;

/// An address's share is the server's rooms divided by this.
const SHARES: usize = 4;

pub(crate) struct HeldRooms {
    /// Each address's rooms, with the one that has been held longest first.
    rooms: BTreeMap<IpAddr, VecDeque<String>>,
    share: usize,
}

impl HeldRooms {
    pub(crate) fn new(max_rooms: usize) -> Self {
        Self { rooms: BTreeMap::new(), share: (max_rooms / SHARES).max(1) }
    }

    pub(crate) fn add(&mut self, address: IpAddr, room: &str) {
        self.rooms.entry(address).or_default().push_back(room.to_owned());
    }

    pub(crate) fn remove(&mut self, address: IpAddr, room: &str) {
        if let Some(mut rooms) = self.rooms.remove(&address) {
            rooms.retain(|name| name != room);
            self.rooms.extend((!rooms.is_empty()).then_some((address, rooms)));
        }
    }

    pub(crate) fn is_over_share(&self, address: IpAddr) -> bool {
        self.rooms.get(&address).is_some_and(|rooms| rooms.len() > self.share)
    }

    /// Takes the oldest room of the address that is furthest over its share, if any is.
    pub(crate) fn take_excess(&mut self) -> Option<String> {
        self.rooms.values_mut().filter(|rooms| rooms.len() > self.share).max_by_key(|rooms| rooms.len())?.pop_front()
    }
}
