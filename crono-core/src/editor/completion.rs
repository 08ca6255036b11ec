//! What could be written at the cursor. The editor keeps those proposals that fit the word so far.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use super::clauses::Part;
use super::cursor::{Cursor, Tokens, name_of, spelled};
use super::meaning::type_of;
use super::reach::in_reach;
use super::{Document, Workspace};
use crate::check::Tables;
use crate::diagnostic::Place;
use crate::functions::Function;
use crate::model::{Name, SqlType, TableName};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ProposalKind {
    Column,
    Variable,
    Table,
    Load,
    Clause,
    Function,
}

pub struct Proposal {
    pub kind: ProposalKind,
    pub text: String,
    pub detail: String,
}

/// Each of these would replace those bytes of the document. The likeliest kinds come first.
pub struct Proposals {
    pub range: Range<usize>,
    pub items: Vec<Proposal>,
}

fn plain(kind: ProposalKind, text: &str) -> Proposal {
    Proposal { kind, text: text.to_owned(), detail: String::new() }
}

impl Workspace {
    pub fn complete(&self, document: Document, offset: usize) -> Option<Proposals> {
        let (cursor, tables) = (Cursor::at(document, offset)?, self.tables()?);
        let tokens = cursor.tokens()?;
        let part = Part::at(&tokens);
        let (qualifiers, is_table) = (tokens.qualifiers(), tokens.starts_table(tokens.start_of_name(tokens.at)));
        let clauses = || part.clauses().map(|clause| plain(ProposalKind::Clause, clause));
        let mut items: Vec<Proposal> = if cursor.word.starts_with('@') {
            variables(&cursor, &tokens, tables)
        } else if tokens.follows(tokens.at, &["after"]) {
            let is_own = |place: &Place| !document.is_rust() && document.path.ends_with(&place.file);
            let names =
                BTreeSet::from_iter(self.places.iter().filter(|(_, place)| !is_own(place)).map(|(name, _)| name));
            names.into_iter().map(|name| plain(ProposalKind::Load, name)).collect()
        } else if tokens.follows(tokens.at, &["as"]) && part == Part::Query {
            SqlType::NAMES.iter().map(|name| plain(ProposalKind::Clause, name)).collect()
        } else if is_table {
            let verbs = clauses().filter(|_| part == Part::Verb);
            verbs.chain(own_tables(&tokens)).chain(stored_tables(&qualifiers, tables)).collect()
        } else if !qualifiers.is_empty() {
            columns(&cursor, &tokens, tables).into_iter().chain(functions_of(&qualifiers, tables)).collect()
        } else {
            let is_in_parentheses = tokens.follows(tokens.at, &["(", ",", "="]);
            let has_values = part == Part::Query || is_in_parentheses;
            let functions = Function::all().filter(|_| has_values).map(|function| Proposal {
                kind: ProposalKind::Function,
                text: function.name.to_owned(),
                detail: function.signature(),
            });
            let columns = if has_values { columns(&cursor, &tokens, tables) } else { Vec::new() };
            columns.into_iter().chain(clauses()).chain(functions).collect()
        };
        let mut seen = HashSet::new();
        items.retain(|item| seen.insert((item.kind, item.text.clone())));
        Some(Proposals { range: cursor.range.clone(), items })
    }
}

fn variables(cursor: &Cursor, tokens: &Tokens, tables: Tables) -> Vec<Proposal> {
    let aliases = tables.config().aliases.keys().map(|alias| format!("@@{alias}"));
    let written = tokens.all.iter().filter(|token| token.starts_with('@')).map(|token| (*token).to_owned());
    cursor
        .parameters
        .iter()
        .cloned()
        .chain(written)
        .chain(aliases)
        .map(|it| plain(ProposalKind::Variable, &it))
        .collect()
}

fn columns(cursor: &Cursor, tokens: &Tokens, tables: Tables) -> Vec<Proposal> {
    let mut columns = Vec::new();
    for relation in in_reach(cursor, tokens, tables) {
        let owner = relation.table.as_ref().map(|table| format!(", in {table}")).unwrap_or_default();
        columns.extend(relation.columns.iter().map(|(name, shape)| Proposal {
            kind: ProposalKind::Column,
            text: spelled(name.as_str()),
            detail: type_of(shape) + &owner,
        }));
    }
    if tokens.follows(tokens.at, &["using"]) {
        let names = Vec::from_iter(columns.iter().map(|column| column.text.to_lowercase()));
        columns
            .sort_by_cached_key(|column| names.iter().filter(|name| **name == column.text.to_lowercase()).count() < 2);
    }
    columns
}

/// Returns the body's own tables, which a `WITH` or a `#` names.
fn own_tables(tokens: &Tokens) -> Vec<Proposal> {
    let is_temporary = |&at: &usize| tokens.is(at, "#") && tokens.starts_table(at);
    let temporaries = (0..tokens.at).filter(is_temporary).map(|at| format!("#{}", tokens.all[at + 1]));
    let names = tokens.common_tables().map(str::to_owned).chain(temporaries);
    names.filter(|_| tokens.qualifiers().is_empty()).map(|name| plain(ProposalKind::Table, &name)).collect()
}

/// Returns what is left to write of a name, or None if it does not start with these qualifiers.
fn rest_of(name: &TableName, qualifiers: &[&str], tables: Tables) -> Option<String> {
    let parts = Vec::from_iter(name.database.iter().chain([&name.schema, &name.table]));
    if let [alias] = qualifiers
        && let Some(alias) = alias.strip_prefix("@@")
    {
        let place = tables.config().alias(&Name::new(alias))?;
        let placed = tables.config().table_name(place.database.as_ref(), Some(&place.schema), &name.table);
        return (placed == *name).then(|| spelled(name.table.as_str()));
    }
    let (written, rest) = parts.split_at_checked(qualifiers.len()).filter(|(_, rest)| !rest.is_empty())?;
    let is_same =
        written.iter().zip(qualifiers).all(|(part, word)| part.is(word) || name_of(word).as_ref() == Some(part));
    is_same.then(|| Vec::from_iter(rest.iter().map(|part| spelled(part.as_str()))).join("."))
}

fn stored_tables(qualifiers: &[&str], tables: Tables) -> Vec<Proposal> {
    tables.names().filter_map(|name| Some(plain(ProposalKind::Table, &rest_of(name, qualifiers, tables)?))).collect()
}

fn functions_of(qualifiers: &[&str], tables: Tables) -> Vec<Proposal> {
    let names = tables.project.catalog.functions().iter().filter_map(|it| rest_of(&it.name, qualifiers, tables));
    names.map(|name| plain(ProposalKind::Function, &name)).collect()
}
