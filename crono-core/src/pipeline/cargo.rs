//! The build script: a compilation as files in `OUT_DIR` and instructions to Cargo.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::built::{FINISHED_PREFIX, FUNCTIONS_FILE, PIPELINE_FILE, TABLES_FILE, finished_files, folder_variable};
use super::compilation::ForMacros;
use super::disk_cache::DiskCache;
use super::files::holds;
use super::{check, compile_with};
use crate::diagnostic::Message;
use crate::model::CompiledPipeline;
use crate::project::{Digest, UnreadLoads};
use crate::rust::describe_load;

const NO_FOLDER: &str = r#"::core::compile_error!("crono.toml names no folder of `.sql` loads\nhelp: add `loads = \"loads\"` at its top");"#;

pub fn run_build_script() {
    let lines = match (env::var_os("CARGO_MANIFEST_DIR"), env::var("CARGO_PKG_NAME"), env::var_os("OUT_DIR")) {
        (Some(folder), Ok(package), Some(out)) => build_script_output(folder.as_ref(), &package, out.as_ref()),
        _ => vec!["cargo::error=`crono_core::build()` works only in a build script, run by Cargo".to_owned()],
    };
    println!("{}", lines.join("\n"));
}

/// Compiles the crate in `folder`, writes what the macros need to `out`, and returns the lines for Cargo.
pub fn build_script_output(folder: &Path, package: &str, out: &Path) -> Vec<String> {
    let mut compilation = compile_with(folder, Digest::Keep(out), |project, inputs| {
        let mut cache = DiskCache::new(out, project.key);
        let compilation = check(folder, project, &mut cache, inputs);
        // A run that stops early has not used the results that the next one will need.
        if compilation.as_ref().is_ok_and(|it| it.for_macros.as_ref().is_none_or(|it| it.handover.is_ok())) {
            cache.sweep();
        }
        compilation
    });
    if let Some(unread) = UnreadLoads::find(folder) {
        compilation.script_warnings.push(unread.warning());
        compilation.inputs.push(unread.folder);
    }
    let mut lines = vec!["cargo::rerun-if-env-changed=CRONO_CONFIG".to_owned()];
    let watched = watched(folder, compilation.inputs);
    lines.extend(watched.iter().map(|path| format!("cargo::rerun-if-changed={}", path.display())));
    lines.extend(compilation.script_warnings.iter().flat_map(|warning| shown("warning", warning)));
    match compilation.for_macros.map(|for_macros| write(for_macros, compilation.pipeline.as_ref(), out)) {
        Some(Ok(())) => lines.push(format!("cargo::rustc-env={}={}", folder_variable(package), out.display())),
        Some(Err(error)) => lines.push(format!("cargo::error=cannot write to {}: {error}", out.display())),
        None => lines.extend(compilation.errors.iter().flat_map(|error| shown("error", error))),
    }
    lines
}

/// Cargo runs the script on every build if a path is missing, or holds the `target` folder.
fn watched(package: &Path, mut inputs: Vec<PathBuf>) -> Vec<PathBuf> {
    inputs.sort();
    inputs.dedup();
    inputs.retain(|path| path.exists() && !holds(path, package));
    inputs
}

/// An instruction holds one line.
fn shown(level: &str, message: &Message) -> Vec<String> {
    message.to_string().lines().map(|line| format!("cargo::{level}={line}")).collect()
}

/// With no pipeline the macros fail the build, and a binary that has none of them refuses to run.
fn write(for_macros: ForMacros, pipeline: Option<&CompiledPipeline>, out: &Path) -> io::Result<()> {
    let ForMacros { handover, finished, file_functions } = for_macros;
    let is_finished = |name: &String| name.starts_with(FINISHED_PREFIX);
    let names = fs::read_dir(out)?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
    let mut unused = HashSet::<String>::from_iter(names.filter(is_finished));
    for (key, load) in &finished {
        let [json, documentation] = finished_files(*key);
        // The name of such a file decides what it holds.
        if !(unused.remove(&json) & unused.remove(&documentation)) {
            write_if_changed(&out.join(json), &serde_json::to_string(load)?)?;
            write_if_changed(&out.join(documentation), &describe_load(load))?;
        }
    }
    unused.iter().for_each(|name| drop(fs::remove_file(out.join(name))));
    write_if_changed(&out.join(PIPELINE_FILE), &serde_json::to_string(&pipeline)?)?;
    write_if_changed(&out.join(TABLES_FILE), &serde_json::to_string(&handover)?)?;
    write_if_changed(&out.join(FUNCTIONS_FILE), file_functions.as_deref().unwrap_or(NO_FOLDER))
}

fn write_if_changed(path: &Path, text: &str) -> io::Result<()> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    // An editor's macros may be reading it.
    let draft = path.with_extension("new");
    fs::write(&draft, text)?;
    fs::rename(draft, path)
}
