//! What Ledger is measured against. `docs/operators/performance.md` has the method.

pub mod bare_quinn;
pub mod bare_udp;
pub mod naive_ecs;
pub mod trace;
