//! The last message of a connection.

use serde::{Deserialize, Serialize};

use crate::frame::{self, Tag};
use crate::{CloseCode, WireError, codec, framing};

/// Why a connection ends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{text}")]
#[non_exhaustive]
pub struct Close {
    /// The reason, for a program.
    pub code: CloseCode,
    /// The reason, for a person.
    pub text: String,
}

impl Close {
    /// Makes a close with its own text. `From<CloseCode>` gives the standard text.
    pub fn new(code: CloseCode, text: impl Into<String>) -> Self {
        Self { code, text: text.into() }
    }

    /// Appends it as a server's last message, length included.
    #[doc(hidden)]
    pub fn encode(&self, out: &mut Vec<u8>) {
        let start = out.len();
        frame::put_record(out, Tag::Close, |out| codec::encode(self, out));
        framing::prefix_length(out, start);
    }
}

impl From<CloseCode> for Close {
    fn from(code: CloseCode) -> Self {
        Self::new(code, code.to_string())
    }
}

impl From<WireError> for Close {
    fn from(error: WireError) -> Self {
        let code = match error {
            WireError::TooLarge { .. } => CloseCode::TooLarge,
            WireError::Malformed(_) => CloseCode::Malformed,
            WireError::Version(_) => CloseCode::Version,
        };
        Self::new(code, error.to_string())
    }
}
