//! The `FROM` clause: its tables and its steps.

use std::cell::Cell;

use super::Checker;
use super::query::Role;
use super::scope::{Relation, RelationColumn, Scope};
use super::versions::Versions;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::Name;
use crate::syntax::{self, Identifier, SelectItem, Step, TableSource};
use crate::typed::{Condition, From, Join, Source, SourceKind};

/// The relations come even if the clause has errors, so that the rest can still be checked.
#[derive(Default)]
pub struct CheckedFrom {
    pub relations: Vec<Relation>,
    /// The checked clause, or `None` if it has an error.
    pub from: Option<From>,
    /// What its `SEMI` and `ANTI` joins add to `WHERE`.
    pub filters: Vec<Condition>,
    /// Only a table that waits for its join to pick a version has this.
    pub versions: Option<Versions>,
    /// A step whose meaning a later `RIGHT` or `FULL` join would change.
    pub barrier: Option<(&'static str, Span)>,
}

impl CheckedFrom {
    pub fn of(relation: Relation, source: Option<Source>) -> Self {
        Self { relations: vec![relation], from: source.and_then(Source::alone), ..Self::default() }
    }

    /// Takes the checked clause, as one side of a join.
    pub fn source(&mut self) -> Option<Source> {
        let from = self.from.take()?;
        if from.joins.is_empty() {
            return Some(from.first);
        }
        Some(Source { alias: from.first.alias.clone(), kind: SourceKind::Nested(Box::new(from)) })
    }

    pub fn add(&mut self, join: Option<Join>) {
        match (&mut self.from, join) {
            (Some(from), Some(join)) => from.joins.push(join),
            _ => self.from = None,
        }
    }
}

impl Checker<'_> {
    pub(super) fn from(&mut self, outer: Option<&Scope>, written: &syntax::From) -> CheckedFrom {
        let is_correlated = Cell::new(false);
        let boundary = Scope { is_correlated: Some(&is_correlated), ..Scope::new(&[], outer, "`FROM`") };
        let mut checked = self.table_source(&boundary, &written.first);
        if let Some(versions) = checked.versions.take() {
            let error = Diagnostic::error(
                versions.span,
                "`AS OF` picks a version for each row of an earlier table, so it needs a join",
            );
            self.report(error.help("for the `FROM` table, write `CURRENT`, or compare its period in `WHERE`"));
        }
        for step in &written.steps {
            if self.search(checked.relations.len()).is_none() {
                break;
            }
            // Reshaping leaves one table, so the joins before it are checked now.
            if let (Step::Pivot { .. } | Step::Unpivot { .. }, Some(span)) = (step, written.check_snowflake) {
                self.check_snowflake(&checked, is_correlated.get(), span);
            }
            match step {
                Step::Join(join) => self.join(&boundary, &mut checked, join),
                Step::Calculate { items, alias, span } => {
                    self.calculate(&boundary, &mut checked, items, alias.as_ref(), *span)
                }
                Step::Pivot { aggregate, spread, values, alias } => {
                    checked = self.pivot(checked, aggregate, spread, values, alias)
                }
                Step::Unpivot { value, label, columns, alias } => {
                    checked = self.unpivot(checked, value, label, columns, alias)
                }
            }
        }
        if let Some(span) = written.check_snowflake {
            self.check_snowflake(&checked, is_correlated.get(), span);
        }
        checked
    }

    pub(super) fn table_source(&mut self, outer: &Scope, written: &TableSource) -> CheckedFrom {
        let (relation, source) = match written {
            TableSource::Named(table) => return self.named_table(outer, table),
            TableSource::Call(call) => self.table_call(outer, call),
            TableSource::Nested(from) => return self.from(Some(outer), from),
            TableSource::Values { rows, alias } => self.values_table(Some(outer), rows, alias),
            TableSource::Derived { query, materialize, alias } => {
                let checked = self.query(Some(outer).filter(|_| !materialize), query, Role::Inner);
                let (relation, source) = self.derived_table(checked, alias.name.name.clone(), alias.columns.as_deref());
                let source = source
                    .map(|source| if *materialize { self.materialized(source, relation.shapes()) } else { source });
                (relation, source)
            }
        };
        CheckedFrom::of(relation, source)
    }

    pub(super) fn add_relation(&mut self, from: &mut CheckedFrom, mut relation: Relation, span: Span) {
        let name = &relation.name;
        if !name.as_str().is_empty() && from.relations.iter().any(|earlier| earlier.name == *name) {
            self.report(
                Diagnostic::error(span, format!("two tables of this query are called `{name}`"))
                    .help("give each its own alias"),
            );
            (relation.columns, relation.is_complete) = (Vec::new(), false);
        }
        from.relations.push(relation);
    }

    /// Adds a relation whose columns are names for expressions, so it adds nothing to the SQL's joins.
    fn calculate(
        &mut self,
        outer: &Scope,
        from: &mut CheckedFrom,
        items: &[SelectItem],
        alias: Option<&Identifier>,
        span: Span,
    ) {
        let list = self.select_list(&Scope::new(&from.relations, Some(outer), "`CALCULATE`"), items, Role::Inner);
        let checked = super::query::CheckedQuery { outputs: list.outputs, is_complete: list.is_complete, query: None };
        let named = self.named_query(checked, None);
        let mut relation = self.relation_over(&named, alias.map_or_else(|| Name::new(""), |alias| alias.name.clone()));
        let columns = named.columns.into_iter().zip(list.values.into_iter().flatten());
        relation.columns =
            columns.filter(|_| named.is_complete).map(|((name, _), value)| RelationColumn { name, value }).collect();
        self.add_relation(from, relation, alias.map_or(span, |alias| alias.span));
        from.barrier = Some(("`CALCULATE`", span));
    }
}
