//! Uses that are in nobody's slot: instants, those being checked, those that have ended, and missiles'.

use rustc_hash::FxHashMap;

use crate::state::Casting;
use crate::units::Serial;

/// A use is large and most entities have none, so each lies in a box. The boxes are used again.
#[derive(Default)]
pub struct DetachedCasts {
    casts: FxHashMap<Serial, Box<Casting>>,
    #[expect(clippy::vec_box, reason = "it is the boxes that are kept")]
    spare: Vec<Box<Casting>>,
}

impl DetachedCasts {
    #[inline]
    pub fn add(&mut self, cast: Casting) {
        let boxed = match self.spare.pop() {
            Some(mut spare) => {
                *spare = cast;
                spare
            }
            None => Box::new(cast),
        };
        self.put(boxed);
    }

    /// A refused draft may have had the same serial.
    pub fn put(&mut self, cast: Box<Casting>) {
        self.spare.extend(self.casts.insert(cast.serial, cast));
    }

    pub fn take(&mut self, serial: Serial) -> Option<Box<Casting>> {
        self.casts.remove(&serial)
    }

    pub fn get(&self, serial: Serial) -> Option<&Casting> {
        self.casts.get(&serial).map(Box::as_ref)
    }

    pub fn get_mut(&mut self, serial: Serial) -> Option<&mut Casting> {
        self.casts.get_mut(&serial).map(Box::as_mut)
    }

    #[inline]
    pub fn clear(&mut self) {
        if !self.casts.is_empty() {
            self.spare.extend(self.casts.drain().map(|(_, cast)| cast));
        }
    }
}
