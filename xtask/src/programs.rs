//! Running other programs.

use std::env;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result, ensure};

pub fn is_installed(program: &str) -> bool {
    Command::new(program).arg("--version").output().is_ok_and(|output| output.status.success())
}

/// Lets the program write to the terminal.
pub fn status(command: &mut Command) -> Result<ExitStatus> {
    command.status().with_context(|| cannot_start(command))
}

/// Returns what the program prints. If it fails, that is part of the error.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| cannot_start(command))?;
    let [printed, complaints] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let program = command.get_program().display();
    ensure!(output.status.success(), "`{program}` failed ({})\n{}", output.status, (printed + complaints).trim_end());
    Ok(printed.into_owned())
}

/// Says that some tests lack their program, which in CI is a failure.
pub fn skip(what: &str, help: &str) -> Result<()> {
    ensure!(!env::var("CI").is_ok_and(|value| value == "true"), "{what} cannot run, and CI needs them\nhelp: {help}");
    eprintln!("{what} are skipped. To run them, {help}.");
    Ok(())
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start `{}`", command.get_program().display())
}
