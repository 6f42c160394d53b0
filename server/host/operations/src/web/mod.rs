//! The public listener: the page, and what it asks the server before it connects.

mod api;
mod config;
mod page;
mod replay;
mod site;

pub use self::api::Api;
pub use self::config::Web;
pub use self::replay::ReplayPage;
pub use self::site::Site;
