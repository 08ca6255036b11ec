//! The options of a load that say how its rows are events, how its table keeps periods, and which member it always has.

use super::expression::{Expression, expression};
use super::nodes::{Children, Identifier, Node, identifier, span_of, unquoted};
use super::select::only_expression;
use super::{Parsed, Rule};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::OpenEnd;

/// Each option has the place of its whole text.
#[derive(Clone, Debug)]
pub struct EventOptions {
    /// The time comes with its text, and so does each value of the sequence.
    pub effective: Option<((Expression, String), Span)>,
    pub sequence: Option<(Vec<(Expression, String)>, Span)>,
    pub delete_when: Option<(Expression, Span)>,
}

#[derive(Clone, Debug)]
pub struct PeriodOptions {
    pub columns: Option<([Identifier; 2], Span)>,
    pub open_end: Option<(OpenEnd, Span)>,
    /// The flag's column, and its values in a current version and in an ended one.
    pub flag: Option<((Identifier, [String; 2]), Span)>,
}

#[derive(Clone, Debug)]
pub struct UnknownMember {
    pub surrogate: i64,
    pub values: Vec<(Identifier, Expression)>,
    pub span: Span,
}

/// Reads an option, and keeps its place.
fn placed<'a, T>(
    parts: &mut Children<'a>,
    rule: Rule,
    read: impl FnOnce(Node<'a>) -> Parsed<T>,
) -> Parsed<Option<(T, Span)>> {
    parts.optional(rule, |node| {
        let span = span_of(&node);
        Ok((read(node)?, span))
    })
}

impl EventOptions {
    pub(super) fn of(parts: &mut Children<'_>) -> Parsed<Self> {
        Ok(Self {
            effective: placed(parts, Rule::effective, |node| Children::of(node).required(Rule::expression, with_text))?,
            sequence: placed(parts, Rule::sequence_by, |node| Children::of(node).all(Rule::expression, with_text))?,
            delete_when: placed(parts, Rule::delete_when, only_expression)?,
        })
    }

    /// Returns the words and the place of each option that is written.
    pub fn written(&self) -> impl Iterator<Item = (&'static str, Span)> {
        let effective = self.effective.as_ref().map(|(_, span)| ("EFFECTIVE", *span));
        let sequence = self.sequence.as_ref().map(|(_, span)| ("SEQUENCE BY", *span));
        [effective, sequence, self.delete_when.as_ref().map(|(_, span)| ("DELETE WHEN", *span))].into_iter().flatten()
    }
}

impl PeriodOptions {
    pub(super) fn of(parts: &mut Children<'_>) -> Parsed<Self> {
        let columns = |node| {
            let mut parts = Children::of(node);
            Ok([parts.required(Rule::name, identifier)?, parts.required(Rule::name, identifier)?])
        };
        Ok(Self {
            columns: placed(parts, Rule::period_columns, columns)?,
            open_end: placed(parts, Rule::open_end, open_end)?,
            flag: placed(parts, Rule::current_flag, flag)?,
        })
    }

    /// Returns the words and the place of each option that is written.
    pub fn written(&self) -> impl Iterator<Item = (&'static str, Span)> {
        let columns = self.columns.as_ref().map(|(_, span)| ("PERIOD", *span));
        let open_end = self.open_end.as_ref().map(|(_, span)| ("OPEN END", *span));
        [columns, open_end, self.flag.as_ref().map(|(_, span)| ("CURRENT FLAG", *span))].into_iter().flatten()
    }
}

fn with_text(node: Node<'_>) -> Parsed<(Expression, String)> {
    let text = node.as_str().to_owned();
    Ok((expression(node)?, text))
}

fn open_end(node: Node<'_>) -> Parsed<OpenEnd> {
    let Some(text) = Children::of(node).take(Rule::string) else { return Ok(OpenEnd::Null) };
    let error = |help| Diagnostic::error(span_of(&text), "no version can end at this").help(help);
    crate::config::OpenEnd::parse(&unquoted(text.as_str())).map(|end| OpenEnd::At(end.0)).map_err(error)
}

fn flag(node: Node<'_>) -> Parsed<(Identifier, [String; 2])> {
    let mut parts = Children::of(node);
    let values = ["1", "0"].map(|usual| parts.take(Rule::string).map_or(usual.to_owned(), |it| unquoted(it.as_str())));
    if values[0].eq_ignore_ascii_case(&values[1]) {
        let error = Diagnostic::error(parts.span, "this flag is the same in a current version and in an ended one");
        return Err(error.help("write its two values, as in `('Y', 'N')`"));
    }
    Ok((parts.required(Rule::name, identifier)?, values))
}

pub fn unknown_member(node: Node<'_>) -> Parsed<UnknownMember> {
    let mut parts = Children::of(node);
    let surrogate = parts.required(Rule::member_number, |node| {
        let (span, is_negative) = (span_of(&node), node.as_str().starts_with('-'));
        let size = Children::of(node).required(Rule::whole_number, |digits| Ok(digits.as_str().parse::<i64>()))?;
        let error = |_| Diagnostic::error(span, "no surrogate can be this number").help("write one such as -1 or 0");
        size.map(|size| if is_negative { -size } else { size }).map_err(error)
    })?;
    let values = parts.all(Rule::member_value, |node| {
        let mut parts = Children::of(node);
        Ok((parts.required(Rule::name, identifier)?, parts.required(Rule::expression, expression)?))
    })?;
    Ok(UnknownMember { surrogate, values, span: parts.span })
}
