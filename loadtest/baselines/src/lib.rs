//! What Ledger is measured against. `docs/performance.md` has the method.
