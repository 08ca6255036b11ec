//! What the catalog says of keys, and the errors for rows that break one.

use crono_core::model::{Name, WantedKey, counted, listed};

use crate::driver::{Rows, Session, cell, unexpected_answer};
use crate::error::{Details, Error, Sample};
use crate::value::Value;

/// What the catalog has said of keys in this attempt. The answer is None for what is not an ordinary table.
#[derive(Default)]
pub struct KnownKeys(Vec<(WantedKey, Option<bool>)>);

impl KnownKeys {
    /// Returns None unless all are ordinary tables, and then whether each has its key.
    pub async fn find_all(&mut self, session: &mut dyn Session, wanted: &[WantedKey]) -> Result<Option<bool>, Error> {
        let unknown: Vec<WantedKey> = wanted.iter().filter(|key| self.answer(key).is_none()).cloned().collect();
        if !unknown.is_empty() {
            let answers = session.find_keys(&unknown).await?;
            self.0.extend(unknown.into_iter().zip(answers));
        }
        Ok(wanted.iter().try_fold(true, |has_all, key| Some(has_all & self.answer(key)??)))
    }

    fn answer(&self, wanted: &WantedKey) -> Option<Option<bool>> {
        self.0.iter().find(|(known, _)| known == wanted).map(|(_, answer)| *answer)
    }
}

/// The values of some columns that a check has found.
pub struct Offenders {
    /// The columns' names, as a message lists them.
    pub columns: String,
    pub count: u64,
    pub samples: Vec<Sample>,
}

impl Offenders {
    /// Each row has the number of offending values, the number of rows that hold one of them, and that value.
    pub fn of(columns: &[Name], rows: &Rows) -> Result<Self, Error> {
        Ok(Self { columns: listed(columns), count: cell(rows, 0, Value::count)?, samples: samples(columns, rows)? })
    }

    /// Runs a query of that form, and refuses with `error` if it has rows.
    pub async fn refuse(
        session: &mut dyn Session,
        sql: &str,
        columns: &[Name],
        error: impl FnOnce(Self) -> Error,
    ) -> Result<(), Error> {
        let rows = session.batch(sql).await?;
        if rows.is_empty() { Ok(()) } else { Err(error(Self::of(columns, &rows)?)) }
    }
}

pub fn samples(columns: &[Name], rows: &Rows) -> Result<Vec<Sample>, Error> {
    let sample = |row: &Vec<Value>| Some(Sample::new(columns, row.get(2..)?, row.get(1)?.count()?));
    rows.iter().map(sample).collect::<Option<_>>().ok_or_else(unexpected_answer)
}

pub fn null_key(table: &str, Offenders { columns, samples, .. }: Offenders) -> Error {
    let cause = format!("{table} has rows with a NULL in the key ({columns})");
    let help = "correct or filter out those rows; if NULL is a real value here, write `NULL` after the key column";
    Error::NullKey { details: Details::new(cause, help).with_samples(samples) }
}

pub fn repeated_key(table: &str, Offenders { columns, count, samples }: Offenders) -> Error {
    let cause = format!("{table} repeats {} of the key ({columns})", counted(count, "value"));
    let help = "mark with `#` the columns that tell them apart, or let the query choose one row for each key";
    Error::DuplicateKey { details: Details::new(cause, help).with_samples(samples) }
}

/// Is for columns that are unique and are not the key.
pub fn repeated_values(table: &str, Offenders { columns, count, samples }: Offenders) -> Error {
    let cause = format!("{table} repeats {} of ({columns}), which must be unique", counted(count, "value"));
    let help = "correct those rows; NULL counts as a value, and may appear once";
    Error::DuplicateKey { details: Details::new(cause, help).with_samples(samples) }
}
