//! What operators and other systems see of a server.

mod admin;
mod agones;
mod credentials;
mod health;
mod metrics;
mod page;
mod reloading;
mod result_delivery;
mod room_restart;
