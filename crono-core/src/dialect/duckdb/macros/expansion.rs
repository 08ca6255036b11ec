//! How long a call of a macro becomes. DuckDB writes an argument out wherever the body names it, so
//! nested calls multiply, and planning them can take hours.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::STRICT;

/// A macro's body, with the macros that it calls written out.
struct Body {
    bytes: usize,
    /// How often it holds each argument.
    copies: Vec<usize>,
}

type Bodies = HashMap<&'static str, Body>;

static BODIES: LazyLock<Bodies> = LazyLock::new(|| {
    let mut bodies = Bodies::new();
    for (signature, body) in STRICT.iter() {
        let mut words = signature.split(['(', ',', ' ', ')']).filter(|word| !word.is_empty());
        let name = words.next().unwrap_or_default();
        let bytes = measure(body, &bodies, None).whole;
        let copies = words.map(|parameter| measure(body, &bodies, Some(parameter)).whole - bytes).collect();
        bodies.insert(name, Body { bytes, copies });
    }
    bodies
});

/// The bytes of the longest call in `sql`, once it is written out.
pub fn longest_call(sql: &str) -> usize {
    measure(sql, &BODIES, None).longest_call
}

struct Lengths {
    whole: usize,
    longest_call: usize,
}

/// What lies between two brackets, as far as it has been read.
#[derive(Default)]
struct Group<'a> {
    called: Option<&'a Body>,
    argument: usize,
    bytes: usize,
}

impl Group<'_> {
    fn add(&mut self, bytes: usize) {
        let copies = self.called.and_then(|body| body.copies.get(self.argument)).copied().unwrap_or(1);
        self.bytes = self.bytes.saturating_add(bytes.saturating_mul(copies));
    }
}

/// The word `marked` counts one byte more, which shows how often it is written.
fn measure(sql: &str, bodies: &Bodies, marked: Option<&str>) -> Lengths {
    let (mut group, mut outer, mut longest_call) = (Group::default(), Vec::new(), 0);
    let (mut rest, mut previous) = (sql, "");
    while let Some((token, after)) = rest.split_at_checked(token_length(rest)) {
        match token {
            "(" | "[" => {
                let called = bodies.get(previous.replacen("crono_try_", "crono_", 1).as_str());
                let inner = Group { called, argument: 0, bytes: called.map_or(2, |body| body.bytes) };
                outer.push(std::mem::replace(&mut group, inner));
            }
            ")" | "]" => {
                let inner = std::mem::replace(&mut group, outer.pop().unwrap_or_default());
                longest_call = longest_call.max(inner.called.map_or(0, |_| inner.bytes));
                group.add(inner.bytes);
            }
            "," => group.argument += 1,
            // A long constant is no harder to plan than a short one.
            _ => group.add(token.len().min(64) + usize::from(marked == Some(token))),
        }
        (rest, previous) = (after, token);
    }
    Lengths { whole: group.bytes, longest_call }
}

/// A word, something in quotes, or one character. It is never 0.
fn token_length(sql: &str) -> usize {
    match sql.chars().next() {
        Some(quote @ ('\'' | '"')) => sql[1..].find(quote).map_or(sql.len(), |at| at + 2),
        _ => sql.find(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_').unwrap_or(sql.len()).max(1),
    }
}
