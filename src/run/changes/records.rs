//! The rows of the tables of watches and of positions.

use std::ops::{Add, Sub};

use crono_core::dialect::{Access, Watching, watch_name};
use crono_core::model::{ChangeLog, Column, KeyColumn, Table, TableName, position_table, watch_table};

use crate::Error;
use crate::driver::{Session, insert, unexpected_answer};
use crate::retry::Transient;
use crate::run::definitions::hash;
use crate::value::Value;

/// The number of some rows and the sum of their hashes, or the difference of two such.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub rows: i64,
    pub hashes: i128,
}

#[derive(Clone, PartialEq)]
pub struct Watch {
    pub table: TableName,
    pub version: u64,
    /// The log serves no position below this.
    pub oldest: u64,
    pub entries: u64,
    pub other_writes: u64,
    /// The table would have this tally if only loads had written it.
    pub tally: Tally,
    /// This is a hash of the log's columns and key. It is empty if the table has no log.
    pub layout: String,
    /// These words follow the table's name, and say why `oldest` was last raised past a reader.
    pub gap: String,
}

#[derive(Clone, PartialEq)]
pub struct Position {
    pub target: String,
    pub table: String,
    pub load: String,
    pub version: u64,
    pub seal: String,
    pub definition: String,
    pub variables: String,
}

pub struct Records<'a> {
    pub session: &'a mut dyn Session,
    pub sql: &'static dyn Watching,
    pub control_table: &'a TableName,
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { rows: self.rows.wrapping_add(other.rows), hashes: self.hashes.wrapping_add(other.hashes) }
    }
}

impl Sub for Tally {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { rows: self.rows.wrapping_sub(other.rows), hashes: self.hashes.wrapping_sub(other.hashes) }
    }
}

impl Tally {
    pub fn of(values: &[Value]) -> Result<Self, Error> {
        let read = || Some(Self { rows: values.first()?.integer()?, hashes: values.get(1)?.to_string().parse().ok()? });
        read().ok_or_else(unexpected_answer)
    }
}

pub fn number(count: u64) -> Value {
    Value::Integer(count.try_into().unwrap_or(i64::MAX))
}

/// A writer and a reader must agree on this for the one's log to serve the other.
pub fn layout(live: &[Column], key: &[KeyColumn]) -> String {
    let columns = ChangeLog::columns(live)
        .into_iter()
        .map(|it| format!("{} {} {:?}", it.name, it.ty, it.collation.map(|it| it.to_string())));
    let mut key = Vec::from_iter(
        key.iter().map(|column| format!("{} {:?}", column.name.as_str().to_lowercase(), column.folding)),
    );
    key.sort();
    hash(columns.chain(key).map(|text| text.to_lowercase())).to_string()
}

impl Watch {
    pub fn rows(&self) -> u64 {
        self.tally.rows.try_into().unwrap_or(0)
    }

    /// Voids every position. The caller empties the log.
    pub fn leave_gap(&mut self, words: &str) {
        self.version += 1;
        (self.oldest, self.entries, self.gap) = (self.version, 0, words.to_owned());
    }

    fn of(row: &[Value]) -> Option<Self> {
        let [_, version, oldest, entries, other_writes, tally @ .., layout, gap, spelling] = row else { return None };
        Some(Self {
            table: serde_json::from_str(spelling.text()?).ok()?,
            version: version.count()?,
            oldest: oldest.count()?,
            entries: entries.count()?,
            other_writes: other_writes.count()?,
            tally: Tally::of(tally).ok()?,
            layout: layout.to_string(),
            gap: gap.to_string(),
        })
    }

    fn values(&self) -> Vec<Value> {
        let spelling = serde_json::to_string(&self.table).unwrap_or_default();
        let texts = [self.tally.hashes.to_string(), self.layout.clone(), self.gap.clone(), spelling].map(Value::Text);
        let numbers = [self.version, self.oldest, self.entries, self.other_writes].map(number);
        [Value::Text(watch_name(&self.table))]
            .into_iter()
            .chain(numbers)
            .chain([Value::Integer(self.tally.rows)])
            .chain(texts)
            .collect()
    }
}

impl Position {
    fn of(row: &[Value]) -> Option<Self> {
        let [target, table, load, version, seal, definition, variables] = row else { return None };
        let [target, table, load, seal, definition, variables] =
            [target, table, load, seal, definition, variables].map(Value::to_string);
        Some(Self { target, table, load, version: version.count()?, seal, definition, variables })
    }

    fn values(&self) -> Vec<Value> {
        let text = |text: &String| Value::Text(text.clone());
        let mut values =
            Vec::from([&self.target, &self.table, &self.load, &self.seal, &self.definition, &self.variables].map(text));
        values.insert(3, number(self.version));
        values
    }
}

