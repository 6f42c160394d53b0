//! The data folder: its lock, its layout, and how files are written in it.

use std::ffi::OsStr;
use std::fmt::{self, Write as _};
use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use ledger_host_common::Error;

pub(crate) const ROOMS: &str = "rooms";

/// Stands in for [`Write::write_all`] on every journal, replay and result, so that a test can fill the disk.
#[doc(hidden)]
#[derive(Clone)]
pub struct Writer(pub Arc<WriteAll>);

type WriteAll = dyn Fn(&File, &[u8]) -> io::Result<()> + Send + Sync;

impl Writer {
    /// Writes a file atomically: it is made beside `path`, and renamed into place once `finish` succeeds.
    pub(crate) fn put(
        &self,
        path: &Path,
        bytes: &[u8],
        finish: impl FnOnce(&File) -> io::Result<()>,
    ) -> io::Result<File> {
        self.put_with(path, |file| (self.0)(file, bytes).and_then(|()| finish(file)))
    }

    /// The same, for a file that `fill` writes through [`Self::to`].
    pub(crate) fn put_with(&self, path: &Path, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<File> {
        let draft = path.with_extension("draft");
        let made = private_options().create(true).truncate(true).open(&draft).and_then(|file| {
            fill(&file)?;
            fs::rename(&draft, path)?;
            Ok(file)
        });
        made.inspect_err(|_| drop(fs::remove_file(&draft)))
    }

    pub(crate) fn to<'a>(&'a self, file: &'a File) -> impl Write + 'a {
        FileWriter(self, file)
    }
}

struct FileWriter<'a>(&'a Writer, &'a File);

impl Write for FileWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (self.0.0)(self.1, bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Default for Writer {
    fn default() -> Self {
        Self(Arc::new(|mut file, bytes| file.write_all(bytes)))
    }
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Writer")
    }
}

/// Keeps other servers out of a folder until it is dropped, or the process ends in any way.
pub struct FolderLock {
    /// It is one byte long until the lock is dropped.
    file: File,
    pub(crate) folder: PathBuf,
    /// Whether the last process to hold the lock ended without dropping it.
    pub(crate) follows_crash: bool,
}

impl FolderLock {
    /// Creates the folder if it is missing, checks that it can be written, and locks it.
    pub fn acquire(data: &Path) -> Result<Self, Error> {
        let failed = |cause| Error::DataFolder { path: data.to_owned(), cause };
        fs::create_dir_all(data).and_then(|()| tempfile::tempfile_in(data)).map_err(failed)?;
        let file = private_options().create(true).open(data.join("lock")).map_err(failed)?;
        match file.try_lock() {
            Ok(()) => {
                let follows_crash = file.metadata().map_err(failed)?.len() > 0;
                file.set_len(1).ok();
                Ok(Self { file, folder: data.to_owned(), follows_crash })
            }
            Err(TryLockError::WouldBlock) => Err(Error::FolderInUse(data.to_owned())),
            Err(TryLockError::Error(cause)) => Err(failed(cause)),
        }
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        self.file.set_len(0).ok();
        // Closing the file would not unlock it while a child that is being spawned shares the descriptor.
        self.file.unlock().ok();
    }
}

pub(crate) struct Folder {
    pub rooms: PathBuf,
    pub replays: PathBuf,
    aside: PathBuf,
    pub writer: Writer,
}

impl Folder {
    pub(crate) fn open(data: &Path, writer: Writer) -> Result<Self, Error> {
        let [rooms, replays, aside] = [ROOMS, "replays", "set-aside"].map(|name| data.join(name));
        for path in [&rooms, &replays, &aside] {
            prepare(path).map_err(|cause| Error::DataFolder { path: path.clone(), cause })?;
        }
        sync_folder(data).map_err(|cause| Error::DataFolder { path: data.to_owned(), cause })?;
        Ok(Self { rooms, replays, aside, writer })
    }

