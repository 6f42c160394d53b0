//! A room and its clients' replicas, in memory and on virtual time.

mod allocation;
mod casts;
mod frames;
mod replication;
mod seats;
mod secrets;
mod stage;
mod stand_ins;
mod stillness;
mod truth;
mod urgency;
