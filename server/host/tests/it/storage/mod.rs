//! Journals, replays and stored results.

mod characters;
mod crashes;
mod damage;
mod long_steps;
mod outcomes;
mod recovery;
mod replays;
mod result_storage;
mod results;
mod shared_store;
mod slow_disk;
mod store_damage;
mod store_replays;
