//! The certificate that the server presents: the operator's own, or a leaf that an authority signs.

mod authority;
mod certificates;
mod identity;
mod pem_files;
mod pin;
mod provider;
mod signer;

pub use self::certificates::Certificates;
pub use self::identity::Identity;
pub use self::provider::provider;
