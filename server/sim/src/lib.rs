//! One room's rules, as components and ordered systems.
