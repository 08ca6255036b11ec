//! Telling an engine's SQL from the text and comments in it.

use crate::model::{Engine, Name, RenamedColumn};

/// The statements of a batch for PostgreSQL, each with its semicolon. Those inside quotes and comments end none.
pub fn statements(batch: &str) -> Vec<&str> {
    let (mut statements, mut start, mut at) = (Vec::new(), 0, 0);
    while at < batch.len() {
        let ends_statement = batch[at..].starts_with(';');
        at += token_length(&batch[at..], Engine::Postgres);
        if ends_statement || at == batch.len() {
            statements.push(batch[start..at].trim());
            start = at;
        }
    }
    statements.retain(|statement| !statement.is_empty());
    statements
}

/// Gives a column its new name in the text of an expression, as a catalog spells one.
pub fn with_renamed_column(expression: &str, engine: Engine, RenamedColumn { from, to }: &RenamedColumn) -> String {
    let (dialect, mut result, mut rest) = (engine.dialect(), String::new(), expression);
    let quoted = Name::new(dialect.quote(from));
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest, engine));
        let is_column = quoted.is(token) || engine != Engine::SqlServer && from.is(token) && !after.starts_with('(');
        result += &if is_column { dialect.quote(to) } else { token.to_owned() };
        rest = after;
    }
    result
}

/// A token that is never closed takes the rest, for the server to refuse.
pub fn token_length(text: &str, engine: Engine) -> usize {
    let until = |start: usize, end: &str| text[start..].find(end).map_or(text.len(), |at| start + at + end.len());
    let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii();
    // T-SQL quotes names in brackets, and has neither `E'...'` nor `$tag$...$tag$`.
    let is_tsql = match engine {
        Engine::SqlServer => true,
        Engine::DuckDb | Engine::Postgres | Engine::Trino => false,
    };
    match text.as_bytes() {
        [b'\'', ..] => until(1, "'"),
        [b'"', ..] => until(1, "\""),
        [b'-', b'-', ..] => until(2, "\n"),
        [b'/', b'*', ..] => comment_length(text.as_bytes()),
        [b'[', ..] if is_tsql => until(1, "]"),
        [b'$' | b'e' | b'E', ..] if is_tsql => 1,
        [b'e' | b'E', b'\'', ..] => escaped_text_length(text.as_bytes()),
        [b'$', ..] => match text[1..].trim_start_matches(is_letter).strip_prefix('$') {
            Some(rest) => {
                let tag = &text[..text.len() - rest.len()];
                until(tag.len(), tag)
            }
            None => 1,
        },
        _ => text.find(|c| !is_letter(c) && c != '$').unwrap_or(text.len()).max(1),
    }
}

/// Comments nest.
fn comment_length(text: &[u8]) -> usize {
    let (mut at, mut depth) = (2, 1_usize);
    while depth > 0 && at < text.len() {
        (at, depth) = match text[at..] {
            [b'/', b'*', ..] => (at + 2, depth + 1),
            [b'*', b'/', ..] => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    at
}

fn escaped_text_length(text: &[u8]) -> usize {
    let mut at = 2;
    loop {
        match text[at..] {
            [] => return at,
            [b'\\', _, ..] | [b'\'', b'\'', ..] => at += 2,
            [b'\'', ..] => return at + 1,
            _ => at += 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::statements;

    #[test]
    fn only_a_bare_semicolon_ends_a_statement() {
        let whole = [
            r"SELECT 'a;''b\', 'ñ;';",
            r#"SELECT "a;""b", a$b$;"#,
            r"SELECT E'a''\';\ñ', date'\';",
            "SELECT $$a;$$, $x$ $$; $x$, $1;",
            "SELECT 1 -- it's;\n/* a; /* ñ; */ c; */;",
            "SELECT 'never closed;",
        ];
        assert_eq!(statements(&whole.join("\n")), whole);
        assert_eq!(statements(" \n"), [""; 0]);
    }
}
