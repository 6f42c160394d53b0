//! A seat's meter, as the admin API and results show it.

use ledger_sim::{Meter, from_micros};
use serde::Serialize;

/// A meter in the content's own units.
#[derive(Clone, Debug, Serialize)]
pub struct MeterTotals {
    damage: f64,
    healing: f64,
    taken: f64,
    deaths: u32,
}

impl From<Meter> for MeterTotals {
    fn from(Meter { damage, healing, taken, deaths }: Meter) -> Self {
        Self { damage: from_micros(damage), healing: from_micros(healing), taken: from_micros(taken), deaths }
    }
}
