//! The error that every part of the host returns while it starts.

use std::fmt::Display;
use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

/// Why a host cannot start, or cannot reload a file. It prints as one line that names what to fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A socket could not be bound.
    #[error("cannot listen on {address} ({protocol}): {cause}")]
    Listen { protocol: &'static str, address: SocketAddr, cause: io::Error },
    /// A file could not be read, or is not text.
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    /// The data folder could not be written.
    #[error("cannot write in the data folder {}: {cause}", path.display())]
    DataFolder { path: PathBuf, cause: io::Error },
    /// Another server holds the lock on the data folder.
    #[error("cannot use the data folder {}: another server is using it", .0.display())]
    FolderInUse(PathBuf),
    /// A certificate or its key cannot be used.
    #[error("cannot use {}: {problem}", path.display())]
    Certificate { path: PathBuf, problem: String },
    /// A token key, a secret or the server's own key cannot be used.
    #[error("cannot use {}: {problem}", path.display())]
    Key { path: PathBuf, problem: String },
    /// A token key was given in place of the name of its file.
    #[error("--token-key takes the name of a file, and not the key itself")]
    KeyAsPath,
    /// The server listens beyond loopback with no token key, and was not told to be open.
    #[error("anyone who can reach {0} could join: give --token-key FILE to ask for tokens, or --open to allow it")]
    Unguarded(SocketAddr),
    /// The server was told both to be open and to ask for tokens.
    #[error("--open admits anyone and --token-key asks for tokens: give only one of them")]
    OpenWithKeys,
    /// A name cannot be put in a certificate.
    #[error("cannot certify {0:?}: it is neither a host name nor an IP address")]
    Name(String),
    /// An allowed origin is malformed.
    #[error("--web-origin takes `*`, or a scheme, a host and perhaps a port (https://game.example), and not {0:?}")]
    Origin(String),
    /// The address for browsers to dial is malformed.
    #[error("--web-dial takes a host and a port (raid.example:4433), and not {0:?}")]
    Dial(String),
    /// The shared store cannot be used.
    #[error("cannot use the store: {0}")]
    Store(String),
    /// The data folder's rooms may be running on another server.
    #[error("this data folder was used with --store; give that again, or remove {} if no other server uses the store", .0.display())]
    FolderOfStore(PathBuf),
    /// A setting needs another setting, or another value.
    #[error("{flag} needs {needs}")]
    Needs { flag: &'static str, needs: &'static str },
    /// The HTTP client for the Agones sidecar could not be built.
    #[error("cannot make a client for the Agones sidecar: {0}")]
    Agones(String),
    /// The HTTP client for results could not be built.
    #[error("cannot make requests to --results-url: {0}")]
    ResultsClient(String),
    /// A thread could not be started.
    #[error("cannot start threads: {0}")]
    Threads(io::Error),
}

impl Error {
    #[doc(hidden)]
    pub fn certificate(path: &Path, problem: impl Display) -> Self {
        Self::Certificate { path: path.to_owned(), problem: problem.to_string() }
    }
}
