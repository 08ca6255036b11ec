//! What the build script tells the macros: the tables that each load of the pipeline saw.
//!
//! A macro compiles a load with errors or warnings again from these, so that they underline its own tokens.
//! Any other load it takes as the build script compiled it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::usage::Usage;
use super::{LoadAnalysis, Visible, WrittenLoad, analyze_load};
use crate::catalog::Project;
use crate::check::{KnownTarget, Tables};
use crate::compile::Definition;
use crate::model::{Parameter, TableName};
use crate::review::{Footprint, Later};

/// The default is that of a crate with no build script.
#[derive(Default, Serialize, Deserialize)]
pub struct Handover {
    expected: Vec<TableName>,
    /// A table is here once for each load that defines it, as that load leaves it.
    targets: Vec<KnownTarget>,
    footprints: Vec<Footprint>,
    /// Some load marks or closes absent keys in each of these tables.
    marked: Vec<TableName>,
    /// The key is a load's fingerprint.
    visible: BTreeMap<String, VisiblePositions>,
    /// A load that needs no second compilation has its parameters and its files' number here, by its fingerprint.
    finished: BTreeMap<String, (Vec<Parameter>, usize)>,
    names: Vec<String>,
    has_failed: bool,
}

/// What a load saw, as positions in the handover's lists, so that no table is stored once for each of its readers.
#[derive(Serialize, Deserialize)]
struct VisiblePositions {
    targets: Vec<usize>,
    footprints: Vec<usize>,
    later: Later,
    follows_failure: bool,
}

impl Handover {
    pub(super) fn expecting(expected: Vec<TableName>, marked: Vec<TableName>) -> Self {
        Self { expected, marked, ..Self::default() }
    }

    /// Compiles the pipeline's next load.
    pub(super) fn add(&mut self, project: &Project, load: &WrittenLoad, usage: &Usage, later: Later) -> LoadAnalysis {
        let used = || usage.sources.iter().chain(usage.written());
        let latest = |name: &TableName| self.targets.iter().rposition(|known| known.target.table.name == *name);
        let is_used = |table: &TableName| used().any(|used| used == table);
        let footprints = self.footprints.iter().enumerate().filter(|(_, footprint)| is_used(footprint.table()));
        let positions = VisiblePositions {
            targets: used().filter_map(latest).collect(),
            footprints: footprints.map(|(position, _)| position).collect(),
            later,
            follows_failure: self.has_failed,
        };
        let analysis = analyze_load(load, self.visible_at(&positions), project);
        self.targets.extend_from_slice(&analysis.targets);
        self.footprints.extend_from_slice(&analysis.footprints);
        self.visible.insert(analysis.fingerprint.clone(), positions);
        self.names.push(load.name.clone());
        self.has_failed |= analysis.load.is_none();
        analysis
    }

    pub(crate) fn note_finished(&mut self, fingerprint: String, parameters: Vec<Parameter>, number: usize) {
        self.finished.insert(fingerprint, (parameters, number));
    }

    /// Returns the number of a load's files, or None if a macro must compile the load again.
    pub(crate) fn finished_number(&self, definition: Definition) -> Option<usize> {
        // A fingerprint does not tell which parameters may be NULL.
        let (parameters, number) = self.finished.get(&definition.fingerprint())?;
        (parameters == definition.parameters).then_some(*number)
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
    pub(super) fn tables<'a>(&'a self, project: &'a Project) -> Tables<'a> {
        Tables::new(project, &self.targets, &self.expected)
    }

    fn visible_at(&self, positions: &VisiblePositions) -> Visible<'_> {
        Visible {
            targets: positions.targets.iter().filter_map(|&at| self.targets.get(at)).cloned().collect(),
            footprints: positions.footprints.iter().filter_map(|&at| self.footprints.get(at)).cloned().collect(),
            expected: &self.expected,
            marked: self.marked.clone(),
            later: positions.later.clone(),
            follows_failure: positions.follows_failure,
        }
    }
}
