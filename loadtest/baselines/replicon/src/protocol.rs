//! The components, the message and the visibility that server and client agree on.

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy_replicon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::script::Audience;

const MILLION: i128 = 1_000_000;

/// A number that is sent as one varint, in whole units if it has no fraction.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Number(u128);

impl From<i64> for Number {
    fn from(value: i64) -> Self {
        Self(match i128::from(value) {
            value if value < 0 => (-value) << 2 | 3,
            value if value > 0 && value % MILLION == 0 => (value / MILLION) << 2 | 1,
            value => value << 1,
        } as u128)
    }
}

impl From<Number> for i64 {
    fn from(Number(number): Number) -> Self {
        let number = number as i128;
        (match number & 3 {
            3 => -(number >> 2),
            1 => (number >> 2) * MILLION,
            _ => number >> 1,
        }) as i64
    }
}

/// [`crate::layout`] says what each holds.
#[derive(Component, PartialEq, Serialize, Deserialize)]
struct Part<const NUMBER: usize>(Vec<Number>);

/// The functions that read and write one type of [`Part`].
pub struct Access {
    replicate: fn(&mut App),
    /// `None` removes the component. An unchanged value is not marked as changed.
    pub write: fn(&mut EntityWorldMut, Option<Vec<i64>>),
    pub read: fn(EntityRef) -> Option<Vec<i64>>,
}

const fn access<const NUMBER: usize>() -> Access {
    Access {
        replicate: |app| _ = app.replicate::<Part<NUMBER>>(),
        write: |entity, numbers| {
            let part = numbers.map(|numbers| Part::<NUMBER>(numbers.into_iter().map(Number::from).collect()));
            match (part, entity.get_mut::<Part<NUMBER>>()) {
                (Some(part), Some(mut held)) => _ = held.set_if_neq(part),
                (Some(part), None) => _ = entity.insert(part),
                (None, _) => _ = entity.remove::<Part<NUMBER>>(),
            }
        },
        read: |entity| Some(entity.get::<Part<NUMBER>>()?.0.iter().map(|&number| number.into()).collect()),
    }
}

macro_rules! parts {
    ($($number:literal)*) => { &[$(access::<$number>()),*] };
}

pub const PARTS: &[Access] = parts!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27);

/// All of a step's events for one audience.
#[derive(Message, Serialize, Deserialize)]
pub struct Events(pub Vec<u8>);

/// The server puts this on each client's entity.
#[derive(Component, Clone, Copy)]
#[component(immutable)]
pub struct Member {
    pub client: usize,
    pub side: Option<u64>,
}

impl Member {
    pub fn is_in(self, audience: Audience) -> bool {
        match audience {
            Audience::Everyone => true,
            Audience::Side(side) => self.side == Some(side),
            Audience::Client(client) => self.client == client,
        }
    }
}

#[derive(Component)]
#[component(immutable)]
pub struct OnlyFor(pub Audience);

impl VisibilityFilter for OnlyFor {
    type ClientComponent = Member;
    type Scope = Entity;

    fn is_visible(&self, _: Entity, member: Option<&Member>) -> bool {
        member.is_some_and(|member| member.is_in(self.0))
    }
}

/// Builds an app with the plugins of one end. The caller finishes it.
pub fn app(plugins: impl PluginGroup) -> App {
    let mut app = App::new();
    let shared = RepliconSharedPlugin { auth_method: AuthMethod::None };
    app.add_plugins((bevy::time::TimePlugin, StatesPlugin, plugins.set(shared)));
    PARTS.iter().for_each(|part| (part.replicate)(&mut app));
    app.add_server_message::<Events>(Channel::Ordered).make_message_independent::<Events>();
    app
}
