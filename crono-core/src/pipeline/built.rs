//! The files that the build script leaves in `OUT_DIR`, and how the macros read them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{env, fs};

use proc_macro2::TokenStream;

use crate::analysis::{Handover, Key};
use crate::compile::Definition;
use crate::diagnostic::Message;

pub(super) const TABLES_FILE: &str = "crono-tables.json";
pub(super) const FUNCTIONS_FILE: &str = "crono-loads.rs";
pub(super) const FINISHED_PREFIX: &str = "crono-load-";
pub(super) const PIPELINE_FILE: &str = "crono-pipeline.json";

/// Returns the names of the files that hold a finished load's JSON and its documentation.
pub(super) fn finished_files(key: Key) -> [String; 2] {
    ["json", "md"].map(|extension| format!("{FINISHED_PREFIX}{key}.{extension}"))
}

/// Returns the variable that names the folder of the files. It has the package's name, since Cargo also
/// sets it for the package's programs, which may build other crates.
pub(super) fn folder_variable(package: &str) -> String {
    format!("CRONO_PIPELINE_{}", package.replace('-', "_"))
}

/// Returns None if the crate that Cargo is compiling does not have Crono's build script.
pub fn current_folder() -> Option<PathBuf> {
    env::var_os(folder_variable(&env::var("CARGO_PKG_NAME").ok()?)).map(PathBuf::from)
}

/// Returns the paths of a load's JSON and documentation, if the build script has left them in `folder`.
pub fn finished_paths(handover: &Handover, folder: &Path, definition: Definition) -> Option<[String; 2]> {
    let names = finished_files(handover.finished_key(definition)?);
    let [json, documentation] = names.map(|name| folder.join(name).to_str().map(str::to_owned));
    Some([json?, documentation?])
}

/// Reads the handover of the crate that Cargo is compiling, and adds its file to `files`.
pub fn current_handover(files: &mut Vec<PathBuf>) -> Result<Arc<Handover>, Message> {
    current_folder().map_or_else(|| Ok(Arc::default()), |folder| read_handover(&folder, files))
}

/// Reads the handover that the build script left in `folder`, and adds its file to `files`.
pub fn read_handover(folder: &Path, files: &mut Vec<PathBuf>) -> Result<Arc<Handover>, Message> {
    // Each macro call would decode it again. Editors keep this process alive, so the text is compared.
    static LAST: Mutex<Option<(String, Arc<Handover>)>> = Mutex::new(None);

    let text = read_text(folder.join(TABLES_FILE), files)?;
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, handover)) = last.as_ref().filter(|(known, _)| *known == text) {
        return Ok(handover.clone());
    }
    let decoded: Result<Handover, String> = serde_json::from_str(&text).map_err(unusable)?;
    Ok(last.insert((text, Arc::new(decoded.map_err(Message::error)?))).1.clone())
}

/// Reads the code of the current crate's `.sql` loads.
pub fn file_functions(files: &mut Vec<PathBuf>) -> Result<TokenStream, Message> {
    let folder = required_folder("`.sql` loads need")?;
    read_handover(&folder, files)?;
    read_text(folder.join(FUNCTIONS_FILE), files)?.parse().map_err(unusable)
}

/// Returns the path of the current crate's compiled pipeline.
pub fn pipeline_file() -> Result<String, Message> {
    let path = required_folder("`pipeline!()` needs")?.join(PIPELINE_FILE);
    path.into_os_string().into_string().map_err(|path| unusable(format!("{} is not Unicode", path.display())))
}

fn required_folder(who_needs: &str) -> Result<PathBuf, Message> {
    current_folder().ok_or_else(|| {
        Message::error(format!("{who_needs} Crono's build script")).help(
            "write `fn main() { crono_core::build() }` in build.rs, and add `crono-core` to `[build-dependencies]`",
        )
    })
}

fn read_text(path: PathBuf, files: &mut Vec<PathBuf>) -> Result<String, Message> {
    let text = fs::read_to_string(&path).map_err(|error| unusable(format!("{}: {error}", path.display())))?;
    files.push(path);
    Ok(text)
}

fn unusable(reason: impl std::fmt::Display) -> Message {
    Message::error(format!("cannot read what Crono's build script wrote: {reason}"))
        .help("use the same version of `crono` and `crono-core`, and touch build.rs to run it again")
}
