//! What the build script tells the macros: the tables that each load of the pipeline saw.
//!
//! A macro compiles a load with errors or warnings again from these, so that they underline its own tokens.
//! Any other load it takes as the build script compiled it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Key, Visible};
use crate::catalog::Project;
use crate::check::{KnownTarget, Tables};
use crate::compile::Definition;
use crate::model::{Parameter, TableName};
use crate::review::{Footprint, Later};

/// The default is that of a crate with no build script.
#[derive(Default, Serialize, Deserialize)]
pub struct Handover {
    pub(super) expected: Vec<TableName>,
    /// A table is here once for each load that defines it, as that load leaves it.
    pub(super) targets: Vec<KnownTarget>,
    pub(super) footprints: Vec<Footprint>,
    /// Some load marks or closes absent keys in each of these tables.
    pub(super) marked: Vec<TableName>,
    /// The key is a load's fingerprint.
    pub(super) visible: BTreeMap<String, VisiblePositions>,
    /// A load that needs no second compilation has its parameters and the key of its files here, by its fingerprint.
    finished: BTreeMap<String, (Vec<Parameter>, Key)>,
    pub(super) names: Vec<String>,
    pub(super) has_failed: bool,
}

/// What a load saw, as positions in the handover's lists, so that no table is stored once for each of its readers.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct VisiblePositions {
    pub targets: Vec<usize>,
    pub footprints: Vec<usize>,
    /// Some load marks or closes absent keys in each of these tables, which this load writes.
    pub marked: Vec<TableName>,
    pub later: Later,
    pub follows_failure: bool,
}

impl Handover {
    pub(crate) fn note_finished(&mut self, fingerprint: String, parameters: Vec<Parameter>, key: Key) {
        self.finished.insert(fingerprint, (parameters, key));
    }

    /// Returns the key of a load's files, or None if a macro must compile the load again.
    pub(crate) fn finished_key(&self, definition: Definition) -> Option<Key> {
        // A fingerprint does not tell which parameters may be NULL.
        let (parameters, key) = self.finished.get(&definition.fingerprint())?;
        (parameters == definition.parameters).then_some(*key)
    }

    /// Returns None unless this is a load of the pipeline.
    pub(super) fn visible_to(&self, definition: Definition) -> Option<Visible<'_>> {
        if self.visible.is_empty() {
            return None;
        }
        Some(self.visible_at(self.visible.get(&definition.fingerprint())?))
    }

    pub(crate) fn has_load(&self, name: &str) -> bool {
        self.names.iter().any(|known| known == name)
    }

    /// Returns what a query sees, or a load outside the pipeline.
    pub fn after_all(&self) -> Visible<'_> {
        Visible {
            targets: self.targets.clone(),
            expected: &self.expected,
            marked: self.marked.clone(),
            follows_failure: self.has_failed,
            ..Visible::default()
        }
    }

    /// Returns the tables as the last load leaves them.
    pub(crate) fn tables<'a>(&'a self, project: &'a Project) -> Tables<'a> {
        Tables::new(project, &self.targets, &self.expected)
    }

    pub(super) fn visible_at(&self, positions: &VisiblePositions) -> Visible<'_> {
        Visible {
            targets: positions.targets.iter().filter_map(|&at| self.targets.get(at)).cloned().collect(),
            footprints: positions.footprints.iter().filter_map(|&at| self.footprints.get(at)).cloned().collect(),
            expected: &self.expected,
            marked: positions.marked.clone(),
            later: positions.later.clone(),
            follows_failure: positions.follows_failure,
        }
    }
}
