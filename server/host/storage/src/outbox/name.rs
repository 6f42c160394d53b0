//! The name of a report and of its file.

use std::path::Path;
use std::sync::Arc;

use crate::folder::escape;
use crate::report::ReportKind;

const TIME_DIGITS: usize = 13;
const ID_DIGITS: usize = 32;
/// It is short, since the longest escaped room leaves little of a file name's 255 bytes.
const DEPARTURE_SUFFIX: &str = ".left";

/// It has the form `MILLISECONDS-ID-ROOM`, with a suffix for a departure. So a start need read no file, and the oldest
/// sorts first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ReportName {
    pub(super) millis: u64,
    pub(super) text: Arc<str>,
}

impl ReportName {
    pub(super) fn new(millis: u64, kind: ReportKind, id: &str, room: &str) -> Self {
        let suffix = if kind == ReportKind::Departure { DEPARTURE_SUFFIX } else { "" };
        Self { millis, text: format!("{millis:0TIME_DIGITS$}-{id}-{}{suffix}", escape(room)).into() }
    }

    pub(super) fn of_file(path: &Path) -> Option<Self> {
        Self::of_stem(path.file_stem()?.to_str()?)
    }

    pub(crate) fn of_stem(text: &str) -> Option<Self> {
        let (millis, rest) = text.split_once('-')?;
        let (id, _) = rest.split_once('-')?;
        let is_id = id.len() == ID_DIGITS && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        let millis = millis.parse().ok().filter(|_| is_id && millis.len() == TIME_DIGITS)?;
        Some(Self { millis, text: text.into() })
    }

    pub fn kind(&self) -> ReportKind {
        if self.text.ends_with(DEPARTURE_SUFFIX) { ReportKind::Departure } else { ReportKind::Result }
    }

    /// The id of a result's fight, or of a departure's tenure.
    pub fn id(&self) -> &str {
        self.text.split('-').nth(1).unwrap_or_default()
    }

    pub(super) fn escaped_room(&self) -> &str {
        self.text.splitn(3, '-').nth(2).unwrap_or_default().trim_end_matches(DEPARTURE_SUFFIX)
    }
}
