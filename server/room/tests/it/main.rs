//! A room and its clients' replicas, in memory and on virtual time.

mod allocation;
mod casts;
mod figures;
mod frames;
mod harness;
mod hiding;
mod interest;
mod oracle;
mod prediction;
mod recovery_pause;
mod replication;
mod seats;
mod secrets;
mod stand_ins;
mod urgency;
