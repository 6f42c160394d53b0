mod brawl;
mod plays;
mod properties;
mod seats;
mod snapshots;
