//! A load as written: its verb, its target, its options and its query.

use super::dimension::{EventOptions, PeriodOptions, UnknownMember, unknown_member};
use super::expression::Expression;
use super::nodes::{Children, Identifier, Node, TablePath, identifier, name_list, span_of, table_path, unreadable};
use super::query::{Query, query};
use super::select::only_expression;
use super::{Parsed, Rule};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::Allowance;

#[derive(Clone, Debug)]
pub struct Load {
    pub verb: Verb,
    /// The words before the target, in capitals and without `INTO`.
    pub spelling: String,
    pub verb_span: Span,
    pub target: TablePath,
    /// This is the name after `RENAMED FROM`.
    pub former_target: Option<TablePath>,
    pub surrogate: Option<Identifier>,
    pub key: Option<(Vec<Identifier>, Span)>,
    pub group: Option<(Vec<Identifier>, Span)>,
    pub partition: Option<Expression>,
    pub events: EventOptions,
    pub period: PeriodOptions,
    pub member: Option<UnknownMember>,
    pub close_absent: Option<Span>,
    pub changes_only: Option<Span>,
    /// The body takes these over.
    pub(super) allowed: Vec<(Allowance, Span)>,
    pub max_delete: Option<(DeleteLimit, Span)>,
    pub no_alter: Option<Span>,
    pub columnstore: Option<Span>,
    pub no_audit: Option<Span>,
    pub query: Query,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Clone,
    Upsert,
    All,
    Update,
    UpdateAll,
    SoftDelete,
    Incremental,
    /// `Incremental` with no key.
    Append,
    History,
    Inferred,
    Delete,
    /// With a key, this verb reloads only the rows that match it.
    Reload,
    Truncate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeleteLimit {
    Rows(u64),
    Percent(u64),
}

impl Verb {
    /// Returns the verb's name as the control table records it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Clone => "CLONE",
            Self::Upsert => "UPSERT",
            Self::All => "ALL",
            Self::Update => "UPDATE",
            Self::UpdateAll => "UPDATE ALL",
            Self::SoftDelete => "SOFT DELETE",
            Self::Incremental | Self::Append => "INCREMENTAL",
            Self::History => "HISTORY",
            Self::Inferred => "INFERRED",
            Self::Delete => "DELETE",
            Self::Reload => "DELETE AND INSERT",
            Self::Truncate => "TRUNCATE AND INSERT",
        }
    }
}

pub fn load(node: Node<'_>) -> Parsed<Load> {
    let (verb, spelling, verb_span) = verb(&node)?;
    let mut parts = Children::of(node);
    let mut flag = |rule| parts.take(rule).map(|node| span_of(&node));
    let [close_absent, changes_only, no_alter, no_audit, columnstore] =
        [Rule::close_absent, Rule::changes_only, Rule::NO_ALTER, Rule::NO_AUDIT, Rule::clustered_columnstore]
            .map(&mut flag);
    let load = Load {
        verb,
        spelling,
        verb_span,
        target: parts.required(Rule::table_name, table_path)?,
        former_target: parts
            .optional(Rule::former_table, |node| Children::of(node).required(Rule::table_name, table_path))?,
        surrogate: parts.optional(Rule::surrogate, |node| Children::of(node).required(Rule::name, identifier))?,
        key: parts.optional(Rule::key_list, columns)?,
        group: parts.optional(Rule::group_list, columns)?,
        events: EventOptions::of(&mut parts)?,
        period: PeriodOptions::of(&mut parts)?,
        member: parts.optional(Rule::unknown_member, unknown_member)?,
        partition: parts.optional(Rule::partition, only_expression)?,
        close_absent,
        changes_only,
        allowed: parts.all(Rule::allow, allowance)?,
        max_delete: parts.optional(Rule::max_delete, max_delete)?,
        no_alter,
        columnstore,
        no_audit,
        query: parts.required(Rule::query, query)?,
    };
    match parts.rest().map(|node| span_of(&node)).find(|span| span.start >= load.target.span.end) {
        Some(repeated) => Err(repeated_option(repeated)),
        None => Ok(load),
    }
}

fn columns(option: Node<'_>) -> Parsed<(Vec<Identifier>, Span)> {
    let mut parts = Children::of(option);
    Ok((parts.required(Rule::name_list, name_list)?, parts.span))
}

pub fn repeated_option(span: Span) -> Diagnostic {
    Diagnostic::error(span, "this load already has this option").help("remove one of the two")
}

fn verb(load: &Node<'_>) -> Parsed<(Verb, String, Span)> {
    let words: Vec<Node<'_>> = (load.clone().into_inner().flatten())
        .take_while(|node| node.as_rule() != Rule::table_name)
        .filter(|node| !matches!(node.as_rule(), Rule::verb | Rule::INTO | Rule::FROM))
        .collect();
    let (first, last) = words.first().zip(words.last()).ok_or_else(|| unreadable(span_of(load)))?;
    let span = span_of(first).to(span_of(last));
    let spelling = words.iter().map(|word| word.as_str().to_uppercase()).collect::<Vec<_>>().join(" ");
    let verb = match spelling.as_str() {
        "MERGE CLONE" => Verb::Clone,
        "MERGE" | "MERGE UPSERT" => Verb::Upsert,
        "MERGE ALL" => Verb::All,
        "MERGE UPDATE" | "UPDATE" => Verb::Update,
        "UPDATE ALL" => Verb::UpdateAll,
        "MERGE SOFT DELETE" => Verb::SoftDelete,
        "MERGE INCREMENTAL" | "INSERT" | "INSERT IF NEW" => Verb::Incremental,
        "INSERT ALL" | "INSERT RAW" => Verb::Append,
        "MERGE HISTORY" => Verb::History,
        "MERGE INFERRED" => Verb::Inferred,
        "DELETE" => Verb::Delete,
        "DELETE AND INSERT" | "INSERT OVERWRITE" => Verb::Reload,
        "TRUNCATE AND INSERT" => Verb::Truncate,
        _ => return Err(unreadable(span)),
    };
    Ok((verb, spelling, span))
}

pub fn allowance(node: Node<'_>) -> Parsed<(Allowance, Span)> {
    let span = span_of(&node);
    let words = node.into_inner().skip(1).map(|word| word.as_str().to_uppercase()).collect::<Vec<_>>().join(" ");
    let allowance = Allowance::ALL.into_iter().find(|allowance| allowance.words() == words);
    Ok((allowance.ok_or_else(|| unreadable(span))?, span))
}

fn max_delete(node: Node<'_>) -> Parsed<(DeleteLimit, Span)> {
    let mut parts = Children::of(node);
    let number = parts.required(Rule::whole_number, |number| Ok(number.as_str().parse().unwrap_or(u64::MAX)))?;
    let limit = match parts.has(Rule::PERCENT) {
        true if number > 100 => {
            return Err(Diagnostic::error(parts.span, "a load cannot remove more than 100 percent of the rows")
                .help("write a number from 0 to 100, or leave out `PERCENT` for a number of rows"));
        }
        true => DeleteLimit::Percent(number),
        false => DeleteLimit::Rows(number),
    };
    Ok((limit, parts.span))
}
