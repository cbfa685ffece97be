//! The files of a server, whichever protocol reaches them.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::Result;
use rowmill_model::connections::Protocol;

use super::{Endpoint, Reply, ftp, sftp};

const BLOCK: usize = 256 << 10;

/// A session that is logged in. Paths have `/` between their parts, and no control character.
pub(super) trait Session: Send {
    /// The names in a folder that are `wanted` and are of `folders`, or else of files, as the server gives them.
    fn entries(&mut self, folder: &str, folders: bool, wanted: &dyn Fn(&str) -> bool) -> Reply<Vec<String>>;
    fn is_folder(&mut self, path: &str) -> Reply<bool>;
    /// The path of a folder from the server's root.
    fn whole_path(&mut self, folder: &str) -> Reply<String>;
    /// Hands a file's contents to `take`, and fails unless the server confirms that they were whole.
    fn get(&mut self, path: &str, take: &mut dyn FnMut(&mut dyn Read) -> io::Result<u64>) -> Reply<()>;
    fn put(&mut self, path: &str, contents: &mut dyn Read) -> Reply<()>;
    fn rename(&mut self, from: &str, to: &str) -> Reply<()>;
    fn delete(&mut self, path: &str) -> Reply<()>;
    fn create_folder(&mut self, path: &str) -> Reply<()>;
    fn remove_folder(&mut self, path: &str) -> Reply<()>;
    fn close(&mut self) -> Reply<()>;
}

/// A session whose every operation can be cancelled. After one has failed, the next logs in again.
pub struct Remote {
    endpoint: Endpoint,
    ascii: bool,
    /// None after a failure, since an answer that comes late would be taken for that of the next operation.
    session: Arc<Mutex<Option<Box<dyn Session>>>>,
}

impl Remote {
    pub fn connect(endpoint: Endpoint, ascii: bool) -> Result<Self> {
        let session = endpoint.exchange("log in", move |endpoint| log_in(endpoint, ascii))?;
        Ok(Self { endpoint, ascii, session: Arc::new(Mutex::new(Some(session))) })
    }

    fn call<T: Send + 'static>(
        &self,
        verb: &str,
        path: &str,
        work: impl FnOnce(&mut dyn Session, &str, &Endpoint) -> Reply<T> + Send + 'static,
    ) -> Result<T> {
        let (session, action, path) = (self.session.clone(), format!("{verb} {path:?}"), path.to_owned());
        let ascii = self.ascii;
        self.endpoint.exchange(&action, move |endpoint| {
            // A line break would end an FTP command, and begin another.
            if path.contains(char::is_control) {
                return Err("the path has a control character".into());
            }
            let mut kept = session.lock();
            let mut session = kept.take().map_or_else(|| log_in(endpoint, ascii), Ok)?;
            let outcome = work(&mut *session, &path, endpoint)?;
            *kept = Some(session);
            Ok(outcome)
        })
    }

    /// The names of the files in a folder that are `wanted`, in order. They are not to be trusted.
    pub fn files(&self, folder: &str, wanted: impl Fn(&str) -> bool + Send + 'static) -> Result<Vec<String>> {
        let folder = if folder.is_empty() { "." } else { folder };
        let mut names = self.call("list", folder, move |session, folder, _| session.entries(folder, false, &wanted))?;
        names.sort();
        Ok(names)
    }

    /// The same for all the folders in a folder.
    pub fn folders(&self, folder: &str) -> Result<Vec<String>> {
        let (folder, is_inside) =
            (if folder.is_empty() { "." } else { folder }, |name: &str| !matches!(name, "." | ".."));
        let mut names =
            self.call("list", folder, move |session, folder, _| session.entries(folder, true, &is_inside))?;
        names.sort();
        Ok(names)
    }

    /// The path from the server's root of a folder that must exist.
    pub fn whole_path(&self, folder: &str) -> Result<String> {
        self.call("enter", folder, |session, folder, _| match session.is_folder(folder)? {
            true => session.whole_path(folder),
            false => Err("there is no such folder".into()),
        })
    }

    pub fn get(&self, path: &str, mut file: File) -> Result<()> {
        self.call("receive", path, move |session, path, endpoint| {
            session.get(path, &mut |contents| io::copy(&mut watched(contents, endpoint), &mut file))
        })
    }

    /// Sends a file, which has a hidden name until it is whole. Sending it again replaces what a killed run left.
    pub fn put(&self, path: &str, file: File) -> Result<()> {
        self.call("send", path, move |session, path, endpoint| {
            let contents = &mut watched(file, endpoint);
            if endpoint.server.direct {
                return session.put(path, contents);
            }
            let part = hidden(path, "part");
            let sent = session.put(&part, contents).and_then(|()| replace(session, &part, path));
            sent.map_err(|cause| {
                _ = session.delete(&part);
                format!("{cause} (if the server forbids renaming or hidden names, set the option `direct=true`)").into()
            })
        })
    }

    pub fn delete(&self, path: &str) -> Result<()> {
        self.call("delete", path, |session, path, _| session.delete(path))
    }

    pub fn create_folder(&self, path: &str, may_exist: bool) -> Result<()> {
        self.call("create the folder", path, move |session, path, _| {
            if may_exist && session.is_folder(path)? { Ok(()) } else { session.create_folder(path) }
        })
    }

    pub fn remove_folder(&self, path: &str) -> Result<()> {
        self.call("remove the folder", path, |session, path, _| session.remove_folder(path))
    }

    /// Logs out. The work is done, so a failure is of no interest.
    pub fn close(self) {
        _ = self
            .endpoint
            .exchange("log out", move |_| self.session.lock().take().map_or(Ok(()), |mut own| own.close()));
    }
}

fn log_in(endpoint: &Endpoint, ascii: bool) -> Reply<Box<dyn Session>> {
    match endpoint.server.protocol {
        Protocol::Sftp => sftp::connect(endpoint),
        _ => ftp::connect(endpoint, ascii),
    }
}

/// A name beside `path` that a mask for its extension does not find.
fn hidden(path: &str, suffix: &str) -> String {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |separator| separator + 1));
    format!("{folder}.{name}.{suffix}")
}

/// Renames a file. Many servers will not do so over another, which is then moved aside until the new one is in place.
fn replace(session: &mut dyn Session, from: &str, to: &str) -> Reply<()> {
    let Err(refusal) = session.rename(from, to) else { return Ok(()) };
    let old = hidden(to, "old");
    _ = session.delete(&old);
    if session.is_folder(to)? || session.rename(to, &old).is_err() {
        return Err(refusal);
    }
    match session.rename(from, to) {
        Ok(()) => session.delete(&old),
        refused => session.rename(&old, to).and(refused),
    }
}

/// Contents that break off when the task is cancelled.
struct Watched<'a, R>(R, &'a Endpoint);

fn watched<R: Read>(contents: R, endpoint: &Endpoint) -> BufReader<Watched<'_, R>> {
    BufReader::with_capacity(BLOCK, Watched(contents, endpoint))
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.go_on()?;
        self.0.read(buffer)
    }
}
