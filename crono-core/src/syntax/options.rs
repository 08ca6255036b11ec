//! What a select item says about its column in the target.

use super::nodes::{Children, Identifier, Node, TablePath, identifier, name_list, table_path};
use super::{Parsed, Rule};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::IndexKind;
use crate::typed::Tracking;

#[derive(Clone, Debug, Default)]
pub struct ColumnOptions {
    /// The `#` that marks a key column.
    pub key: Option<Span>,
    /// `NULL` or `NOT NULL`, and where it stands.
    pub nullable: Option<(bool, Span)>,
    /// `PRIMARY KEY`, `UNIQUE` or `NONUNIQUE`.
    pub index: Option<(IndexKind, Span)>,
    /// The `OVERWRITE` or `UNTRACKED` that was written, if any.
    pub tracking: Option<(Tracking, Span)>,
    pub references: Option<References>,
    /// This is the name after `RENAMED FROM`.
    pub former_name: Option<Identifier>,
    /// Where the first option other than `#` stands.
    pub first: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct References {
    pub table: TablePath,
    pub columns: Vec<Identifier>,
    pub span: Span,
}

/// `parts` are what is left of a select item after its value, alias and type.
pub fn column_options(mut parts: Children<'_>, key: Option<Span>) -> Parsed<ColumnOptions> {
    let first = parts.first_span();
    let mut word = |rule| parts.take(rule).map(|node| Children::of(node).span);
    let primary_key = word(Rule::PRIMARY).zip(word(Rule::KEY));
    let index = (primary_key.map(|(first, last)| (IndexKind::PrimaryKey, first.to(last))))
        .or_else(|| Some((IndexKind::Unique, word(Rule::UNIQUE)?)))
        .or_else(|| Some((IndexKind::NonUnique, word(Rule::NONUNIQUE)?)));
    let tracking = (word(Rule::OVERWRITE).map(|span| (Tracking::Overwrite, span)))
        .or_else(|| Some((Tracking::Nothing, word(Rule::UNTRACKED)?)));
    let options = ColumnOptions {
        key,
        first,
        index,
        tracking,
        nullable: parts.take(Rule::nullability).map(Children::of).map(|words| (!words.has(Rule::NOT), words.span)),
        references: parts.optional(Rule::references, references)?,
        former_name: parts.optional(Rule::former_column, |node| Children::of(node).required(Rule::name, identifier))?,
    };
    match parts.first_span() {
        Some(repeated) => {
            Err(Diagnostic::error(repeated, "this column already has an option of this kind")
                .help("remove one of the two"))
        }
        None => Ok(options),
    }
}

fn references(node: Node<'_>) -> Parsed<References> {
    let mut parts = Children::of(node);
    Ok(References {
        table: parts.required(Rule::table_name, table_path)?,
        columns: parts.optional(Rule::name_list, name_list)?.unwrap_or_default(),
        span: parts.span,
    })
}
