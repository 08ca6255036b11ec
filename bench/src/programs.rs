//! Timing whole programs.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

pub struct Ended {
    pub seconds: f64,
    pub out: String,
    err: String,
}

pub fn time(command: &mut Command) -> Result<Ended> {
    let (started, name) = (Instant::now(), command.get_program().display().to_string());
    let output = command.output().with_context(|| format!("cannot start {name}"))?;
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    ensure!(output.status.success(), "{name} failed:\n{out}\n{err}");
    Ok(Ended { seconds: started.elapsed().as_secs_f64(), out, err })
}

/// Runs one load in the program that is built beside this one.
pub fn pipeline(url: &str, load: &str) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?.with_file_name("pipeline"));
    command.args(["run", load]).env("CRONO_URL", url);
    Ok(command)
}

impl Ended {
    /// The most that the pipeline held.
    pub fn memory(&self) -> String {
        let kilobytes =
            self.err.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next()?.parse::<u64>().ok());
        kilobytes
            .map_or("not measured on this system".to_owned(), |kilobytes| format!("{} MB", kilobytes.div_ceil(1024)))
    }
}

pub fn write(folder: &Path, name: &str, text: &str) -> Result<()> {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap_or(folder))?;
    Ok(fs::write(path, text)?)
}
