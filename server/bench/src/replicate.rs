//! What it costs to tell clients of a tick.

use crate::Outcome;
use crate::figure::Figure;
use crate::raid::Raid;

pub fn measure(_: &Raid, _: usize) -> Outcome<Vec<Figure>> {
    Err("there is no such benchmark".into())
}
