//! The values that a standard statement gives to its target's columns.

use super::Checker;
use super::query::{CheckedQuery, Role};
use super::scope::{Relation, Scope};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Column, Fill, Name, Table, counted};
use crate::syntax::standard::{self as written, Given};
use crate::syntax::{self, BinaryOperator, Expression, ExpressionKind, Identifier};
use crate::typed::{Insertion, Item, Query, Select, Setting, Shape, Sort, Value};

/// The most rows that SQL Server takes in the `VALUES` of an `INSERT`.
const MAX_ROWS: usize = 1000;

/// A statement's target, and the relation through which the statement reads it.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub table: &'a Table,
    pub relation: &'a Relation,
}

impl Checker<'_> {
    pub(super) fn settings(
        &mut self,
        scope: &Scope,
        target: Written,
        list: &[written::Assignment],
    ) -> Option<Vec<Setting>> {
        let names: Vec<Identifier> = list.iter().map(|assignment| assignment.column.clone()).collect();
        self.each(
            list.iter().enumerate(),
            |checker, (at, written::Assignment { qualifiers, column, operator, value })| {
                if let Some(qualifier) = qualifiers.last().filter(|_| !target.relation.answers_to(qualifiers))
                    && qualifier.name != target.table.name.table
                {
                    let error = Diagnostic::error(
                        qualifier.span,
                        format!("`{}` is not this statement's target", qualifier.name),
                    );
                    return checker.fail(error.help(format!("only columns of `{}` can be set", target.relation.name)));
                }
                let stored = checker.written_column(target, column, &names[..at])?;
                let value = match (operator, value) {
                    (None, value) => value.clone(),
                    (Some(_), Given::Default(span)) => {
                        let error = Diagnostic::error(*span, "`DEFAULT` cannot be part of a calculation");
                        return checker.fail(error.help("write `= DEFAULT`, or the value itself"));
                    }
                    (Some(operator), Given::Value(right)) => {
                        let qualifiers = vec![Identifier { name: target.relation.name.clone(), span: column.span }];
                        let left = Expression {
                            kind: ExpressionKind::Column { qualifiers, name: column.clone() },
                            span: column.span,
                        };
                        let (left, operator) = (Box::new(left), BinaryOperator::Arithmetic(*operator));
                        let kind = ExpressionKind::Operation { left, operator, right: Box::new(right.clone()) };
                        Given::Value(Expression { kind, span: column.span.to(right.span) })
                    }
                };
                Some((stored.name.clone(), checker.given(scope, &value, stored)?))
            },
        )
    }

    pub(super) fn insertion(
        &mut self,
        scope: &Scope,
        target: Written,
        written: &written::Insertion,
    ) -> Option<Insertion> {
        if let Some((_, span)) = written.rows.get(MAX_ROWS) {
            let error = Diagnostic::error(*span, format!("an `INSERT` takes at most {MAX_ROWS} rows of `VALUES`"));
            return self.fail(error.help("write `SELECT * FROM (VALUES ...) v (columns)`"));
        }
        if written.rows.is_empty() && written.columns.is_some() {
            let error = Diagnostic::error(written.span, "`DEFAULT VALUES` takes no list of columns");
            return self.fail(error.help("remove the list"));
        }
        let names = if written.rows.is_empty() { Some(&[][..]) } else { written.columns.as_deref() };
        let columns = self.inserted_columns(target, names, written.span)?;
        let rows = self.each(&written.rows, |checker, (row, span)| {
            checker.require_count(columns.len(), row.len(), "this row", *span)?;
            checker.each(row.iter().zip(&columns), |checker, (value, column)| checker.given(scope, value, column))
        })?;
        Some(Insertion { columns: columns.iter().map(|column| column.name.clone()).collect(), rows })
    }

    pub(super) fn inserted_query(
        &mut self,
        target: Written,
        names: Option<&[Identifier]>,
        written: &syntax::Query,
        span: Span,
    ) -> Option<(Vec<Name>, Query)> {
        let checked = self.query(None, written, Role::Inner);
        self.progress.output_sources.clear();
        self.inserted_rows(target, names, checked, span)
    }

    pub(super) fn inserted_rows(
        &mut self,
        target: Written,
        names: Option<&[Identifier]>,
        checked: CheckedQuery,
        span: Span,
    ) -> Option<(Vec<Name>, Query)> {
        let (columns, query) = (self.inserted_columns(target, names, span)?, checked.query?);
        let (first, last) = checked.outputs.first().zip(checked.outputs.last())?;
        self.require_count(columns.len(), checked.outputs.len(), "the query", first.span.to(last.span))?;
        let mut select = match query {
            Query::Select(select) if !select.distinct && select.all_of.is_none() => *select,
            // Rows are compared before they are converted.
            query => {
                let shapes: Vec<Shape> =
                    checked.outputs.iter().map(|output| output.shape.clone()).collect::<Option<_>>()?;
                let inner = if let Query::Select(select) = &query { (**select).clone() } else { Select::default() };
                let (source, values) = self.derive(query, &shapes);
                // The order decides which row gets which identity.
                let outside = |sort: &Sort| {
                    let at = inner.items.iter().position(|item| item.value == sort.value)?;
                    Some(Sort { value: values.get(at)?.clone(), ..sort.clone() })
                };
                let order = inner.order.iter().filter_map(outside).collect();
                let items = values.into_iter().map(|value| Item { name: None, value }).collect();
                Select { items, from: source.alone(), order, ..Select::default() }
            }
        };
        self.each(select.items.iter_mut().zip(&columns).zip(&checked.outputs), |checker, ((item, column), output)| {
            let value = checker.assigned(Value { span: output.span, ..item.value.clone() }, column)?;
            *item = Item { name: Some(column.name.clone()), value };
            Some(())
        })?;
        Some((columns.iter().map(|column| column.name.clone()).collect(), select.into_query()))
    }

    /// Returns the columns that an `INSERT` fills. With no list, that is every column that the table does not fill
    /// itself.
    fn inserted_columns<'t>(
        &mut self,
        target: Written<'t>,
        names: Option<&[Identifier]>,
        span: Span,
    ) -> Option<Vec<&'t Column>> {
        let Some(names) = names else {
            let columns = target.table.columns.iter().filter(|column| column.is_writable());
            self.each(columns.clone(), |checker, column| {
                checker.require_typed_column(&target.table.name, &column.name, span)
            })?;
            return target.relation.is_complete.then(|| columns.collect());
        };
        let columns = self
            .each(names.iter().enumerate(), |checker, (at, name)| checker.written_column(target, name, &names[..at]))?;
        match target.table.columns.iter().find(|column| column.is_required() && !columns.contains(column)) {
            Some(column) => {
                let message = format!(
                    "`{}.{}` is `NOT NULL`, and this `INSERT` does not fill it",
                    target.table.name, column.name
                );
                self.fail(Diagnostic::error(span, message).help("add it to the columns, with a value"))
            }
            None => Some(columns),
        }
    }

    fn require_count(&mut self, columns: usize, values: usize, giver: &str, span: Span) -> Option<()> {
        if columns == values {
            return Some(());
        }
        let message =
            format!("{giver} gives {} for {}", counted(values as u64, "value"), counted(columns as u64, "column"));
        self.fail(
            Diagnostic::error(span, message).help("list the columns to fill, and give one value for each, in order"),
        )
    }

    fn written_column<'t>(
        &mut self,
        target: Written<'t>,
        written: &Identifier,
        earlier: &[Identifier],
    ) -> Option<&'t Column> {
        let Identifier { name, span } = written;
        let Some(column) = target.table.column(name) else {
            return target.relation.is_complete.then(|| self.fail(target.relation.missing_column(written)))?;
        };
        self.require_typed_column(&target.table.name, name, *span)?;
        if earlier.iter().any(|earlier| earlier.name == *name) {
            return self.fail(Diagnostic::error(*span, format!("`{name}` is given two values")).help("remove one"));
        }
        if !column.is_writable() {
            let what = if column.fill == Fill::Identity { "an identity column" } else { "a column" };
            let message = format!(
                "`{}.{}` is {what} that the database fills, and cannot be written",
                target.table.name, column.name
            );
            return self.fail(Diagnostic::error(*span, message).help("leave it out"));
        }
        Some(column)
    }

    /// Checks a value that is given to a column. Returns `Some(None)` for `DEFAULT`.
    fn given(&mut self, scope: &Scope, written: &Given, column: &Column) -> Option<Option<Value>> {
        match written {
            Given::Default(span) if column.is_required() => {
                let error = Diagnostic::error(*span, format!("`{}` is `NOT NULL`, and has no default", column.name));
                self.fail(error.help("give it a value"))
            }
            Given::Default(_) => Some(None),
            Given::Value(expression) => {
                let value = self.value(scope, expression)?;
                self.assigned(value, column).map(Some)
            }
        }
    }

    fn assigned(&mut self, value: Value, column: &Column) -> Option<Value> {
        let Column { name, ty, nullable, .. } = column;
        if value.is_untyped_null() && !nullable {
            return self.fail(Diagnostic::error(value.span, format!("`{name}` is `NOT NULL`")).help("give it a value"));
        }
        let known = self.diagnostics.len();
        let converts = self.convert(value.clone(), *ty, false);
        for error in self.diagnostics.iter_mut().skip(known) {
            error.message += &format!(", the type of `{name}`");
        }
        converts.and_then(|_| self.fit(value, *ty, false, Some(name)))
    }
}
