//! Shaders are verified in child processes, so that a driver which crashes costs only one verdict.
//!
//! A worker is this same command with `--worker`. It reads the number of an entry point from each line of
//! its input, and answers with a line of JSON.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde::{Deserialize, Serialize};

use crate::report::{Failure, Result, print};

/// What came of one entry point, in words.
#[derive(Serialize, Deserialize)]
pub enum Report {
    Passed { is_trivial: bool },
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
pub struct Worker(Option<(Child, BufReader<ChildStdout>)>);

impl Worker {
    /// An error says how the child ended.
    pub fn ask(&mut self, number: usize) -> io::Result<Report> {
        let (child, answers) = match &mut self.0 {
            Some(running) => running,
            none => none.insert(start()?),
        };
        let asked = child.stdin.iter_mut().try_for_each(|input| writeln!(input, "{number}"));
        // Drivers may print lines of their own.
        let mut lines = answers.split(b'\n').map_while(io::Result::ok);
        let answer =
            asked.ok().and_then(|()| lines.find_map(|line| serde_json::from_slice(&line).ok()));
        if let Some(report) = answer {
            return Ok(report);
        }
        let status = child.wait();
        self.0 = None;
        Err(io::Error::other(status?.to_string()))
    }
}

fn start() -> io::Result<(Child, BufReader<ChildStdout>)> {
    let mut child = Command::new(std::env::current_exe()?)
        .args(["verify", "--worker"])
        .args(std::env::args_os().skip(2))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let answers = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
    Ok((child, BufReader::new(answers)))
}

impl Drop for Worker {
    /// Waiting closes its input, which ends it.
    fn drop(&mut self) {
        if let Some((child, _)) = &mut self.0 {
            _ = child.wait();
        }
    }
}
