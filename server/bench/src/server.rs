//! What the whole server costs.

use crate::Outcome;
use crate::figure::Figure;

pub fn measure(_: usize) -> Outcome<Vec<Figure>> {
    Err("there is no such benchmark".into())
}
