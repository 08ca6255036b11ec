//! The source tables, and their random changes.

use crono::chrono::{NaiveDate, TimeDelta};

use super::load::{BUFFER, EXTRA, INBOX, LOG, NORTH, SOUTH};
use super::model::{Row, Values};
use crate::properties::dice::Dice;

pub fn definitions() -> String {
    let definition = |table| {
        let cursor = if table == LOG { "NOT NULL" } else { "" };
        format!(
            "CREATE TABLE {table} (Id int NOT NULL, Grp int NOT NULL, Seq int {cursor}, Day date, Qty int NOT NULL);"
        )
    };
    [NORTH, SOUTH, EXTRA, LOG, INBOX, BUFFER].map(definition).join("\n")
}

/// A system that stamps the rows that it writes with a counter of its own, which never goes back.
pub struct Source {
    pub table: &'static str,
    keys: &'static [i64],
    counter: i64,
}

impl Source {
    pub fn all(dice: &mut Dice) -> Vec<Self> {
        let keys: [(_, &[i64]); 5] = [
            (NORTH, &[1, 2, 3, 4]),
            (SOUTH, &[11, 12, 13]),
            (EXTRA, &[1, 2, 3, 5]),
            (INBOX, &[1, 2, 3, 4]),
            (LOG, &[]),
        ];
        keys.map(|(table, keys)| Self { table, keys, counter: dice.pick(&[1, 40, 80]) }).into()
    }

    pub fn change(&mut self, dice: &mut Dice, rows: &mut Vec<Row>) {
        if self.table == LOG {
            for _ in 0..dice.below(4) {
                let id = rows.last().map_or(1, |row| row.id + 1);
                rows.push(Row::new(id, self.stamped(dice)));
            }
        } else if !rows.is_empty() && dice.percent(20) {
            rows.clear();
        } else {
            let first = dice.below(self.keys.len());
            for &id in self.keys[first..].iter().chain(&self.keys[..first]) {
                let is_there = rows.iter().any(|row| row.id == id);
                if dice.percent(if is_there { 55 } else { 70 }) {
                    rows.retain(|row| row.id != id);
                    if !is_there || dice.percent(55) {
                        let values = self.stamped(dice);
                        rows.push(Row::new(id, Values { seq: values.seq.filter(|_| dice.percent(85)), ..values }));
                    }
                }
            }
        }
    }

    /// The counter often stands still, so that the row ties with a watermark.
    fn stamped(&mut self, dice: &mut Dice) -> Values {
        self.counter += dice.pick(&[0, 0, 1, 3]);
        Values { seq: Some(self.counter), qty: Some(dice.pick(&[1, 2, 3, 5, 7, 8])) }
    }
}

/// The rows as a `VALUES` list. `Day` rises with `Seq`, so either can be a cursor.
pub fn values(rows: &[Row]) -> String {
    let written = |row: &Row| {
        let start = NaiveDate::from_ymd_opt(2020, 1, 1).unwrap();
        let cursors = row.own.seq.map(|seq| format!("{seq}, '{}'", start + TimeDelta::days(seq)));
        format!(
            "({}, {}, {}, {})",
            row.id,
            row.group(),
            cursors.as_deref().unwrap_or("NULL, NULL"),
            row.own.qty.unwrap()
        )
    };
    rows.iter().map(written).collect::<Vec<_>>().join(", ")
}
