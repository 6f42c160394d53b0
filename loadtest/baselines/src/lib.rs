//! What Ledger is measured against. `docs/performance.md` has the method.

pub mod naive_ecs;
