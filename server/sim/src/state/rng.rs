//! The room's random numbers. They come from a stream cipher, so no rolls that were seen tell anything of the next.

use rand_chacha::ChaCha12Rng;
use rand_chacha::rand_core::Rng as _;
use serde::{Deserialize, Serialize};

use crate::secret::{Key, cipher};

/// It turns bits into numbers itself, so that no library's upgrade changes a result.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rng {
    key: Key,
    /// How many words have been drawn under the key.
    drawn: u64,
    /// The dice that a play has scripted, and how many of them have been rolled.
    pub script: Vec<u32>,
    pub rolled: usize,
    /// The cipher at `drawn`, made at the first draw.
    #[serde(skip)]
    stream: Option<Box<ChaCha12Rng>>,
}

/// A position in the room's draws.
#[derive(Clone, Copy)]
pub struct Mark {
    drawn: u64,
    rolled: usize,
}

impl Mark {
    pub fn or_later(self, other: Self) -> Self {
        Self { drawn: self.drawn.max(other.drawn), rolled: self.rolled.max(other.rolled) }
    }
}

impl Rng {
    pub fn rekey(&mut self, key: Key) {
        (self.key, self.drawn, self.stream) = (key, 0, None);
    }

    fn word(&mut self) -> u64 {
        let stream = self.stream.get_or_insert_with(|| {
            let mut stream = Box::new(cipher(self.key));
            stream.set_word_pos(2 * u128::from(self.drawn));
            stream
        });
        self.drawn = self.drawn.wrapping_add(1);
        stream.next_u64()
    }

    /// From 0 up to, but not including, 1.
    pub fn unit(&mut self) -> f64 {
        (self.word() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// From 0 up to, but not including, `bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.word()) * bound as u128) >> 64) as usize
    }

    pub fn die(&mut self, sides: u32) -> u32 {
        let Some(&scripted) = self.script.get(self.rolled) else { return self.below(sides as usize) as u32 + 1 };
        self.rolled += 1;
        scripted
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    pub fn mark(&self) -> Mark {
        Mark { drawn: self.drawn, rolled: self.rolled }
    }

    /// The next draws are those that followed the mark.
    pub fn seek(&mut self, mark: Mark) {
        if let Some(stream) = self.stream.as_mut().filter(|_| self.drawn != mark.drawn) {
            stream.set_word_pos(2 * u128::from(mark.drawn));
        }
        (self.drawn, self.rolled) = (mark.drawn, mark.rolled);
    }
}
