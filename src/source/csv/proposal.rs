//! A table for each file of a folder, with the types that its cells suggest.

use std::path::Path;

use chrono::Timelike;
use crono_core::model::{Column, CsvSettings, DecimalMark, Length, Name, SqlType};

use super::cells::{FALSE, TRUE};
use super::habits::{NULL_WORDS, readings};
use super::header::{Layout, Rows, names};
use super::input::lenient;
use super::numbers::Number;
use super::{File, files};
use crate::Error;
use crate::value::Value;

/// Tomorrow's file may have longer text, so a length is at least half as much again.
const LENGTHS: [u16; 5] = [50, 100, 255, 1000, 4000];

/// Each file's name and its columns, all of which may be NULL.
pub fn propose_tables(folder: &Path, settings: &CsvSettings) -> Result<Vec<(String, Vec<Column>)>, Error> {
    let table = |(name, _): (String, _)| {
        let columns = columns(&File::find(folder, &Name::new(&name), settings)?)?;
        Ok((name, columns))
    };
    files(folder)?.into_iter().map(table).collect()
}

fn columns(file: &File) -> Result<Vec<Column>, Error> {
    let layout = Layout::guessed(file)?;
    let settings = CsvSettings { two_digit_years_from: Some(2000), ..file.settings.clone() };
    let is_null = |word: &str| {
        settings.null.as_ref().map_or(NULL_WORDS.contains(&word), |words| words.iter().any(|it| it == word))
    };
    let (mut rows, mut guesses) = (Rows::of(file, &layout)?, vec![Guess::default(); layout.places.len()]);
    while let Some(row) = rows.next()? {
        for (guess, &place) in guesses.iter_mut().zip(&layout.places) {
            let text = lenient(row.cell(place).bytes);
            guess.length = guess.length.max(text.encode_utf16().count());
            if !text.trim().is_empty() && !is_null(text.trim()) {
                guess.see(text.trim(), &settings);
            }
        }
    }
    let names = names(&layout.header);
    Ok(layout
        .places
        .iter()
        .zip(guesses)
        .map(|(&place, guess)| Column::new(Name::new(&names[place]), guess.ty(), true))
        .collect())
}

#[derive(Clone, Default)]
struct Guess {
    length: usize,
    /// Empty before the first value, and then the type of them all under each reading, if they have one.
    types: Option<[Option<SqlType>; 2]>,
}

impl Guess {
    fn see(&mut self, word: &str, settings: &CsvSettings) {
        if self.types == Some([None; 2]) {
            return;
        }
        let (moments, marks) = (readings(word, SqlType::Date, settings), [DecimalMark::Point, DecimalMark::Comma]);
        let seen = [0, 1].map(|at| {
            let as_number =
                || number_type(word, marks[at]).filter(|_| settings.decimal.is_none_or(|it| it == marks[at]));
            as_number().or_else(|| moment_type(moments[at].as_ref()?)).or_else(|| word_type(word))
        });
        let merged = |known: [Option<SqlType>; 2]| [0, 1].map(|at| wider(known[at]?, seen[at]?));
        self.types = Some(self.types.map_or(seen, merged));
    }

    fn ty(&self) -> SqlType {
        let [first, second] = self.types.unwrap_or_default();
        let length = LENGTHS.into_iter().find(|&length| 2 * usize::from(length) >= 3 * self.length);
        match first.zip(second).and_then(|(first, second)| wider(first, second)).or(first).or(second) {
            Some(SqlType::Decimal { precision, scale }) => {
                SqlType::Decimal { precision: if precision <= 14 { 18 } else { 38 }, scale }
            }
            ty => ty.unwrap_or(SqlType::NVarChar(length.map_or(Length::Max, Length::Of))),
        }
    }
}

fn wider(left: SqlType, right: SqlType) -> Option<SqlType> {
    match [left, right] {
        _ if left == right => Some(left),
        [SqlType::Bit, _] | [_, SqlType::Bit] => None,
        [SqlType::Float, other] | [other, SqlType::Float] => other.is_number().then_some(SqlType::Float),
        _ => left.widened_for(right),
    }
}

/// A code such as 00123 is no number.
fn number_type(word: &str, mark: DecimalMark) -> Option<SqlType> {
    let is_code = word.starts_with('+')
        || word.strip_prefix('0').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let number = Number::read(word, mark).filter(|_| !is_code)?;
    let (precision, scale) = (number.digits.len(), number.exponent.unsigned_abs());
    Some(match (precision, scale) {
        _ if number.written_exponent.is_some() => SqlType::Float,
        (..=9, 0) => SqlType::Int,
        (..=18, 0) => SqlType::BigInt,
        (..=38, _) => SqlType::Decimal { precision: precision as u8, scale: scale as u8 },
        _ => return None,
    })
}

fn moment_type(value: &Value) -> Option<SqlType> {
    let digits = |nanoseconds: u32| {
        [0, 3, 6].into_iter().find(|&digits| nanoseconds % 10_u32.pow(9 - u32::from(digits)) == 0).unwrap_or(7)
    };
    Some(match value {
        Value::Date(_) => SqlType::Date,
        Value::Time(time) => SqlType::Time(digits(time.nanosecond())),
        Value::DateTime(instant) => SqlType::DateTime2(digits(instant.nanosecond())),
        Value::DateTimeOffset(instant) => SqlType::DateTimeOffset(digits(instant.nanosecond())),
        _ => return None,
    })
}

/// A single letter may as well be a code.
fn word_type(word: &str) -> Option<SqlType> {
    match word.len() {
        36 | 38 if word.parse::<uuid::Uuid>().is_ok() => Some(SqlType::UniqueIdentifier),
        2.. if TRUE.iter().chain(&FALSE).any(|known| *known == word.to_lowercase()) => Some(SqlType::Bit),
        _ => None,
    }
}
