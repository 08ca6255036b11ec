//! Finding the loads that are `.sql` files.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Drafts, folder_of_loads};
use crate::analysis::{Cache, WrittenLoad};
use crate::diagnostic::{Message, SourceFile};
use crate::project::{Project, is_name_of_load, load_files, read_sql_file};

/// Returns the loads of the folder that the settings name in the order of their paths, and the errors of files that make none.
/// What is in `inputs` already, such as the snapshot, is no load.
pub fn find_loads(
    package: &Path,
    project: &Project,
    drafts: &Drafts,
    cache: &mut impl Cache,
    inputs: &mut Vec<PathBuf>,
) -> (Vec<WrittenLoad>, Vec<Message>) {
    let Some(folder) = &folder_of_loads(package, project) else { return Default::default() };
    let refusal = |problem: String| {
        let help = "set `loads` in crono.toml to a folder that is just for `.sql` loads";
        (Vec::new(), vec![Message::error(problem).help(help)])
    };
    if holds(folder, package) {
        return refusal("the folder of loads holds the whole crate".to_owned());
    }
    let mut paths = match load_files(folder) {
        Ok(paths) => paths,
        Err(error) => {
            return match broken_link(package, &error) {
                Some(error) => (Vec::new(), vec![error]),
                None => refusal(format!("cannot list the loads in {}: {error}", folder.display())),
            };
        }
    };
    let is_unsaved = |path: &&PathBuf| !path.exists() && path.strip_prefix(folder).is_ok_and(is_name_of_load);
    paths.extend(drafts.keys().filter(is_unsaved).cloned());
    paths.sort();
    // A link gives a file of the snapshot a second path.
    let known: HashSet<PathBuf> = inputs.iter().filter_map(|path| fs::canonicalize(path).ok()).collect();
    paths.retain(|path| !fs::canonicalize(path).is_ok_and(|path| known.contains(&path)));
    inputs.push(folder.to_owned());
    inputs.extend(paths.iter().filter_map(|path| path.parent()).filter(|parent| parent != folder).map(Path::to_owned));
    let (mut loads, mut errors) = (Vec::new(), Vec::new());
    for path in paths {
        let file = match drafts.get(&path) {
            Some(text) => Ok(SourceFile::at(&path, package, text.clone())),
            None => read_sql_file(&path, package, project.config.encoding, inputs),
        };
        match file.and_then(|file| WrittenLoad::in_sql_file(file, cache)) {
            Ok(load) => loads.push(load),
            Err(error) => errors.push(error),
        }
    }
    (loads, errors)
}

/// Explains an error that is due to a symbolic link. Returns None for any other.
fn broken_link(package: &Path, error: &walkdir::Error) -> Option<Message> {
    let link = error.path().filter(|path| path.is_symlink())?;
    let problem = match error.loop_ancestor() {
        Some(_) => "leads back to a folder that holds it, so the folders of loads form a cycle".to_owned(),
        None => format!("cannot be followed: {}", error.io_error()?),
    };
    let link = link.strip_prefix(package).unwrap_or(link).display();
    let error = Message::error(format!("the symbolic link {link} {problem}"));
    Some(error.help("point the link elsewhere, or move it out of the folder of loads"))
}

/// Returns true if `inner` is `folder` or is inside it.
pub fn holds(folder: &Path, inner: &Path) -> bool {
    fs::canonicalize(folder).is_ok_and(|folder| fs::canonicalize(inner).is_ok_and(|inner| inner.starts_with(folder)))
}
