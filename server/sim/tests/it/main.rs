mod brawl;
mod plays;
mod properties;
mod queries;
mod seats;
mod snapshots;
