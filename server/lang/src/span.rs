//! Source text, and places in it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A range of bytes in one file of a [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: u32,
    /// The line on which it starts, counting from 1.
    pub line: u32,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceFile {
    /// The path as messages show it.
    pub path: String,
    pub text: String,
}

/// The files of one compilation. The first is the one that was asked for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sources {
    pub files: Vec<SourceFile>,
}

impl Sources {
    /// The text under a span.
    pub fn text(&self, span: Span) -> &str {
        let file = self.files.get(span.file as usize);
        file.and_then(|file| file.text.get(span.start as usize..span.end as usize)).unwrap_or_default()
    }

    /// A span as `path:line`.
    pub fn locate(&self, span: Span) -> impl fmt::Display + '_ {
        let path = self.files.get(span.file as usize).map_or("", |file| &file.path);
        fmt::from_fn(move |f| write!(f, "{path}:{}", span.line))
    }
}
