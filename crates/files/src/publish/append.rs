//! Adds staged bytes to the end of a file, all or nothing.
//!
//! A journal in the hidden folder holds the file's length before and after. If the run is killed between them, the
//! next append finds the journal and cuts the file back.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rowmill_host::{Growth, Host};
use rowmill_model::connections::Codec;

use super::staging::{folder_of, sync_folder};
use crate::{compression, local};

/// How new bytes are joined to a file that has some already.
#[derive(Debug, Clone, Default)]
pub struct Seam {
    /// The bytes at the start that only a new file gets, such as a byte-order mark.
    pub skip: usize,
    /// What ends a row.
    pub row_end: Vec<u8>,
    /// What a file ends with if its last row is finished. Any line end will do where rows are lines.
    pub finished: Vec<u8>,
    /// How the file is compressed. `skip` counts stored bytes, and the two ends are text.
    pub codec: Option<Codec>,
}

impl Seam {
    /// What must come first, so that the new rows do not run on from the old, and how many new bytes are left out.
    pub fn join(&self, file: &File, path: &Path) -> io::Result<(Vec<u8>, usize)> {
        let (len, tail) = self.end_of(file, path)?;
        let bridge = match self.codec {
            _ if len == 0 => return Ok((Vec::new(), 0)),
            _ if tail == self.finished => Vec::new(),
            Some(codec) => compression::member(codec, &self.row_end)?,
            None => self.row_end.clone(),
        };
        Ok((bridge, self.skip))
    }

    /// The length of a file's text, and its last bytes. A compressed file is read whole, since rows added to a
    /// damaged one could never be read.
    fn end_of(&self, mut file: &File, path: &Path) -> io::Result<(u64, Vec<u8>)> {
        let (mut len, mut tail) = (file.metadata()?.len(), Vec::new());
        let Some(codec) = self.codec.filter(|_| len > 0) else {
            tail.resize(len.min(self.finished.len() as u64) as usize, 0);
            let start = len - tail.len() as u64;
            return local::read_at(file, &mut tail, start).map(|()| (len, tail));
        };
        file.rewind()?;
        let mut text = compression::decoder(codec, file, path)?;
        len = 0;
        while let read @ 1.. = text.by_ref().take(256 << 10).read_to_end(&mut tail)? {
            len += read as u64;
            tail.drain(..tail.len().saturating_sub(self.finished.len()));
        }
        Ok((len, tail))
    }
}

fn journal_of(target: &Path) -> PathBuf {
    folder_of(target).join(target.file_name().unwrap_or_default())
}

/// Drops the journal of a file that is about to be replaced.
pub fn forget(target: &Path) -> io::Result<()> {
    fs::remove_file(journal_of(target))
        .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Tells the runtime of an append before it happens.
pub fn telling(host: &dyn Host, target: &Path) -> impl FnOnce(Growth) -> io::Result<()> {
    |growth| host.before_append(target, growth).map_err(|problem| io::Error::other(problem.message.clone()))
}

/// Takes back an append that grew a file, or was about to.
/// Returns false, and leaves the file alone, if something else has changed it since.
pub fn undo_append(target: &Path, Growth { from, to, mark }: Growth) -> io::Result<bool> {
    let file = match File::options().read(true).write(true).open(target) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(from == 0),
        file => file?,
    };
    let _ = file.lock();
    recover(&file, target)?;
    let length = file.metadata()?.len();
    // Another run may have added just as many bytes.
    let found = (length == to).then(|| last_bytes(&file, from..to).map(|bytes| hash(&bytes))).transpose()?;
    let is_ours = found.is_some_and(|found| mark.is_none_or(|mark| mark == found));
    if is_ours {
        file.set_len(from)?;
        file.sync_all()?;
    }
    Ok(length == from || is_ours)
}

/// Tells `announce` first. Returns whether the file's last line had to be finished.
pub fn append(
    staged: &File,
    target: &Path,
    seam: &Seam,
    announce: impl FnOnce(Growth) -> io::Result<()>,
) -> io::Result<bool> {
    let mut file = File::options().read(true).write(true).create(true).truncate(false).open(target)?;
    // Appends from other runs wait here. Where there are no locks, they are not kept apart.
    let _ = file.lock();
    recover(&file, target)?;
    let before = file.metadata()?.len();
    let (bridge, skip) = seam.join(&file, target).map(|(bridge, skip)| (bridge, skip as u64))?;
    let added = staged.metadata()?.len() - skip;
    if added == 0 {
        return Ok(false);
    }
    let after = before + bridge.len() as u64 + added;
    let end = [&bridge[..], &last_bytes(staged, skip..skip + added)?].concat();
    announce(Growth { from: before, to: after, mark: Some(hash(&end[end.len().saturating_sub(SAMPLE_BYTES)..])) })?;
    let mut copy = || {
        let mut journal = File::create(journal_of(target))?;
        journal.write_all(format!("1 {before} {after} {}\n", fingerprint(&file, before)?).as_bytes())?;
        journal.sync_all()?;
        sync_folder(&folder_of(target))?;
        let mut source = staged;
        source.seek(SeekFrom::Start(skip))?;
        file.seek(SeekFrom::Start(before))?;
        file.write_all(&bridge)?;
        io::copy(&mut source, &mut file)?;
        file.sync_all()
    };
    let copied = copy();
    if copied.is_err() {
        file.set_len(before)?;
    }
    forget(target)?;
    sync_folder(&folder_of(target))?;
    copied.and_then(|()| target.parent().map_or(Ok(()), sync_folder)).map(|()| !bridge.is_empty())
}

