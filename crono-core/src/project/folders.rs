//! Listing the `.sql` files of a folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{config_path, read_config};
use crate::diagnostic::Message;

/// The folder of loads that `crono init` makes.
const USUAL_FOLDER: &str = "loads";

/// Returns the files in the order of their paths.
pub fn snapshot_files(folder: &Path) -> walkdir::Result<Vec<PathBuf>> {
    sql_files(WalkDir::new(folder).sort_by_file_name().into_iter())
}

/// Returns the files in the order of their paths, also those behind symbolic links.
pub fn load_files(folder: &Path) -> walkdir::Result<Vec<PathBuf>> {
    let is_hidden = |path: &Path| path != folder && path.file_name().is_some_and(is_hidden);
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| !is_hidden(entry.path()));
    sql_files(entries.filter(|entry| !entry.as_ref().is_err_and(|error| error.path().is_some_and(is_hidden))))
}

/// Whether a file at this path within the folder of loads would be one.
pub fn is_name_of_load(path: &Path) -> bool {
    has_sql_ending(path) && !path.iter().any(is_hidden)
}

/// Editors and file managers keep their own files under such names, and some are links that lead nowhere.
fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

fn has_sql_ending(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("sql"))
}

fn sql_files(entries: impl Iterator<Item = walkdir::Result<DirEntry>>) -> walkdir::Result<Vec<PathBuf>> {
    let is_sql = |entry: &DirEntry| !entry.file_type().is_dir() && has_sql_ending(entry.path());
    entries.filter(|entry| entry.as_ref().map_or(true, is_sql)).map(|entry| entry.map(DirEntry::into_path)).collect()
}

/// A folder `loads` of `.sql` files beside a `crono.toml` that names no folder of loads.
pub struct UnreadLoads {
    pub folder: PathBuf,
}

impl UnreadLoads {
    /// Looks for such a folder in the crate whose `Cargo.toml` is in `package`.
    pub fn find(package: &Path) -> Option<Self> {
        let path = Some(config_path(package)).filter(|path| path.exists())?;
        let config = read_config(&path).ok().filter(|config| config.loads.is_none())?;
        let (folder, snapshot) = (path.with_file_name(USUAL_FOLDER), path.with_file_name("").join(&config.snapshot));
        let has_loads = load_files(&folder).ok()?.iter().any(|file| !file.starts_with(&snapshot));
        has_loads.then_some(Self { folder })
    }

    pub fn warning(&self) -> Message {
        Message::warning(format!(
            "the folder `{USUAL_FOLDER}` has `.sql` files, but it is not read, as crono.toml has no key `loads`"
        ))
        .help(format!(
            "add `loads = \"{USUAL_FOLDER}\"` at the top of crono.toml; if they are no loads, rename the folder"
        ))
    }
}
