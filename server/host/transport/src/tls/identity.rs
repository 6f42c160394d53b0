//! The operator's choice of certificate.

use std::net::SocketAddr;
use std::path::PathBuf;

/// Where the server's certificate comes from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Identity {
    /// The authority in the data folder certifies loopback and these further host names and addresses.
    Local { names: Vec<String> },
    /// This is like `Local`, but the authority comes from PEM files that are only read, so many servers can share it.
    Authority { cert: PathBuf, key: PathBuf, names: Vec<String> },
    /// The operator supplies PEM files: a chain with its leaf first, and the leaf's private key.
    Files { cert: PathBuf, key: PathBuf },
}

impl Identity {
    /// Returns the names that an authority certifies beside loopback.
    #[doc(hidden)]
    pub fn names(&self) -> &[String] {
        match self {
            Self::Local { names } | Self::Authority { names, .. } => names,
            Self::Files { .. } => &[],
        }
    }

    /// Has an authority certify the address that the server listens on, since clients will dial it.
    #[doc(hidden)]
    pub fn including(mut self, address: SocketAddr) -> Self {
        if let Self::Local { names } | Self::Authority { names, .. } = &mut self
            && !address.ip().is_unspecified()
        {
            names.push(address.ip().to_string());
        }
        self
    }
}
