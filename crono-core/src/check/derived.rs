//! Queries and `VALUES` lists as tables.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Checker;
use super::query::{CheckedQuery, Output};
use super::scope::{Relation, Scope};
use crate::diagnostic::Diagnostic;
use crate::model::{Column, Name, SqlType, counted};
use crate::syntax::{Identifier, TableAlias, ValuesRow};
use crate::typed::{Collation, Materialized, Query, Select, Shape, Source, SourceKind, Value, ValueKind};

/// A checked query whose columns each have a name of their own.
#[derive(Clone, Default)]
pub struct NamedQuery {
    pub columns: Vec<(Name, Shape)>,
    /// This is false if an error hid some columns.
    pub is_complete: bool,
    pub query: Option<Query>,
}

impl Checker<'_> {
    /// An alias for generated SQL that nothing else in the body has.
    pub(super) fn new_alias(&mut self, wish: &str) -> Name {
        // Short enough that a number can be added within every engine's limit.
        let stem: String = if wish.is_empty() { "q".to_owned() } else { wish.chars().take(100).collect() };
        // Work tables and the writer's own named queries start so.
        let stem = if stem.to_lowercase().starts_with("crono_") { format!("_{stem}") } else { stem };
        // `--alias` and `--env` find tables in the finished SQL, where `[schema].[table]` must not be a column.
        let moves = |name: &Name| {
            self.tables.config().aliases.values().any(|location| location.schema == *name)
                || self.tables.expected.iter().chain(&self.progress.start.tables).any(|table| table.schema == *name)
        };
        let is_taken = |name: &Name| self.aliases.contains(name) || moves(name);
        let stem = if is_taken(&Name::new(&stem)) { format!("{stem}_{}", self.aliases.len() + 1) } else { stem };
        let alias = Name::unused(&stem, is_taken);
        self.aliases.insert(alias.clone());
        alias
    }

    /// `names` is a column list such as that of `t (a, b)`.
    pub(super) fn named_query(&mut self, checked: CheckedQuery, names: Option<&[Identifier]>) -> NamedQuery {
        let CheckedQuery { outputs, is_complete, query } = checked;
        if let Some(names) = names.filter(|names| is_complete && names.len() != outputs.len())
            && let Some((first, last)) = names.first().zip(names.last())
        {
            let message = format!(
                "this list names {}, and the query gives {}",
                counted(names.len() as u64, "column"),
                outputs.len()
            );
            self.report(Diagnostic::error(first.span.to(last.span), message).help("write a name for each column"));
            return NamedQuery::default();
        }
        let mut columns: Vec<(Name, Shape)> = Vec::new();
        let mut taken = HashSet::new();
        for (at, output) in outputs.iter().enumerate() {
            match names.map_or(output.name.as_ref(), |names| names.get(at)) {
                None if names.is_some() => {}
                None => self
                    .report(Diagnostic::error(output.span, "this column has no name").help("write an alias after it")),
                Some(Identifier { name, span }) if !taken.insert(name) => {
                    let error = Diagnostic::error(*span, format!("this query has two columns named `{name}`"));
                    self.report(error.help("give one of them another alias"));
                }
                Some(name) => columns.extend(output.shape.clone().map(|shape| (name.name.clone(), shape))),
            }
        }
        let is_complete = is_complete && columns.len() == outputs.len();
        let names: Vec<Name> = columns.iter().map(|(name, _)| name.clone()).collect();
        NamedQuery {
            query: query.filter(|_| is_complete).map(|query| query.unordered().renamed(&names)),
            columns,
            is_complete,
        }
    }

    /// The relation through which a query called `name` is read.
    pub(super) fn relation_over(&mut self, named: &NamedQuery, name: Name) -> Relation {
        let alias = self.new_alias(name.as_str());
        if self.spend(1 + named.columns.len()).is_none() {
            return Relation { is_complete: false, ..Relation::new(name, alias) };
        }
        let mut relation = Relation { is_complete: named.is_complete, ..Relation::new(name, alias) };
        named.columns.iter().cloned().for_each(|(name, shape)| relation.add(name, shape));
        relation
    }

    pub(super) fn derived_table(
        &mut self,
        checked: CheckedQuery,
        name: Name,
        columns: Option<&[Identifier]>,
    ) -> (Relation, Option<Source>) {
        let named = self.named_query(checked, columns);
        let relation = self.relation_over(&named, name);
        let source =
            named.query.map(|query| Source { kind: SourceKind::Derived(query), alias: relation.alias.clone() });
        (relation, source)
    }

    /// Returns the same table, stored before it is read. `source` has just the relation's columns.
    pub(super) fn materialized(&mut self, source: Source, columns: impl IntoIterator<Item = (Name, Shape)>) -> Source {
        let SourceKind::Derived(query) = source.kind else { return source };
        let column = |(name, shape): (Name, Shape)| {
            let ty = if shape.ty == SqlType::RowVersion { SqlType::Binary(8) } else { shape.ty };
            Column { collation: shape.collation, ..Column::new(name, ty, true) }
        };
        self.materialized_count += 1;
        let table =
            Materialized { number: self.materialized_count, query, columns: columns.into_iter().map(column).collect() };
        Source { kind: SourceKind::Materialized(Arc::new(table)), alias: source.alias }
    }

    /// A query as a table of the checker's own making, and a reference to each of its columns.
    pub(super) fn derive(&mut self, query: Query, shapes: &[Shape]) -> (Source, Vec<Value>) {
        let mut names: Vec<Name> = Vec::new();
        // The last number tried after each name that is taken.
        let mut numbers: HashMap<Name, usize> = HashMap::new();
        for item in query.selects().first().iter().flat_map(|select| &select.items) {
            let column = if let ValueKind::Column(column) = &item.value.kind { Some(&column.name) } else { None };
            let stem: String = item.name.as_ref().or(column).map_or("value", Name::as_str).chars().take(100).collect();
            let mut name = Name::new(&stem);
            while numbers.contains_key(&name) {
                let number = numbers.entry(Name::new(&stem)).or_default();
                *number += 1;
                name = Name::new(format!("{stem}_{number}"));
            }
            numbers.insert(name.clone(), 1);
            names.push(name);
        }
        let relation = Relation::new(Name::new(""), self.new_alias(""));
        let columns =
            names.iter().zip(shapes).map(|(name, shape)| relation.reference(name.clone(), shape.clone())).collect();
        (Source { kind: SourceKind::Derived(query.unordered().renamed(&names)), alias: relation.alias }, columns)
    }

    pub(super) fn derive_select(&mut self, select: Select) -> (Source, Vec<Value>) {
        let shapes: Vec<Shape> = select.items.iter().map(|item| Shape::of(&item.value)).collect();
        self.derive(select.into_query(), &shapes)
    }

    /// The rows, with each column's values converted to their common type, and those columns.
    pub(super) fn values_rows(
        &mut self,
        outer: Option<&Scope>,
        written: &[ValuesRow],
    ) -> Option<(Vec<Vec<Value>>, Vec<Output>)> {
        let (scope, first) = (Scope::new(&[], outer, "`VALUES`"), written.first()?);
        let mut rows = self.each(written, |checker, row| {
            let values = checker.values(&scope, &row.values);
            if row.values.len() != first.values.len() {
                let message = format!(
                    "this row has {}, and the first has {}",
                    counted(row.values.len() as u64, "value"),
                    first.values.len()
                );
                return checker.fail(Diagnostic::error(row.span, message).help("give every row the same columns"));
            }
            values
        })?;
        let outputs = self.each(first.values.iter().enumerate(), |checker, (at, written)| {
            let shape = checker.share_type(rows.iter_mut().filter_map(|row| row.get_mut(at)).collect())?;
            Some(Output::new(None, Some(shape), written.span))
        })?;
        Some((rows, outputs))
    }

    pub(super) fn values_table(
        &mut self,
        outer: Option<&Scope>,
        written: &[ValuesRow],
        alias: &TableAlias,
    ) -> (Relation, Option<Source>) {
        let checked = self.values_rows(outer, written);
        if alias.columns.is_none() {
            let error = Diagnostic::error(alias.name.span, "the columns of `VALUES` need names");
            self.report(error.help(format!("list them after the alias, as in `{}(Code, Label)`", alias.name.name)));
        }
        let (rows, outputs) = checked.filter(|_| alias.columns.is_some()).unzip();
        let checked =
            CheckedQuery { is_complete: outputs.is_some(), outputs: outputs.unwrap_or_default(), query: None };
        let named = self.named_query(checked, alias.columns.as_deref());
        let relation = self.relation_over(&named, alias.name.name.clone());
        let columns = named.columns.into_iter().map(|(name, _)| name).collect();
        let source = rows
            .filter(|_| named.is_complete)
            .map(|rows| Source { kind: SourceKind::Values { columns, rows }, alias: relation.alias.clone() });
        (relation, source)
    }

    /// Converts the values that make up one column to their common type.
    pub(super) fn share_type(&mut self, mut values: Vec<&mut Value>) -> Option<Shape> {
        let span = values.last()?.span;
        let ty = self.common_type_of(values.iter().map(|value| &**value), "be in one column", span)?;
        // A column of nothing but NULLs can still take its type from a later operand.
        let is_untyped = values.iter().all(|value| value.is_untyped_null());
        self.each(values.iter_mut().filter(|_| !is_untyped), |checker, value| {
            // Spelled out, since Babelfish mishandles a column of mixed types.
            let explicit = value.is_untyped_null() || !(ty.is_text() && value.ty.is_text());
            **value = checker.convert(value.clone(), ty, explicit)?;
            Some(())
        })?;
        self.agree_on_collation(values.iter().map(|value| &**value));
        let nullable = values.iter().any(|value| value.nullable);
        let collation = Collation::shared_by(values.iter().map(|value| &**value)).name();
        Some(Shape { ty, nullable, origin: None, collation })
    }
}
