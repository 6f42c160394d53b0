//! Decides when a client's frames are sent. Frames that are not urgent may wait to share a packet, since a packet costs
//! far more than its bytes.

/// Its times are slots of the room's step clock, which keeps running while the room is paused.
#[derive(Default)]
pub(super) struct Pacer {
    last_sent: Option<u64>,
    held_bytes: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct SendSchedule {
    pub now: u64,
    /// The number of steps between two packets that are not urgent.
    pub send_interval: u64,
}

impl Pacer {
    /// Takes a step's frame, which may be empty. Returns whether everything that is held should be sent now.
    pub(super) fn should_send(&mut self, bytes: usize, is_urgent: bool, schedule: SendSchedule) -> bool {
        self.held_bytes += bytes;
        let should_send = is_urgent || self.wait(schedule) == Some(0);
        if should_send {
            *self = Self { last_sent: Some(schedule.now), held_bytes: 0 };
        }
        should_send
    }

    /// Returns the number of steps until the held frames must be sent, or `None` if none are held.
    pub(super) fn wait(&self, SendSchedule { now, send_interval }: SendSchedule) -> Option<u64> {
        (self.held_bytes > 0).then(|| self.last_sent.map_or(0, |sent| (sent + send_interval).saturating_sub(now)))
    }

    pub(super) fn held_bytes(&self) -> usize {
        self.held_bytes
    }
}