    pub(crate) fn append(&self, file: &File, bytes: &[u8]) -> io::Result<()> {
        (self.writer.0)(file, bytes)
    }

    /// Moves a file to where nothing reads, replaces or deletes it.
    pub(crate) fn set_aside(&self, path: &Path) -> io::Result<PathBuf> {
        make_folder(&self.aside)?;
        let place = unused_path(&self.aside, &path.file_stem().unwrap_or_default().to_string_lossy(), &["journal"]);
        fs::rename(path, &place)?;
        Ok(place)
    }
}

/// Whether Windows takes a file of this name, with any extension, for a device.
fn is_device(name: &str) -> bool {
    matches!(
        name.as_bytes(),
        b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
    )
}

/// Escapes a name for use in a file's name. Capitals are escaped too, since some file systems ignore case.
pub(crate) fn escape(name: &str) -> String {
    name.bytes().fold(String::new(), |mut text, byte| {
        match byte {
            _ if text.is_empty() && is_device(name) => write!(text, "%{byte:02X}").expect("a String takes any text"),
            b'a'..=b'z' | b'0'..=b'9' | b'_' => text.push(byte.into()),
            b'-' if !text.is_empty() => text.push('-'),
            _ => write!(text, "%{byte:02X}").expect("a String takes any text"),
        }
        text
    })
}

/// Returns the name that [`escape`] turns into this text, if there is one.
pub(crate) fn unescape(text: &str) -> Option<String> {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).ok().filter(|name| escape(name) == text || is_device(text))
}

/// Returns a path that begins with the time and has the first extension. No file has its stem with any of the
/// extensions.
pub(crate) fn unused_path(folder: &Path, name: &str, extensions: &[&str]) -> PathBuf {
    let time = humantime::format_rfc3339_seconds(SystemTime::now().max(UNIX_EPOCH)).to_string().replace(['-', ':'], "");
    let mut path = folder.join(format!("{time}-{name}.{}", extensions[0]));
    let mut count = 1;
    while extensions.iter().any(|extension| path.with_extension(extension).exists()) {
        count += 1;
        path = folder.join(format!("{time}{count}-{name}.{}", extensions[0]));
    }
    path
}

pub(crate) fn list(folder: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension() == Some(OsStr::new(extension)));
    paths.sort();
    Ok(paths)
}

pub(crate) fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Removes a file, or a folder with all that is in it.
pub(crate) fn remove_all(path: &Path) -> io::Result<()> {
    if path.is_dir() { fs::remove_dir_all(path) } else { remove(path) }
}

/// Makes a folder's entries durable through a power cut.
pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) }
}

/// Opens files for their owner alone, since journals and replays hold seeds from which every roll can be predicted.
pub(crate) fn private_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

/// Creates a folder, and removes any drafts that a crash left in it. Nothing depends on a draft. It also renames the
/// files of rooms that have a device's name, which release 1 did not escape.
pub(crate) fn prepare(path: &Path) -> io::Result<()> {
    make_folder(path)?;
    list(path, "draft")?.iter().try_for_each(|draft| remove_all(draft))?;
    for entry in fs::read_dir(path)? {
        let name = entry?.file_name();
        if let Some((stem, rest)) =
            name.to_str().and_then(|name| name.split_once('.')).filter(|(stem, _)| is_device(stem))
        {
            fs::rename(path.join(&name), path.join(format!("{}.{rest}", escape(stem))))?;
        }
    }
    Ok(())
}

pub(crate) fn make_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

#[cfg(unix)]
#[test]
fn no_room_has_the_file_name_of_a_device() {
    assert_eq!(["nul", "com1", "cons"].map(escape), ["%6Eul", "%63om1", "cons"]);
    assert_eq!(["%6Eul", "nul"].map(|text| unescape(text).unwrap()), ["nul"; 2]);
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("aux.journal"), "old").unwrap();
    prepare(folder.path()).unwrap();
    assert_eq!(fs::read(folder.path().join("%61ux.journal")).unwrap(), b"old");
}
