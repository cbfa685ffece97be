//! FTP Task: sends, receives and deletes files, and makes and removes folders.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rowmill_diagnostic::{Diagnostic, Result, Severity};
use rowmill_files::Staged;
use rowmill_host::{Access, Host};
use rowmill_model::connections::Protocol;
use rowmill_model::tasks::{Ftp, FtpOperation, Location, LocationKind};
use rowmill_model::{Mask, Name, Outcome};

use super::Behaviour;
use crate::context::Context;
use crate::net::remote::Remote;
use crate::net::{self, Endpoint};

const WILDCARDS: [char; 2] = ['*', '?'];

/// A task with its paths worked out. Those that its operation lacks are empty.
struct Job<'a> {
    task: &'a Ftp,
    context: &'a Context,
    /// A file, or a folder.
    local: PathBuf,
    /// What chooses files in the folder `local`.
    local_mask: Option<String>,
    remote: String,
    /// The session, if it is not to open its own.
    server: Option<&'a Remote>,
}

impl Behaviour for Ftp {
    fn validate(&self, context: &Context) -> Result<()> {
        match self.operation.is_remote() {
            true => net::both(endpoint(&self.connection, context), Job::new(self, context)).map(drop),
            false => Job::new(self, context).map(drop),
        }
    }

    fn run(&self, context: &Context) -> Result<Outcome> {
        let job = Job::new(self, context)?;
        job.tolerate(job.run()).map(|()| Outcome::Success)
    }
}

/// Does a task's operation in a session that is open.
pub fn run_in(task: &Ftp, server: &Remote, context: &Context) -> Result<()> {
    Job { server: Some(server), ..Job::new(task, context)? }.run()
}

/// Makes a file of what `fetch` writes, once that is whole.
pub fn receive_as(target: &Path, overwrite: bool, fetch: impl FnOnce(File) -> Result<()>) -> Result<()> {
    if !overwrite && target.symlink_metadata().is_ok() {
        return Err(exists(target.display()));
    }
    let staged = Staged::beside(target).map_err(failed("write", target))?;
    fetch(staged.file().try_clone().map_err(failed("write", target))?)?;
    staged.file().sync_all().and_then(|()| staged.replace(target)).map_err(failed("write", target))
}

pub fn endpoint(connection: &Name, context: &Context) -> Result<Endpoint> {
    Endpoint::of(connection, &[Protocol::Ftp, Protocol::Sftp], context)
}

impl<'a> Job<'a> {
    fn new(task: &'a Ftp, context: &'a Context) -> Result<Self> {
        let path = |side: &str, setting: &Location| match net::resolve(setting, context)? {
            path if path.is_empty() => Err(Diagnostic::error("no-path", format!("the {side} path is empty"))),
            path => Ok(path),
        };
        let mut job =
            Self { task, context, local: PathBuf::new(), local_mask: None, remote: String::new(), server: None };
        if task.operation.is_remote() {
            job.remote = path("remote", &task.remote)?.replace('\\', "/");
        }
        if task.operation.is_local() {
            let local = path("local", &task.local)?;
            let (folder, name) = split(&local);
            job.local = match task.operation {
                FtpOperation::Send | FtpOperation::DeleteLocal if name.contains(WILDCARDS) => {
                    job.local_mask = Some(name.to_owned());
                    context.local_path(if folder.is_empty() { "." } else { folder }, Access::Other)?
                }
                // An earlier task may yet set the variable.
                FtpOperation::Send if task.local.kind != LocationKind::Variable => {
                    context.local_path(&local, Access::Read)?
                }
                FtpOperation::Receive | FtpOperation::MakeDirLocal => context.local_path(&local, Access::Write)?,
                _ => context.local_path(&local, Access::Other)?,
            };
        }
        Ok(job)
    }

    fn run(&self) -> Result<()> {
        let (local, may_exist) = (&self.local, self.task.overwrite);
        match self.task.operation {
            FtpOperation::Send => self.connected(|server| self.send(server)),
            FtpOperation::Receive => self.connected(|server| self.receive(server)),
            FtpOperation::DeleteRemote => self.connected(|server| {
                self.each(&self.remote_files(server)?, |name| server.delete(&self.remote_path(name)))
            }),
            FtpOperation::MakeDirRemote => self.connected(|server| server.create_folder(&self.remote, may_exist)),
            FtpOperation::RemoveDirRemote => self.connected(|server| server.remove_folder(&self.remote)),
            FtpOperation::DeleteLocal => {
                self.each(&self.local_files()?, |file| fs::remove_file(file).map_err(failed("delete", file)))
            }
            FtpOperation::MakeDirLocal if !may_exist && local.exists() => Err(exists(local.display())),
            FtpOperation::MakeDirLocal => fs::create_dir_all(local).map_err(failed("create", local)),
            FtpOperation::RemoveDirLocal => fs::remove_dir(local).map_err(failed("remove", local)),
        }
    }

