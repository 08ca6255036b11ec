//! How a query runs: in a transaction of its own, which writes only temporary tables.

use chrono::{DateTime, Utc};
use crono_core::model::{CompiledQuery, Preliminary, QueryScript};

use super::checks::check_snowflake;
use super::clock::Clock;
use super::inputs::{bind_inputs, check_arguments};
use super::not_compiled;
use crate::call::Call;
use crate::driver::{Rows, Session};
use crate::value::Value;
use crate::{Error, Warehouse};

pub async fn fetch(warehouse: &mut Warehouse, query: &CompiledQuery, arguments: &[Value]) -> Result<Rows, Error> {
    let engine = warehouse.engine();
    let script = query.script(engine).ok_or_else(|| not_compiled("this query", engine))?;
    check_arguments(&query.parameters, arguments)?;
    let as_of = warehouse.as_of;
    let mut call = Call::new(warehouse);
    with_retries!(call, async { read(call.begin().await?, script, arguments, as_of).await })
}

async fn read(
    session: &mut dyn Session,
    script: &QueryScript,
    arguments: &[Value],
    as_of: Option<DateTime<Utc>>,
) -> Result<Rows, Error> {
    let clock = Clock::new(session.now().await?, as_of)?;
    for sql in &script.prepare {
        session.batch(sql).await?;
    }
    bind_inputs(session, &script.inputs, arguments, &clock).await?;
    for preliminary in &script.preliminaries {
        if let Preliminary::Evaluate(sql) = preliminary {
            session.batch(sql).await?;
        } else if let Preliminary::Snowflake(check) = preliminary {
            check_snowflake(session, check).await?;
        }
    }
    let rows = session.batch(&script.select).await?;
    for sql in &script.clean_up {
        session.batch(sql).await?;
    }
    Ok(rows)
}
