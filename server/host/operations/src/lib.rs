//! What operators and other systems see of a server: health, metrics, the admin API, the page, reloads, the delivery
//! of results, and Agones. None of it runs on the rooms' threads.

#![warn(unreachable_pub)]

pub mod agones;
mod credentials;
pub mod delivery;
mod health;
pub mod http;
mod http_client;
mod metrics;
pub mod reload;
mod store_url;
pub mod web;

pub use credentials::{AdminSecret, CredentialFiles};
pub use health::Health;
pub use metrics::{MetricsExporter, count_dropped_log_line};
pub use store_url::open_store;
