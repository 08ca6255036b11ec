//! The settings and the catalog together. Nothing here knows where they were read from.

use super::Catalog;
use crate::analysis::Key;
use crate::config::Config;

/// What every load of a crate is compiled against.
#[derive(Debug)]
pub struct Project {
    pub config: Config,
    pub catalog: Catalog,
    /// In a build script, this is a hash of the script's own build, the settings and the snapshot.
    pub(crate) key: Key,
}
