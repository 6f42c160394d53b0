//! Journals, replays and stored results.

mod damage;
mod recovery;
mod replays;
mod result_storage;
mod results;
