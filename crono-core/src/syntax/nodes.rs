//! The small nodes that every part of the tree uses, and a cursor for reading pest's output.

use pest::iterators::{Pair, Pairs};

use serde::{Deserialize, Serialize};

use super::scripting::QUALIFIER_MARK;
use super::{Parsed, Rule};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Length, Name, SqlType, TypeError, checked_name};

pub type Node<'a> = Pair<'a, Rule>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identifier {
    pub name: Name,
    pub span: Span,
}

impl Identifier {
    /// Only a snapshot says how a database spells a name, so only its double quotes keep the case.
    pub fn as_in_snapshot(&self, snapshot: &str) -> Name {
        let is_quoted = snapshot.get(self.span.start..).is_some_and(|written| written.starts_with('"'));
        if is_quoted { Name::exactly(self.name.as_str()) } else { self.name.clone() }
    }
}

/// A table's name as written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TablePath {
    /// The `erp` of `@@erp.Product`.
    pub alias: Option<Identifier>,
    pub database: Option<Identifier>,
    pub schema: Option<Identifier>,
    pub table: Identifier,
    pub span: Span,
}

impl TablePath {
    pub fn bare(table: Identifier) -> Self {
        Self { alias: None, database: None, schema: None, span: table.span, table }
    }

    pub fn is_bare(&self) -> bool {
        self.alias.is_none() && self.schema.is_none() && self.database.is_none()
    }

    /// Whether it names a temporary table or a table variable.
    pub fn is_temporary(&self) -> bool {
        self.is_bare() && self.table.name.as_str().starts_with(['#', '@'])
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DataType {
    pub name: Identifier,
    pub size: Vec<Length>,
    pub span: Span,
}

impl DataType {
    /// `default_length` stands for an omitted one.
    pub fn resolve(&self, default_length: u16) -> Result<SqlType, Diagnostic> {
        let name = self.name.name.as_str();
        SqlType::named(name, &self.size, default_length).map_err(|error| match error {
            TypeError::Size(rule) => Diagnostic::error(self.span, rule),
            TypeError::UnknownName => Diagnostic::error(self.name.span, format!("unknown type `{name}`"))
                .help("write one of SQL Server's types, such as `int`, `bit`, `nvarchar(50)` or `datetime2`")
                .suggest(name, SqlType::NAMES),
        })
    }
}

/// A node's children, from which a builder takes what it needs by rule.
#[derive(Clone)]
pub struct Children<'a> {
    nodes: Vec<Node<'a>>,
    pub span: Span,
}

impl<'a> Children<'a> {
    pub fn at_top(nodes: Pairs<'a, Rule>) -> Self {
        Self { nodes: nodes.collect(), span: Span::default() }
    }

    pub fn of(node: Node<'a>) -> Self {
        Self { span: span_of(&node), nodes: node.into_inner().collect() }
    }

    /// Removes the first child of this rule.
    pub fn take(&mut self, rule: Rule) -> Option<Node<'a>> {
        let at = self.nodes.iter().position(|node| node.as_rule() == rule)?;
        Some(self.nodes.remove(at))
    }

    pub fn has(&self, rule: Rule) -> bool {
        self.span_of(rule).is_some()
    }

    pub fn span_of(&self, rule: Rule) -> Option<Span> {
        self.nodes.iter().find(|node| node.as_rule() == rule).map(span_of)
    }

    /// Where the first child that has not been taken stands.
    pub fn first_span(&self) -> Option<Span> {
        self.nodes.first().map(span_of)
    }

