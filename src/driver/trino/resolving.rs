//! Putting values in the place of a statement's parameters and variables, and rows in the place of its tables.

use crono_core::dialect::trino::words::{Words, token};
use crono_core::model::Name;

use super::aliases::with_distinct_aliases;
use super::staged::Base;
use super::{Connection, values};
use crate::Error;
use crate::driver::{cell, unexpected_answer};
use crate::value::Value;

/// Returns the statement with a constant for each `$1`.
pub fn bound(sql: &str, arguments: &[Value]) -> String {
    let (mut result, mut rest) = (String::with_capacity(sql.len()), sql);
    while !rest.is_empty() {
        let (word, after) = rest.split_at(token(rest));
        let (digits, beyond) = after.split_at(after.find(|c: char| !c.is_ascii_digit()).unwrap_or(after.len()));
        (result, rest) = match digits.parse::<usize>().ok().and_then(|position| arguments.get(position.checked_sub(1)?))
        {
            Some(value) if word == "$" => (result + &values::constant(value), beyond),
            _ => (result + word, after),
        };
    }
    result
}

/// Whether it is a constant in a cast, which needs no statement to compute it.
pub fn is_constant(value: Words) -> bool {
    let cast = value.after("CAST").and_then(Words::group).filter(|(_, rest)| rest.is_empty());
    let inner = cast.map_or(value, |(inside, _)| inside.around("AS").0).text();
    let quoted = ["U&", "X"].into_iter().find_map(|prefix| inner.strip_prefix(prefix)).unwrap_or(inner);
    inner.eq_ignore_ascii_case("NULL")
        || inner.parse::<i64>().is_ok()
        || quoted.starts_with('\'') && token(quoted) == quoted.len()
}

impl Connection {
    pub async fn assign(&mut self, variable: Name, value: Words<'_>) -> Result<(), Error> {
        let mut constant = value.text().to_owned();
        if !is_constant(value) {
            let sql = self.resolved(&format!("SELECT {constant}")).await?;
            let answer = self.client.run(&sql).await?;
            let ty = &answer.columns.first().ok_or_else(unexpected_answer)?.ty;
            constant = format!("CAST({} AS {ty})", cell(&answer.rows, 0, |value| Some(values::constant(value)))?);
        }
        // After a minus, a bare negative number would start a comment.
        self.variables.insert(variable, if constant.starts_with('-') { format!("({constant})") } else { constant });
        Ok(())
    }

    /// Returns the SQL that Trino is to run for a query.
    pub async fn resolved(&mut self, sql: &str) -> Result<String, Error> {
        let (mut result, mut rest, mut before) = (String::with_capacity(sql.len()), sql, ["", ""]);
        while !rest.is_empty() {
            let word = &rest[..token(rest)];
            let replacement = match word.as_bytes()[0] {
                b':' => Some(self.value_at(Words::of(&rest[1..])).await.map(|(value, length)| (value, length + 1))?),
                b'"' if self.transaction.is_some() => self.table_at(rest, before).await?,
                _ => None,
            };
            let (text, length) = replacement.as_ref().map_or((word, word.len()), |(text, length)| (text, *length));
            (result, rest) = (result + text, &rest[length..]);
            if !word.trim().is_empty() {
                before = [before[1], word];
            }
        }
        Ok(with_distinct_aliases(&result))
    }

    /// Returns the value of the variable or the count with which this starts, and the length of that.
    async fn value_at(&mut self, sql: Words<'_>) -> Result<(String, usize), Error> {
        let (word, _) = sql.first();
        let value = match word.name() {
            Some((name, _)) => self.variables.get(&name).cloned().ok_or_else(unexpected_answer)?,
            None => {
                let sql = Box::pin(self.resolved(&format!("SELECT CAST({} AS bigint)", word.text()))).await?;
                cell(&self.rows(&sql).await?, 0, Value::integer)?.to_string()
            }
        };
        Ok((value, word.text().len()))
    }

    /// Returns the rows of the table whose name starts here, and the length of that name. A column is written in the same
    /// way, so only the words around it tell.
    async fn table_at(&mut self, sql: &str, before: [&str; 2]) -> Result<Option<(String, usize)>, Error> {
        let is_placed = matches!(before, [_, "JOIN" | "("] | [_, "FROM"]) && before != ["DISTINCT", "FROM"];
        let Some((name, after)) = is_placed.then(|| Words::of(sql).table()).flatten() else { return Ok(None) };
        let has_alias = after.after("AS").is_some_and(|alias| alias.text().starts_with('"'));
        if before[1] == "(" && !has_alias {
            return Ok(None);
        }
        let Some(at) = self.find(&name).await? else { return Ok(None) };
        let staged = self.pinned(at).await?;
        let length = sql.trim_end().len() - after.text().len();
        match staged.base {
            Base::View => self.refuse_stale_view(&name).await.map(|()| None),
            _ => Ok(Some((format!("({}) ", staged.rows()), length))),
        }
    }
}
