//! Records what a spectator is sent, of a simulation that something other than a [`crate::Room`] runs.

use std::collections::{BTreeMap, BTreeSet};

use ledger_sim::Sim;
use ledger_wire::{PROTOCOL_VERSION, Secret, Welcome};

use crate::client::Client;
use crate::facts::WorldView;
use crate::presence::{ClientId, Presence};
use crate::publish::Publisher;
use crate::summary::summarise;
use crate::view::Vantage;

const SPECTATOR: ClientId = ClientId(0);

/// Connections are no part of a simulation, so it shows every player as connected, and none as a stand-in. It shows
/// the hidden too.
pub struct SpectatorRecorder {
    publisher: Publisher,
    clients: BTreeMap<ClientId, Client>,
    presences: Vec<Presence>,
    stream: Vec<u8>,
}

impl SpectatorRecorder {
    /// Begins with a welcome, the summary and a snapshot.
    pub fn new(room: &str, sim: &mut Sim) -> Self {
        sim.track_changes(true);
        let welcome = Welcome {
            version: PROTOCOL_VERSION,
            room: room.to_owned(),
            seat: None,
            last_number: 0,
            ticket: Secret::default(),
        };
        let clients = BTreeMap::from([(SPECTATOR, Client::new(None, Vantage::Replay, welcome))]);
        let publisher = Publisher::new(sim, &summarise(sim));
        let mut recorder = Self { publisher, clients, presences: Vec::new(), stream: Vec::new() };
        recorder.record(sim);
        recorder
    }

    /// Call it once each time that the simulation's output is about to be cleared.
    pub fn record(&mut self, sim: &mut Sim) {
        self.presences.resize(sim.seats().len(), Presence::Connected(SPECTATOR));
        let pace = sim.pace();
        let world = WorldView { sim, pace, presences: &self.presences, stand_ins: &BTreeSet::new() };
        self.publisher.publish(&world, &mut self.clients);
        if let Some(message) = self.clients[&SPECTATOR].outgoing(&self.publisher.channels) {
            message.write_to(&mut self.stream);
        }
    }

    /// The messages so far, which the caller may take.
    pub fn stream_mut(&mut self) -> &mut Vec<u8> {
        &mut self.stream
    }

    /// Ends with the meters and a hash, and gives the rest of the stream. The simulation's output must be clear.
    pub fn finish(mut self, sim: &mut Sim) -> Vec<u8> {
        self.publisher.force_hash = true;
        self.record(sim);
        self.stream
    }
}
