//! Macros that give Trino SQL Server's behaviour. Trino keeps no functions for a session, so each call is written out.
//!
//! Each is a signature and a body, which may call the others. A body starts the name of a lambda's variable with `_`.
//! `crono_try(value)` is NULL where the value fails.

mod dates;
mod numbers;
mod text;

use std::collections::HashMap;
use std::sync::LazyLock;

use super::words::{Words, token};

struct Macro {
    parameters: Vec<String>,
    body: String,
}

static MACROS: LazyLock<HashMap<String, Macro>> = LazyLock::new(|| {
    let written = [numbers::MACROS, dates::MACROS, text::MACROS].concat().into_iter();
    let all = written.map(|(signature, body)| (signature.to_owned(), body.to_owned())).chain(dates::readers());
    let entry = |(signature, body): (String, String)| {
        let mut words = signature.split(['(', ',', ' ', ')']).filter(|word| !word.is_empty()).map(str::to_owned);
        (words.next().unwrap_or_default(), Macro { parameters: words.collect(), body })
    };
    all.map(entry).collect()
});

#[derive(Clone, Copy)]
struct Place {
    /// This many macros enclose it. Their variables are numbered by depth, so that none hides another.
    depth: usize,
    failure: Failure,
}

#[derive(Clone, Copy, PartialEq)]
enum Failure {
    Raised,
    Tried,
}

pub fn expanded(sql: &str) -> String {
    expand(sql, Place { depth: 0, failure: Failure::Raised })
}

fn expand(sql: &str, place: Place) -> String {
    let (mut result, mut rest) = (String::with_capacity(sql.len()), sql);
    while !rest.is_empty() {
        let (name, after) = rest.split_at(token(rest));
        let is_call = after.starts_with('(')
            && (name == "crono_try" || name == "fail" && place.failure == Failure::Tried || MACROS.contains_key(name));
        let Some((group, _)) = is_call.then(|| Words::of(after).first()) else {
            (result, rest) = (result + name, after);
            continue;
        };
        let inside = group.group().unwrap_or_default().0;
        result += &match MACROS.get(name) {
            Some(called) => called.call(inside, place),
            // `try` catches a failed cast, but not `fail`.
            None if name == "fail" => "CASE WHEN CAST('failed' AS boolean) THEN NULL END".to_owned(),
            None => format!("try({})", expand(inside.text(), Place { failure: Failure::Tried, ..place })),
        };
        rest = &after[group.text().len()..];
    }
    result
}

/// Whether it is a constant, a column or a variable, which can be repeated and can stand in a lambda.
fn is_plain(sql: &str) -> bool {
    let mut rest = sql;
    while !rest.is_empty() && !rest.starts_with(['(', ' ', '-']) {
        rest = &rest[token(rest)..];
    }
    rest.is_empty()
}

impl Macro {
    /// Any other argument is computed once, outside the body, where an aggregate or a subquery is allowed too.
    fn call(&self, arguments: Words, place: Place) -> String {
        let variable = format!("crono_{}", place.depth);
        let mut arguments = Vec::from_iter(arguments.split(",").into_iter().map(|it| expand(it.text(), place)));
        let (count, mut bound) = (arguments.iter().filter(|it| !is_plain(it)).count(), Vec::new());
        for argument in arguments.iter_mut().filter(|it| !is_plain(it)) {
            let field = if count == 1 { variable.clone() } else { format!("{variable}[{}]", bound.len() + 1) };
            bound.push(std::mem::replace(argument, field));
        }
        let (mut body, mut rest) = (String::new(), self.body.as_str());
        while !rest.is_empty() {
            let (word, after) = rest.split_at(token(rest));
            match self.parameters.iter().zip(&arguments).find(|(name, _)| *name == word && !after.starts_with('(')) {
                Some((_, argument)) => body += argument,
                None if word.starts_with('_') => body += &format!("{variable}{word}"),
                None => body += word,
            }
            rest = after;
        }
        let body = expand(&body, Place { depth: place.depth + 1, ..place });
        // Each subscript around an expression doubles the time that Trino takes to plan it, and `element_at` does not.
        match &bound[..] {
            [] => format!("({body})"),
            [only] => format!("element_at(transform(ARRAY[{only}], {variable} -> {body}), 1)"),
            _ => format!("element_at(transform(ARRAY[ROW({})], {variable} -> {body}), 1)", bound.join(", ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::expanded;

    #[test]
    fn text_stays_text_and_no_argument_is_repeated() {
        let kept = r#"'crono_nonzero(1)', "crono_nonzero"(2), /* crono_nonzero(3) */ "#;
        let nested = expanded(&format!("{kept}{}max(')'){}", "crono_nonzero(".repeat(30), ")".repeat(30)));
        assert!(nested.starts_with(kept) && !nested[kept.len()..].contains("crono_nonzero"));
        assert_eq!(nested.matches("max(')')").count(), 1);
    }
}
