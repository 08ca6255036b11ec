//! The tables and columns in reach of the cursor, in a body that may be half written.

use std::sync::OnceLock;

use super::cursor::{Cursor, Tokens, name_of, table_path};
use super::invocations::Macro;
use crate::check::{CURSOR, Reachable, Tables, check_query};
use crate::compile::{Definition, typed_body};
use crate::limits::on_large_stack;
use crate::model::{Column, Name, Table};
use crate::syntax::{is_reserved, parse_body, parse_query_body};
use crate::typed::Shape;

/// One of these often completes the value or the condition that has been begun.
const ENDINGS: [&str; 5] = ["", ",", " = 1", " END", " = 1 THEN 1 END"];

/// A longer body is parsed only as it is, so that an answer never takes many times as long as a check.
const LONGEST_TO_MEND: usize = 100_000;

/// The innermost relations come first. If the cursor has qualifiers, there are only those that they can mean.
pub fn in_reach(cursor: &Cursor, tokens: &Tokens, tables: Tables) -> Vec<Reachable> {
    let by_checker = || mended(cursor, tokens).find_map(|text| checked(&text, cursor.kind, tables)).flatten();
    let found = on_large_stack("this function", by_checker).ok().flatten();
    found.filter(|found| found.iter().any(|it| !it.columns.is_empty())).unwrap_or_else(|| {
        let qualifier = tokens.qualifiers().pop().and_then(name_of);
        let mut named = named_tables(tokens, tables);
        named.retain(|it| qualifier.as_ref().is_none_or(|name| it.answers_to(name)));
        named
    })
}

impl Reachable {
    pub(super) fn answers_to(&self, name: &Name) -> bool {
        self.name == *name || self.table.as_ref().is_some_and(|table| table.table == *name)
    }

    pub(super) fn of_table(name: Name, table: &Table) -> Self {
        let shape = |Column { ty, nullable, collation, .. }: &Column| Shape {
            ty: *ty,
            nullable: *nullable,
            origin: Some(table.name.clone()),
            collation: collation.clone(),
        };
        let columns = table.columns.iter().map(|column| (column.name.clone(), shape(column))).collect();
        Self { name, table: Some(table.name.clone()), columns }
    }
}

/// Returns the body as it is, and then with what it may lack at the cursor, or without all that follows.
fn mended(cursor: &Cursor, tokens: &Tokens) -> impl Iterator<Item = String> {
    let end = tokens.all[tokens.at].as_ptr().addr() - cursor.body.as_ptr().addr() + CURSOR.len();
    let (before, after) = cursor.body.split_at(end);
    let open = |tokens: &[&str]| {
        tokens
            .iter()
            .fold(0_usize, |open, token| (open + usize::from(*token == "(")).saturating_sub(usize::from(*token == ")")))
    };
    let tails = [")".repeat(open(&tokens.all)) + after, ")".repeat(open(&tokens.all[..tokens.at]))];
    let texts = tails.into_iter().flat_map(move |tail| ENDINGS.map(|ending| format!("{before}{ending}{tail}")));
    texts.take(if cursor.body.len() > LONGEST_TO_MEND { 1 } else { usize::MAX })
}

/// Returns None if the text has a syntax error, and otherwise what the checker has met at the cursor.
fn checked(text: &str, kind: Macro, tables: Tables) -> Option<Option<Vec<Reachable>>> {
    let reach = OnceLock::new();
    let tables = Tables { reach: Some(&reach), ..tables };
    match kind {
        Macro::Merge => {
            drop(typed_body(parse_body(text).ok()?, Definition { name: "", text, parameters: &[] }, tables))
        }
        Macro::Query => {
            let (declarations, query) = parse_query_body(text).ok()?;
            drop(check_query(&declarations, &query, &[], tables));
        }
    }
    Some(reach.into_inner())
}

/// Returns the stored tables that the body names anywhere, which needs no parse.
pub fn named_tables(tokens: &Tokens, tables: Tables) -> Vec<Reachable> {
    let named = |start: usize| {
        let parts = tokens.parts(start);
        let table = tables.get(&tables.resolve(&table_path(&parts)?, None).ok()?)?;
        let next = start + 2 * parts.len() - 1;
        let alias = tokens.all.get(next + usize::from(tokens.is(next, "as"))).filter(|word| !is_reserved(word));
        Some(Reachable::of_table(alias.and_then(|word| name_of(word)).unwrap_or(table.name.table.clone()), table))
    };
    (0..tokens.all.len()).filter(|&at| tokens.starts_table(at)).filter_map(named).collect()
}
