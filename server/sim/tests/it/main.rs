mod brawl;
mod endings;
mod plays;
mod properties;
mod queries;
mod seats;
mod snapshots;
mod watching;