    pub fn optional<T>(&mut self, rule: Rule, build: impl FnOnce(Node<'a>) -> Parsed<T>) -> Parsed<Option<T>> {
        self.take(rule).map(build).transpose()
    }

    pub fn required<T>(&mut self, rule: Rule, build: impl FnOnce(Node<'a>) -> Parsed<T>) -> Parsed<T> {
        build(self.take(rule).ok_or_else(|| unreadable(self.span))?)
    }

    pub fn all<T>(&mut self, rule: Rule, build: impl FnMut(Node<'a>) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.nodes.extract_if(.., |node| node.as_rule() == rule).map(build).collect()
    }

    /// The children that have not been taken.
    pub fn rest(self) -> impl Iterator<Item = Node<'a>> {
        self.nodes.into_iter()
    }
}

/// Returns the error for a tree that the grammar should not be able to produce.
pub fn unreadable(span: Span) -> Diagnostic {
    Diagnostic::error(span, "Crono cannot read this").help("this is a bug in Crono; please report it with this text")
}

/// pest's own span runs on over the space after a rule whose last part is optional.
pub fn span_of(node: &Node<'_>) -> Span {
    let mut last = node.clone();
    while let Some(child) = last.clone().into_inner().next_back() {
        last = child;
    }
    Span { start: node.as_span().start(), end: last.as_span().end() }
}

/// The text between quotes, with doubled closing quotes made single.
pub fn unquoted(text: &str) -> String {
    let text = text.strip_prefix(['N', 'n']).filter(|rest| rest.starts_with('\'')).unwrap_or(text);
    for (opening, closing) in [("[", "]"), ("\"", "\""), ("'", "'")] {
        if let Some(inner) = text.strip_prefix(opening).and_then(|rest| rest.strip_suffix(closing)) {
            return inner.replace(&closing.repeat(2), closing);
        }
    }
    text.to_owned()
}

/// A name, or a variable or schema alias without its `@`.
pub fn identifier(node: Node<'_>) -> Parsed<Identifier> {
    let span = span_of(&node);
    let name = checked_name(unquoted(&node.as_str().trim_start_matches('@').replace(QUALIFIER_MARK, "#")));
    name.map(|name| Identifier { name, span }).map_err(|rule| Diagnostic::error(span, rule))
}

pub fn name_list(node: Node<'_>) -> Parsed<Vec<Identifier>> {
    let is_name = |rule| matches!(rule, Rule::name | Rule::any_name | Rule::temporary_qualifier | Rule::merge_action);
    node.into_inner().filter(|node| is_name(node.as_rule())).map(identifier).collect()
}

pub fn table_path(node: Node<'_>) -> Parsed<TablePath> {
    let mut children = Children::of(node);
    let span = children.span;
    let alias = children.optional(Rule::schema_alias, identifier)?;
    children.take(Rule::temporary_database);
    if let Some(variable) = children.optional(Rule::variable, identifier)? {
        return Ok(TablePath::bare(Identifier { name: Name::new(format!("@{}", variable.name)), span }));
    }
    // A slot per dot, so that `database..table` leaves the schema empty.
    let mut parts = vec![None];
    for node in children.rest() {
        match (node.as_rule(), parts.last_mut()) {
            (Rule::dot, _) | (_, None) => parts.push(None),
            (_, Some(part)) => *part = Some(identifier(node)?),
        }
    }
    let table = parts.pop().flatten().ok_or_else(|| unreadable(span))?;
    let (schema, database) = (parts.pop().flatten(), parts.pop().flatten());
    if !parts.is_empty() {
        return Err(Diagnostic::error(span, "linked servers are not supported")
            .help("a table's name has at most three parts: `database.schema.table`"));
    }
    Ok(TablePath { alias, database, schema, table, span })
}

pub fn data_type(node: Node<'_>) -> Parsed<DataType> {
    let mut children = Children::of(node);
    let name = children.required(Rule::type_name, |node| {
        let words: Vec<&str> = node.as_str().split_whitespace().collect();
        match words[..] {
            [first, _] if first.eq_ignore_ascii_case("double") => {
                Ok(Identifier { name: Name::new("float"), span: span_of(&node) })
            }
            _ => identifier(node),
        }
    })?;
    let parts = children.take(Rule::type_size).into_iter().flat_map(Pair::into_inner);
    let size = parts.filter_map(|part| match part.as_rule() {
        Rule::MAX => Some(Length::Max),
        // No type takes a size this large, so an overflow is reported with the type's own rule.
        Rule::whole_number => Some(Length::Of(part.as_str().parse().unwrap_or(u16::MAX))),
        _ => None,
    });
    Ok(DataType { name, size: size.collect(), span: children.span })
}
