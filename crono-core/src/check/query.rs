//! Whole queries, and queries as parts of expressions.

use super::Checker;
use super::scope::Scope;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::{self, ColumnOptions, Identifier, QueryBody, SelectItem};
use crate::typed::{Condition, Item, Query, Shape, Value, ValueKind};

/// A query's columns come even where it has errors, so that what reads them can still be checked.
#[derive(Default)]
pub struct CheckedQuery {
    pub outputs: Vec<Output>,
    /// This is false if an error hid some columns altogether.
    pub is_complete: bool,
    pub query: Option<Query>,
}

#[derive(Clone)]
pub struct Output {
    pub name: Option<Identifier>,
    /// The item's shape, or `None` if the item has an error.
    pub shape: Option<Shape>,
    pub options: ColumnOptions,
    /// Whether the item is followed by a type.
    pub has_declared_type: bool,
    pub span: Span,
}

/// Whether a query's items may describe columns of the target, with `#` and the like.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Target,
    /// A later operand of the target's set operation, which may repeat the `#` marks.
    Follower,
    Inner,
}

impl Output {
    pub fn new(name: Option<Identifier>, shape: Option<Shape>, span: Span) -> Self {
        Self { name, shape, options: ColumnOptions::default(), has_declared_type: false, span }
    }
}

impl Checker<'_> {
    /// The result keeps its order: call [`Query::unordered`] unless it is the outermost query.
    pub(super) fn query(&mut self, outer: Option<&Scope>, written: &syntax::Query, role: Role) -> CheckedQuery {
        if self.enter(written.span).is_none() {
            return CheckedQuery::default();
        }
        self.with_common_tables(&written.with, written.max_recursion, |checker| {
            let unordered = match &written.body {
                QueryBody::Select(select) => return checker.select(outer, select, written, role),
                QueryBody::Set(operator, operands) => checker.set_operation(outer, *operator, operands, role),
                QueryBody::Combine(combine) => checker.combine(combine),
                QueryBody::Parenthesized(query) => checker.query(outer, query, role),
                QueryBody::Changes(statement) => checker.changes(statement, written.span),
            };
            checker.order_result(unordered, written)
        })
    }

    pub(super) fn scalar_subquery(&mut self, scope: &Scope, written: &syntax::Query, span: Span) -> Option<Value> {
        let (query, shape) = self.single_column(scope, written)?;
        self.counted(Value { ty: shape.ty, kind: ValueKind::Subquery(Box::new(query)), nullable: true, span })
    }

    pub(super) fn exists(&mut self, outer: Option<&Scope>, written: &syntax::Query) -> Option<Condition> {
        let mut written = written.clone();
        // `*` here reads no column, and so needs no grouping.
        if let QueryBody::Select(select) = &mut written.body
            && let [SelectItem::All { qualifiers, span }] = &select.items[..]
            && qualifiers.is_empty()
            && !select.distinct
        {
            let value = syntax::Expression { kind: syntax::ExpressionKind::Number("1".to_owned()), span: *span };
            select.items = vec![SelectItem::of(value)];
        }
        let query = self.query(outer, &written, Role::Inner).query?.unordered();
        self.spend(query.size())?;
        Some(Condition::Exists(Box::new(query)))
    }

    pub(super) fn in_query(
        &mut self,
        scope: &Scope,
        value: &syntax::Expression,
        written: &syntax::Query,
        negated: bool,
        span: Span,
    ) -> Option<Condition> {
        let (value, listed) = (self.value(scope, value), self.single_column(scope, written));
        let (value, (query, shape)) = (value?, listed?);
        self.spend(query.size())?;
        let (source, mut columns) = self.derive(query.clone(), std::slice::from_ref(&shape));
        let column = Value { span: written.span, ..columns.pop()? };
        let [value, converted] = self.comparable(vec![value, column.clone()], span)?.try_into().ok()?;
        let query = match converted == column {
            true => query,
            false => crate::typed::Select {
                items: vec![Item { name: None, value: converted }],
                from: source.alone(),
                ..Default::default()
            }
            .into_query(),
        };
        Some(Condition::InQuery { value, query: Box::new(query), negated })
    }

    pub(super) fn single_column(&mut self, scope: &Scope, written: &syntax::Query) -> Option<(Query, Shape)> {
        let checked = self.query(Some(scope), written, Role::Inner);
        match &checked.outputs[..] {
            [only] => Some((checked.query?.unordered(), only.shape.clone()?)),
            _ if !checked.is_complete => None,
            outputs => {
                let error = Diagnostic::error(
                    written.span,
                    format!("this subquery gives {} columns where one is needed", outputs.len()),
                );
                self.fail(error.help("select a single column"))
            }
        }
    }
}
