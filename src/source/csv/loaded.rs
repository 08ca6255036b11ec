//! The files that a load has read before, which must not have changed since.

use std::collections::HashMap;

use super::{File, input, unreachable};
use crate::{Details, Error};

#[derive(Default)]
pub struct LoadedFiles {
    /// The hash of each file, under the key of its name.
    pub files: HashMap<String, String>,
    /// How to load a file that has changed, in words that follow "or".
    pub way_out: String,
    pub unchanged: Unchanged,
}

/// What a run does with a loaded file that is still as it was.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Unchanged {
    #[default]
    Skip,
    ReadAgain,
}

/// A new file that has been read to its end.
pub struct ReadFile {
    pub name: String,
    pub hash: String,
    pub rows: i64,
}

/// Returns what tells a file from the others of its table, and orders them. Some file systems ignore letter case.
pub fn file_key(name: &str) -> String {
    name.to_lowercase()
}

impl LoadedFiles {
    pub(super) fn skipped(&self) -> usize {
        if self.unchanged == Unchanged::Skip { self.files.len() } else { 0 }
    }

    /// It is an error if the file had other contents when it was loaded.
    pub(super) fn skips(&self, file: &File) -> Result<bool, Error> {
        let Some(loaded) = self.files.get(&file_key(&file.name())) else { return Ok(false) };
        let hash = input::hash(file);
        if hash.map_err(|error| unreachable(&file.path, error, "check that the file is whole and may be read"))?
            == *loaded
        {
            return Ok(self.unchanged == Unchanged::Skip);
        }
        let cause = format!("{} has changed since it was loaded", file.path.display());
        let help = format!("put it back as it was, and its new rows in a new file; or {}", self.way_out);
        Err(Error::SourceData { details: Details::new(&cause, help).recorded_as(cause) })
    }
}
