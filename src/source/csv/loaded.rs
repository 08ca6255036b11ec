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
    /// Whether the file has been loaded. It is an error if it had other contents then.
    pub(super) fn has(&self, file: &File) -> Result<bool, Error> {
        let Some(loaded) = self.files.get(&file_key(&file.name())) else { return Ok(false) };
        let hash = input::hash(file);
        if hash.map_err(|error| unreachable(&file.path, error, "check that the file is whole and may be read"))?
            == *loaded
        {
            return Ok(true);
        }
        let cause = format!("{} has changed since it was loaded", file.path.display());
        let help = format!("put it back as it was, and its new rows in a new file; or {}", self.way_out);
        Err(Error::SourceData { details: Details::new(&cause, help).recorded_as(cause) })
    }
}
