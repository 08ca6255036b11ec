//! What became of a crate's loads, and whether the build script or the macros report it.

use std::path::PathBuf;

use super::built::finished_files;
use crate::analysis::{Cache, Form, Handover, Key, PipelineAnalysis, WrittenLoad};
use crate::catalog::Project;
use crate::diagnostic::Message;
use crate::model::{CompiledLoad, CompiledPipeline};

#[derive(Default)]
pub struct Compilation {
    /// This is None if there are errors.
    pub(super) pipeline: Option<CompiledPipeline>,
    pub(super) errors: Vec<Message>,
    pub warnings: Vec<Message>,
    /// The build script prints only these of the warnings, since each macro shows its own.
    pub(super) script_warnings: Vec<Message>,
    /// The result depends on these files and folders.
    pub(super) inputs: Vec<PathBuf>,
    /// This is None if there are errors that rustc and the macros would not show.
    pub(super) for_macros: Option<ForMacros>,
}

pub(super) struct ForMacros {
    /// An error is what each macro says in place of checking its functions.
    pub handover: Result<Handover, String>,
    /// These are the loads of the `.sql` files, and those of the macros that have neither an error nor a warning. Each
    /// has the key that names its files.
    pub finished: Vec<(Key, CompiledLoad)>,
    /// This is the code of the `.sql` loads, or None if `crono.toml` names no folder of them.
    pub file_functions: Option<String>,
}

impl Compilation {
    pub fn pipeline(&self) -> Result<&CompiledPipeline, &[Message]> {
        self.pipeline.as_ref().ok_or(&self.errors)
    }

    /// Returns the errors, and then the warnings.
    pub fn messages(&self) -> impl Iterator<Item = &Message> {
        self.errors.iter().chain(&self.warnings)
    }

    /// A mistake that hides some loads stops all checking, as the others would report their tables as unknown.
    pub(super) fn with_hidden_loads(error: Message) -> Self {
        let handover = Err(format!("no load is checked until this is fixed: {}", error.summary()));
        let for_macros = Some(ForMacros { handover, finished: Vec::new(), file_functions: None });
        Self { errors: vec![error], for_macros, ..Self::default() }
    }

    pub(super) fn of(
        PipelineAnalysis { pipeline, loads, sequence }: PipelineAnalysis,
        written: &[WrittenLoad],
        project: &Project,
        library_has_macros: bool,
        cache: &mut impl Cache,
    ) -> Self {
        let (mut compilation, mut handover) = (Self { pipeline, ..Self::default() }, sequence.handover);
        let (mut finished, mut file_functions) = (Vec::new(), String::new());
        let (mut library_fails, mut a_file_fails) = (false, false);
        for (number, analysis) in loads {
            let WrittenLoad { file, line, form, .. } = &written[number];
            let key = Key::of(&(project.key, analysis.key));
            let (errors, warnings): (Vec<_>, Vec<_>) = analysis.messages.into_iter().partition(Message::is_error);
            match form {
                Form::Macro { is_in_library, .. } => {
                    library_fails |= *is_in_library && !errors.is_empty();
                    if let Some(load) = analysis.load.filter(|_| errors.is_empty() && warnings.is_empty()) {
                        handover.note_finished(analysis.effects.fingerprint, load.parameters.clone(), key);
                        finished.push((key, load));
                    }
                }
                Form::File(function) => {
                    a_file_fails |= !errors.is_empty();
                    compilation.script_warnings.extend_from_slice(&warnings);
                    let files = analysis.load.as_ref().map(|_| finished_files(key));
                    file_functions += &cache.get_or_make(Key::of(&(key, &file.name, files.is_some())), || {
                        format!("{}\n", function.code(&file.text, (&file.name, *line), files))
                    });
                    finished.extend(analysis.load.map(|load| (key, load)));
                }
            }
            compilation.errors.extend(errors);
            compilation.warnings.extend(warnings);
        }
        // The library is compiled first, and must not be built on a broken load of the binary.
        let macros_show_errors = !a_file_fails && (library_fails || !library_has_macros);
        let file_functions = project.config.loads.is_some().then_some(file_functions);
        let for_macros = ForMacros { handover: Ok(handover), finished, file_functions };
        compilation.for_macros = (compilation.errors.is_empty() || macros_show_errors).then_some(for_macros);
        compilation
    }
}
