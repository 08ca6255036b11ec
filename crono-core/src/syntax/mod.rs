//! Text to a tree with spans. This stage knows nothing of the catalog.

mod body;
mod definition;
mod dimension;
mod effort;
mod errors;
mod expression;
mod from;
mod grouping;
mod load;
mod nodes;
mod options;
mod query;
mod scan;
mod scripting;
mod select;
mod set_options;
mod shape;
pub mod snapshot;
pub mod standard;
mod statement;
mod table_call;
mod temporary;
mod uses;

pub use definition::Definition;
pub use dimension::{EventOptions, UnknownMember};
pub use errors::is_reserved;
pub use expression::*;
pub use from::{
    From, Hint, Join, JoinCondition, JoinKind, NamedTable, Step, TableAlias, TableSource, Using, ValuesRow, Version,
};
pub use grouping::Grouping;
pub use load::{DeleteLimit, Load, Verb};
pub use nodes::{DataType, Identifier, TablePath};
pub use options::*;
pub use query::{Combine, CombinePart, CommonTable, Query, QueryBody, SetOperator, SortKey};
pub use scan::too_deep;
pub use select::{Select, SelectItem, ValueItem};
pub use statement::*;
pub use table_call::{ListedColumn, SystemTime, TableCall};
pub use temporary::{Numbering, TemporaryColumn, TemporaryIndex, TemporaryTable};
pub use uses::{Uses, parse_uses};

use crate::diagnostic::{Diagnostic, Span};
use crate::limits::{self, BODY_MEGABYTES};
use crate::model::Name;
use grammar::{Grammar, Rule};
use nodes::Children;

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "syntax/lexical.pest"]
    #[grammar = "syntax/words.pest"]
    #[grammar = "syntax/expression.pest"]
    #[grammar = "syntax/query.pest"]
    #[grammar = "syntax/from.pest"]
    #[grammar = "syntax/options.pest"]
    #[grammar = "syntax/statement.pest"]
    #[grammar = "syntax/standard.pest"]
    #[grammar = "syntax/procedure.pest"]
    #[grammar = "syntax/standalone.pest"]
    #[grammar = "syntax/snapshot.pest"]
    pub struct Grammar;
}

type Parsed<T> = Result<T, Diagnostic>;

/// Parses the body of a load's function.
pub fn parse_body(text: &str) -> Parsed<Body> {
    read_body(text, body::body)
}

/// Hands the parts of a body to `read`, since they borrow from a copy of the text.
fn read_body<T>(text: &str, read: impl FnOnce(Children<'_>) -> Parsed<T>) -> Parsed<T> {
    refuse_long_text(text)?;
    let prepared = scripting::prepared(text, &scan::tokens(text)?)?;
    refuse_bare_variable(&prepared)?;
    read(parse(Rule::body, &prepared)?)
}

/// The grammar would read `dwh.Sales_$(Region)` as the table `Sales_$` and its surrogate.
fn refuse_bare_variable(text: &str) -> Parsed<()> {
    let tokens = if text.contains("$(") { scan::tokens(text)? } else { Vec::new() };
    match tokens.into_iter().find(|token| text[..token.end].ends_with('$') && text[token.end..].starts_with('(')) {
        Some(token) => Err(Diagnostic::error(token, "a `sqlcmd` variable can stand only in a string or a quoted name")
            .help("put the whole name in brackets, as in `[Sales_$(Region)]`")),
        None => Ok(()),
    }
}

/// Parses the body of a function that returns a query's rows.
pub fn parse_query_body(text: &str) -> Parsed<(Vec<Declaration>, Query)> {
    refuse_long_text(text)?;
    let mut parts = parse(Rule::query_function, text)?;
    let groups = parts.all(Rule::declare, |node| Children::of(node).all(Rule::declaration, body::declaration))?;
    Ok((groups.concat(), parts.required(Rule::query, query::query)?))
}

/// Parses as much of a body with a syntax error as names its target, with no columns.
pub fn parse_head(text: &str) -> Option<Body> {
    let starts_load = |token: &Span| {
        let word = &text[token.start..token.end];
        ["merge", "insert", "update", "delete", "truncate"].iter().any(|verb| word.eq_ignore_ascii_case(verb))
    };
    let start = scan::tokens(text).ok()?.into_iter().find(starts_load)?.start;
    let head = effort::parse(Rule::load_head, &text[start..]).ok()?;
    let end = head.map(|node| node.as_span().end()).max()?;
    let mut body = parse_body(&format!("{} SELECT 1", text.get(start..start + end)?)).ok()?;
    if let Some(Statement { kind: StatementKind::Load(load), .. }) = body.statements.first_mut()
        && let QueryBody::Select(select) = &mut load.query.body
    {
        select.items.clear();
    }
    Some(body)
}

/// The text's words, literals and symbols, without its spaces and comments.
pub fn tokens(text: &str) -> Vec<&str> {
    scan::tokens(text).unwrap_or_default().into_iter().map(|token| &text[token.start..token.end]).collect()
}

/// The parts of `a.[b c]`.
pub fn parse_dotted_name(text: &str) -> Option<Vec<Name>> {
    let names = parse(Rule::dotted_name, text).ok()?.all(Rule::any_name, nodes::identifier).ok()?;
    Some(names.into_iter().map(|identifier| identifier.name).collect())
}

fn refuse_long_text(text: &str) -> Parsed<()> {
    if text.len() > limits::bytes(BODY_MEGABYTES) {
        let error =
            Diagnostic::error(Span::default(), format!("this function has more than {BODY_MEGABYTES} MB of text"));
        return Err(error.help("keep long lists of values in a table, or split the load in two"));
    }
    Ok(())
}

fn parse(rule: Rule, text: &str) -> Parsed<Children<'_>> {
    let tokens = scan::tokens(text)?;
    match effort::parse(rule, text) {
        Ok(pairs) => shape::refuse_extremes(&pairs).map(|()| Children::at_top(pairs)),
        Err(error) => Err(errors::in_words(&error, text, &tokens, rule)),
    }
}
