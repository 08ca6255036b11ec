//! Programs that leave nothing behind: a query, and a load's dry run. Each has a transaction that is rolled back.

use crono_core::model::{CompiledLoad, CompiledQuery};
use tracing::Instrument;

use super::interpreter::{Invocation, Mode, Outcome, interpret};
use super::{Memory, RunContext, check_arguments, commit, not_compiled, program_for};
use crate::call::Call;
use crate::driver::Rows;
use crate::value::Value;
use crate::{Error, Warehouse};

pub async fn fetch(warehouse: &mut Warehouse, query: &CompiledQuery, arguments: &[Value]) -> Result<Rows, Error> {
    let engine = warehouse.engine();
    let program = query.program(engine).ok_or_else(|| not_compiled("this query", engine))?;
    check_arguments(&query.parameters, arguments)?;
    let context = RunContext::of(warehouse);
    let invocation = Invocation { program, load: None, arguments, context: &context, mode: Mode::Real };
    let mut call = Call::new(warehouse);
    with_retries!(call, async {
        Ok(interpret(commit::open(&mut call).await?, invocation, &mut Memory::default()).await?.rows)
    })
}

pub async fn preview(
    warehouse: &mut Warehouse,
    load: &CompiledLoad,
    arguments: &[Value],
    context: &RunContext<'_>,
) -> Result<Outcome, Error> {
    let program = program_for(load, warehouse.engine())?;
    let invocation = Invocation { program: &program, load: Some(load), arguments, context, mode: Mode::Dry };
    let mut call = context.stop.call(warehouse);
    with_retries!(call, {
        let attempt = async {
            let session = commit::open(&mut call).await?;
            check_arguments(&load.parameters, arguments)?;
            commit::lock_outputs(session, load, context).await?;
            interpret(session, invocation, &mut Memory::default()).await
        };
        attempt.instrument(context.span(load))
    })
}
