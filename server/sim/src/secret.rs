//! The keys of a room's random numbers.

use rand_chacha::ChaCha12Rng;
use rand_chacha::rand_core::{Rng as _, SeedableRng};
use serde::{Deserialize, Serialize};

pub type Key = [u64; 4];

/// With the room's seed, it gives each attempt a key of its own. No replay holds it and no hash covers it, so a
/// finished fight tells nothing of the next. The default is no secret at all, for runs that are meant to repeat.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Secret {
    entropy: [u64; 3],
    /// A replay has the key of its own attempt in place of the entropy.
    disclosed: Option<(u64, Key)>,
}

impl Secret {
    /// The bytes should come from the operating system.
    pub fn new(bytes: [u8; 24]) -> Self {
        let (words, _) = bytes.as_chunks();
        Self { entropy: std::array::from_fn(|at| u64::from_le_bytes(words[at])), disclosed: None }
    }

    pub(crate) fn key(&self, seed: u64, attempt: u64) -> Key {
        if let Some((_, key)) = self.disclosed.filter(|disclosed| disclosed.0 == attempt) {
            return key;
        }
        let [first, second, third] = self.entropy;
        let mut keys = cipher([seed, first, second, third]);
        keys.set_stream(attempt);
        std::array::from_fn(|_| keys.next_u64())
    }

    /// What is enough to run one attempt, and no other.
    pub(crate) fn disclose(&self, seed: u64, attempt: u64) -> Self {
        Self { entropy: [0; 3], disclosed: Some((attempt, self.key(seed, attempt))) }
    }
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Secret(…)")
    }
}

pub fn cipher(key: Key) -> ChaCha12Rng {
    ChaCha12Rng::from_seed(std::array::from_fn(|at| key[at / 8].to_le_bytes()[at % 8]))
}
