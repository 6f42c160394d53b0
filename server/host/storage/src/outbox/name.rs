//! The name of a result and of its file.

use std::path::Path;
use std::sync::Arc;

use crate::folder::escape;

const TIME_DIGITS: usize = 13;
const FIGHT_DIGITS: usize = 32;

/// It has the form `MILLISECONDS-FIGHT-ROOM`, so that a start need read no file, and the oldest sorts first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ResultName {
    pub(super) millis: u64,
    pub(super) text: Arc<str>,
}

impl ResultName {
    pub(super) fn new(millis: u64, fight: &str, room: &str) -> Self {
        Self { millis, text: format!("{millis:0TIME_DIGITS$}-{fight}-{}", escape(room)).into() }
    }

    pub(super) fn of_file(path: &Path) -> Option<Self> {
        let text = path.file_stem()?.to_str()?;
        let (millis, rest) = text.split_once('-')?;
        let (fight, _) = rest.split_once('-')?;
        let is_id = fight.len() == FIGHT_DIGITS && fight.bytes().all(|byte| byte.is_ascii_hexdigit());
        let millis = millis.parse().ok().filter(|_| is_id && millis.len() == TIME_DIGITS)?;
        Some(Self { millis, text: text.into() })
    }

    pub fn fight(&self) -> &str {
        self.text.split('-').nth(1).unwrap_or_default()
    }

    pub(super) fn escaped_room(&self) -> &str {
        self.text.splitn(3, '-').nth(2).unwrap_or_default()
    }
}
