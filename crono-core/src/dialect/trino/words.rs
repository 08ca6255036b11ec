//! Reading the SQL that Crono has itself written for Trino, a word at a time.

use crate::dialect::tokens::token_length;
use crate::model::{Engine, Name, TableName};

/// A piece of SQL. A text, a quoted name, a group in brackets and a whole `CASE` each count as one word of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Words<'a>(&'a str);

/// Returns the length of the first token. A doubled quote ends neither a text nor a name.
pub fn token(sql: &str) -> usize {
    let mut length = token_length(sql, Engine::Trino);
    while sql.starts_with(['\'', '"']) && sql[length..].starts_with(&sql[..1]) {
        length += token_length(&sql[length..], Engine::Trino);
    }
    length
}

fn word_length(sql: &str) -> usize {
    let (mut length, mut depth) = (0, 0_usize);
    while length < sql.len() {
        let next = &sql[length..][..token(&sql[length..])];
        let is = |word: &str| next.eq_ignore_ascii_case(word);
        depth = depth.saturating_sub((is(")") || is("]") || is("END")).into())
            + usize::from(is("(") || is("[") || is("CASE"));
        length += next.len();
        if depth == 0 {
            break;
        }
    }
    length
}

impl<'a> Words<'a> {
    pub fn of(sql: &'a str) -> Self {
        let mut sql = sql.trim_start();
        while sql.starts_with("--") || sql.starts_with("/*") {
            sql = sql[token(sql)..].trim_start();
        }
        Self(sql.trim_end())
    }

    pub fn text(self) -> &'a str {
        self.0
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn is(self, word: &str) -> bool {
        self.0.eq_ignore_ascii_case(word)
    }

    /// Returns the first word, and the others.
    pub fn first(self) -> (Self, Self) {
        let (first, rest) = self.0.split_at(word_length(self.0));
        (Self(first), Self::of(rest))
    }

    /// Returns what follows these keywords, if it starts with them.
    pub fn after(self, keywords: &str) -> Option<Self> {
        keywords
            .split(' ')
            .try_fold(self, |rest, keyword| Some(rest.first()).filter(|it| it.0.is(keyword)).map(|it| it.1))
    }

    /// Returns what precedes the first of these keywords, and the rest from there on.
    pub fn until(self, keywords: &[&str]) -> (Self, Self) {
        let (mut rest, mut previous) = (self, Self::default());
        while !rest.is_empty() {
            let (word, after) = rest.first();
            let is_operator = previous.is("DISTINCT") && word.is("FROM");
            if !is_operator && keywords.iter().any(|keyword| word.is(keyword)) {
                break;
            }
            (rest, previous) = (after, word);
        }
        (Self::of(&self.0[..self.0.len() - rest.0.len()]), rest)
    }

    /// Returns what precedes a keyword, and what follows it if it is there.
    pub fn around(self, keyword: &str) -> (Self, Option<Self>) {
        let (before, rest) = self.until(&[keyword]);
        (before, rest.after(keyword))
    }

    pub fn split(self, separator: &str) -> Vec<Self> {
        let (mut parts, mut rest) = (Vec::new(), Some(self));
        while let Some((part, after)) = rest.map(|rest| rest.around(separator)) {
            parts.extend((!part.is_empty()).then_some(part));
            rest = after;
        }
        parts
    }

    /// Returns what stands in the parentheses with which it starts, and what follows them.
    pub fn group(self) -> Option<(Self, Self)> {
        let (group, rest) = self.first();
        Some((Self::of(group.0.strip_prefix('(')?.strip_suffix(')')?), rest))
    }

    pub fn name(self) -> Option<(Name, Self)> {
        let (Self(word), rest) = self.first();
        let quoted =
            word.strip_prefix('"').and_then(|name| name.strip_suffix('"')).map(|name| name.replace("\"\"", "\""));
        let name = quoted.or_else(|| word.starts_with(char::is_alphabetic).then(|| word.to_owned()))?;
        Some((Name::new(name), rest))
    }

    /// Returns the names in the parentheses with which it starts, and what follows them.
    pub fn names(self) -> Option<(Vec<Name>, Self)> {
        let (list, rest) = self.group()?;
        let name = |item: Self| item.name().filter(|(_, rest)| rest.is_empty()).map(|(name, _)| name);
        Some((list.split(",").into_iter().map(name).collect::<Option<_>>()?, rest))
    }

    pub fn table(self) -> Option<(TableName, Self)> {
        let (schema, rest) = self.name()?;
        let (table, rest) = rest.after(".")?.name()?;
        Some((TableName { database: None, schema, table }, rest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_names_groups_and_choices_hide_their_keywords() {
        let before = r#"'it''s FROM', "a""FROM", (1 FROM [()]), CASE WHEN x FROM y END, a IS DISTINCT FROM b -- FROM"#;
        let sql = format!("{before}\nFROM t");
        let (list, rest) = Words::of(&sql).around("FROM");
        assert_eq!((list.split(",").len(), rest.map(Words::text)), (5, Some("t")));
    }

    #[test]
    fn names_lose_their_quotes() {
        let (table, rest) = Words::of(r#""a""".b (c, "d e") rest"#).table().unwrap();
        let (names, rest) = rest.names().unwrap();
        assert_eq!(
            (table, names, rest.text()),
            (TableName::new("a\"", "b"), vec![Name::new("c"), Name::new("d e")], "rest")
        );
    }
}
