//! An expression with its operands as literals, which the compiler reads, or as columns, which the engine does.

use regex_lite::Regex;

#[derive(Clone, Copy, Debug)]
pub enum Operands {
    Literals,
    Columns,
}

/// These take a constant after their first argument.
const WITH_CONSTANTS: &[&str] =
    &["format", "json_value", "json_query", "quotename", "string_agg", "string_split", "openjson"];

impl Operands {
    pub fn query(self, expression: &str) -> String {
        let (mut text, mut columns, mut calls, mut done) = (String::new(), Vec::new(), Vec::new(), 0);
        let token = Regex::new(r"N?'(?:[^']|'')*'|\d[\d.]*[eE][+-]?\d+|\d[\w.]*|\w+|\S").unwrap();
        let all: Vec<&str> = token.find_iter(expression).map(|found| found.as_str()).collect();
        let place = |token: &str| token.as_ptr() as usize - expression.as_ptr() as usize;
        for (at, &token) in all.iter().enumerate() {
            let before = |back: usize| at.checked_sub(back).map_or(String::new(), |at| all[at].to_lowercase());
            match token {
                "(" => calls.push(before(1)),
                ")" => drop(calls.pop()),
                _ => {}
            }
            let is_first = before(1) == "(" || before(1) == "-" && before(2) == "(";
            let (call, is_text) = (calls.last().map_or("", String::as_str), token.ends_with('\''));
            let is_fixed = WITH_CONSTANTS.contains(&call) && !is_first
                || call == "hashbytes" && is_first
                || ["zone", "escape"].contains(&before(1).as_str())
                || calls.first().is_some_and(String::is_empty) && all[1].eq_ignore_ascii_case("select");
            let is_number = token.starts_with(|c: char| c.is_ascii_digit()) && call == "cast" && is_first;
            if matches!(self, Self::Columns) && !is_fixed && (is_text || is_number) {
                let is_narrow = token.starts_with('\'') && !token.is_ascii();
                columns.push(if is_narrow {
                    format!("cast({token} AS varchar({}))", token.chars().count() - 2)
                } else {
                    token.to_owned()
                });
                text += &format!("{}c{}", &expression[done..place(token)], columns.len());
                done = place(token) + token.len();
            }
        }
        let names: Vec<String> = (1..=columns.len()).map(|number| format!("c{number}")).collect();
        let source = format!(" FROM (VALUES ({})) given ({})", columns.join(", "), names.join(", "));
        format!("SELECT {text}{} AS V{}", &expression[done..], if columns.is_empty() { "" } else { &source })
    }
}
