//! Reads again the files that may change under a running server.

mod catalog;
mod catalog_watch;
mod certificate_watch;
mod metrics;
mod poll;
mod reloader;

pub use self::catalog::CatalogReloader;
pub use self::catalog_watch::watch_catalog;
pub use self::certificate_watch::watch_certificates;
pub use self::metrics::ReloadMetrics;
pub use self::reloader::Reloader;
