//! A view that the pipeline itself defines.

use std::borrow::Cow;

use super::query::Role;
use super::{Checker, Tables, view_query};
use crate::diagnostic::Diagnostic;
use crate::model::{Column, Table, TableName};
use crate::syntax::{self, parse_body};
use crate::typed::{Query, View};

impl Checker<'_> {
    pub(super) fn own_view(&mut self, written: &syntax::View) -> Option<View> {
        let name = self.name_of_view(written);
        let checked = self.query(None, &written.query, Role::Inner);
        let named = self.named_query(checked, written.columns.as_deref());
        let (name, error) =
            (name?, |problem: &str| Diagnostic::error(written.name.span, format!("a view cannot {problem}")));
        let obstacles = [
            (
                self.progress.start.tables.contains(&name),
                "read itself",
                "give it another name than the table that it reads",
            ),
            (!self.variables.is_empty(), "have a parameter", "filter it in the loads and the queries that read it"),
            (!self.imports.is_empty(), "read a source", "load that table into the warehouse, and read it there"),
            (self.materialized_count > 0, "`MATERIALIZE` a table", "remove that word, or write a load"),
            (!self.snowflakes.is_empty(), "`CHECK SNOWFLAKE`", "check those joins in a test, with `ASSERT`"),
            (written.query.max_recursion.is_some(), "set `MAXRECURSION`", "remove that option, or write a load"),
        ];
        if let Some((_, problem, help)) = obstacles.into_iter().find(|(applies, ..)| *applies) {
            return self.fail(error(problem).help(help));
        }
        let columns = named.columns.into_iter().map(|(name, shape)| Column {
            collation: shape.collation,
            ..Column::new(name.folded(), shape.ty, shape.nullable)
        });
        let table = Table::new(name, columns.collect());
        let names = Vec::from_iter(table.columns.iter().map(|column| column.name.clone()));
        Some(View { query: named.query?.renamed(&names), table })
    }

    fn name_of_view(&mut self, written: &syntax::View) -> Option<TableName> {
        let error = |message: String| Diagnostic::error(written.name.span, message).help("give the view another name");
        if written.name.is_temporary() {
            return self.fail(error("a view cannot be temporary".to_owned()));
        }
        let name = self.accept(self.tables.resolve(&written.name, None))?;
        self.require_in_warehouse(&name, "write", written.name.span)?;
        let is_table = self.tables.project.catalog.table(&name).is_some() || name == self.tables.config().audit.log.0;
        match self.tables.known_target(&name) {
            _ if name.database.is_some() => {
                self.fail(error("a view must be in the database that the run connects to".to_owned()))
            }
            Some(known) => self.fail(error(format!("`{}` defines `{name}` already", known.defined_by))),
            None if is_table => self.fail(error(format!("`{name}` is a table"))),
            None => Some(name),
        }
    }
}

impl<'a> Tables<'a> {
    /// Whether the pipeline or the snapshot has a view of this name.
    pub fn is_view(&self, name: &TableName) -> bool {
        self.known_target(name).map_or(self.project.catalog.view(name).is_some(), |known| known.view_text.is_some())
    }

    /// Returns None for a table, and for a view whose query is not known.
    pub fn view_query(&self, name: &TableName) -> Option<Cow<'a, Query>> {
        let Some(known) = self.known_target(name) else {
            return view_query(self.project, self.project.catalog.view(name)?).map(Cow::Borrowed);
        };
        let (body, mut checker) = (parse_body(known.view_text.as_ref()?).ok()?, Checker::new(*self, &[]));
        let query = checker.query(None, &body.view()?.query, Role::Inner).query?;
        let names = Vec::from_iter(known.target.table.columns.iter().map(|column| column.name.clone()));
        Some(Cow::Owned(query.unordered().renamed(&names)))
    }

    /// Returns this name, and then all that it reads at any depth if it is a view.
    pub fn through_views(&self, name: &TableName) -> Vec<TableName> {
        let behind = self.known_target(name).into_iter().flat_map(|known| &known.behind_view);
        self.project.catalog.through_views([name].into_iter().chain(behind).cloned(), self.config())
    }
}
