//! Sending one of a program's statements, with the values that are bound to it.

use chrono::{NaiveDate, NaiveDateTime, TimeDelta};
use crono_core::model::{Input, InputValue, KeptRows, Parameter, Sql, Statement, StatementId};

use super::clock::Clock;
use super::interpreter::Interpreter;
use crate::driver::{Rows, insert, unexpected_answer};
use crate::error::{Details, Error};
use crate::parameter::misfit;
use crate::value::Value;

/// No time zone and no clock that runs fast puts a source this far ahead.
const FUTURE: TimeDelta = TimeDelta::days(2);

pub fn check_arguments(parameters: &[Parameter], arguments: &[Value]) -> Result<(), Error> {
    for (parameter, value) in parameters.iter().zip(arguments) {
        if let Some(help) = misfit(value, parameter.ty) {
            let cause = format!("the value of `{}` does not fit its SQL type, {}", parameter.name, parameter.ty);
            return Err(Error::Parameter { details: Details::new(cause, help) });
        }
    }
    Ok(())
}

impl<'a> Interpreter<'a> {
    fn statement(&self, id: StatementId) -> Result<&'a Statement, Error> {
        self.invocation.program.statements.get(id.0).ok_or_else(unexpected_answer)
    }

    /// Returns the rows of the statement's last batch.
    pub async fn send(&mut self, id: StatementId) -> Result<Rows, Error> {
        let (Statement { sql, arguments, .. }, mut rows) = (self.statement(id)?, Rows::new());
        match sql {
            Sql::Batches(batches) => {
                for batch in batches {
                    rows = self.send_text(batch, arguments).await?;
                }
            }
            Sql::Live(output, sql) => {
                let live = self.output(*output)?;
                if let Some(text) = self.session.engine().dialect().live(sql, live.output, live.columns()) {
                    rows = self.send_text(&text, arguments).await?;
                }
            }
            Sql::Inputs(inputs) => {
                for input in inputs {
                    self.bind(input).await?;
                }
            }
            Sql::Kept(KeptRows { slot, table }) => {
                for row in self.memory.slots.get(slot).into_iter().flatten() {
                    insert(self.session, table, row).await?;
                }
            }
            Sql::Imports(copying) => {
                for import in &copying.imports {
                    let loaded = Box::pin(self.files_to_skip(import)).await?;
                    let warnings = Box::pin(self.copier.copy(self.session, import, copying.checks, loaded)).await?;
                    self.outcome.report.warnings.extend(warnings);
                }
            }
        }
        Ok(rows)
    }

    /// Returns the SQL of a statement that has one batch.
    pub fn text_of(&self, id: StatementId) -> Result<String, Error> {
        let text = match &self.statement(id)?.sql {
            Sql::Batches(batches) => batches.first().cloned(),
            Sql::Live(output, sql) => {
                let live = self.output(*output)?;
                self.session.engine().dialect().live(sql, live.output, live.columns())
            }
            Sql::Inputs(_) | Sql::Imports(_) | Sql::Kept(_) => None,
        };
        text.ok_or_else(unexpected_answer)
    }

    /// Returns how many rows a `MERGE` has inserted, updated and deleted.
    pub async fn send_merge(&mut self, id: StatementId) -> Result<[u64; 3], Error> {
        let sql = self.text_of(id)?;
        self.session.merge(&sql).await
    }

    /// Gives the variable that holds the run's time its new value.
    pub async fn bind_stamp_again(&mut self) -> Result<(), Error> {
        for statement in &self.invocation.program.statements {
            let Sql::Inputs(inputs) = &statement.sql else { continue };
            for input in inputs.iter().filter(|input| input.value == InputValue::Stamp) {
                self.bind(input).await?;
            }
        }
        Ok(())
    }

    async fn send_text(&mut self, sql: &str, arguments: &[InputValue]) -> Result<Rows, Error> {
        let mut values = Vec::new();
        for argument in arguments {
            values.push(self.value_of(*argument).await?);
        }
        if values.is_empty() { self.session.batch(sql).await } else { self.session.query(sql, &values).await }
    }

    /// Drivers cannot send a NULL of every type.
    async fn bind(&mut self, input: &Input) -> Result<(), Error> {
        match (self.value_of(input.value).await?, &input.null_sql) {
            (Value::Null, Some(sql)) => self.session.batch(sql).await.map(drop),
            (value, _) => self.session.query(&input.sql, &[value]).await.map(drop),
        }
    }

    async fn present(&mut self) -> Result<NaiveDateTime, Error> {
        Ok(Clock::new(self.session.now().await?, self.invocation.context.as_of)?.utc)
    }

    async fn local(&mut self, utc: NaiveDateTime) -> Result<Value, Error> {
        Ok(Value::DateTime(Clock::new(self.session.local_time(utc).await?, None)?.utc))
    }

    async fn value_of(&mut self, input: InputValue) -> Result<Value, Error> {
        Ok(match input {
            InputValue::Parameter(position) => {
                self.invocation.arguments.get(position).ok_or_else(unexpected_answer)?.clone()
            }
            InputValue::Stamp => Value::DateTime(self.stamp),
            InputValue::AfterStamp => Value::DateTime(self.stamp + TimeDelta::microseconds(1)),
            InputValue::UtcClock => Value::DateTime(self.clock.utc),
            InputValue::LocalClock => self.local(self.clock.utc).await?,
            InputValue::UtcNow => Value::DateTime(self.present().await?),
            InputValue::LocalNow => {
                let present = self.present().await?;
                self.local(present).await?
            }
            InputValue::Kept(slot, column) => self.memory.kept(slot, column),
            InputValue::LatestPresent => {
                let last = NaiveDate::from_ymd_opt(9999, 12, 31).and_then(|day| day.and_hms_opt(23, 59, 59));
                let limit = self.now.max(self.clock.utc) + FUTURE;
                Value::DateTime(last.map_or(limit, |last| limit.min(last)))
            }
            InputValue::Instant(instant) => Value::DateTime(instant),
            InputValue::Counter(counter) => Value::Integer(self.rows(&counter.amount()).try_into().unwrap_or(i64::MAX)),
        })
    }
}
