//! The two ways to run a program that `xshell` lacks: line by line, and against the clock.

use std::io::{self, BufRead, BufReader, Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use wait_timeout::ChildExt;

fn cannot_run(command: &Command) -> String {
    format!("cannot run {}", command.get_program().display())
}

/// Hands each line of standard output and standard error to `on_line` as it is printed.
pub fn stream(command: impl Into<Command>, mut on_line: impl FnMut(&str)) -> Result<ExitStatus> {
    let mut command = command.into();
    let (reader, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let mut child = command.spawn().with_context(|| cannot_run(&command))?;
    // The command holds the pipe's writing end, and reading only ends once that is closed.
    drop(command);
    for line in BufReader::new(reader).split(b'\n') {
        on_line(&String::from_utf8_lossy(&line?));
    }
    Ok(child.wait()?)
}

pub struct Finished {
    /// Standard output and standard error together.
    pub output: String,
    /// Why the run failed, if it did.
    pub failure: Option<String>,
}

/// Runs a program that might hang, and ends it after `limit`.
pub fn run_within(command: impl Into<Command>, limit: Duration) -> Result<Finished> {
    let mut command = command.into();
    let mut log = tempfile::tempfile().context("cannot create a temporary file")?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    let mut child = command.spawn().with_context(|| cannot_run(&command))?;
    let failure = match child.wait_timeout(limit)? {
        Some(status) => (!status.success()).then(|| status.to_string()),
        None => {
            child.kill()?;
            child.wait()?;
            Some(format!("no end after {} s", limit.as_secs()))
        }
    };
    let mut bytes = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut bytes)?;
    Ok(Finished { output: String::from_utf8_lossy_owned(bytes), failure })
}