/// Cuts off what a killed append left, unless the file has since been replaced or has grown past that append.
pub fn recover(file: &File, target: &Path) -> io::Result<()> {
    if let Some(added) = unfinished(file, target)? {
        file.set_len(added.start)?;
    }
    forget(target)
}

/// The length that a file had before an append which has added only a part of its bytes, if there is one.
pub fn half_appended(path: &Path) -> Option<u64> {
    let target = path.canonicalize().ok().filter(|target| journal_of(target).exists())?;
    let file = File::open(&target).ok()?;
    let (added, length) = (unfinished(&file, &target).ok()??, file.metadata().ok()?.len());
    (added.start < length && length < added.end).then_some(added.start)
}

/// Where the bytes of an append go that is under way in this file, or was killed.
fn unfinished(file: &File, target: &Path) -> io::Result<Option<Range<u64>>> {
    Ok(match read_journal(&journal_of(target))? {
        Some([before, after, print])
            if (before..=after).contains(&file.metadata()?.len()) && fingerprint(file, before)? == print =>
        {
            Some(before..after)
        }
        _ => None,
    })
}

/// The lengths before and after, and the file's fingerprint.
fn read_journal(journal: &Path) -> io::Result<Option<[u64; 3]>> {
    let mut text = String::new();
    match File::open(journal).and_then(|file| file.take(128).read_to_string(&mut text)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read?,
    };
    let numbers: Vec<u64> = text.split_whitespace().map_while(|word| word.parse().ok()).collect();
    Ok(if let [1, before, after, print] = numbers[..] { Some([before, after, print]) } else { None })
}

/// Whether this file in a hidden folder is the journal of one that is gone, and so will never be needed.
pub fn is_orphan(journal: &Path) -> bool {
    let target = journal.parent().zip(journal.file_name()).map(|(folder, name)| folder.with_file_name(name));
    target.is_some_and(|target| matches!(target.try_exists(), Ok(false)))
        && matches!(read_journal(journal), Ok(Some(_)))
}

/// Tells this file from one that has taken its name: a hash of its identity and of the bytes before `end`.
fn fingerprint(file: &File, end: u64) -> io::Result<u64> {
    let mut bytes = last_bytes(file, 0..end)?;
    let born = file.metadata()?.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    bytes.extend(born.unwrap_or_default().as_nanos().to_le_bytes());
    Ok(hash(&bytes))
}

/// How much of the end of some bytes stands for all of them.
const SAMPLE_BYTES: usize = 4096;

fn last_bytes(file: &File, range: Range<u64>) -> io::Result<Vec<u8>> {
    let count = range.end.saturating_sub(range.start).min(SAMPLE_BYTES as u64);
    let mut bytes = vec![0; count as usize];
    local::read_at(file, &mut bytes, range.end - count).map(|()| bytes)
}

/// FNV-1a, which is the same in every version.
fn hash(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

#[cfg(test)]
mod tests {
    use super::super::staging::Staged;
    use super::*;

    /// A file `old\n` that an append of ten bytes was killed in, after writing `partial`.
    fn interrupted(folder: &Path, partial: &str) -> PathBuf {
        let target = folder.join("log.csv");
        fs::write(&target, format!("old\n{partial}")).unwrap();
        fs::create_dir(folder_of(&target)).unwrap();
        let print = fingerprint(&File::open(&target).unwrap(), 4).unwrap();
        fs::write(journal_of(&target), format!("1 4 14 {print}\n")).unwrap();
        target
    }

    fn append_new(target: &Path) -> String {
        let staged = Staged::beside(target).unwrap();
        staged.file().write_all(b"new\n").unwrap();
        append(staged.file(), target, &Seam::default(), |_| Ok(())).unwrap();
        drop(staged);
        assert!(!folder_of(target).exists());
        fs::read_to_string(target).unwrap()
    }

    #[test]
    fn the_next_append_cuts_off_what_a_killed_one_left() {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(append_new(&interrupted(folder.path(), "half a")), "old\nnew\n");
    }

    #[test]
    fn a_reader_is_told_of_a_part_of_an_append_and_not_of_none_or_all() {
        for (partial, whole) in [("", None), ("half a", Some(4)), ("ten bytes\n", None)] {
            let folder = tempfile::tempdir().unwrap();
            assert_eq!(half_appended(&interrupted(folder.path(), partial)), whole);
        }
    }

    #[test]
    fn a_file_that_others_have_changed_since_is_not_cut() {
        let folder = tempfile::tempdir().unwrap();
        let target = interrupted(folder.path(), "");
        fs::write(&target, "another file\n").unwrap();
        assert_eq!(append_new(&target), "another file\nnew\n");
    }
}
