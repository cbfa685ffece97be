//! A run of the binary that the system ends if it takes too much memory or processor time.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;

use tempfile::TempDir;

use crate::support::{self, Ended};

/// All that the process may make writable, its stacks included.
const MEMORY: libc::rlim_t = 768 << 20;
const PROCESSOR_SECONDS: libc::rlim_t = 20;

pub struct Attempt {
    folder: TempDir,
    arguments: &'static str,
}

impl Attempt {
    pub fn of(arguments: &'static str) -> Self {
        Self { folder: TempDir::new().expect("a temporary folder can be made"), arguments }
    }

    pub fn file(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        fs::write(self.folder.path().join(name), bytes).expect("a file can be written");
        self
    }

    /// Fills a file up to this length with zeros, which take no room on the disk.
    pub fn zeros(self, name: &str, len: u64) -> Self {
        let file = File::options().append(true).create(true).open(self.folder.path().join(name));
        file.and_then(|file| file.set_len(len)).expect("a file can be extended");
        self
    }

    pub fn expect_refusal(self, said: &str) {
        let Ended { code, stderr, .. } = self.run();
        assert!(code != 0 && stderr.contains(said), "it exits with {code}, and does not say `{said}`:\n{stderr:.2000}");
    }

    pub fn succeeds(self) {
        let Ended { code, stderr, .. } = self.run();
        assert_eq!(code, 0, "{stderr:.2000}");
    }

    fn run(self) -> Ended {
        let mut arguments = Vec::from_iter(self.arguments.split(' '));
        // The memory in flight grows with the threads, and so would differ between machines.
        if arguments[0] == "run" && !arguments.contains(&"--threads") {
            arguments.extend(["--threads", "2"]);
        }
        let cap = || {
            for (resource, most) in [(libc::RLIMIT_DATA, MEMORY), (libc::RLIMIT_CPU, PROCESSOR_SECONDS)] {
                // SAFETY: the limit outlives the call.
                if unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most }) } != 0 {
                    return Err(std::io::Error::last_os_error());
                }
            }
            Ok(())
        };
        let mut command = support::command(self.folder.path(), &arguments);
        // SAFETY: between the fork and the exec, `cap` takes no lock and allocates nothing.
        support::finish(unsafe { command.pre_exec(cap) }.spawn().expect("rowmill starts"))
    }
}
