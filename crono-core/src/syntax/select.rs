//! One `SELECT` as written.

use super::expression::{Expression, ExpressionKind, expression};
use super::from::{From, from};
use super::grouping::{Grouping, grouping};
use super::nodes::{
    Children, DataType, Identifier, Node, TablePath, data_type, identifier, name_list, span_of, table_path, unreadable,
};
use super::options::{ColumnOptions, column_options};
use super::query::{Query, SortKey, order_by, query};
use super::{Parsed, Rule};
use crate::diagnostic::{Diagnostic, Span};

#[derive(Clone, Debug)]
pub struct Select {
    pub distinct: bool,
    pub top: Option<Top>,
    pub items: Vec<SelectItem>,
    pub into: Option<TablePath>,
    pub from: Option<From>,
    /// The query that a `SELECT` with no `FROM` reads.
    pub below: Option<Query>,
    pub filter: Option<Expression>,
    pub grouping: Grouping,
    pub having: Option<Expression>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Top {
    pub count: Expression,
    pub is_percent: bool,
    pub with_ties: bool,
    /// The partition and the order of `TOP n OVER`.
    pub over: Option<(Vec<Expression>, Vec<SortKey>)>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum SelectItem {
    /// The item is `*`, or `t.*`.
    All {
        qualifiers: Vec<Identifier>,
        span: Span,
    },
    Value(Box<ValueItem>),
}

#[derive(Clone, Debug)]
pub struct ValueItem {
    pub value: Expression,
    pub alias: Option<Identifier>,
    pub ty: Option<DataType>,
    pub options: ColumnOptions,
    pub span: Span,
}

impl SelectItem {
    pub fn of(value: Expression) -> Self {
        let span = value.span;
        Self::Value(Box::new(ValueItem { value, alias: None, ty: None, options: ColumnOptions::default(), span }))
    }
}

/// Reads a `SELECT`, and the `ORDER BY` that one with no `FROM` takes for itself.
pub fn select(node: Node<'_>) -> Parsed<(Select, Vec<SortKey>)> {
    let mut parts = Children::of(node);
    let items = parts.optional(Rule::select_list, select_list)?.unwrap_or_default();
    select_of(items, &mut parts)
}

pub fn select_of(items: Vec<SelectItem>, parts: &mut Children<'_>) -> Parsed<(Select, Vec<SortKey>)> {
    let select = Select {
        distinct: parts.has(Rule::DISTINCT),
        top: parts.optional(Rule::top, top)?,
        items,
        into: parts.optional(Rule::into, |node| Children::of(node).required(Rule::table_name, table_path))?,
        from: parts.optional(Rule::from, from)?,
        below: parts.optional(Rule::query, query)?,
        filter: parts.optional(Rule::where_clause, only_expression)?,
        grouping: parts.optional(Rule::group_by, grouping)?.unwrap_or(Grouping::Inferred),
        having: parts.optional(Rule::having, only_expression)?,
        span: parts.span,
    };
    if select.items.is_empty() && select.below.is_none() {
        let keyword = parts.span_of(Rule::SELECT).unwrap_or(select.span);
        return Err(Diagnostic::error(keyword, "this `SELECT` has no columns").help("list them, or write `*`"));
    }
    Ok((select, parts.optional(Rule::order_by, order_by)?.unwrap_or_default()))
}

/// The expression of a clause that has one.
pub fn only_expression(node: Node<'_>) -> Parsed<Expression> {
    Children::of(node).required(Rule::expression, expression)
}

pub fn expressions(node: Node<'_>) -> Parsed<Vec<Expression>> {
    Children::of(node).all(Rule::expression, expression)
}

pub fn top(node: Node<'_>) -> Parsed<Top> {
    let mut parts = Children::of(node);
    let bare = parts.optional(Rule::top_count, |node| {
        let span = span_of(&node);
        let kind = match node.as_str().starts_with('@') {
            true => ExpressionKind::Variable(identifier(node)?),
            false => ExpressionKind::Number(node.as_str().to_owned()),
        };
        Ok(Expression { kind, span })
    })?;
    let partition = parts.optional(Rule::partition_by, expressions)?.unwrap_or_default();
    Ok(Top {
        count: bare.map_or_else(|| parts.required(Rule::expression, expression), Ok)?,
        is_percent: parts.has(Rule::PERCENT),
        with_ties: parts.has(Rule::TIES),
        over: parts.optional(Rule::order_by, order_by)?.map(|order| (partition, order)),
        span: parts.span,
    })
}

pub fn select_list(node: Node<'_>) -> Parsed<Vec<SelectItem>> {
    let item = |node: Node<'_>| match node.as_rule() {
        Rule::all_columns => Ok(SelectItem::All { span: span_of(&node), qualifiers: name_list(node)? }),
        _ => Ok(SelectItem::Value(Box::new(value_item(node)?))),
    };
    node.into_inner().filter(|node| node.as_rule() != Rule::comma).map(item).collect()
}

fn value_item(node: Node<'_>) -> Parsed<ValueItem> {
    let mut parts = Children::of(node);
    let alias = parts.take(Rule::item_alias).or_else(|| parts.take(Rule::leading_alias)).map(Children::of);
    let key = parts.take(Rule::hash).map(|hash| span_of(&hash)).or_else(|| alias.as_ref()?.span_of(Rule::hash));
    Ok(ValueItem {
        value: parts.required(Rule::expression, expression)?,
        alias: alias.map(alias_name).transpose()?,
        ty: parts.optional(Rule::item_type, |node| Children::of(node).required(Rule::data_type, data_type))?,
        span: parts.span,
        options: column_options(parts, key)?,
    })
}

pub fn alias_name(parts: Children<'_>) -> Parsed<Identifier> {
    let span = parts.span;
    let mut names = parts.rest().filter(|node| matches!(node.as_rule(), Rule::name | Rule::bare_alias | Rule::string));
    identifier(names.next().ok_or_else(|| unreadable(span))?)
}
