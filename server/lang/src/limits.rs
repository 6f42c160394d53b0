//! The limits on the compiler's input. Within them, its cost is linear in the size of the text.

/// The size of one file other than a map, as saved and as UTF-8.
pub const MAX_FILE_BYTES: usize = 8 << 20;
/// The size of a catalog with all that it includes.
pub const MAX_TOTAL_BYTES: usize = 32 << 20;
/// The number of files in one catalog.
pub const MAX_FILES: usize = 1024;
/// How deep includes may nest.
pub const MAX_INCLUDE_DEPTH: usize = 32;
/// The length of a name.
pub const MAX_NAME_CHARS: usize = 100;
/// The depth of an expression, with its defines written out. Each operator of a chain is a level.
pub const MAX_EXPRESSION_DEPTH: usize = 100;
/// How deep blocks and calls of defines may nest.
pub const MAX_BLOCK_DEPTH: usize = 32;
/// The length of a chain of `is`.
pub const MAX_ANCESTORS: usize = 32;
/// The number of tokens that one use of a define may expand to.
pub const MAX_USE_EXPANSION: usize = 50_000;
/// The number of tokens that all defines and `is` lines together may expand to.
pub const MAX_TOTAL_EXPANSION: usize = 4_000_000;
/// The number of seats in one encounter.
pub const MAX_SEATS: u32 = 1024;
/// The number of errors that one run reports. Warnings have the same limit, counted separately.
pub const MAX_ERRORS: usize = 100;
/// The greatest size of a number, and of a duration in ticks.
pub const MAX_MAGNITUDE: f64 = 1e12;
/// The number of ticks in a second.
pub const MAX_RATE: u32 = 240;
