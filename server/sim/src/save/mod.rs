//! How state and inputs are stored, and the state hash. `docs/contributors/storage-formats.md` has the method.
//!
//! Any serde type can be stored. Fields, variants and catalog ids go by name, and a field that is zero
//! is left out. So a field can be added with no change to stored files or to hashes, provided that its zero (0, false,
//! `None` or empty) means what happened before it existed. A field of an enum type has no zero: wrap it in an `Option`.

#[cfg(test)]
mod coverage;
mod decode;
mod encode;
pub mod format1;
mod hash;
pub(crate) mod snapshot;
mod walk;

pub use decode::Decoder;
pub use encode::write;
/// Stored data, decoded but not yet typed. A migration works on this.
pub use rmpv::Value as Tree;

/// Why stored data does not fit the type that it is read as.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("it is malformed")]
    Malformed,
    #[error("it holds {0:?}, which this build does not know: use a newer Ledger")]
    Newer(String),
    #[error("it names {0:?}, which its catalog does not declare")]
    UnknownName(String),
}

pub fn write_tree(tree: &Tree, out: &mut Vec<u8>) {
    rmpv::encode::write_value(out, tree).expect("a Vec takes any number of bytes");
}

/// Takes one MessagePack value from the front of `bytes`.
pub fn read_tree(bytes: &mut &[u8]) -> Result<Tree, Error> {
    /// Stored types nest far less deeply, and reading is recursive.
    const MAX_DEPTH: usize = 64;
    rmpv::decode::read_value_with_max_depth(bytes, MAX_DEPTH).map_err(|_| Error::Malformed)
}
