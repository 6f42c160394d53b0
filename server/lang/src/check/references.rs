//! Records which declaration each word means, for an editor.

use std::cell::RefCell;

use crate::{Sources, Span};

/// A range of bytes in one file of a [`Sources`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl From<Span> for Location {
    fn from(Span { file, start, end, .. }: Span) -> Self {
        Self { file, start, end }
    }
}

/// A word and its declaration. A declaration refers to itself, and a word may mean several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    pub word: Location,
    pub declaration: Location,
    /// What it is, such as `stat`, `effect`, `keep` or `local`.
    pub noun: &'static str,
}

/// A word is a slice of its file's text, so its address gives its place. Any other text is ignored.
pub(super) struct References {
    /// The address, length and number of each file, in order of address. It is empty unless recording is on.
    files: Vec<(usize, usize, u32)>,
    found: RefCell<Vec<Reference>>,
}

impl References {
    pub fn new(sources: &Sources, is_on: bool) -> Self {
        let files = sources.files.iter().zip(0..).filter(|(file, _)| is_on && !file.text.is_empty());
        let mut files =
            Vec::from_iter(files.map(|(file, number)| (file.text.as_ptr().addr(), file.text.len(), number)));
        files.sort_unstable();
        Self { files, found: RefCell::default() }
    }

    pub fn is_on(&self) -> bool {
        !self.files.is_empty()
    }

    pub fn add(&self, word: &str, declaration: &str, noun: &'static str) {
        if let Some((word, declaration)) = self.locate(word).zip(self.locate(declaration)) {
            self.found.borrow_mut().push(Reference { word, declaration, noun });
        }
    }

    pub fn declare(&self, word: &str, noun: &'static str) {
        self.add(word, word, noun);
    }

    fn locate(&self, word: &str) -> Option<Location> {
        let address = word.as_ptr().addr();
        let &(first, length, file) = self.files[..self.files.partition_point(|file| file.0 <= address)].last()?;
        let (start, end) = (address - first, address - first + word.len());
        (end <= length).then_some(Location { file, start: start as u32, end: end as u32 })
    }

    /// Returns them in the order of the text, each once.
    pub fn finish(self) -> Vec<Reference> {
        let mut found = self.found.into_inner();
        found.sort_unstable();
        found.dedup();
        found
    }
}
