//! Finding all the loads of a crate on disk, handing them to the analysis, and keeping the result for the macros.

mod built;
mod cargo;
mod compilation;
mod disk_cache;
mod files;
mod modules;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use built::{current_folder, current_handover, file_functions, pipeline_file};
pub use built::{finished_paths, read_handover};
pub use cargo::build_script_output;
pub(crate) use cargo::run_build_script;
pub use compilation::Compilation;
pub(crate) use modules::{Found, rust_file, rust_tokens};

use crate::analysis::{Cache, MemoryCache, analyze_pipeline, expected_tables, repeated_names};
use crate::diagnostic::Message;
use crate::model::TableName;
use crate::project::{Digest, Project, config_path, named_config};

/// The text of each file that an editor holds, which takes the place of the one on disk.
pub type Drafts = HashMap<PathBuf, String>;

/// Compiles the loads of the crate whose `Cargo.toml` is in `folder`. It needs no Cargo, and writes nothing.
pub fn compile(folder: &Path) -> Compilation {
    compile_with(folder, Digest::None, |project, inputs| check(folder, project, &mut MemoryCache::default(), inputs))
}

fn compile_with(
    folder: &Path,
    digest: Digest,
    check: impl FnOnce(&Project, &mut Vec<PathBuf>) -> Result<Compilation, Vec<Message>>,
) -> Compilation {
    let mut inputs = Vec::new();
    let compilation = open(folder, digest, &mut inputs).map_err(|it| vec![it]).and_then(|it| check(&it, &mut inputs));
    Compilation { inputs, ..compilation.unwrap_or_else(|errors| Compilation { errors, ..Compilation::default() }) }
}

/// Returns the tables that the crate's loads define, or says what hides some. The loads need not compile.
pub fn defined_tables(folder: &Path, project: &Project) -> Result<Vec<TableName>, String> {
    let (drafts, cache) = (&Drafts::new(), &mut MemoryCache::default());
    let found = modules::find_loads(folder, drafts, cache, &mut Vec::new());
    let (mut loads, mut errors) = (found.loads, Vec::from_iter(found.unreadable));
    let base = config_path(folder).with_file_name("");
    if folder_of_loads(folder, project).is_some_and(|files| files.exists()) {
        let (in_files, unread) =
            files::find_loads(folder, project, drafts, cache, &mut vec![base.join(&project.config.snapshot)]);
        loads.extend(in_files);
        errors.extend(unread);
    }
    match loads.iter().find(|load| load.parsed.is_none()) {
        Some(load) => Err(format!("the target of the load at {} cannot be read", load.file_and_line())),
        None if errors.is_empty() => Ok(expected_tables(project, &loads)),
        None => Err("a file of the crate cannot be read".to_owned()),
    }
}

fn folder_of_loads(package: &Path, project: &Project) -> Option<PathBuf> {
    project.config.loads.as_ref().map(|name| config_path(package).with_file_name("").join(name))
}

fn open(folder: &Path, digest: Digest, inputs: &mut Vec<PathBuf>) -> Result<Arc<Project>, Message> {
    let config_path = config_path(folder);
    // Cargo cannot watch for a file to appear, short of running the script on every build.
    if named_config().is_none() && !config_path.exists() {
        let error = Message::error("a crate with Crono's build script needs a crono.toml");
        return Err(error.help("add one beside Cargo.toml; it may be empty"));
    }
    let opened = Project::open_digested(&config_path, true, digest);
    let project = opened.project?;
    inputs.extend(opened.files);
    inputs.push(config_path.parent().unwrap_or(folder).join(&project.config.snapshot));
    Ok(project)
}

/// Finds the loads of the macros and of the `.sql` files. `inputs` must have the snapshot's files, which are no loads.
pub(crate) fn find_loads(
    folder: &Path,
    project: &Project,
    drafts: &Drafts,
    cache: &mut impl Cache,
    inputs: &mut Vec<PathBuf>,
) -> Found {
    let mut found = modules::find_loads(folder, drafts, cache, inputs);
    if found.unreadable.is_none() {
        let (in_files, unread) = files::find_loads(folder, project, drafts, cache, inputs);
        found.loads.extend(in_files);
        found.errors.extend(unread);
    }
    if !found.errors.is_empty() {
        found.errors.extend(repeated_names(&found.loads));
    }
    found
}

fn check(
    folder: &Path,
    project: &Project,
    cache: &mut impl Cache,
    inputs: &mut Vec<PathBuf>,
) -> Result<Compilation, Vec<Message>> {
    let Found { loads, errors, unreadable, library_has_macros, .. } =
        find_loads(folder, project, &Drafts::new(), cache, inputs);
    match unreadable {
        Some(error) => Ok(Compilation::with_hidden_loads(error)),
        None if !errors.is_empty() => Err(errors),
        None => {
            Ok(Compilation::of(analyze_pipeline(&loads, project, cache)?, &loads, project, library_has_macros, cache))
        }
    }
}
