//! When a client's frames leave. Those that are not urgent may wait for company, since a packet costs far more than its bytes.

/// Times are places on the room's clock, which goes on even while the room holds still.
#[derive(Default)]
pub(super) struct Pacer {
    last_sent: Option<u64>,
    held_bytes: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Beat {
    pub now: u64,
    /// The steps from one packet to the next that is not urgent.
    pub stride: u64,
}

impl Pacer {
    /// Takes a step's frame, which may be empty. Tells whether all that is held should leave now.
    pub fn releases(&mut self, bytes: usize, is_urgent: bool, beat: Beat) -> bool {
        self.held_bytes += bytes;
        let releases = is_urgent || self.wait(beat) == Some(0);
        if releases {
            *self = Self { last_sent: Some(beat.now), held_bytes: 0 };
        }
        releases
    }

    /// How many steps from now what is held must leave. None if nothing is.
    pub fn wait(&self, Beat { now, stride }: Beat) -> Option<u64> {
        (self.held_bytes > 0).then(|| self.last_sent.map_or(0, |sent| (sent + stride).saturating_sub(now)))
    }

    pub fn held_bytes(&self) -> usize {
        self.held_bytes
    }
}
