//! Remembers which room each token was admitted to, so that no token outlasts its room.
//!
//! The file is a header and then fixed-size records, of which a later one replaces an earlier one for the same token.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{SystemTime, UNIX_EPOCH};

use ledger_host_common::{Error, lock};

use crate::folder::{Writer, sync_folder};

const FILE_NAME: &str = "used-tokens";
const HEADER: &[u8] = b"ledger used tokens 1\n";
const RECORD_BYTES: usize = 48;
/// Expired tokens are dropped when the records have doubled, and grown by this many.
const SPARE_RECORDS: usize = 1_024;

/// A digest of a token's claims.
pub type TokenId = [u8; 32];

#[derive(Clone, Copy, PartialEq)]
struct Admission {
    /// The room's seed, which tells it from every other room that has had its name.
    room: u64,
    /// In seconds since 1970.
    expires: u64,
}

pub struct UsedTokens {
    /// Rooms take this lock, so it is never held during a file call.
    memory: Mutex<Memory>,
    /// It is `None` while the file has to be written anew.
    file: Mutex<Option<File>>,
    path: PathBuf,
    writer: Writer,
}

#[derive(Default)]
struct Memory {
    admissions: HashMap<TokenId, Admission>,
    unwritten: Vec<u8>,
    records_until_rewrite: usize,
}

impl UsedTokens {
    /// The folder's lock must be held.
    pub fn open(data: &Path, writer: Writer) -> Result<Self, Error> {
        let path = data.join(FILE_NAME);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => HEADER.to_vec(),
            read => read.map_err(|cause| Error::Read { path: path.clone(), cause })?,
        };
        let Some(records) = bytes.strip_prefix(HEADER) else {
            let problem = "it is damaged or from a newer Ledger; removing it lets unexpired tokens be used again";
            return Err(Error::Key { path, problem: problem.into() });
        };
        // A torn last record is left out. No client was sent anything after it.
        let admissions = records.as_chunks().0.iter().map(decode).collect();
        let memory = Mutex::new(Memory { admissions, ..Memory::default() });
        Ok(Self { memory, file: Mutex::default(), path, writer })
    }

    /// Returns whether the token was admitted to a room other than the open one, which has this seed.
    pub fn is_spent(&self, token: &TokenId, open_room: Option<u64>) -> bool {
        lock(&self.memory).admissions.get(token).is_some_and(|admission| Some(admission.room) != open_room)
    }

    /// Gives a room's tokens to the room that an operator has put in its place. It makes no file call.
    pub fn transfer(&self, from: u64, to: u64) {
        let Memory { admissions, unwritten, .. } = &mut *lock(&self.memory);
        for (token, admission) in admissions.iter_mut().filter(|(_, admission)| admission.room == from) {
            admission.room = to;
            encode(token, *admission, unwritten);
        }
    }

    /// It makes no file call.
    pub(crate) fn add(&self, token: TokenId, expires: SystemTime, room: u64) {
        let (admission, memory) = (Admission { room, expires: seconds(expires) }, &mut *lock(&self.memory));
        if memory.admissions.insert(token, admission) != Some(admission) {
            encode(&token, admission, &mut memory.unwritten);
        }
    }

    /// Takes in records that came with a room from another server. It makes no file call.
    pub(crate) fn import(&self, records: &[u8]) {
        lock(&self.memory).admissions.extend(records.as_chunks().0.iter().map(decode));
    }

    /// Returns the present records of the unexpired tokens among those in `records` and `more`.
    pub(crate) fn export(&self, records: &[u8], more: &[TokenId]) -> Vec<u8> {
        let tokens = records.as_chunks().0.iter().map(|record| decode(record).0).chain(more.iter().copied());
        let (memory, now, mut exported) = (lock(&self.memory), seconds(SystemTime::now()), Vec::new());
        for token in BTreeSet::from_iter(tokens) {
            memory
                .admissions
                .get(&token)
                .filter(|it| it.expires >= now)
                .inspect(|&&it| encode(&token, it, &mut exported));
        }
        exported
    }

    /// Writes what has changed, so that it survives a crash. After an error, the next call tries again.
    pub(crate) fn write(&self) -> io::Result<()> {
        let mut file = lock(&self.file);
        let mut memory = lock(&self.memory);
        let mut records = std::mem::take(&mut memory.unwritten);
        let left = memory.records_until_rewrite.checked_sub(records.len() / RECORD_BYTES);
        if let Some((open, left)) = file.take().zip(left) {
            memory.records_until_rewrite = left;
            drop(memory);
            (self.writer.0)(&open, &records)?;
            *file = Some(open);
        } else if !memory.admissions.is_empty() {
            let now = seconds(SystemTime::now());
            memory.admissions.retain(|_, admission| admission.expires >= now);
            memory.records_until_rewrite = memory.admissions.len() + SPARE_RECORDS;
            records = HEADER.to_vec();
            memory.admissions.iter().for_each(|(token, admission)| encode(token, *admission, &mut records));
            drop(memory);
            let new = self.writer.put(&self.path, &records, File::sync_data)?;
            self.path.parent().map(sync_folder).transpose()?;
            *file = Some(new);
        }
        Ok(())
    }

    /// Writes what has changed, so that it survives a power cut too.
    pub(crate) fn sync(&self) -> io::Result<()> {
        self.write()?;
        let file = lock(&self.file).as_ref().map(File::try_clone).transpose()?;
        file.map_or(Ok(()), |file| file.sync_data())
    }
}

