//! Holds back every request while the backend asks for fewer.

use std::time::{Duration, SystemTime};

use tokio::time::Instant;

pub(super) const MAX_REQUESTS: usize = 8;
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(60);
/// This is half of the time that a pod waits for delivery, so that no answer can take away its last tries.
const MAX_RETRY_AFTER: Duration = Duration::from_mins(5);

#[derive(Default)]
pub(super) struct Throttle {
    until: Option<Instant>,
    /// The pauses since the backend last took a result.
    pauses: u32,
}

impl Throttle {
    /// Pauses for as long as the backend asked, or else for a time that doubles.
    pub(super) fn pause(&mut self, asked: Option<Duration>) {
        // Requests that were in flight together count as one refusal.
        if self.paused_until().is_none() {
            self.pauses = self.pauses.saturating_add(1);
        }
        let own = FIRST_PAUSE.saturating_mul(2u32.saturating_pow(self.pauses - 1)).min(MAX_PAUSE);
        let pause = asked.map_or(own, |asked| asked.clamp(FIRST_PAUSE, MAX_RETRY_AFTER));
        // The jitter keeps a fleet's servers from all coming back at once.
        self.until = self.until.max(Some(Instant::now() + pause.mul_f64(1.0 + fastrand::f64() / 4.0)));
    }

    pub(super) fn note_delivered(&mut self) {
        if self.paused_until().is_none() {
            self.pauses = 0;
        }
    }

    pub(super) fn paused_until(&self) -> Option<Instant> {
        self.until.filter(|&until| until > Instant::now())
    }

    /// Returns how many requests may be in flight. After a pause it is one, until the backend takes a result.
    pub(super) fn max_requests(&self) -> usize {
        match (self.paused_until(), self.pauses) {
            (Some(_), _) => 0,
            (None, 0) => MAX_REQUESTS,
            (None, _) => 1,
        }
    }
}

/// Reads `Retry-After`, which is a number of seconds or a date.
pub(super) fn parse_retry_after(text: &str, now: SystemTime) -> Option<Duration> {
    match text.parse::<f64>() {
        Ok(seconds) => (seconds >= 0.0).then(|| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)),
        Err(_) => httpdate::parse_http_date(text).ok().map(|date| date.duration_since(now).unwrap_or_default()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = httpdate::parse_http_date("Sun, 06 Nov 1994 08:49:37 GMT").unwrap();
        for (text, seconds) in [
            ("120", Some(120)),
            ("99999999999999999999999", Some(u64::MAX)),
            ("Sun, 06 Nov 1994 08:50:07 GMT", Some(30)),
            ("Sun, 06 Nov 1994 08:00:00 GMT", Some(0)),
            ("-1", None),
            ("NaN", None),
            ("soon", None),
        ] {
            assert_eq!(parse_retry_after(text, now).map(|wait| wait.as_secs()), seconds, "{text}");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_pause_doubles_or_is_as_asked_up_to_a_cap() {
        let mut throttle = Throttle::default();
        for (asked, seconds) in
            [(None, 1), (None, 2), (None, 4), (Some(120), 120), (Some(u64::MAX), 300), (Some(0), 1), (None, 60)]
        {
            (0..MAX_REQUESTS).for_each(|_| throttle.pause(asked.map(Duration::from_secs)));
            throttle.note_delivered();
            let (pause, least) = (throttle.paused_until().unwrap() - Instant::now(), Duration::from_secs(seconds));
            assert!(least < pause && pause <= least * 5 / 4, "{pause:?} for {least:?}");
            assert_eq!(throttle.max_requests(), 0);
            tokio::time::advance(pause).await;
            assert_eq!(throttle.max_requests(), 1);
        }
        throttle.note_delivered();
        assert_eq!(throttle.max_requests(), MAX_REQUESTS);
    }
}
