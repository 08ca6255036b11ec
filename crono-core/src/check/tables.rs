//! Finding a table among the snapshot's and those that loads define.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::Reachable;
use crate::catalog::Project;
use crate::config::Config;
use crate::diagnostic::Diagnostic;
use crate::model::{Table, TableName, Target, Validity, listed, nearest};
use crate::syntax::{Identifier, TablePath};

/// A table as the loads so far define it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KnownTarget {
    pub target: Target,
    /// The first load that writes it.
    pub defined_by: String,
    /// This is false if an error hid some columns. Missing ones are then not reported again.
    pub is_complete: bool,
    /// A view has the text that defines it.
    pub view_text: Option<String>,
    /// A view reads these tables, itself or through the pipeline's other views.
    pub behind_view: Vec<TableName>,
}

impl KnownTarget {
    pub fn of_table(target: Target, defined_by: String, is_complete: bool) -> Self {
        Self { target, defined_by, is_complete, view_text: None, behind_view: Vec::new() }
    }
}

#[derive(Clone, Copy)]
pub struct Tables<'a> {
    pub project: &'a Project,
    /// Each is the whole of its table, and hides the snapshot's entry and earlier ones here.
    pub targets: &'a [KnownTarget],
    /// The loads of the body that is being checked fill these in turn. Each hides those before it, and `targets`.
    pub own: &'a [OnceLock<KnownTarget>],
    /// Every table that the pipeline defines, so that a bare name means the same in any order of loads.
    pub expected: &'a [TableName],
    /// For an editor, the checker leaves here what is in reach of the cursor.
    pub reach: Option<&'a OnceLock<Vec<Reachable>>>,
}

impl<'a> Tables<'a> {
    pub fn new(project: &'a Project, targets: &'a [KnownTarget], expected: &'a [TableName]) -> Self {
        Self { project, targets, own: &[], expected, reach: None }
    }

    pub fn config(&self) -> &'a Config {
        &self.project.config
    }

    pub fn known_target(&self, name: &TableName) -> Option<&'a KnownTarget> {
        self.targets
            .iter()
            .chain(self.own.iter().filter_map(OnceLock::get))
            .rfind(|known| known.target.table.name == *name)
    }

    pub fn get(&self, name: &TableName) -> Option<&'a Table> {
        self.known_target(name).map(|known| &known.target.table).or_else(|| self.project.table_or_view(name))
    }

    /// Returns the periods that the table has if it keeps history.
    pub fn validity(&self, name: &TableName) -> Validity {
        let known = self.known_target(name).map(|known| known.target.validity.clone());
        known.unwrap_or_else(|| self.config().audit.spelled_as(self.get(name)).validity())
    }

    pub fn is_complete(&self, name: &TableName) -> bool {
        self.known_target(name).is_none_or(|known| known.is_complete)
    }

    /// The table that `path` means, which need not exist. `own` is the load's target, which counts
    /// as existing.
    pub fn resolve(&self, path: &TablePath, own: Option<&TableName>) -> Result<TableName, Diagnostic> {
        let name = self.qualified(path)?;
        if let Some(table) = self.get(&name) {
            return Ok(table.name.clone());
        }
        // A new table in a schema that the snapshot double-quotes goes into that schema.
        let schema = self.project.catalog.quoted_schema(&name.schema);
        let name = TableName { schema: schema.unwrap_or(&name.schema).clone(), ..name };
        let is_bare = path.alias.is_none() && path.schema.is_none() && path.database.is_none();
        if !is_bare || own == Some(&name) || self.expected.contains(&name) {
            return Ok(name);
        }
        let mut namesakes: Vec<&TableName> = Vec::new();
        for candidate in self.names().chain(own).filter(|candidate| candidate.table == name.table) {
            if !namesakes.contains(&candidate) {
                namesakes.push(candidate);
            }
        }
        match namesakes[..] {
            [] => Ok(name),
            [only] => Ok(only.clone()),
            _ => Err(Diagnostic::error(path.span, format!("table `{}` is ambiguous", name.table))
                .help(format!("write one of {}", listed(namesakes.iter().map(|name| format!("`{name}`")))))),
        }
    }

    pub fn unknown(&self, path: &TablePath, name: &TableName) -> Diagnostic {
        let is_bare = path.alias.is_none() && path.schema.is_none();
        let shown = if is_bare { name.table.to_string() } else { name.to_string() };
        let error = Diagnostic::error(path.span, format!("unknown table `{shown}`"));
        let others = || self.names().filter(|other| *other != name);
        let neighbours = others().filter(|other| other.schema == name.schema && other.database == name.database);
        let namesake = others().find(|other| other.table == name.table);
        let near = |names: &mut dyn Iterator<Item = &'a TableName>| {
            let names: Vec<&TableName> = names.collect();
            let table = nearest(name.table.as_str(), names.iter().map(|other| other.table.as_str()))?;
            names.into_iter().find(|other| other.table.is(table))
        };
        match namesake.or_else(|| near(&mut { neighbours })).or_else(|| near(&mut others())) {
            Some(other) => error.help(format!("did you mean `{other}`?")),
            None if !self.expected.is_empty() => {
                error.help("add its `CREATE TABLE` to the snapshot, or add a load that writes it")
            }
            None => {
                error.help("add its `CREATE TABLE` to the snapshot, or put the load that writes it before this one")
            }
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &'a TableName> + use<'a> {
        let targets =
            self.targets.iter().chain(self.own.iter().filter_map(OnceLock::get)).map(|known| &known.target.table.name);
        let views = self.project.catalog.views().iter().map(|view| &view.name);
        self.project.catalog.table_names().chain(targets).chain(views).chain(self.expected)
    }

    pub(super) fn qualified(&self, path: &TablePath) -> Result<TableName, Diagnostic> {
        let config = self.config();
        let Some(alias) = &path.alias else {
            let valued = |part: &Identifier| self.project.catalog.with_variables(&part.name);
            let [database, schema] = [&path.database, &path.schema].map(|part| part.as_ref().map(valued));
            let name = config.table_name(database.as_ref(), schema.as_ref(), &valued(&path.table));
            if name.to_string().contains("$(") && !self.names().any(|known| *known == name) {
                let error = Diagnostic::error(path.span, format!("a variable in `{name}` has no value"));
                return Err(error.help("set it with `:setvar` in the snapshot, or write its value"));
            }
            return Ok(name);
        };
        let written = format!("@@{}", alias.name);
        let location = config.alias(&alias.name).ok_or_else(|| {
            Diagnostic::error(alias.span, format!("unknown alias `{written}`"))
                .help(format!("add `{} = \"schema\"` under `[aliases]` in crono.toml", alias.name))
                .suggest(&written, config.aliases.keys().map(|name| format!("@@{name}")))
        })?;
        Ok(config.table_name(location.database.as_ref(), Some(&location.schema), &path.table.name))
    }
}
