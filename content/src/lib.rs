//! The built-in raid and the cookbook, embedded.
