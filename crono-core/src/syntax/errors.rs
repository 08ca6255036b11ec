//! Syntax errors in words.

mod blocks;
mod expected;
mod unsupported;

pub use unsupported::DYNAMIC_SQL;

use pest::Parser as _;
use pest::error::{Error, ErrorVariant, InputLocation};

use super::{Grammar, Rule, scan};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::nearest;

/// Keywords whose misspelling is read as a name, so that the parser fails one token later.
const TAKEN_FOR_NAMES: &[&str] = &[
    "FROM",
    "WHERE",
    "JOIN",
    "INNER",
    "LEFT",
    "USING",
    "CHECK",
    "CLONE",
    "UPSERT",
    "UPDATE",
    "SOFT",
    "INCREMENTAL",
    "HISTORY",
    "REFERENCES",
    "WHEN",
    "GROUP",
    "HAVING",
    "ORDER",
    "UNION",
    "RIGHT",
    "CROSS",
    "FILTER",
];

/// Reserved words that are likelier to be meant as keywords than as names.
const NEVER_NAMES: &str = "AND AS CHECK CROSS DISTINCT ELSE END EXCEPT EXISTS FROM FULL HAVING INNER INTERSECT JOIN \
    LEFT ON OR RIGHT SELECT THEN TOP UNION WHEN WHERE WITH";

pub fn in_words(error: &Error<Rule>, text: &str, tokens: &[Span], entry: Rule) -> Diagnostic {
    let (InputLocation::Pos(position) | InputLocation::Span((position, _))) = error.location;
    let rules = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => positives.as_slice(),
        ErrorVariant::CustomError { .. } => {
            return scan::unclosed_quote(text, tokens).unwrap_or_else(|| too_tangled(tokens, position));
        }
    };
    if tokens.is_empty() && entry == Rule::query_function {
        return Diagnostic::error(Span::default(), "this query is empty")
            .help("write one such as `SELECT Name FROM staging.Product`");
    }
    if tokens.is_empty() && entry != Rule::body {
        return Diagnostic::error(Span::default(), "a name or an expression is missing");
    }
    if tokens.is_empty() {
        return Diagnostic::error(Span::default(), "this load is empty")
            .help("write one such as `MERGE CLONE dwh.Product SELECT #ProductID, Name FROM staging.Product`");
    }
    let failure = Failure { text, tokens, rules, at: tokens.partition_point(|token| token.end <= position) };
    scan::unclosed_quote(text, tokens)
        .or_else(|| (entry == Rule::query_function).then(|| failure.statement_in_query())?)
        .or_else(|| unsupported::construct(&failure).filter(|_| entry != Rule::snapshot))
        .or_else(|| failure.wrong_macro(entry))
        .or_else(|| (entry == Rule::body).then(|| blocks::unpaired(&failure))?)
        .or_else(|| failure.misspelled_keyword())
        .or_else(|| failure.unmatched_parenthesis())
        .or_else(|| failure.column_taken_for_alias())
        .unwrap_or_else(|| Diagnostic { help: failure.advice(), ..failure.unexpected() })
}

/// The parser gave up. The furthest place that it reached is where a mistake would be.
fn too_tangled(tokens: &[Span], position: usize) -> Diagnostic {
    let token = tokens.iter().find(|token| token.end > position).or(tokens.last());
    Diagnostic::error(token.copied().unwrap_or_default(), "the text up to here is nested in too many ways to read")
        .help("look for a syntax error here, or else flatten it")
}

/// The token at which the parser stopped, and the rules that it tried there.
struct Failure<'a> {
    text: &'a str,
    tokens: &'a [Span],
    rules: &'a [Rule],
    at: usize,
}

