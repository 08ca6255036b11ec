//! The definition of a temporary table or a table variable, as written.

use super::expression::{Expression, expression};
use super::nodes::{
    Children, DataType, Identifier, Node, TablePath, data_type, identifier, name_list, span_of, table_path,
};
use super::{Parsed, Rule};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::IndexKind;

#[derive(Clone, Debug)]
pub struct TemporaryTable {
    pub name: TablePath,
    pub columns: Vec<TemporaryColumn>,
    pub indexes: Vec<TemporaryIndex>,
}

#[derive(Clone, Debug)]
pub struct TemporaryColumn {
    pub name: Identifier,
    pub ty: DataType,
    pub is_required: bool,
    pub collation: Option<Identifier>,
    pub default: Option<Expression>,
    pub numbering: Option<Numbering>,
}

/// How an identity column counts.
#[derive(Clone, Copy, Debug)]
pub struct Numbering {
    pub first: i64,
    pub step: i64,
}

#[derive(Clone, Debug)]
pub struct TemporaryIndex {
    pub kind: IndexKind,
    pub columns: Vec<Identifier>,
    pub span: Span,
}

pub fn table(mut parts: Children<'_>) -> Parsed<TemporaryTable> {
    let name = parts.required(Rule::table_name, table_path)?;
    let mut indexes = indexes_among(&mut parts, None)?;
    let columns = parts.all(Rule::temporary_column, |node| {
        let mut parts = Children::of(node);
        let name = parts.required(Rule::any_name, identifier)?;
        indexes.extend(indexes_among(&mut parts, Some(&name))?);
        Ok(TemporaryColumn {
            name,
            ty: parts.required(Rule::data_type, data_type)?,
            is_required: parts.take(Rule::nullability).is_some_and(|node| Children::of(node).has(Rule::NOT)),
            collation: parts
                .optional(Rule::collation, |node| Children::of(node).required(Rule::any_name, identifier))?,
            default: parts.optional(Rule::arithmetic, expression)?,
            numbering: parts.optional(Rule::numbering, numbering)?,
        })
    })?;
    Ok(TemporaryTable { name, columns, indexes })
}

fn indexes_among(parts: &mut Children<'_>, column: Option<&Identifier>) -> Parsed<Vec<TemporaryIndex>> {
    let keys = parts.all(Rule::temporary_key, |node| index(node, column))?;
    Ok([keys, parts.all(Rule::temporary_index, |node| index(node, column))?].concat())
}

/// `column` is the one in whose definition the index stands, if it does.
pub fn index(node: Node<'_>, column: Option<&Identifier>) -> Parsed<TemporaryIndex> {
    let mut parts = Children::of(node);
    let kind = match (parts.has(Rule::PRIMARY), parts.has(Rule::UNIQUE)) {
        (true, _) => IndexKind::PrimaryKey,
        (_, true) => IndexKind::Unique,
        _ => IndexKind::NonUnique,
    };
    let columns = parts.optional(Rule::key_columns, name_list)?.or_else(|| Some(vec![column?.clone()]));
    let missing = || Diagnostic::error(parts.span, "this names no columns").help("list them in parentheses");
    Ok(TemporaryIndex { kind, columns: columns.ok_or_else(missing)?, span: parts.span })
}

fn numbering(node: Node<'_>) -> Parsed<Numbering> {
    let span = span_of(&node);
    let numbers = Children::of(node).all(Rule::signed_number, |number| Ok(number.as_str().parse::<i64>().ok()))?;
    match numbers[..] {
        [] => Ok(Numbering { first: 1, step: 1 }),
        [Some(first), Some(step)] if step > 0 => Ok(Numbering { first, step }),
        _ => {
            Err(Diagnostic::error(span, "an identity must count upwards, within `bigint`")
                .help("write `IDENTITY(1, 1)`"))
        }
    }
}
