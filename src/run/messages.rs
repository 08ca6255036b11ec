//! What a procedure prints and raises.

use crono_core::model::{Slot, StatementId, Voice};

use super::interpreter::Interpreter;
use crate::Warning;
use crate::driver::unexpected_answer;
use crate::error::{Details, Error, ServerError};
use crate::value::Value;

/// T-SQL pads a value in a message to no more than this width.
const WIDEST: usize = 2047;

impl Interpreter<'_> {
    pub async fn say(&mut self, statement: StatementId, voice: Voice) -> Result<(), Error> {
        let said = self.message(statement).await?;
        tracing::info!("{}", said.message);
        match voice {
            Voice::Print => self.outcome.report.messages.push(said.message),
            Voice::Warning => self.outcome.report.warnings.push(Warning(said.message)),
            Voice::Error if self.memory.kept(Slot::FAILURE, 0).text() == Some(&said.message) => {}
            Voice::Error => {
                self.memory.note(&said);
                self.memory.raised.push(said.message);
            }
        }
        Ok(())
    }

    /// The control table takes the message only if it is constant, since any other may hold values of rows.
    pub async fn raised(&mut self, statement: StatementId, is_constant: bool) -> Result<Error, Error> {
        let said = self.message(statement).await?;
        let details = Details::new(&said.message, "see why the load raised this, and correct the data or the load");
        let summary = format!("the load raised error {}; only the caller got its message", said.number);
        let details = if is_constant { details } else { details.recorded_as(summary) };
        Ok(Error::Assertion { details: details.told_as(said) })
    }

    async fn message(&mut self, statement: StatementId) -> Result<ServerError, Error> {
        let rows = self.send(statement).await?;
        let Some([text, number, severity, state, values @ ..]) = rows.first().map(Vec::as_slice) else {
            return Err(unexpected_answer());
        };
        let [number, severity, state] = [number, severity, state].map(|value| value.integer().unwrap_or(0));
        Ok(ServerError { message: filled_in(text.text().unwrap_or_default(), values), number, severity, state })
    }
}

/// Puts the values in the places of `RAISERROR`'s `%s`, `%d` and their like.
fn filled_in(template: &str, values: &[Value]) -> String {
    if values.is_empty() {
        return template.to_owned();
    }
    let (mut text, mut rest, mut values) = (String::new(), template, values.iter());
    while let Some((before, after)) = rest.split_once('%') {
        text += before;
        let options =
            after.len() - after.trim_start_matches(|c: char| c.is_ascii_digit() || "-+.#hlI".contains(c)).len();
        let (options, letter) = after.split_at(options);
        rest = match letter.chars().next() {
            Some('s' | 'd' | 'i' | 'u') => {
                let value = values.next().and_then(Value::text).unwrap_or("(null)");
                let (width, precision) =
                    options.trim_end_matches("I64").split_once('.').unwrap_or((options.trim_end_matches("I64"), ""));
                let value: String = value
                    .chars()
                    .take(precision.parse().ok().filter(|_| letter.starts_with('s')).unwrap_or(usize::MAX))
                    .collect();
                let size = width.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(0).min(WIDEST);
                text += &match width.chars().next() {
                    Some('-') => format!("{value:<size$}"),
                    Some('0') => format!("{value:0>size$}"),
                    _ => format!("{value:>size$}"),
                };
                &letter[1..]
            }
            _ => {
                text.push('%');
                after.strip_prefix('%').unwrap_or(after)
            }
        };
    }
    text + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_take_the_places_of_their_marks() {
        let values = [Value::Text("Lyon".to_owned()), Value::Text("7".to_owned()), Value::Null];
        assert_eq!(filled_in("%-5s|%03d|%I64d|%s 5%% %é %", &values), "Lyon |007|(null)|(null) 5% %é %");
        assert_eq!(filled_in("%.2s", &values), "Ly");
    }
}
