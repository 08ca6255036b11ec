//! Streaming rows out of a query, and into a temporary table by the appender.

use chrono::Timelike;
use crono_core::model::SqlType;
use duckdb::arrow::datatypes::{DataType, TimeUnit as ArrowUnit};
use duckdb::types::{Decimal, TimeUnit, ToSqlOutput, Value as DuckValue, ValueRef};
use duckdb::{Connection, ToSql, appender_params_from_iter, params_from_iter};

use super::values;
use crate::driver::Outlet;
use crate::value::Value;

pub fn read(connection: &Connection, sql: &str, bound: Vec<DuckValue>, mut outlet: Outlet) -> duckdb::Result<()> {
    let mut statement = connection.prepare(sql)?;
    // Only this call leaves the result with the engine. Its rows are then fetched as they are read.
    drop(statement.stream_arrow(params_from_iter(bound))?);
    // The `duckdb` crate panics at such a value.
    let is_unreadable = |ty: DataType| ty.is_nested() || ty == DataType::Time64(ArrowUnit::Nanosecond);
    if let Some(column) = (0..statement.column_count()).find(|&column| is_unreadable(statement.column_type(column))) {
        let cause =
            format!("{} has a type that cannot be copied; read a view that casts it", statement.column_name(column)?);
        return Err(duckdb::Error::ToSqlConversionFailure(cause.into()));
    }
    let (width, mut rows) = (statement.column_count(), statement.raw_query());
    while let Some(row) = rows.next()? {
        for column in 0..width {
            outlet.push(values::read(row.get(column)?));
        }
        if outlet.is_full() && !outlet.send_blocking() {
            break;
        }
    }
    outlet.send_blocking();
    Ok(())
}

pub fn append(connection: &Connection, table: &str, types: &[SqlType], batch: &[Value]) -> duckdb::Result<u64> {
    let mut appender = connection.appender_to_catalog_and_db(table, "temp", "main")?;
    for row in batch.chunks(types.len()) {
        appender.append_row(appender_params_from_iter(row.iter().zip(types).map(|(value, ty)| Cell(value, *ty))))?;
    }
    appender.flush().map(|()| (batch.len() / types.len()) as u64)
}

struct Cell<'a>(&'a Value, SqlType);

impl ToSql for Cell<'_> {
    fn to_sql(&self) -> duckdb::Result<ToSqlOutput<'_>> {
        Ok(ToSqlOutput::Borrowed(match self.0 {
            Value::Text(text) => ValueRef::Text(text.as_bytes()),
            Value::Binary(bytes) => ValueRef::Blob(bytes),
            Value::Decimal { digits, scale } => {
                let decimal = Decimal::new(self.1.digits().map_or(38, |(precision, _)| precision), *scale, *digits);
                ValueRef::Decimal(decimal.map_err(|error| duckdb::Error::ToSqlConversionFailure(error.into()))?)
            }
            Value::Date(date) => ValueRef::Date32(date.to_epoch_days()),
            Value::Time(time) => ValueRef::Time64(
                TimeUnit::Microsecond,
                i64::from(time.num_seconds_from_midnight()) * 1_000_000 + i64::from(time.nanosecond() / 1000),
            ),
            Value::DateTime(instant) => {
                ValueRef::Timestamp(TimeUnit::Microsecond, instant.and_utc().timestamp_micros())
            }
            // Unlike a cast, the appender would drop the offset of a text.
            Value::DateTimeOffset(instant) => ValueRef::Timestamp(TimeUnit::Microsecond, instant.timestamp_micros()),
            other => return Ok(ToSqlOutput::Owned(values::bound(other))),
        }))
    }
}
