//! A `FROM` clause as written.

use super::expression::{Expression, ExpressionKind, expression};
use super::nodes::{Children, Identifier, Node, TablePath, identifier, name_list, span_of, table_path, unreadable};
use super::query::{Query, query};
use super::select::{SelectItem, alias_name, expressions, only_expression, select_list};
use super::table_call::{SystemTime, TableCall, system_time, table_call};
use super::{Parsed, Rule};
use crate::diagnostic::{Diagnostic, Span};

#[derive(Clone, Debug)]
pub struct From {
    pub first: TableSource,
    pub steps: Vec<Step>,
    pub check_snowflake: Option<Span>,
}

#[derive(Clone, Debug)]
pub enum TableSource {
    Named(Box<NamedTable>),
    Call(Box<TableCall>),
    Derived {
        query: Box<Query>,
        materialize: bool,
        alias: TableAlias,
    },
    Values {
        rows: Vec<ValuesRow>,
        alias: TableAlias,
    },
    /// Joins in parentheses, or a table with its `PIVOT`.
    Nested(Box<From>),
}

#[derive(Clone, Debug)]
pub struct NamedTable {
    pub table: TablePath,
    pub new_files: Option<Span>,
    pub system_time: Option<SystemTime>,
    pub columns: Option<Vec<SelectItem>>,
    pub filter: Option<Expression>,
    pub materialize: bool,
    pub alias: Option<Identifier>,
    pub hints: Vec<Hint>,
    pub version: Option<(Version, Span)>,
}

#[derive(Clone, Debug)]
pub struct TableAlias {
    pub name: Identifier,
    pub columns: Option<Vec<Identifier>>,
}

