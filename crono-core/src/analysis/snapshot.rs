//! Making a project from the text of its settings and of its snapshot.

use std::path::{Path, PathBuf};

use super::Key;
use super::scripts::{Includes, expand_scripts, refuse_large_snapshot};
use crate::catalog::{Catalog, Project, Script};
use crate::check::type_computed_columns;
use crate::config::Config;
use crate::diagnostic::{Diagnostic, Message, SourceFile};
use crate::limits::on_large_stack;
use crate::syntax::snapshot::sqlcmd::Variables;

impl Project {
    /// Messages call the two texts `crono.toml` and `schema.sql`.
    pub fn from_text(config: &str, snapshot: &str) -> Result<Self, Message> {
        let file = |name: &str, text: &str| SourceFile { name: name.to_owned(), text: text.to_owned() };
        Self::of_file(parse_config(&file("crono.toml", config))?, file("schema.sql", snapshot))
    }

    /// Makes a project whose snapshot is this one file, which can include no other.
    pub fn of_file(config: Config, snapshot: SourceFile) -> Result<Self, Message> {
        refuse_large_snapshot(snapshot.text.len() as u64)?;
        let scripts = expand_scripts(&vec![(PathBuf::new(), snapshot)], Variables::new(), &mut NoIncludes)?;
        Self::of_scripts(config, &scripts)
    }

    pub(crate) fn of_scripts(config: Config, (scripts, variables): &(Vec<Script>, Variables)) -> Result<Self, Message> {
        let read = on_large_stack("the snapshot", || {
            let mut project = Self { catalog: Catalog::from_snapshot(scripts, &config)?, config, key: Key::default() };
            project.catalog.variables.clone_from(variables);
            type_computed_columns(&mut project);
            Ok(project)
        });
        read.map_err(Message::unplaced)?.map_err(|(at, error): (usize, Diagnostic)| {
            let Script { name, text, lines_before, .. } = &scripts[at];
            Message::in_snapshot(name, text, lines_before + 1, error)
        })
    }
}

pub fn parse_config(file: &SourceFile) -> Result<Config, Message> {
    Config::parse(&file.text).map_err(|diagnostic| Message::in_settings(file, diagnostic))
}

/// A snapshot that is one text has no folder in which a `:r` could find a file.
struct NoIncludes;

impl Includes for NoIncludes {
    fn find(&self, _: &Path, _: &str) -> Option<PathBuf> {
        None
    }

    fn identity(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    fn read(&mut self, path: &Path) -> Result<SourceFile, Message> {
        Err(Message::error(format!("cannot read {}", path.display())))
    }
}
