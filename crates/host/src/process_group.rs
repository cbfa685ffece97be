//! A program and the processes that it starts, which end together.

use std::io;
use std::process::{Child, Command};

/// Starts a program in a process group of its own. On Linux a `tied` one dies with the thread that calls this.
#[cfg(unix)]
pub fn spawn(command: &mut Command, tied: bool) -> io::Result<Child> {
    use std::os::unix::process::CommandExt;
    if tied {
        #[cfg(target_os = "linux")]
        {
            let parent = std::process::id();
            let tie = move || {
                // SAFETY: this option of `prctl` takes one number, and reads no memory.
                unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) };
                // The parent may have died just before.
                (std::os::unix::process::parent_id() == parent).then_some(()).ok_or(io::ErrorKind::Interrupted.into())
            };
            // SAFETY: `tie` only makes system calls. It takes no lock and does not allocate.
            unsafe { command.pre_exec(tie) };
        }
    }
    command.process_group(0).spawn()
}

/// Ends a program's whole group if this process dies, in whatever way. Dropping it leaves the group alone.
pub struct Guard(Option<Child>);

impl Guard {
    /// It is a shell in the group, which waits for the end of a pipe that only this process holds.
    /// Without a shell there is no guard.
    #[cfg(unix)]
    pub fn over(program: &Child) -> Self {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "trap '' HUP INT TERM; read -r line; kill -KILL 0"]).env_clear();
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Self(shell.process_group(program.id().cast_signed()).spawn().ok())
    }

    /// There are no groups.
    #[cfg(windows)]
    pub fn over(_program: &Child) -> Self {
        Self(None)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if let Some(shell) = &mut self.0 {
            let _ = shell.kill().and_then(|()| shell.wait());
        }
    }
}

/// Whether the program has exited. It is not reaped, so no other group can get its number before [`stop`] uses it.
#[cfg(unix)]
pub fn has_exited(child: &mut Child) -> bool {
    // SAFETY: all zeros is a valid `siginfo_t`, and `waitid` writes to nothing else.
    unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        let options = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
        libc::waitid(libc::P_PID, child.id(), &raw mut info, options) != 0 || info.si_signo != 0
    }
}

/// Asks the whole group to end, or with `force` ends it.
#[cfg(unix)]
pub fn stop(child: &mut Child, force: bool) {
    // SAFETY: `killpg` reads no memory.
    unsafe { libc::killpg(child.id().cast_signed(), if force { libc::SIGKILL } else { libc::SIGTERM }) };
}

/// Starts a program.
#[cfg(windows)]
pub fn spawn(command: &mut Command, _tied: bool) -> io::Result<Child> {
    command.spawn()
}

/// Whether the program has exited.
#[cfg(windows)]
pub fn has_exited(child: &mut Child) -> bool {
    !matches!(child.try_wait(), Ok(None))
}

/// Ends the program.
#[cfg(windows)]
pub fn stop(child: &mut Child, _force: bool) {
    let _ = child.kill();
}