#[derive(Clone, Debug)]
pub struct ValuesRow {
    pub values: Vec<Expression>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Hint {
    Word(Identifier),
    /// An index's name or number.
    Index(Identifier),
}

/// Which version of each key of a history table.
#[derive(Clone, Debug)]
pub enum Version {
    Current,
    AsOf(Expression),
}

#[derive(Clone, Debug)]
pub enum Step {
    Join(Join),
    Calculate { items: Vec<SelectItem>, alias: Option<Identifier>, span: Span },
    Pivot { aggregate: Expression, spread: Expression, values: Vec<Identifier>, alias: Identifier },
    Unpivot { value: Identifier, label: Identifier, columns: Vec<Identifier>, alias: Identifier },
}

#[derive(Clone, Debug)]
pub struct Join {
    pub kind: JoinKind,
    pub source: TableSource,
    pub condition: Option<JoinCondition>,
    /// The words before the table.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Cross,
    Comma,
    CrossApply,
    OuterApply,
    Semi,
    Anti,
}

#[derive(Clone, Debug)]
pub enum JoinCondition {
    On(Expression),
    Using(Using),
}

#[derive(Clone, Debug)]
pub struct Using {
    /// The table on the left side, or `None` for the `FROM` table.
    pub left: Option<Identifier>,
    /// Each pair has the left side's name for a column, then the joined table's.
    pub pairs: Vec<(Identifier, Identifier)>,
}

pub fn from(node: Node<'_>) -> Parsed<From> {
    let mut parts = Children::of(node);
    let tables = parts.required(Rule::joined_tables, joined_tables)?;
    Ok(From { check_snowflake: parts.span_of(Rule::check_snowflake), ..tables })
}

pub fn joined_tables(node: Node<'_>) -> Parsed<From> {
    let mut parts = Children::of(node);
    let first = parts.required(Rule::table_source, table_source)?;
    Ok(From { first, steps: parts.rest().map(step).collect::<Parsed<_>>()?, check_snowflake: None })
}

pub fn table_source(node: Node<'_>) -> Parsed<TableSource> {
    let span = span_of(&node);
    let mut nodes = node.into_inner().filter(|node| !matches!(node.as_rule(), Rule::open | Rule::close));
    let node = nodes.next().ok_or_else(|| unreadable(span))?;
    let first = match node.as_rule() {
        Rule::named_table => TableSource::Named(Box::new(named_table(node)?)),
        Rule::table_call => TableSource::Call(Box::new(table_call(node)?)),
        Rule::joined_tables => TableSource::Nested(Box::new(joined_tables(node)?)),
        _ => {
            let mut parts = Children::of(node);
            let alias = table_alias(&mut parts)?;
            match parts.optional(Rule::query, query)?.or(parts.optional(Rule::changes, super::standard::changes)?) {
                Some(query) => {
                    TableSource::Derived { query: Box::new(query), materialize: parts.has(Rule::MATERIALIZE), alias }
                }
                None => TableSource::Values { rows: parts.required(Rule::values, values)?, alias },
            }
        }
    };
    let steps: Vec<Step> = nodes.map(step).collect::<Parsed<_>>()?;
    Ok(if steps.is_empty() {
        first
    } else {
        TableSource::Nested(Box::new(From { first, steps, check_snowflake: None }))
    })
}

pub fn values(node: Node<'_>) -> Parsed<Vec<ValuesRow>> {
    Children::of(node).all(Rule::values_row, |row| Ok(ValuesRow { span: span_of(&row), values: expressions(row)? }))
}

pub(super) fn alias(node: Node<'_>) -> Parsed<Identifier> {
    alias_name(Children::of(node))
}

fn table_alias(parts: &mut Children<'_>) -> Parsed<TableAlias> {
    let name = parts.optional(Rule::table_alias, alias)?.ok_or_else(|| {
        let closing = parts.span_of(Rule::close).unwrap_or(parts.span);
        Diagnostic::error(closing, "a query in `FROM` needs an alias").help("write a name after this parenthesis")
    })?;
    Ok(TableAlias { name, columns: parts.optional(Rule::name_list, name_list)? })
}

fn named_table(node: Node<'_>) -> Parsed<NamedTable> {
    let mut parts = Children::of(node);
    let as_of = parts.optional(Rule::as_of, |node| Ok((span_of(&node), only_expression(node)?)))?;
    Ok(NamedTable {
        table: parts.required(Rule::table_name, table_path)?,
        new_files: parts.span_of(Rule::new_files),
        system_time: parts.optional(Rule::system_time, system_time)?,
        columns: parts
            .optional(Rule::table_columns, |node| Children::of(node).required(Rule::select_list, select_list))?,
        filter: parts.optional(Rule::table_filter, only_expression)?,
        materialize: parts.has(Rule::MATERIALIZE),
        alias: parts.optional(Rule::table_alias, alias)?,
        hints: parts.optional(Rule::table_hints, table_hints)?.unwrap_or_default(),
        version: as_of
            .map(|(span, instant)| (Version::AsOf(instant), span))
            .or_else(|| Some((Version::Current, parts.span_of(Rule::CURRENT)?))),
    })
}

pub fn table_hints(node: Node<'_>) -> Parsed<Vec<Hint>> {
    Children::of(node).all(Rule::table_hint, |node| {
        let mut parts = Children::of(node);
        let name = parts
            .take(Rule::any_name)
            .or_else(|| parts.take(Rule::whole_number))
            .ok_or_else(|| unreadable(parts.span))?;
        identifier(name).map(if parts.has(Rule::INDEX) { Hint::Index } else { Hint::Word })
    })
}

fn step(node: Node<'_>) -> Parsed<Step> {
    let rule = node.as_rule();
    let mut parts = Children::of(node);
    Ok(match rule {
        Rule::calculate => Step::Calculate {
            items: parts.required(Rule::select_list, select_list)?,
            alias: parts.optional(Rule::table_alias, alias)?,
            span: parts.first_span().unwrap_or(parts.span),
        },
        Rule::pivot => Step::Pivot {
            aggregate: parts.required(Rule::expression, expression)?,
            spread: parts.required(Rule::column, |node| {
                let (span, mut qualifiers) = (span_of(&node), name_list(node)?);
                let name = qualifiers.pop().ok_or_else(|| unreadable(span))?;
                Ok(Expression { kind: ExpressionKind::Column { qualifiers, name }, span })
            })?,
            values: parts.required(Rule::name_list, name_list)?,
            alias: parts.required(Rule::table_alias, alias)?,
        },
        Rule::unpivot => Step::Unpivot {
            value: parts.required(Rule::name, identifier)?,
            label: parts.required(Rule::name, identifier)?,
            columns: parts.required(Rule::name_list, name_list)?,
            alias: parts.required(Rule::table_alias, alias)?,
        },
        _ => Step::Join(join(rule, parts)?),
    })
}

fn join(rule: Rule, mut parts: Children<'_>) -> Parsed<Join> {
    let worded = [
        (Rule::SEMI, JoinKind::Semi),
        (Rule::ANTI, JoinKind::Anti),
        (Rule::LEFT, JoinKind::Left),
        (Rule::RIGHT, JoinKind::Right),
        (Rule::FULL, JoinKind::Full),
        (Rule::CROSS, JoinKind::Cross),
        (Rule::comma, JoinKind::Comma),
    ];
    let kind = match rule {
        Rule::apply if parts.has(Rule::OUTER) || parts.has(Rule::LEFT) => JoinKind::OuterApply,
        Rule::apply => JoinKind::CrossApply,
        _ => worded.into_iter().find(|(word, _)| parts.has(*word)).map_or(JoinKind::Inner, |(_, kind)| kind),
    };
    let first = parts.first_span().unwrap_or(parts.span);
    let on = parts.optional(Rule::expression, expression)?.map(JoinCondition::On);
    Ok(Join {
        kind,
        span: first.to(parts.span_of(Rule::JOIN).or(parts.span_of(Rule::APPLY)).unwrap_or(first)),
        source: table_source(
            parts
                .take(Rule::table_source)
                .or_else(|| parts.take(Rule::unpivoted_source))
                .ok_or_else(|| unreadable(first))?,
        )?,
        condition: parts.optional(Rule::using, using)?.map(JoinCondition::Using).or(on),
    })
}

fn using(node: Node<'_>) -> Parsed<Using> {
    let pair = |node| {
        let mut names = Children::of(node);
        let left = names.required(Rule::name, identifier)?;
        let right = names.optional(Rule::name, identifier)?.unwrap_or_else(|| left.clone());
        Ok((left, right))
    };
    let mut parts = Children::of(node);
    let mut pairs = parts.all(Rule::using_pair, pair)?;
    pairs.extend(parts.optional(Rule::using_column, pair)?);
    Ok(Using { left: parts.optional(Rule::name, identifier)?, pairs })
}
