//! The harness: a room, and a replica for each of its clients.

use std::sync::Arc;

use ledger_lang::Memory;
use ledger_room::{ClientId, JoinRequest, Room, Vantage};
use ledger_sim::{Setup, Sim};
use ledger_wire::*;

pub const EVERYTHING: &str = include_str!("everything.ledger");

pub fn wishes(seat: Option<u32>, role: Option<&str>) -> Wishes {
    let mut wishes = Wishes::default();
    (wishes.seat, wishes.role) = (seat.map(SeatId), role.map(String::from));
    wishes
}

pub struct Peer {
    pub id: ClientId,
    pub replica: Replica,
    /// All that it has been sent.
    pub bytes: Vec<u8>,
    pub messages: usize,
    pub updates: Vec<Update>,
    pub number: u64,
    /// The next message is changed by this on its way.
    pub damage: Option<fn(&mut Vec<u8>)>,
}

impl Peer {
    pub fn me(&self) -> Entity<'_> {
        self.replica.view().me().expect("it has a seat and an actor")
    }

    pub fn events(&self) -> impl Iterator<Item = (Tick, &Event)> {
        self.updates.iter().filter_map(|update| match update {
            Update::Event { tick, event } => Some((*tick, event)),
            _ => None,
        })
    }

    pub fn hits(&self) -> Vec<&Hit> {
        self.events().filter_map(|(_, event)| if let Event::Hit(hit) = event { Some(hit) } else { None }).collect()
    }

    pub fn verdicts(&self) -> Vec<(u64, Verdict)> {
        let verdict = |update: &Update| match *update {
            Update::Verdict { number, verdict } => Some((number, verdict)),
            _ => None,
        };
        self.updates.iter().filter_map(verdict).collect()
    }

    pub fn snapshots(&self) -> usize {
        self.updates.iter().filter(|update| **update == Update::Snapshot).count()
    }
}

pub struct Harness {
    pub room: Room,
    pub peers: Vec<Peer>,
}

impl Harness {
    pub fn new(text: &str, seed: u64) -> Self {
        let compiled = ledger_lang::compile("test.ledger", &Memory::new([("test.ledger", text)]));
        let catalog = compiled.value.unwrap_or_else(|| panic!("{}", compiled.diagnostics));
        let mode = ledger_room::mode(&catalog, None).unwrap();
        Self {
            room: Room::new("test", Sim::new(Arc::new(catalog), Setup::new(mode, seed)).unwrap()),
            peers: Vec::new(),
        }
    }

    /// With a player on each of these sides, who have had their snapshots.
    pub fn with_sides(text: &str, seed: u64, sides: &[u32]) -> Self {
        let mut harness = Self::new(text, seed);
        for &side in sides {
            harness.join(Some(side));
        }
        harness.run(1);
        harness
    }

    pub fn follow(&mut self, id: ClientId) -> usize {
        let (replica, bytes, updates) = Default::default();
        self.peers.push(Peer { id, replica, bytes, messages: 0, updates, number: 0, damage: None });
        self.peers.len() - 1
    }

    pub fn join(&mut self, side: Option<u32>) -> usize {
        let (player, mut wishes) = (format!("Zoë the {}th", self.peers.len()), Wishes::default());
        wishes.side = side;
        let id = self.room.join(JoinRequest { player, wishes, ..JoinRequest::default() }).unwrap();
        self.follow(id)
    }

    pub fn watch(&mut self) -> usize {
        self.watch_from(Vantage::Neutral)
    }

    pub fn watch_from(&mut self, vantage: Vantage) -> usize {
        let id = self.room.watch(vantage).unwrap();
        self.follow(id)
    }

    pub fn ability(&self, name: &str) -> AbilityId {
        self.room.summary().find_ability(name).expect("the catalog has it")
    }

    pub fn send(&mut self, peer: usize, intent: Intent) {
        let peer = &mut self.peers[peer];
        peer.number += 1;
        self.room.submit(peer.id, peer.number, intent).unwrap();
    }

    pub fn order(&self, ability: &str, at: Option<usize>) -> Order {
        Order::new(self.ability(ability), at.map(|at| self.peers[at].me().id()))
    }

    pub fn act(&mut self, peer: usize, ability: &str, at: Option<usize>) {
        self.send(peer, Intent::Act(self.order(ability, at)));
    }

    pub fn plan(&mut self, peer: usize, ability: &str, at: Option<usize>) {
        self.send(peer, Intent::Plan(self.order(ability, at), None));
    }

    pub fn run(&mut self, steps: u64) {
        for _ in 0..steps {
            self.room.step();
            self.deliver();
        }
    }

    pub fn deliver(&mut self) {
        assert_eq!(self.room.faults(), []);
        for peer in &mut self.peers {
            let Some(outgoing) = self.room.outgoing_to(peer.id) else { continue };
            let mut bytes = outgoing.pieces.concat();
            peer.damage.take().inspect(|damage| damage(&mut bytes));
            let mut splitter = Splitter::for_server_messages();
            splitter.push(&bytes);
            peer.replica.apply(splitter.next_message().unwrap().unwrap(), &mut peer.updates).unwrap();
            assert_eq!(splitter.pending(), 0);
            peer.bytes.extend(bytes);
            peer.messages += 1;
        }
    }
}