impl Failure<'_> {
    /// The token this far from the one that failed.
    fn span(&self, offset: isize) -> Option<Span> {
        self.tokens.get(self.at.checked_add_signed(offset)?).copied()
    }

    /// Returns the word at this offset, or an empty string beyond either end of the text.
    fn word(&self, offset: isize) -> &str {
        self.span(offset).map_or("", |span| &self.text[span.start..span.end])
    }

    fn shown(&self) -> String {
        self.word(0).chars().take(40).collect()
    }

    fn unexpected(&self) -> Diagnostic {
        let expected = expected::either(&expected::choices(self.rules));
        match self.span(0) {
            Some(found) => Diagnostic::error(found, format!("expected {expected}, found `{}`", self.shown())),
            None => Diagnostic::error(self.span(-1).unwrap_or_default(), format!("expected {expected} after this")),
        }
    }

    /// Returns the error for a statement that only a load may have.
    fn statement_in_query(&self) -> Option<Diagnostic> {
        let is_one_of = |at, words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(self.word(at)));
        let starts_statement = self.rules.contains(&Rule::DECLARE) || self.at == 0 || self.word(-1) == ";";
        let is_second_write =
            self.word(-1) == ";" && is_one_of(0, &["MERGE", "INSERT", "UPDATE", "DELETE", "TRUNCATE"]);
        let (at, what) = if is_one_of(-2, &["TABLE"]) && self.word(-3).starts_with('@') {
            (-2, "a table variable".to_owned())
        } else if is_second_write
            || starts_statement && is_one_of(0, &["SET", "IF", "BEGIN", "EXEC", "EXECUTE", "PRINT"])
        {
            (0, format!("`{}`", self.word(0).to_uppercase()))
        } else {
            return None;
        };
        let error = Diagnostic::error(self.span(at)?, format!("in a query, {what} is not supported"));
        Some(error.help("a query is one `SELECT` after any `DECLARE`s; other statements belong in `crono_merge!`"))
    }

    /// A query where a load belongs, or the other way round.
    fn wrong_macro(&self, entry: Rule) -> Option<Diagnostic> {
        let is_one_of = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(self.word(0)));
        let starts_statement = self.at == 0 || self.rules.contains(&Rule::DECLARE);
        let (message, help) = match entry {
            Rule::body if starts_statement && is_one_of(&["COMBINE"]) => (
                "a load must say where its rows go",
                "write `MERGE CLONE table` or another verb before this, or use `crono_query!` to read rows",
            ),
            Rule::query_function
                if starts_statement && is_one_of(&["MERGE", "INSERT", "UPDATE", "DELETE", "TRUNCATE"]) =>
            {
                ("a query cannot write to a table", "put this function in `crono_merge!`")
            }
            _ => return None,
        };
        Some(Diagnostic::error(self.span(0)?, message).help(help))
    }

    fn misspelled_keyword(&self) -> Option<Diagnostic> {
        let may_be_misspelled = |word: &str| word.len() > 2 && !is_reserved(word);
        let found = self.word(0);
        if let Some(keyword) = nearest(found, expected::keywords(self.rules)).filter(|_| may_be_misspelled(found)) {
            return Some(
                Diagnostic::error(self.span(0)?, format!("unknown keyword `{found}`"))
                    .help(format!("did you mean `{keyword}`?")),
            );
        }
        // `MERGE CLOEN dwh.T` starts like a standard `MERGE` of the table `CLOEN`, with an alias.
        let back = if found == "." && self.word(-3).eq_ignore_ascii_case("merge") { -2 } else { -1 };
        let previous = self.word(back);
        let keyword = nearest(previous, TAKEN_FOR_NAMES).filter(|keyword| !keyword.eq_ignore_ascii_case(previous))?;
        let error = Diagnostic::error(self.span(back)?, format!("unknown keyword `{previous}`"));
        (may_be_misspelled(previous) && !matches!(found, "" | "," | ")"))
            .then(|| error.help(format!("did you mean `{keyword}`?")))
    }

    fn unmatched_parenthesis(&self) -> Option<Diagnostic> {
        let mut open = Vec::new();
        for (at, token) in self.tokens.iter().enumerate() {
            match &self.text[token.start..token.end] {
                "(" => open.push(at),
                ")" if open.pop().is_none() && at == self.at => {
                    return Some(
                        Diagnostic::error(*token, "this `)` closes nothing").help("remove it, or add its `(`"),
                    );
                }
                _ => {}
            }
        }
        let opening = open.into_iter().rfind(|&at| at < self.at).filter(|_| self.rules.contains(&Rule::close))?;
        let place = self.span(0).map_or("at the end".to_owned(), |_| format!("before `{}`", self.shown()));
        Some(
            Diagnostic::error(self.tokens[opening], "this `(` is never closed")
                .help(format!("add `)`, perhaps {place}")),
        )
    }

    /// In `a.x b.y`, the parser reads `b` as an alias and fails only at the dot.
    fn column_taken_for_alias(&self) -> Option<Diagnostic> {
        let takes_type = self.rules.iter().any(|rule| matches!(rule, Rule::item_type | Rule::type_word));
        if self.word(0) != "." || !self.rules.contains(&Rule::comma) || !takes_type {
            return None;
        }
        let error = Diagnostic::error(self.span(-1)?.to(self.span(1)?), "an alias cannot have a dot in it");
        Some(error.help("is a comma missing before this?"))
    }

    fn advice(&self) -> Option<String> {
        let (previous, found) = (self.word(-1), self.word(0));
        let choices = expected::choices(self.rules);
        let wants = |choice: &str| choices.iter().any(|wanted| wanted == choice);
        let takes_alias = self.rules.iter().any(|rule| matches!(rule, Rule::item_alias | Rule::table_alias));
        let takes_name = takes_alias || ["a name", "an alias", "a table", expected::EXPRESSION].into_iter().any(wants);
        let is_keyword = NEVER_NAMES.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(found))
            || self.word(1).eq_ignore_ascii_case("by");
        let is_one_of = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(found));
        if is_one_of(&["FILTER", "COLUMNS", "MATERIALIZE"]) && self.rules.contains(&Rule::CURRENT) {
            return Some(
                "a table takes `COLUMNS`, `FILTER` and `MATERIALIZE` in that order, before its alias".to_owned(),
            );
        } else if takes_alias
            && is_one_of(&["ANTI", "ASSERT", "CALCULATE", "COLUMNS", "FILTER", "MATERIALIZE", "SEMI", "USING"])
        {
            return Some(format!("`{found}` is one of Crono's clause words; as an alias, write `AS {found}`"));
        } else if self.rules.contains(&Rule::USING) && is_one_of(&["JOIN", "INNER", "LEFT", "RIGHT", "FULL"]) {
            return Some("give the join before this its condition, or put joins that nest in parentheses".to_owned());
        }
        if is_reserved(found) {
            return (takes_name && !is_keyword)
                .then(|| format!("`{found}` is a reserved word; as a name, write it `[{found}]`"));
        }
        let starts_item = found.starts_with(|c: char| c.is_alphabetic() || matches!(c, '#' | '['));
        let advice = match (previous, found) {
            ("=", "=") => "SQL compares with a single `=`",
            (",", ",") => "remove one of the two commas",
            (_, "‘" | "’" | "“" | "”") => "a word processor has curled this quote; write a straight one",
            (_, "–" | "—" | "−") => "a word processor has changed this dash; write `-`, or `--` for a comment",
            ("&", "&") => "write `AND`",
            ("|", "|") => "join conditions with `OR`, and text with `+`",
            _ if starts_item && self.rules.contains(&Rule::comma) => "is a comma missing before this?",
            _ => return None,
        };
        Some(advice.to_owned())
    }
}

pub fn is_reserved(word: &str) -> bool {
    !word.is_empty()
        && word.chars().all(|c| c.is_ascii_alphabetic() || c == '_')
        && Grammar::parse(Rule::name, word).is_err()
}
