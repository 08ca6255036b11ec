//! Building the catalog from a snapshot's scripts, in whatever order they come.

use std::collections::HashMap;

use super::{Catalog, Gap, View, ViewKind};
use crate::config::Config;
use crate::diagnostic::Diagnostic;
use crate::model::{Name, TableName};
use crate::syntax::TablePath;
use crate::syntax::snapshot::{Change, Passage, Statement, ViewDefinition, parse_script};

/// A file's text, or a stretch of it before or after a `:r`.
#[derive(Clone, Debug, Default)]
pub struct Script {
    /// Messages call the file by this name.
    pub name: String,
    pub text: String,
    pub lines_before: usize,
    /// This is true if the script carries on from the one before, in the same database.
    pub continues: bool,
}

/// Where a statement stands: after which `USE`, under which configuration.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub config: &'a Config,
    pub passage: &'a Passage<'a>,
    pub database: Option<&'a Name>,
    file: &'a str,
    script: usize,
    line: usize,
}

type Placed<'a> = (Place<'a>, &'a Statement);

impl Catalog {
    /// An error comes with the position of its script.
    pub fn from_snapshot(scripts: &[Script], config: &Config) -> Result<Self, (usize, Diagnostic)> {
        let parsed =
            scripts.iter().enumerate().map(|(at, script)| parse_script(&script.text).map_err(|error| (at, error)));
        let parsed = parsed.collect::<Result<Vec<_>, _>>()?;
        let mut statements = in_force(scripts, &parsed, config);
        // What a statement needs may stand in a later file.
        statements.sort_by_key(|(_, statement)| match statement {
            Statement::CreateType(..) | Statement::UnreadableType(..) => 0,
            Statement::AlterTable(
                _,
                Change::AddColumn(_) | Change::AlterColumn(_) | Change::DropColumn(_) | Change::Unreadable(_),
            ) => 2,
            Statement::AlterTable(..) => 3,
            _ => 1,
        });
        let mut catalog = Self::default();
        for (place, statement) in &statements {
            let added = match statement {
                Statement::CreateType(path, base, nullable) => catalog.add_type(path, base, *nullable, place),
                Statement::CreateFunction(function) => catalog.add_function(function, place),
                Statement::CreateProcedure(path, parameters) => {
                    catalog.add_procedure(path, parameters, place);
                    Ok(())
                }
                Statement::CreateTable(path, columns) => catalog.add_table(path, columns, place),
                Statement::CreateView(view) => catalog.add_view(view, place),
                Statement::AlterTable(path, change) => catalog.alter_table(path, change, place),
                Statement::UnreadableTable(_, error) | Statement::UnreadableType(_, error) => Err(error.clone()),
                Statement::Use(_) | Statement::Drop(_) => Ok(()),
            };
            added
                .or_else(|error| catalog.set_aside(statement, error, place))
                .map_err(|error| (place.script, place.passage.locate(error)))?;
        }
        catalog.forget_unreadable_tables();
        Ok(catalog)
    }

    fn add_view(&mut self, written: &ViewDefinition, place: &Place) -> Result<(), Diagnostic> {
        let name = place.resolve(&written.path)?;
        let is_replaceable = |view: &View| written.replaces && view.kind == ViewKind::Query;
        if self.positions.contains_key(&name) || !self.view(&name).is_none_or(is_replaceable) {
            return place.repeated(&name, &written.path);
        }
        self.put_view(View::new(name, ViewKind::Query, written.text.clone(), place.shown(), None));
        Ok(())
    }
}

/// Returns every statement but those on a table or a view that the same script goes on to drop.
fn in_force<'a>(scripts: &'a [Script], parsed: &'a [Vec<Passage<'a>>], config: &'a Config) -> Vec<Placed<'a>> {
    let mut statements: Vec<Option<Placed>> = Vec::new();
    let mut mentions: HashMap<TableName, Vec<usize>> = HashMap::new();
    let mut database = None;
    for (script, (Script { name: file, text, lines_before, continues }, passages)) in
        scripts.iter().zip(parsed).enumerate()
    {
        if !continues {
            (database, mentions) = (None, HashMap::new());
        }
        let (mut line, mut counted) = (lines_before + 1, 0);
        for passage in passages {
            line += text.get(counted..passage.start).map_or(0, |between| between.matches('\n').count());
            counted = counted.max(passage.start);
            for statement in &passage.statements {
                let place = Place { config, passage, database, file, script, line };
                match statement {
                    Statement::Use(name) => database = Some(&name.name),
                    Statement::Drop(path) => {
                        let dropped = place.resolve(path).ok().and_then(|name| mentions.remove(&name));
                        dropped.into_iter().flatten().for_each(|at| statements[at] = None);
                    }
                    Statement::CreateTable(path, _)
                    | Statement::UnreadableTable(path, _)
                    | Statement::AlterTable(path, _)
                    | Statement::CreateView(ViewDefinition { path, .. }) => {
                        if let Ok(name) = place.resolve(path) {
                            mentions.entry(name).or_default().push(statements.len());
                        }
                    }
                    Statement::CreateFunction(_)
                    | Statement::CreateProcedure(..)
                    | Statement::CreateType(..)
                    | Statement::UnreadableType(..) => {}
                }
                statements.push(Some((place, statement)));
            }
        }
    }
    statements.into_iter().flatten().collect()
}

impl Place<'_> {
    pub fn resolve(&self, path: &TablePath) -> Result<TableName, Diagnostic> {
        if let Some(alias) = &path.alias {
            return Err(
                Diagnostic::error(alias.span, "a snapshot cannot use an alias").help("write the schema's own name")
            );
        }
        let text = &self.passage.text;
        let database = path.database.as_ref().map(|database| &database.name).or(self.database);
        let schema = path.schema.as_ref().map(|schema| schema.as_in_snapshot(text));
        Ok(self.config.table_name(database, schema.as_ref(), &path.table.as_in_snapshot(text)))
    }

    /// A second definition is passed over if it follows an `IF`.
    pub fn repeated(&self, name: &TableName, path: &TablePath) -> Result<(), Diagnostic> {
        if self.passage.is_conditional {
            return Ok(());
        }
        Err(Diagnostic::error(path.span, format!("`{name}` is defined twice")).help("remove one definition"))
    }

    pub fn gap(&self, cause: String, help: &str) -> Gap {
        Gap { cause, place: self.shown(), help: help.to_owned() }
    }

    /// Turns an error in this statement into a gap on the error's own line.
    pub fn gap_at(&self, error: &Diagnostic) -> Gap {
        let offset = self.passage.locate(error.clone()).span.start - self.passage.start;
        let line = self.line + self.passage.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        let help = error.help.as_deref().unwrap_or("correct that statement");
        Gap {
            cause: error.message.clone(),
            place: format!("{}:{line}", self.file),
            help: format!("in the snapshot: {help}"),
        }
    }

    pub fn shown(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}
