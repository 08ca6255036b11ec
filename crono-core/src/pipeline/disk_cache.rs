//! The results that one run of the build script keeps for the next, with a file for each.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::analysis::{Cache, Key};

/// A file that cannot be written or read only costs the time to compile its load again.
pub struct DiskCache {
    folder: PathBuf,
    used: HashSet<PathBuf>,
}

impl DiskCache {
    /// Each project has a folder of its own in `out`, named for `project`, so that none reads another's results.
    pub fn new(out: &Path, project: Key) -> Self {
        let folder = out.join("crono-cache").join(project.to_string());
        drop(fs::create_dir_all(&folder));
        Self { folder, used: HashSet::new() }
    }

    fn path(&mut self, key: Key) -> PathBuf {
        let path = self.folder.join(key.to_string());
        self.used.insert(path.clone());
        path
    }

    /// Removes what this run has not used.
    pub fn sweep(self) {
        let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        entries(&self.folder).filter(|path| !self.used.contains(path)).for_each(|path| drop(fs::remove_file(path)));
        let others = self.folder.parent().into_iter().flat_map(entries).filter(|folder| *folder != self.folder);
        others.for_each(|folder| drop(fs::remove_dir_all(folder)));
    }
}

impl Cache for DiskCache {
    /// A file that was cut short is no valid JSON.
    fn get<T: DeserializeOwned>(&mut self, key: Key) -> Option<T> {
        serde_json::from_str(&fs::read_to_string(self.path(key)).ok()?).ok()
    }

    fn put<T: Serialize>(&mut self, key: Key, value: &T) {
        let path = self.path(key);
        drop(serde_json::to_string(value).map(|text| fs::write(path, text)));
    }
}
