//! A real replicon client in the first client's place, which shows that the server does its work.

use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_replicon::shared::server_entity_map::ServerEntityMap;

use crate::layout::Layout;
use crate::protocol::{self, Events, PARTS};
use crate::script::{Name, Step};
use crate::server::{Server, acknowledgement};

pub struct Checker(App);

impl Checker {
    pub fn new() -> Self {
        let mut app = protocol::app(RepliconPlugins.build().disable::<ServerPlugin>().disable::<ServerMessagePlugin>());
        app.finish();
        app.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
        app.update();
        Self(app)
    }

    /// Checks that the client receives the step's events, and acknowledges exactly what the server assumes.
    pub fn follow(&mut self, server: &Server, step: &Step) -> Result<(), &'static str> {
        let ((me, member), mut assumed) = (server.clients[0], Vec::new());
        for (_, channel, message) in server.sent.iter().filter(|(client, ..)| *client == me) {
            assumed.extend(acknowledgement(*channel, message).unwrap_or_default());
            self.0.world_mut().resource_mut::<ClientMessages>().insert_received(*channel, message.clone());
        }
        self.0.update();
        let world = self.0.world_mut();
        if !world.resource_mut::<ClientMessages>().drain_sent().flat_map(|(_, bytes)| bytes).eq(assumed) {
            return Err("the client's acknowledgements are not those that the server was given");
        }
        let told = step.events.iter().filter(|(audience, _)| member.is_in(*audience)).map(|(_, events)| events.clone());
        let is_same = world.resource_mut::<Messages<Events>>().drain().map(|events| events.0).eq(told);
        is_same.then_some(()).ok_or("the client heard other events")
    }

    /// Checks that the client holds these facts and no others.
    pub fn check(&self, server: &Server, facts: &[(Name, Vec<i64>)]) -> Result<(), &'static str> {
        let mut layout = Layout::default();
        facts.iter().for_each(|(name, fields)| _ = layout.set(*name, Some(fields)));
        let world = self.0.world();
        let known = world.resource::<ServerEntityMap>().to_client();
        let read = |entity: Entity, part: usize| (PARTS[part].read)(world.entity(entity));
        let held = |(holder, part)| read(*known.get(server.entities.get(&holder)?)?, part);
        if layout.places().any(|place| held(place) != layout.numbers(place)) {
            return Err("the client lacks a fact, or has a wrong one");
        }
        let all = known.values().flat_map(|&entity| (0..PARTS.len()).filter_map(move |part| read(entity, part)));
        (all.count() == layout.places().count()).then_some(()).ok_or("the client holds more than it should")
    }
}