impl Records<'_> {
    pub fn watches(&self) -> Table {
        watch_table(self.control_table)
    }

    pub fn positions(&self) -> Table {
        position_table(self.control_table)
    }

    pub fn log_of(&self, table: &TableName) -> TableName {
        ChangeLog::name(table, self.control_table)
    }

    pub async fn exists(&mut self, table: &TableName) -> Result<bool, Error> {
        Ok(!self.session.recurring(&self.sql.existence(table), &[]).await?.is_empty())
    }

    pub async fn choose_access(&mut self, access: Access) -> Result<(), Error> {
        let Some(sql) = self.sql.choose_access(access) else { return Ok(()) };
        self.session.batch(sql).await.map(drop)
    }

    /// Reads the rows that have one of the names in the column at its position.
    async fn read<T>(
        &mut self,
        table: Table,
        names: &[(usize, &str)],
        parse: fn(&[Value]) -> Option<T>,
    ) -> Result<Vec<T>, Error> {
        let (columns, values): (Vec<usize>, Vec<Value>) =
            names.iter().map(|&(at, name)| (at, Value::Text(name.to_owned()))).unzip();
        let rows = self.session.query(&self.sql.dialect().records(&table, &columns), &values).await;
        rows.map_err(may_be_dropped)?.iter().map(|row| parse(row)).collect::<Option<_>>().ok_or_else(unexpected_answer)
    }

    pub async fn read_watches(&mut self, names: &[String]) -> Result<Vec<Watch>, Error> {
        self.read(self.watches(), &Vec::from_iter(names.iter().map(|name| (0, name.as_str()))), Watch::of).await
    }

    /// Returns the positions of the load that writes this table, and those of all loads in this table.
    pub async fn read_positions(&mut self, name: &str) -> Result<Vec<Position>, Error> {
        let mut positions: Vec<Position> = Vec::new();
        for position in self.read(self.positions(), &[(0, name), (1, name)], Position::of).await? {
            positions.extend((!positions.contains(&position)).then_some(position));
        }
        Ok(positions)
    }

    pub async fn hold(&mut self, name: &str) -> Result<(), Error> {
        let sql = self.sql.dialect().hold_watch(&self.watches());
        self.session.query(&sql, &[Value::Text(name.to_owned())]).await.map(drop).map_err(may_be_dropped)
    }

    pub async fn write_watch(&mut self, watch: &Watch, stored: Option<&Watch>) -> Result<(), Error> {
        self.write((self.watches(), 1), watch.values(), stored.map(Watch::values)).await
    }

    pub async fn write_position(&mut self, position: &Position, stored: Option<&Position>) -> Result<(), Error> {
        self.write((self.positions(), 2), position.values(), stored.map(Position::values)).await
    }

    async fn write(
        &mut self,
        (table, key): (Table, usize),
        values: Vec<Value>,
        stored: Option<Vec<Value>>,
    ) -> Result<(), Error> {
        match stored {
            Some(stored) if stored == values => Ok(()),
            Some(_) => self.session.query(&self.sql.dialect().update_record(&table, key), &values).await.map(drop),
            None => insert(self.session, &table, &values).await,
        }
    }

    /// Deletes the rows that have each of the names in the column at its position.
    pub async fn delete(&mut self, table: Table, names: &[(usize, &str)]) -> Result<(), Error> {
        let (columns, values): (Vec<usize>, Vec<Value>) =
            names.iter().map(|&(at, name)| (at, Value::Text(name.to_owned()))).unzip();
        self.session.query(&self.sql.dialect().delete_records(&table, &columns), &values).await.map(drop)
    }

    pub async fn tally(&mut self, table: &TableName, live: &[Column]) -> Result<Tally, Error> {
        Tally::of(&self.session.batch(&self.sql.tally(table, live)).await?.concat())
    }

    /// Returns each version of the table's log with the number of its entries, or None if entries have been removed by hand.
    pub async fn entries(&mut self, watch: &Watch) -> Result<Option<Vec<(u64, u64)>>, Error> {
        let rows = self.session.batch(&self.sql.dialect().log_entries(&self.log_of(&watch.table))).await?;
        let entries = Vec::from_iter(rows.iter().filter_map(|row| row.first()?.count().zip(row.last()?.count())));
        Ok((entries_after(&entries, 0) == watch.entries).then_some(entries))
    }

    pub async fn prune(&mut self, watch: &Watch) -> Result<(), Error> {
        let sql = self.sql.dialect().prune_log(&self.log_of(&watch.table));
        self.session.query(&sql, &[number(watch.oldest)]).await.map(drop)
    }
}

pub fn entries_after(entries: &[(u64, u64)], position: u64) -> u64 {
    entries.iter().filter(|(version, _)| *version > position).map(|(_, count)| count).sum()
}

/// The last load to give up the option drops these tables, which another load may have just found.
fn may_be_dropped(error: Error) -> Error {
    if matches!(error, Error::Database { .. }) { error.transient(Transient::Conflict) } else { error }
}
