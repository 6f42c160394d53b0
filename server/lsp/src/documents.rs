//! The files that are open in the editor, laid over those on disk.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::time::SystemTime;
use std::{fs, io};

use gen_lsp_types::Uri;
use ledger_lang::{Disk, Files};

use crate::positions::Text;

/// A file's size and time, or `None` if it is missing.
type Stamp = Option<(u64, SystemTime)>;

type Read = Result<Document, io::ErrorKind>;

#[derive(Clone)]
pub struct Document {
    pub uri: Uri,
    pub path: String,
    pub text: Rc<Text>,
}

#[derive(Clone, Default)]
pub struct Documents {
    /// By identity.
    pub open: BTreeMap<String, Document>,
    /// The files on disk that the compiler has asked for.
    read: RefCell<HashMap<String, (Stamp, Read)>>,
}

/// A buffer that has no file goes by its URI.
pub fn path_of(uri: &Uri) -> String {
    let path = uri.to_file_path().ok().filter(|_| uri.scheme() == "file");
    path.map_or_else(|| uri.to_string(), |path| path.to_string_lossy().into_owned())
}

fn stamp(path: &str) -> Stamp {
    fs::metadata(path).and_then(|found| Ok((found.len(), found.modified()?))).ok()
}

impl Documents {
    pub fn set(&mut self, uri: Uri, text: String) {
        self.close(&uri);
        let path = path_of(&uri);
        self.open.insert(Disk.identity(&path), Document { uri, path, text: Text::new(text).into() });
    }

    pub fn close(&mut self, uri: &Uri) {
        self.open.retain(|_, document| document.uri != *uri);
    }

    pub fn get(&self, path: &str) -> Read {
        if let Some(open) = self.open.get(&Disk.identity(path)) {
            return Ok(open.clone());
        }
        let load = || {
            let text = ledger_text::decode(&Disk.read(path).map_err(|error| error.kind())?).map(String::from);
            let text = Text::new(text.map_err(|_| io::ErrorKind::InvalidData)?).into();
            let uri = Uri::from_file_path(path).map_err(|()| io::ErrorKind::NotFound)?;
            Ok(Document { uri, path: path.into(), text })
        };
        self.read.borrow_mut().entry(path.into()).or_insert_with(|| (stamp(path), load())).1.clone()
    }

    /// Forgets the files that another program has saved since they were read, and returns whether there were any.
    pub fn forget_changed(&mut self) -> bool {
        let read = self.read.get_mut();
        let before = read.len();
        read.retain(|path, (seen, _)| stamp(path) == *seen);
        read.len() < before
    }
}

impl Files for Documents {
    /// The disk gives the proper error for a file that is no text.
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.get(path).map(|document| document.text.raw.clone().into_bytes()).or_else(|_| Disk.read(path))
    }

    fn identity(&self, path: &str) -> String {
        Disk.identity(path)
    }

    fn is_link(&self, folder: &str) -> bool {
        Disk.is_link(folder)
    }
}
