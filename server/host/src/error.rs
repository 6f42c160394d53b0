//! Why a host cannot start. Each prints as one line that names what to mend.

use std::fmt::Display;
use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot listen on {address} ({protocol}): {cause}")]
    Listen { protocol: &'static str, address: SocketAddr, cause: io::Error },
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write in the data folder {}: {cause}", path.display())]
    DataFolder { path: PathBuf, cause: io::Error },
    #[error("cannot use the data folder {}: another server is using it", .0.display())]
    FolderInUse(PathBuf),
    #[error("cannot use {}: {problem}", path.display())]
    Certificate { path: PathBuf, problem: String },
    #[error("cannot use {}: {problem}", path.display())]
    Key { path: PathBuf, problem: String },
    #[error("--token-key takes the name of a file, and not the key itself")]
    KeyAsPath,
    #[error("anyone who can reach {0} could join: give --token-key FILE to ask for tokens, or --open to allow it")]
    Unguarded(SocketAddr),
    #[error("--open admits anyone and --token-key asks for tokens: give only one of them")]
    OpenWithKeys,
    #[error("cannot certify {0:?}: it is neither a host name nor an IP address")]
    Name(String),
    #[error("--web-origin takes `*`, or a scheme, a host and perhaps a port (https://game.example), and not {0:?}")]
    Origin(String),
    #[error("--web-dial takes a host and a port (raid.example:4433), and not {0:?}")]
    Dial(String),
    #[error("cannot watch {}: {problem}", path.display())]
    Watch { path: PathBuf, problem: String },
    #[error("{flag} needs {needs}")]
    Needs { flag: &'static str, needs: &'static str },
    #[error("cannot make a client for the Agones sidecar: {0}")]
    Agones(String),
    #[error("cannot make requests to --results-url: {0}")]
    ResultsClient(String),
    #[error("cannot start threads: {0}")]
    Threads(io::Error),
}

impl Error {
    pub(crate) fn certificate(path: &Path, problem: impl Display) -> Self {
        Self::Certificate { path: path.to_owned(), problem: problem.to_string() }
    }
}
