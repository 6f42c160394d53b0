//! The Rust client of a Ledger server: connect, send intents, and read the room. `docs/clients/client.md` is the guide.
//!
//! ```no_run
//! # async fn play() -> Result<(), ledger_client::Error> {
//! use ledger_client::wire::{Hello, Intent};
//! use ledger_client::{Connector, Trust};
//!
//! let connector = Connector::new("localhost:4433", &Trust::from_pem_file("ledger-data/cert.pem")?)?;
//! let mut client = connector.connect(Hello::join("keep", "Ada")).await?;
//! println!("{:?}", client.ask(Intent::Halt).await?);
//! loop {
//!     println!("{:?}", client.next().await?);
//! }
//! # }
//! ```

#![warn(missing_docs, unreachable_pub)]

mod client;
mod connector;
mod core;
mod dialer;
mod error;
mod location;
mod stats;
mod transport;
mod trust;

pub use self::core::{Action, Core, MAX_UNANSWERED, Prediction, Status};
pub use client::{Client, MAX_QUEUED_UPDATES};
pub use connector::Connector;
pub use error::Error;
pub use ledger_wire as wire;
pub use location::Location;
pub use stats::Stats;
pub use trust::Trust;
