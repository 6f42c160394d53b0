//! The structures of the C interface. `make bindings` turns them into the header and the C# declarations.

mod calls;
mod catalog;
mod events;
mod frame;

pub use calls::*;
pub use catalog::*;
pub use events::*;
pub use frame::*;
