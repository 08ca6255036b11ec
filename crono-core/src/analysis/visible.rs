//! What one load sees of the other loads. With the project, it is all on which the load's result depends.

use super::LoadAnalysis;
use crate::catalog::Project;
use crate::check::KnownTarget;
use crate::compile::Compiler;
use crate::model::TableName;
use crate::review::{Footprint, Later};

/// The default is what a load sees when it stands alone.
#[derive(Clone, Default)]
pub struct Visible<'a> {
    /// Earlier loads define these tables.
    pub(super) targets: Vec<KnownTarget>,
    /// These say what earlier loads do to their tables.
    pub(super) footprints: Vec<Footprint>,
    /// Some load, earlier or later, defines each of these tables.
    pub(super) expected: &'a [TableName],
    /// Some load, earlier or later, marks or closes absent keys in each of these tables.
    pub(super) marked: Vec<TableName>,
    pub(super) later: Later,
    /// An earlier load has an error, which may explain why this one cannot be compiled.
    pub(super) follows_failure: bool,
}

impl<'a> Visible<'a> {
    /// Adds what an earlier load did.
    pub fn after(mut self, earlier: &LoadAnalysis) -> Self {
        self.targets.extend(earlier.effects.targets.iter().map(|(target, _)| target.clone()));
        self.footprints.extend(earlier.effects.footprints.iter().map(|(footprint, _)| footprint.clone()));
        self.follows_failure |= earlier.load.is_none();
        self
    }

    pub fn compiler(self, project: &'a Project) -> Compiler<'a> {
        let Self { targets, footprints, expected, marked, later, follows_failure } = self;
        Compiler::in_pipeline(project, targets, expected, follows_failure).among(footprints, marked, later)
    }
}