/// When the last of these records' tokens expires, in seconds since 1970.
pub(crate) fn last_expiry(records: &[u8]) -> u64 {
    records.as_chunks().0.iter().map(|record| decode(record).1.expires).max().unwrap_or(0)
}

fn encode(token: &TokenId, Admission { room, expires }: Admission, records: &mut Vec<u8>) {
    records.extend(token.iter().chain(&room.to_le_bytes()).chain(&expires.to_le_bytes()));
}

fn decode(record: &[u8; RECORD_BYTES]) -> (TokenId, Admission) {
    let number = |start: usize| u64::from_le_bytes(std::array::from_fn(|at| record[start + at]));
    (std::array::from_fn(|at| record[at]), Admission { room: number(32), expires: number(40) })
}

fn seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    use std::time::Duration;

    use super::*;

    fn tomorrow() -> SystemTime {
        SystemTime::now() + Duration::from_hours(24)
    }

    #[test]
    fn a_version_1_file_opens_even_if_its_tail_is_torn() {
        let data = tempfile::tempdir().unwrap();
        let file = [&b"ledger used tokens 1\n"[..], &[7; 32], &[5, 0, 0, 0, 0, 0, 0, 0], &[0x7f; 8], &[9; 20]].concat();
        fs::write(data.path().join("used-tokens"), file).unwrap();
        let open = || UsedTokens::open(data.path(), Writer::default()).unwrap();
        let tokens = open();
        tokens.add([8; 32], tomorrow(), 6);
        tokens.write().unwrap();
        let tokens = open();
        assert_eq!([None, Some(5), Some(6)].map(|room| tokens.is_spent(&[7; 32], room)), [true, false, true]);
        assert_eq!([None, Some(5), Some(6)].map(|room| tokens.is_spent(&[8; 32], room)), [true, true, false]);
    }

    #[test]
    fn expired_tokens_are_dropped_from_the_file_and_from_memory() {
        let data = tempfile::tempdir().unwrap();
        let tokens = UsedTokens::open(data.path(), Writer::default()).unwrap();
        tokens.add([0xff; 32], tomorrow(), 1);
        for number in 0..5_000u32 {
            tokens.add(std::array::from_fn(|at| number.to_le_bytes()[at % 4]), UNIX_EPOCH, 1);
            tokens.write().unwrap();
        }
        assert!(fs::metadata(&tokens.path).unwrap().len() < 1_100 * RECORD_BYTES as u64);
        assert!(lock(&tokens.memory).admissions.len() < 1_100 && tokens.is_spent(&[0xff; 32], None));
    }

    #[test]
    fn what_a_full_disk_refused_is_written_later() {
        let (data, is_full) = (tempfile::tempdir().unwrap(), Arc::new(AtomicBool::new(false)));
        let disk = is_full.clone();
        let writer = Writer(Arc::new(move |file, bytes| {
            (Writer::default().0)(file, &bytes[..if disk.load(Relaxed) { bytes.len() / 2 } else { bytes.len() }])?;
            if disk.load(Relaxed) { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
        }));
        let tokens = UsedTokens::open(data.path(), writer).unwrap();
        for (token, fails) in [(1, false), (2, true), (3, true), (4, false)] {
            is_full.store(fails, Relaxed);
            tokens.add([token; 32], tomorrow(), 1);
            assert_eq!(tokens.write().is_err(), fails);
        }
        let tokens = UsedTokens::open(data.path(), Writer::default()).unwrap();
        assert!((1..=4).all(|token| tokens.is_spent(&[token; 32], None)));
    }
}
