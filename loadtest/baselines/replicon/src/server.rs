//! Replicon's server side, whose clients acknowledge everything before the next step.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bevy::app::MainScheduleOrder;
use bevy::ecs::schedule::ScheduleLabel;
use bevy::prelude::*;
use bevy_replicon::bytes::Bytes;
use bevy_replicon::prelude::*;
use bevy_replicon::server::server_tick::ServerTick;
use bevy_replicon::shared::backend::channels::{ClientChannel, ServerChannel};
use cpu_time::ThreadTime;

use crate::layout::{EntityKey, Layout};
use crate::protocol::{self, Events, Member, OnlyFor, PARTS};
use crate::script::{Audience, Step};

const MAX_PACKET_BYTES: usize = 1_200;

pub struct Server {
    app: App,
    layout: Layout,
    pub entities: BTreeMap<(Audience, EntityKey), Entity>,
    pub clients: Vec<(Entity, Member)>,
    /// The last step's messages, each with its client and its channel.
    pub sent: Vec<(Entity, usize, Bytes)>,
}

impl Server {
    pub fn new(clients: usize) -> Self {
        let plugins = RepliconPlugins.build().disable::<ClientPlugin>().disable::<ClientMessagePlugin>();
        let mut app = protocol::app(plugins.set(ServerPlugin { tick_schedule: None, ..default() }));
        app.add_visibility_filter::<OnlyFor>().finish();
        let world = app.world_mut();
        // This schedule does all of the sending, so it is run separately to be timed.
        world.resource_mut::<MainScheduleOrder>().labels.retain(|&label| label != PostUpdate.intern());
        world.resource_mut::<NextState<ServerState>>().set(ServerState::Running);
        let members = (0..clients).map(|client| Member { client, side: None });
        let connect = |member| (world.spawn((ConnectedClient { max_size: MAX_PACKET_BYTES }, member)).id(), member);
        let clients = members.map(connect).collect();
        Self { app, layout: Layout::default(), entities: BTreeMap::new(), clients, sent: Vec::new() }
    }

    /// Returns the time that replicating and sending took, without reading acknowledgements or making the changes.
    pub fn run(&mut self, step: &Step) -> Duration {
        let mut messages = self.app.world_mut().resource_mut::<ServerMessages>();
        for (client, channel, message) in self.sent.drain(..) {
            if let Some(acknowledgement) = acknowledgement(channel, &message) {
                messages.insert_received(client, ClientChannel::MutationAcks, acknowledgement);
            }
        }
        self.app.update();
        self.change(step);
        let world = self.app.world_mut();
        // Replicon scans the World only on a new tick, so a step that changed nothing does not start one.
        if !(step.facts.is_empty() && step.sides.is_empty()) {
            world.resource_mut::<ServerTick>().increment();
        }
        let began = ThreadTime::now();
        world.run_schedule(PostUpdate);
        self.sent.extend(world.resource_mut::<ServerMessages>().drain_sent());
        began.elapsed()
    }

    fn change(&mut self, step: &Step) {
        let world = self.app.world_mut();
        for &(client, side) in &step.sides {
            let (entity, member) = &mut self.clients[client];
            member.side = side;
            world.entity_mut(*entity).insert(*member);
        }
        let places = step.facts.iter().flat_map(|(name, fields)| self.layout.set(*name, fields.as_deref()));
        for place @ (holder, part) in BTreeSet::from_iter(places) {
            if !self.layout.has_entity(holder) {
                self.entities.remove(&holder).map(|entity| world.despawn(entity));
                continue;
            }
            let entity = self.entities.entry(holder).or_insert_with(|| match holder {
                (Audience::Everyone, _) => world.spawn(Replicated).id(),
                (audience, _) => world.spawn((Replicated, OnlyFor(audience))).id(),
            });
            (PARTS[part].write)(&mut world.entity_mut(*entity), self.layout.numbers(place));
        }
        for (audience, events) in &step.events {
            let mut send = |targets| _ = world.write_message(ToClients { targets, message: Events(events.clone()) });
            if *audience == Audience::Everyone {
                send(SendTargets::CLIENTS_ONLY);
            } else {
                let members = self.clients.iter().filter(|(_, member)| member.is_in(*audience));
                members.for_each(|&(client, _)| send(SendTargets::Single(ClientId::Client(client))));
            }
        }
    }
}

pub fn is_state(channel: usize) -> bool {
    channel == usize::from(ServerChannel::Updates) || channel == usize::from(ServerChannel::Mutations)
}

/// Returns a client's acknowledgement of a mutation message: the message's index, which follows a byte of flags.
pub fn acknowledgement(channel: usize, message: &Bytes) -> Option<Bytes> {
    (channel == usize::from(ServerChannel::Mutations)).then(|| message.slice(1..3))
}
