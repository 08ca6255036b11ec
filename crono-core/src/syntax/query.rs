//! Queries as written: `WITH`, set operations, `COMBINE`, and their order.

use super::expression::{Expression, expression};
use super::nodes::{Children, Identifier, Node, identifier, name_list, span_of, unreadable};
use super::select::{Select, select};
use super::{Parsed, Rule};
use crate::diagnostic::{Diagnostic, Span};
use crate::limits::SET_CHANGES;

#[derive(Clone, Debug)]
pub struct Query {
    pub with: Vec<CommonTable>,
    pub body: QueryBody,
    pub order: Vec<SortKey>,
    pub offset: Option<Offset>,
    /// The `n` of `OPTION (MAXRECURSION n)`, if that was written.
    pub max_recursion: Option<u16>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum QueryBody {
    Select(Box<Select>),
    Set(SetOperator, Vec<Query>),
    Combine(Combine),
    Parenthesized(Box<Query>),
    /// The rows are those of the statement's `OUTPUT` clause.
    Changes(Box<super::standard::Standard>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOperator {
    Union,
    UnionAll,
    Except,
    Intersect,
}

#[derive(Clone, Debug)]
pub struct CommonTable {
    pub name: Identifier,
    pub columns: Option<Vec<Identifier>>,
    pub query: Query,
}

#[derive(Clone, Debug)]
pub struct Combine {
    pub keys: Vec<Identifier>,
    pub parts: Vec<CombinePart>,
}

#[derive(Clone, Debug)]
pub struct CombinePart {
    pub name: Identifier,
    pub materialize: bool,
    pub query: Query,
}

#[derive(Clone, Debug)]
pub struct SortKey {
    pub value: Expression,
    pub descending: bool,
}

#[derive(Clone, Debug)]
pub struct Offset {
    pub skip: Expression,
    pub fetch: Option<Expression>,
    pub span: Span,
}

impl Query {
    pub fn of(body: QueryBody, span: Span) -> Self {
        Self { with: Vec::new(), body, order: Vec::new(), offset: None, max_recursion: None, span }
    }

    /// The `SELECT` that names the query's columns.
    pub fn first_select(&self) -> Option<&Select> {
        match &self.body {
            QueryBody::Select(select) => Some(select),
            QueryBody::Set(_, operands) => operands.first()?.first_select(),
            QueryBody::Parenthesized(query) => query.first_select(),
            QueryBody::Combine(_) | QueryBody::Changes(_) => None,
        }
    }

    /// Takes the `INTO` out of a query that is a whole statement.
    pub(super) fn take_into(&mut self) -> Option<super::TablePath> {
        match &mut self.body {
            QueryBody::Select(select) => select.into.take(),
            QueryBody::Set(_, operands) => operands.first_mut()?.take_into(),
            QueryBody::Parenthesized(query) => query.take_into(),
            QueryBody::Combine(_) | QueryBody::Changes(_) => None,
        }
    }

    fn has_top(&self) -> bool {
        matches!(&self.body, QueryBody::Select(select) if select.top.as_ref().is_some_and(|top| top.over.is_none()))
    }
}

impl SetOperator {
    pub fn words(self) -> &'static str {
        match self {
            Self::Union => "UNION",
            Self::UnionAll => "UNION ALL",
            Self::Except => "EXCEPT",
            Self::Intersect => "INTERSECT",
        }
    }
}

pub fn query(node: Node<'_>) -> Parsed<Query> {
    let mut parts = Children::of(node);
    let span = parts.span;
    let with = parts.optional(Rule::with, with)?.unwrap_or_default();
    let mut order = parts.optional(Rule::order_by, order_by)?.unwrap_or_default();
    let offset = parts.optional(Rule::offset, offset)?;
    let max_recursion = parts.optional(Rule::query_options, max_recursion)?.flatten();

    let (mut terms, mut operators) = (Vec::new(), Vec::new());
    for node in parts.rest() {
        let span = span_of(&node);
        match node.as_rule() {
            Rule::select => terms.push(stacked(select(node)?, span)),
            Rule::combine => terms.push(Query::of(QueryBody::Combine(combine(node)?), span)),
            Rule::query => terms.push(Query::of(QueryBody::Parenthesized(Box::new(query(node)?)), span)),
            Rule::set_operator => operators.push(set_operator(node)),
            _ => {}
        }
    }
    // A last `SELECT` with no `FROM` has taken the `ORDER BY` of the whole.
    if let Some(last) = terms.last_mut().filter(|_| order.is_empty()) {
        order = std::mem::take(&mut last.order);
    }
    let max_recursion = max_recursion.or_else(|| terms.last()?.max_recursion);
    let whole = set_operations(terms, &operators, span)?;
    Ok(Query { with, body: whole.body, order, offset, max_recursion, span })
}

/// An `ORDER BY` at the very end of a stack sorts the whole, unless it picks the last query's rows.
fn stacked((mut select, mut order): (Select, Vec<SortKey>), span: Span) -> Query {
    let below = select.below.as_mut().filter(|below| order.is_empty() && !below.has_top() && below.offset.is_none());
    if let Some(below) = below {
        order = std::mem::take(&mut below.order);
    }
    let max_recursion = select.below.as_ref().and_then(|below| below.max_recursion);
    Query { order, max_recursion, ..Query::of(QueryBody::Select(Box::new(select)), span) }
}

fn set_operator(node: Node<'_>) -> SetOperator {
    let words = Children::of(node);
    match (words.has(Rule::UNION), words.has(Rule::ALL), words.has(Rule::EXCEPT)) {
        (true, true, _) => SetOperator::UnionAll,
        (true, false, _) => SetOperator::Union,
        (false, _, true) => SetOperator::Except,
        (false, _, false) => SetOperator::Intersect,
    }
}

/// `INTERSECT` binds first, and the rest from the left.
fn set_operations(terms: Vec<Query>, operators: &[SetOperator], span: Span) -> Parsed<Query> {
    if operators.windows(2).filter(|pair| pair[0] != pair[1]).count() > SET_CHANGES {
        let message = format!("this query changes its set operator more than {SET_CHANGES} times");
        return Err(Diagnostic::error(span, message).help("group the queries that share an operator"));
    }
    let mut terms = terms.into_iter();
    let mut current = terms.next().ok_or_else(|| unreadable(span))?;
    let mut pending: Option<(Query, SetOperator)> = None;
    for (&operator, term) in operators.iter().zip(terms) {
        if operator == SetOperator::Intersect {
            current = joined(Some((current, operator)), term);
        } else {
            pending = Some((joined(pending, current), operator));
            current = term;
        }
    }
    Ok(joined(pending, current))
}

fn joined(left: Option<(Query, SetOperator)>, right: Query) -> Query {
    let Some((left, operator)) = left else { return right };
    let span = left.span.to(right.span);
    let mut operands = match left.body {
        QueryBody::Set(same, operands) if same == operator => operands,
        body => vec![Query { body, ..left }],
    };
    operands.push(right);
    Query::of(QueryBody::Set(operator, operands), span)
}

pub fn with(node: Node<'_>) -> Parsed<Vec<CommonTable>> {
    Children::of(node).all(Rule::common_table, |node| {
        let mut parts = Children::of(node);
        Ok(CommonTable {
            name: parts.required(Rule::name, identifier)?,
            columns: parts.optional(Rule::name_list, name_list)?,
            query: parts.required(Rule::query, query)?,
        })
    })
}

pub fn order_by(node: Node<'_>) -> Parsed<Vec<SortKey>> {
    Children::of(node).all(Rule::sort_key, |node| {
        let mut parts = Children::of(node);
        Ok(SortKey { value: parts.required(Rule::expression, expression)?, descending: parts.has(Rule::DESC) })
    })
}

fn offset(node: Node<'_>) -> Parsed<Offset> {
    let mut parts = Children::of(node);
    let skip = parts.required(Rule::expression, expression)?;
    Ok(Offset { skip, fetch: parts.optional(Rule::expression, expression)?, span: parts.span })
}

pub fn max_recursion(node: Node<'_>) -> Parsed<Option<u16>> {
    Children::of(node).optional(Rule::whole_number, |number| {
        let limit = number.as_str().parse().ok().filter(|&limit| limit <= 32767);
        limit.ok_or_else(|| {
            Diagnostic::error(span_of(&number), "`MAXRECURSION` is at most 32767").help("write 0 for no limit")
        })
    })
}

fn combine(node: Node<'_>) -> Parsed<Combine> {
    let mut parts = Children::of(node);
    let part = |node| {
        let mut parts = Children::of(node);
        Ok(CombinePart {
            name: parts.required(Rule::name, identifier)?,
            materialize: parts.has(Rule::MATERIALIZE),
            query: parts.required(Rule::query, query)?,
        })
    };
    Ok(Combine { keys: parts.all(Rule::name, identifier)?, parts: parts.all(Rule::combine_part, part)? })
}
