//! Shaders are verified in child processes, so that a driver which crashes or hangs costs only one verdict.
//!
//! A worker is this same command with `--worker`. It reads the number of an entry point from each line of
//! its input, and answers with a line of JSON.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::report::{Failure, Result, print};

/// What came of one entry point, in words.
#[derive(Serialize, Deserialize)]
pub enum Report {
    Passed { is_trivial: bool, was_retried: bool },
    Inconclusive(String),
    Failed { cause: String, differences: Option<String> },
}

/// The child's side.
pub fn serve(mut answer: impl FnMut(usize) -> Report) -> Result {
    for line in io::stdin().lines().map_while(io::Result::ok) {
        let number =
            line.parse().map_err(|_| Failure::Usage("a worker reads numbers".to_owned()))?;
        let report = serde_json::to_string(&answer(number)).unwrap_or_default();
        print(format!("\n{report}\n").as_bytes())?;
    }
    Ok(())
}

/// The parent's side. The child starts when it is first needed, and anew after it has died.
#[derive(Default)]
pub struct Worker(Option<(Child, Receiver<Report>)>);

impl Worker {
    /// An error says how the child ended.
    pub fn ask(&mut self, number: usize, patience: Duration) -> io::Result<Report> {
        let (child, answers) = match &mut self.0 {
            Some(running) => running,
            none => none.insert(start()?),
        };
        // A child that has died is noticed by the end of its answers.
        _ = child.stdin.iter_mut().try_for_each(|input| writeln!(input, "{number}"));
        let is_late = match answers.recv_timeout(patience) {
            Ok(report) => return Ok(report),
            Err(error) => error == RecvTimeoutError::Timeout,
        };
        if is_late {
            child.kill()?;
        }
        let status = child.wait();
        self.0 = None;
        if is_late {
            return Ok(Report::Inconclusive(format!("it took more than {patience:?}")));
        }
        Err(io::Error::other(status?.to_string()))
    }
}

fn start() -> io::Result<(Child, Receiver<Report>)> {
    let mut child = Command::new(std::env::current_exe()?)
        .args(["verify", "--worker"])
        .args(std::env::args_os().skip(2))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let output = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
    let (sender, answers) = mpsc::channel();
    thread::spawn(move || {
        // Drivers may print lines of their own.
        let lines = output.split(b'\n').map_while(io::Result::ok);
        lines
            .filter_map(|line| serde_json::from_slice(&line).ok())
            .try_for_each(|report| sender.send(report))
    });
    Ok((child, answers))
}

impl Drop for Worker {
    /// Waiting closes its input, which ends it.
    fn drop(&mut self) {
        if let Some((child, _)) = &mut self.0 {
            _ = child.wait();
        }
    }
}
