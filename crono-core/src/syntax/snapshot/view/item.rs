//! An item of a view's select list, named by T-SQL's rules alone.

use super::parts::{Part, name_length, text};
use crate::model::Name;
use crate::syntax::nodes::unquoted;
use crate::syntax::snapshot::tokens::Kind;
use crate::syntax::snapshot::words::{FIXED_RESULTS, METHOD_RESULTS};

pub enum Item {
    /// The item is `*`, or `t.*` with this table's name.
    All(Option<Name>),
    Value(Option<Name>, Formula),
}

pub struct Formula {
    pub written: String,
    /// This is an expression of the same type, without the parts that have no say in it.
    pub simplified: String,
}

impl Item {
    pub(super) fn of(parts: &[Part]) -> Self {
        let is_alias = |part: &Part| part.token.name().is_some() && !part.is_any(&["END", "NULL"]);
        let ends_value = |part: &Part| {
            part.is_group() || part.token.kind != Kind::Symbol && !part.is_any(&["COLLATE", "ZONE", "FOR"])
        };
        let (name, value) = match parts {
            [star] if star.is("*") => return Self::All(None),
            [.., table, dot, star] if dot.is(".") && star.is("*") => return Self::All(table.token.name()),
            [name, equals, value @ ..] if equals.is("=") => (name.token.name(), value),
            [value @ .., word, name] if word.is("AS") => (name.token.name(), value),
            [.., last, name] if is_alias(name) && ends_value(last) => (name.token.name(), &parts[..parts.len() - 1]),
            _ => (column_name(parts), parts),
        };
        Self::Value(name, Formula::of(value))
    }
}

fn column_name(parts: &[Part]) -> Option<Name> {
    match parts {
        [only] if only.is_group() => column_name(&only.inner),
        _ => parts.last().filter(|_| name_length(parts) == parts.len())?.token.name(),
    }
}

impl Formula {
    pub(super) fn of(parts: &[Part]) -> Self {
        let mut simplified = String::new();
        simplify(parts, &mut simplified);
        Self { written: text(parts).to_owned(), simplified }
    }
}

fn simplify(mut parts: &[Part], output: &mut String) {
    while let Some(first) = parts.first() {
        let length = name_length(parts).max(1);
        let (name, rest) = parts.split_at(length);
        parts = rest;
        if let Some(ty) = rest.first().filter(|part| part.is_group()).and_then(|group| result(name, &group.inner)) {
            output.push_str(&format!(" cast(native('') AS {ty}) "));
            parts = after_clauses(&rest[1..]);
        } else if first.is_group() && rest.first().is_some_and(|next| next.is(".")) {
            // The method that follows decides the type.
        } else if first.is("CASE") {
            // Only the results of a `CASE` decide its type, so a condition that is always legal replaces the rest.
            output.push_str(" CASE ");
            parts = &rest[own_word(rest, "WHEN")..];
        } else if first.is("WHEN") {
            output.push_str(" WHEN 1 = 1 ");
            parts = &rest[own_word(rest, "THEN")..];
        } else if first.is_group() && first.inner.first().is_some_and(|part| part.is("SELECT")) {
            output.push_str(&subquery(&first.inner));
        } else if first.is_group() {
            output.push('(');
            simplify(&first.inner, output);
            output.push(')');
        } else {
            output.push_str(text(name));
            let touches = rest.first().is_some_and(|next| next.token.start == name[length - 1].token.span().end);
            output.push_str(if touches { "" } else { " " });
        }
    }
}

/// A subquery's type is that of its item, unless it gathers its rows into a document.
fn subquery(parts: &[Part]) -> String {
    let has = |words: &[&str]| parts.iter().any(|part| part.is_any(words));
    if parts.windows(2).any(|pair| pair[0].is("FOR") && pair[1].is_any(&["XML", "JSON"])) {
        let is_xml = parts.iter().skip_while(|part| !part.is("FOR")).any(|part| part.is("TYPE"));
        return format!(" cast(native('') AS {}) ", if is_xml { "xml" } else { "nvarchar(max)" });
    }
    let end = parts.iter().position(|part| part.is("WHERE")).filter(|_| !has(&["UNION", "EXCEPT", "INTERSECT"]));
    format!("({})", text(&parts[..end.unwrap_or(parts.len())]))
}

/// Returns where this word next stands outside any inner `CASE`.
fn own_word(parts: &[Part], word: &str) -> usize {
    let mut depth = 0_usize;
    let is_own = |part: &Part| {
        depth = (depth + usize::from(part.is("CASE"))).saturating_sub(usize::from(part.is("END")));
        depth == 0 && part.is(word)
    };
    parts.iter().position(is_own).unwrap_or(parts.len())
}

fn after_clauses<'p, 'a>(mut parts: &'p [Part<'a>]) -> &'p [Part<'a>] {
    for (word, length) in [("WITHIN", 3), ("OVER", 2)] {
        if parts.first().is_some_and(|first| first.is(word)) {
            parts = parts.get(length..).unwrap_or_default();
        }
    }
    parts
}

/// Returns the type of a call, where its arguments' types have no say in it.
fn result(name: &[Part], arguments: &[Part]) -> Option<String> {
    let (function, is_method) = (name.last()?.token.name()?, name.len() > 1);
    let is_any = |names: &[&str]| names.iter().any(|name| function.is(name));
    let mut listed = arguments.split(|part| part.is(","));
    if is_method && function.is("value") {
        let [ty] = listed.nth(1)? else { return None };
        (ty.token.kind == Kind::String).then(|| unquoted(ty.token.text))
    } else if !is_method && is_any(&["cast", "try_cast", "parse", "try_parse"]) {
        let ty = arguments.rsplit(|part| part.is("AS")).next()?;
        Some(text(ty.split(|part| part.is("USING")).next()?).to_owned())
    } else if !is_method && is_any(&["convert", "try_convert"]) {
        Some(text(listed.next()?).to_owned())
    } else {
        let known = if is_method { METHOD_RESULTS } else { FIXED_RESULTS };
        known.iter().find(|(_, names)| is_any(names)).map(|(ty, _)| (*ty).to_owned())
    }
}
