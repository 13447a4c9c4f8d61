//! A server's process, which ends with `lsc`, and so does everything that it started.
//!
//! On Unix it runs in a process group of its own, where a terminal's Ctrl-C cannot stop it in the middle of a write.
//! The group is led by a small shell that holds a pipe from `lsc`. However `lsc` ends, that pipe closes, and the shell
//! ends the group.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::live::secrets::Secrets;

/// How long a server has to end once its input is closed, and again once it is told to.
const GRACE_PERIOD: Duration = Duration::from_secs(2);
/// A line from `lsc` ends a grace period. If `lsc` has died, the shell times the period itself.
#[cfg(unix)]
const WATCHDOG: &str = "trap '' HUP INT TERM; read _ || sleep 2; kill -TERM 0; read _ || sleep 2; kill -KILL 0";
const KEPT_BYTES: usize = 64 << 10;
const SHOWN_CHARACTERS: usize = 1_500;

#[derive(Debug)]
pub(super) struct Process {
    child: Child,
    watchdog: Option<Child>,
    /// The last bytes of the server's standard error.
    log: Arc<Mutex<VecDeque<u8>>>,
    /// This thread ends once the server and all its descendants have closed standard error.
    listener: JoinHandle<()>,
    secrets: Secrets,
}

impl Process {
    pub(super) fn start(mut command: Command, secrets: Secrets) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        let (mut errors, to_errors) = io::pipe()?;
        let log = Arc::<Mutex<VecDeque<u8>>>::default();
        let kept = log.clone();
        let listener = thread::Builder::new().spawn(move || {
            let mut chunk = [0; 8 << 10];
            while let Ok(size @ 1..) = errors.read(&mut chunk) {
                let mut kept = kept.lock();
                kept.extend(&chunk[..size]);
                let excess = kept.len().saturating_sub(KEPT_BYTES);
                kept.drain(..excess);
            }
        })?;
        let mut watchdog = start_process_group(&mut command)?;
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(to_errors).spawn();
        let mut child = spawned.inspect_err(|_| watchdog.iter_mut().for_each(end))?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok((Self { child, watchdog, log, listener, secrets }, input, output))
    }

    pub(super) fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// The exit status, if there is one, and the end of standard error, as the tail of an error message.
    pub(super) fn exit_details(&mut self) -> String {
        self.wait(GRACE_PERIOD / 4);
        let ended = self.child.try_wait().ok().flatten().map(|status| format!("; it ended with {status}"));
        let bytes: Vec<u8> = self.log.lock().iter().copied().collect();
        // Secrets are hidden before the cut, which could leave half of one.
        let log = self.secrets.redact(String::from_utf8_lossy(&bytes).into_owned());
        let start = log.char_indices().nth_back(SHOWN_CHARACTERS).map_or(0, |(at, _)| at);
        let lines: Vec<&str> = log[start..].lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let printed = (!lines.is_empty()).then(|| format!("; it printed:\n{}", lines.join("\n")));
        ended.into_iter().chain(printed).collect()
    }

    fn wait(&mut self, timeout: Duration) {
        let deadline = Instant::now() + timeout;
        while (self.is_running() || !self.listener.is_finished()) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(2));
        }
    }
}

/// The server's input is already closed, which is how MCP asks a server to exit.
impl Drop for Process {
    fn drop(&mut self) {
        for _ in ["terminate", "kill"] {
            self.wait(GRACE_PERIOD);
            if let Some(orders) = self.watchdog.as_mut().and_then(|watchdog| watchdog.stdin.as_mut()) {
                // If the watchdog is gone, the server itself is still ended below.
                let _ = writeln!(orders);
            }
        }
        let _ = self.watchdog.as_mut().map(Child::wait);
        end(&mut self.child);
    }
}

/// It fails only for a process that has ended already.
fn end(child: &mut Child) {
    let _ = child.kill().and_then(|()| child.wait());
}

/// Puts the command in a new process group, and gives the shell that watches over the group.
#[cfg(unix)]
fn start_process_group(command: &mut Command) -> io::Result<Option<Child>> {
    use std::os::unix::process::CommandExt;
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", WATCHDOG]).env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).process_group(0);
    let watchdog = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let watchdog =
        watchdog.map_err(|error| io::Error::other(format!("/bin/sh, which watches over it, failed: {error}")))?;
    command.process_group(watchdog.id().cast_signed());
    Ok(Some(watchdog))
}

#[cfg(windows)]
fn start_process_group(command: &mut Command) -> io::Result<Option<Child>> {
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
    Ok(None)
}
