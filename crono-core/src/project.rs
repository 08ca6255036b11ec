//! Reading a crate's `crono.toml` and snapshot from disk.

mod digest;
mod folders;
mod includes;
mod ssdt;
mod text;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::{env, fs};

use crate::analysis::{Files, expand_scripts, parse_config, refuse_large_snapshot};
pub use crate::catalog::Project;
use crate::config::Config;
use crate::diagnostic::{Message, SourceFile};
use crate::syntax::snapshot::sqlcmd::Variables;
pub(crate) use digest::Digest;
use digest::DigestFile;
pub use folders::UnreadLoads;
use folders::snapshot_files;
pub(crate) use folders::{is_name_of_load, load_files};
use includes::IncludesOnDisk;
use text::read_file;
pub use text::read_sql_file;

/// The outcome of reading a project, and the files on which it depends.
pub struct Opened {
    pub project: Result<Arc<Project>, Message>,
    pub files: Vec<PathBuf>,
}

impl Project {
    pub fn open(config_path: &Path, must_exist: bool) -> Opened {
        Self::open_digested(config_path, must_exist, Digest::None)
    }

    pub(crate) fn open_digested(config_path: &Path, must_exist: bool, digest: Digest) -> Opened {
        let mut files = Vec::new();
        let project = read_project(config_path, must_exist, digest, &mut files);
        Opened { project, files }
    }
}

/// Returns the file that the environment names in place of `crono.toml`.
pub(crate) fn named_config() -> Option<PathBuf> {
    env::var_os("CRONO_CONFIG").filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// Returns the path of the settings of the crate in `folder`. The file need not exist.
pub fn config_path(folder: &Path) -> PathBuf {
    folder.join(named_config().unwrap_or_else(|| "crono.toml".into()))
}

/// Reads the settings alone. They are the default if their file may be missing and is.
pub fn read_config(config_path: &Path) -> Result<Config, Message> {
    parse_config(&config_file(config_path, named_config().is_some(), &mut Vec::new())?)
}

fn config_file(path: &Path, must_exist: bool, files: &mut Vec<PathBuf>) -> Result<SourceFile, Message> {
    if must_exist || path.exists() {
        return read_file(path, path.parent().unwrap_or(Path::new("")), files);
    }
    Ok(SourceFile { name: String::new(), text: String::new() })
}

fn read_project(
    config_path: &Path,
    must_exist: bool,
    digest: Digest,
    files: &mut Vec<PathBuf>,
) -> Result<Arc<Project>, Message> {
    let folder = config_path.parent().unwrap_or(Path::new(""));
    let config_file = config_file(config_path, must_exist, files)?;
    let config = parse_config(&config_file)?;

    let location = folder.join(&config.snapshot);
    let mut paths = Vec::new();
    if location.is_dir() {
        paths = snapshot_files(&location)
            .map_err(|error| Message::error(format!("cannot list {}: {error}", location.display())))?;
    } else if location.exists() {
        paths.push(location.clone());
    }
    let variables = ssdt::apply_projects(&location, &mut paths, folder, files)?;
    if paths.is_empty() {
        return Err(Message::error(format!("there is no schema snapshot at {}", location.display())).help(
            "run `crono snapshot`, write the source tables' `CREATE TABLE` statements there, \
             or set `snapshot` in crono.toml to their file or folder",
        ));
    }
    refuse_large_snapshot(paths.iter().filter_map(|path| fs::metadata(path).ok()).map(|file| file.len()).sum())?;
    let read = |path: PathBuf| read_sql_file(&path, folder, config.encoding, files).map(|file| (path, file));
    let snapshot = paths.into_iter().map(read).collect::<Result<_, _>>()?;
    cached(config_path, config, Inputs { config_file, snapshot, variables }, digest, files)
}

#[derive(PartialEq)]
struct Inputs {
    config_file: SourceFile,
    snapshot: Files,
    variables: Variables,
}

/// Parsing a large snapshot once per macro call would dominate a build. Editors keep this process
/// alive, so an entry is trusted only while the files' text is the same.
fn cached(
    path: &Path,
    config: Config,
    inputs: Inputs,
    digest: Digest,
    files: &mut Vec<PathBuf>,
) -> Result<Arc<Project>, Message> {
    type Entry = (Inputs, Files, Arc<Project>);
    static CACHE: LazyLock<Mutex<HashMap<PathBuf, Entry>>> = LazyLock::new(Mutex::default);

    let folder = path.parent().unwrap_or(Path::new(""));
    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((known, included, project)) = cache.get(path).filter(|_| !matches!(digest, Digest::Keep(_)))
        && *known == inputs
        && included
            .iter()
            .all(|(path, known)| read_sql_file(path, folder, config.encoding, files).is_ok_and(|file| file == *known))
    {
        return Ok(project.clone());
    }
    let mut includes = IncludesOnDisk { folder, encoding: config.encoding, tracked: files, included: Vec::new() };
    let expanded = expand_scripts(&inputs.snapshot, inputs.variables.clone(), &mut includes)?;
    let file = DigestFile::new(digest, &inputs.config_file.text, &expanded);
    let project = Arc::new(match file.read() {
        Some((catalog, key)) => Project { config, catalog, key },
        None => Project::of_scripts(config, &expanded)
            .map(|project| Project { key: file.keep(&project.catalog), ..project })?,
    });
    if !matches!(digest, Digest::Keep(_)) {
        cache.insert(path.to_owned(), (inputs, includes.included, project.clone()));
    }
    Ok(project)
}
