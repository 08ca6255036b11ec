//! Compiling one load.

use serde::{Deserialize, Serialize};

use super::written::{Form, WrittenLoad};
use super::{Key, Visible};
use crate::catalog::Project;
use crate::check::KnownTarget;
use crate::compile::{Definition, Outcome};
use crate::diagnostic::{Diagnostic, Message};
use crate::model::{CompiledLoad, Lineage};
use crate::review::Footprint;
use crate::rust::{Compiled, compile_function};

#[derive(Default)]
pub struct LoadAnalysis {
    /// This is None if the body has an error, or if a load on which it depends has one.
    pub load: Option<CompiledLoad>,
    /// These are the load's errors and warnings.
    pub messages: Vec<Message>,
    pub lineage: Vec<Lineage>,
    /// Whether it came from a cache.
    pub is_reused: bool,
    /// Within one project, analyses with equal keys have the same compiled load.
    pub(crate) key: Key,
    pub(crate) effects: Effects,
}

/// What the other loads and the macros learn from a load.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Effects {
    /// A macro finds what the build script made of its load by this text.
    pub fingerprint: String,
    /// Later loads see these tables as this load leaves them. Each has its hash, as each footprint does.
    pub(super) targets: Vec<(KnownTarget, Key)>,
    pub(super) footprints: Vec<(Footprint, Key)>,
}

/// Compiles a load against the settings, the snapshot and what other loads did. Equal arguments give equal results.
pub fn analyze_load(written: &WrittenLoad, visible: Visible, project: &Project) -> LoadAnalysis {
    analyze_with(written, |definition| compile(written, definition, visible, project))
}

/// The result does not depend on where the load stands in its file, so it outlasts an edit of that file's other loads.
pub(super) fn compile(
    written: &WrittenLoad,
    definition: Definition,
    visible: Visible,
    project: &Project,
) -> (Outcome, Effects) {
    fn hashed<T: Serialize>(items: Vec<T>, earlier: usize) -> Vec<(T, Key)> {
        items.into_iter().skip(earlier).map(|item| (Key::of(&item), item)).map(|(key, item)| (item, key)).collect()
    }
    let (earlier_targets, earlier_footprints) = (visible.targets.len(), visible.footprints.len());
    let mut compiler = visible.compiler(project);
    let outcome = compiler.compile_tree(definition, &written.tree);
    let (targets, footprints) = compiler.into_known();
    let (targets, footprints) = (hashed(targets, earlier_targets), hashed(footprints, earlier_footprints));
    (outcome, Effects { fingerprint: definition.fingerprint(), targets, footprints })
}

/// Hands the load's definition to `compile`, and ties the diagnostics to their places in the load's file.
pub(super) fn analyze_with(
    written: &WrittenLoad,
    compile: impl FnOnce(Definition) -> (Outcome, Effects),
) -> LoadAnalysis {
    let mut analysis = LoadAnalysis::default();
    let outcome_of = |definition: Definition| {
        let mut outcome;
        (outcome, analysis.effects) = compile(definition);
        analysis.lineage.append(&mut outcome.lineage);
        outcome
    };
    let (load, messages) = match &written.form {
        Form::Macro { function, .. } => {
            let Compiled { load, messages } = compile_function(function, outcome_of);
            (load, messages.in_file(&written.file))
        }
        Form::File(function) => {
            let Outcome { load, mut diagnostics, .. } = outcome_of(Definition {
                name: &written.name,
                text: &written.file.text,
                parameters: &function.parameters,
            });
            // Each use of a parameter with no type would be reported as unknown.
            if !function.errors.is_empty() {
                diagnostics.clone_from(&function.errors);
            }
            Diagnostic::drop_repeats(&mut diagnostics);
            (load, diagnostics.into_iter().map(|diagnostic| Message::in_file(&written.file, diagnostic)).collect())
        }
    };
    LoadAnalysis { load, messages, ..analysis }
}
