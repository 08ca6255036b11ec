//! Compiling one load.

use super::Visible;
use super::written::{Form, WrittenLoad};
use crate::catalog::Project;
use crate::check::KnownTarget;
use crate::compile::{Compiler, Definition, Outcome};
use crate::diagnostic::{Diagnostic, Message};
use crate::model::{CompiledLoad, Lineage};
use crate::review::Footprint;
use crate::rust::{Compiled, FileFunction, Function, compile_function};

#[derive(Default)]
pub struct LoadAnalysis {
    /// This is None if the body has an error, or if a load on which it depends has one.
    pub load: Option<CompiledLoad>,
    /// These are the load's errors and warnings.
    pub messages: Vec<Message>,
    pub lineage: Vec<Lineage>,
    /// A macro finds what the build script made of its load by this key.
    pub(crate) fingerprint: String,
    /// Later loads see these tables as this load leaves them.
    pub(super) targets: Vec<KnownTarget>,
    pub(super) footprints: Vec<Footprint>,
}

/// Compiles a load against the settings, the snapshot and what other loads did. Equal arguments give equal results.
pub fn analyze_load(written: &WrittenLoad, visible: Visible, project: &Project) -> LoadAnalysis {
    let (earlier_targets, earlier_footprints) = (visible.targets.len(), visible.footprints.len());
    let mut compiler = visible.compiler(project);
    let analysis = match &written.form {
        Form::Macro { function, .. } => in_macro(written, function, &mut compiler),
        Form::File(function) => in_file(written, function, &mut compiler),
    };
    let (targets, footprints) = compiler.into_known();
    LoadAnalysis {
        targets: targets.into_iter().skip(earlier_targets).collect(),
        footprints: footprints.into_iter().skip(earlier_footprints).collect(),
        ..analysis
    }
}

fn in_macro(written: &WrittenLoad, function: &Function, compiler: &mut Compiler) -> LoadAnalysis {
    let mut analysis = LoadAnalysis::default();
    let Compiled { load, messages } = compile_function(function, |definition| {
        let mut outcome = compiler.compile_tree(definition, written.tree());
        analysis.fingerprint = definition.fingerprint();
        analysis.lineage.append(&mut outcome.lineage);
        outcome
    });
    let messages = messages.errors.into_iter().chain(messages.warnings).map(|it| it.in_file(&written.file));
    LoadAnalysis { load, messages: messages.collect(), ..analysis }
}

fn in_file(written: &WrittenLoad, function: &FileFunction, compiler: &mut Compiler) -> LoadAnalysis {
    let definition = Definition { name: &written.name, text: &written.file.text, parameters: &function.parameters };
    let Outcome { load, mut diagnostics, lineage } = compiler.compile_tree(definition, written.tree());
    // Each use of a parameter with no type would be reported as unknown.
    if !function.errors.is_empty() {
        diagnostics.clone_from(&function.errors);
    }
    Diagnostic::drop_repeats(&mut diagnostics);
    let messages = diagnostics.into_iter().map(|diagnostic| Message::in_file(&written.file, diagnostic)).collect();
    LoadAnalysis { load, messages, lineage, fingerprint: definition.fingerprint(), ..LoadAnalysis::default() }
}
