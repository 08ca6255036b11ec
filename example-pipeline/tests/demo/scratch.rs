//! A throw-away folder, with a copy of the sample's files and room for a DuckDB file.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crono::__private::{Value, query};
use crono::Warehouse;
use tempfile::TempDir;

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self(TempDir::new().unwrap());
        for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("sample")).unwrap() {
            let entry = entry.unwrap();
            fs::copy(entry.path(), scratch.0.path().join(entry.file_name())).unwrap();
        }
        scratch
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(file), contents).unwrap();
    }

    pub fn url(&self) -> String {
        format!("duckdb:{}", self.path("warehouse.duckdb").display())
    }

    /// The demo, on this folder's files and database.
    pub fn demo(&self) -> Command {
        let mut command = demo();
        command.arg("--data").arg(self.0.path()).args(["--url", &self.url()]);
        command
    }

    /// Each row as its values between `|`.
    pub fn rows(&self, sql: &str) -> Vec<String> {
        let rows = tokio::runtime::Runtime::new().unwrap().block_on(async {
            let mut warehouse = Warehouse::connect(&self.url()).await.unwrap();
            query(&mut warehouse, sql).await.unwrap()
        });
        rows.iter().map(|row| row.iter().map(Value::to_string).collect::<Vec<_>>().join("|")).collect()
    }
}

pub fn demo() -> Command {
    Command::new(env!("CARGO_BIN_EXE_demo"))
}

/// What a command that succeeds prints.
pub fn success(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The message of a command that fails, without a panic.
pub fn failure(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{message}");
    message
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