    fn connected(&self, work: impl FnOnce(&Remote) -> Result<()>) -> Result<()> {
        if let Some(server) = self.server {
            return work(server);
        }
        let endpoint = endpoint(&self.task.connection, self.context)?;
        if self.task.ascii && endpoint.server.protocol == Protocol::Sftp {
            self.context.warn(Diagnostic::warning("no-ascii", "SFTP has no ASCII mode, so line ends stay as they are"));
        }
        let server = Remote::connect(endpoint, self.task.ascii)?;
        work(&server).map(|()| server.close())
    }

    /// Makes a warning of a failure that is not to stop the task.
    fn tolerate(&self, result: Result<()>) -> Result<()> {
        match result {
            Err(mut problem) if !self.task.stop_on_failure => {
                self.context.cancellation.check()?;
                problem.severity = Severity::Warning;
                self.context.warn(problem);
                Ok(())
            }
            result => result,
        }
    }

    fn each<T>(&self, files: &[T], work: impl Fn(&T) -> Result<()>) -> Result<()> {
        files.iter().try_for_each(|file| self.context.cancellation.check().and_then(|()| self.tolerate(work(file))))
    }

    fn send(&self, server: &Remote) -> Result<()> {
        let files = self.local_files()?;
        // A drop folder may forbid listing, so it is listed only if it must be.
        let taken = if self.task.overwrite { Vec::new() } else { server.files(&self.remote, |_| true)? };
        self.each(&files, |file| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let target = format!("{}/{name}", self.remote.trim_end_matches('/'));
            if taken.iter().any(|other| *other == name) {
                return Err(exists(format_args!("{target} on the server")));
            }
            // A folder can be opened, and would fail only after the remote file had been emptied.
            let opened = if file.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { File::open(file) };
            server.put(&target, opened.map_err(failed("read", file))?)
        })
    }

    fn receive(&self, server: &Remote) -> Result<()> {
        if !self.local.is_dir() {
            let problem = Diagnostic::error("not-found", format!("{} is not a folder", self.local.display()));
            return Err(problem.help("files are received into a folder that exists, under their own names"));
        }
        self.each(&self.remote_files(server)?, |name| {
            receive_as(&self.local.join(name), self.task.overwrite, |file| server.get(&self.remote_path(name), file))
        })
    }

    fn local_files(&self) -> Result<Vec<PathBuf>> {
        let Some(written) = &self.local_mask else { return Ok(vec![self.local.clone()]) };
        let (mask, mut files) = (mask(written), Vec::new());
        for entry in fs::read_dir(&self.local).map_err(failed("list", &self.local))? {
            let entry = entry.map_err(failed("list", &self.local))?;
            if mask.matches(&entry.file_name().to_string_lossy()) && entry.path().is_file() {
                files.push(entry.path());
            }
        }
        files.sort();
        if files.is_empty() { Err(no_match(self.local.join(written).display())) } else { Ok(files) }
    }

    /// The names of the files that the remote path stands for. None of them can lead out of a folder.
    fn remote_files(&self, server: &Remote) -> Result<Vec<String>> {
        let names = match split(&self.remote) {
            (folder, written) if written.contains(WILDCARDS) => {
                let mask = mask(written);
                server.files(folder, move |name| mask.matches(name))?
            }
            (_, name) => vec![name.to_owned()],
        };
        match names.iter().find(|name| !is_plain(name)) {
            Some(name) => Err(Diagnostic::error("bad-name", format!("{name:?} is not the plain name of a file"))
                .help("end the remote path with a name or a mask, as in /out/*.csv, that finds only plain names")),
            None if names.is_empty() => Err(no_match(format_args!("{} on the server", self.remote))),
            None => Ok(names),
        }
    }

    fn remote_path(&self, name: &str) -> String {
        format!("{}{name}", split(&self.remote).0)
    }
}

/// A path's folder with its last separator, and its name.
fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind(['/', '\\']).map_or(0, |separator| separator + 1))
}

/// As on Windows, `*.*` is every file. But `*.xls` does not find `.xlsx`, since a mask may delete.
fn mask(written: &str) -> Mask {
    Mask::written(written)
}

pub fn is_plain(name: &str) -> bool {
    let is_special = |c: char| c.is_control() || matches!(c, '/' | '\\') || (cfg!(windows) && c == ':');
    !name.trim_matches(['.', ' ']).is_empty() && !name.contains(is_special)
}

fn failed(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Diagnostic {
    move |error| Diagnostic::io(action, path, &error)
}

fn exists(what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("exists", format!("{what} already exists"))
        .help("set `overwrite` (OverwriteDestination) to allow that")
}

fn no_match(mask: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("not-found", format!("no file matches {mask}"))
}
