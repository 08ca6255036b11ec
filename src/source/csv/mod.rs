//! A source that is a folder of CSV files, as people save them. `docs/csv.md` has the rules.

mod cells;
#[cfg(feature = "internals")]
mod column_type;
mod copying;
mod escapes;
#[cfg(feature = "internals")]
mod guessed_header;
mod habits;
mod header;
mod input;
mod loaded;
mod moments;
mod numbers;
#[cfg(feature = "internals")]
mod proposal;
mod reader;
mod record;
mod records;
mod rows;
mod set;
mod shape;
#[cfg(feature = "internals")]
mod spellings;
mod surroundings;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crono_core::model::{CsvSettings, Name, listed};

use crate::{Details, Error};
pub use loaded::{LoadedFiles, ReadFile, Unchanged, file_key};
#[cfg(feature = "internals")]
pub use proposal::{ProposedTable, propose_tables};
pub use set::{FileSet, Reading};

#[derive(Clone)]
pub struct File {
    path: PathBuf,
    settings: CsvSettings,
}

fn entries(folder: &Path) -> Result<Vec<fs::DirEntry>, Error> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    entries.map_err(|error| unreachable(folder, error, "give the source the path of a folder that can be read"))
}

fn without_gz(name: &str) -> &str {
    let parts = name.rsplit_once('.').filter(|(_, ending)| ending.eq_ignore_ascii_case("gz"));
    parts.map_or(name, |(stem, _)| stem)
}

/// Each CSV file of the folder, after the name of its table.
fn files(folder: &Path) -> Result<Vec<(String, PathBuf)>, Error> {
    let named = |entry: &fs::DirEntry| {
        // macOS and Excel leave files with these names beside the real ones.
        let name = entry.file_name().into_string().ok().filter(|it| !it.starts_with("._") && !it.starts_with("~$"))?;
        let ending = [".csv", ".csv.gz"].into_iter().find(|ending| name.to_ascii_lowercase().ends_with(ending))?;
        Some((name[..name.len() - ending.len()].to_owned(), entry.path()))
    };
    let mut files: Vec<_> = entries(folder)?.iter().filter_map(named).collect();
    files.sort();
    Ok(files)
}

fn unreachable(path: &Path, reason: impl Display, help: impl Into<String>) -> Error {
    Error::Connection { details: Details::new(format!("cannot read {}: {reason}", path.display()), help) }
}

impl File {
    pub fn find(folder: &Path, table: &Name, settings: &CsvSettings) -> Result<Self, Error> {
        let files = files(folder)?;
        match &files.iter().filter(|(name, _)| table.is(name)).collect::<Vec<_>>()[..] {
            [(_, path)] => Ok(Self { path: path.clone(), settings: settings.for_table(table) }),
            [] => {
                let help = format!("put {table}.csv or {table}.csv.gz there, or give the source another folder");
                Err(unreachable(&folder.join(format!("{table}.csv")), "there is no such file", help))
            }
            several => {
                let cause = format!("it has several files: {}", listed(several.iter().map(|(_, path)| path.display())));
                let details = Details::new(&cause, "move all but the current one out of the folder");
                Err(Error::SourceData { details: details.recorded_as(cause) })
            }
        }
    }

    /// Returns the name without `.gz`, so that a file stays the same one when it is packed.
    fn name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        without_gz(&name).to_owned()
    }

    /// Returns the help for a doubt that a setting decides.
    fn set(&self, setting: &str) -> String {
        format!("set {setting} under `[{}]` in crono.toml", self.settings.section)
    }

    fn place(&self, line: u64) -> String {
        format!("{}, line {line}", self.path.display())
    }

    /// `cause` follows the line's number. The control table keeps it, so it must quote no cell.
    fn flaw(&self, line: u64, cause: impl Display, help: impl Into<String>) -> Error {
        let cause = format!("{}{cause}", self.place(line));
        Error::SourceData { details: Details::new(&cause, help).recorded_as(cause) }
    }
}
