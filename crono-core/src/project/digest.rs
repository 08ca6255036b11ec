//! The file in which the build script keeps the catalog, so that a snapshot is parsed only when it changes.

use std::path::Path;
use std::time::SystemTime;
use std::{env, fs};

use crate::analysis::Key;
use crate::catalog::{Catalog, Script};
use crate::syntax::snapshot::sqlcmd::Variables;

/// The digest has this name in `OUT_DIR`.
const FILE: &str = "crono-snapshot.txt";

/// Says whether a digest is used, and in which folder it is.
#[derive(Clone, Copy)]
pub enum Digest<'a> {
    None,
    /// A macro only reads the digest, since its build script has just run.
    Read(&'a Path),
    Keep(&'a Path),
}

/// The file has a line that names its writer, one with the project's key, all that the catalog was made from, and the catalog.
pub struct DigestFile<'a> {
    digest: Digest<'a>,
    inputs: String,
}

impl<'a> DigestFile<'a> {
    pub fn new(digest: Digest<'a>, config: &str, (scripts, variables): &(Vec<Script>, Variables)) -> Self {
        // A load may use a variable that no script does.
        let mut values = Vec::from_iter(variables.iter().map(|(name, value)| (name.as_str(), value)));
        values.sort();
        let mut inputs = format!("{values:?} {} {}\n{config}", scripts.len(), config.len());
        for Script { name, text, lines_before, continues } in scripts {
            inputs += &format!("{name:?} {lines_before} {continues} {}\n{text}", text.len());
        }
        Self { digest, inputs }
    }

    pub fn read(&self) -> Option<(Catalog, Key)> {
        let (Digest::Read(folder) | Digest::Keep(folder)) = self.digest else { return None };
        let text = fs::read_to_string(folder.join(FILE)).ok()?;
        let (written_by, rest) = text.split_once('\n')?;
        if matches!(self.digest, Digest::Keep(_)) && written_by != writer()? {
            return None;
        }
        let (key, rest) = rest.split_once('\n')?;
        Some((Catalog::from_digest(rest.strip_prefix(&self.inputs)?)?, serde_json::from_str(key).ok()?))
    }

    /// Returns the project's key. A failure only leaves the next build as slow as this one.
    pub fn keep(&self, catalog: &Catalog) -> Key {
        let Digest::Keep(folder) = self.digest else { return Key::default() };
        drop(fs::remove_file(folder.join(FILE)));
        // A script that cannot tell its own build must trust no earlier run.
        let writer = writer().unwrap_or_else(|| format!("{:?}", SystemTime::now()));
        let key = Key::of(&(&writer, &self.inputs));
        if let Some((digest, key)) = catalog.digest().zip(serde_json::to_string(&key).ok()) {
            drop(fs::write(folder.join(FILE), format!("{writer}\n{key}\n{}{digest}", self.inputs)));
        }
        key
    }
}

/// Changes when the build script is built again, as another version of Crono may read the snapshot differently.
fn writer() -> Option<String> {
    Some(format!("{:?}", env::current_exe().ok()?.metadata().ok()?.modified().ok()?))
}
