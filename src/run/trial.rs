//! Programs that leave nothing behind: a query, and a load's dry run. Each has a transaction that is rolled back.

use crono_core::model::{CompiledLoad, CompiledQuery, Counter};
use tracing::Instrument;

use super::interpreter::{Invocation, Mode, Outcome, interpret};
use super::{Memory, RunContext, as_run_in, check_arguments, commit, not_compiled, program_for};
use crate::call::Call;
use crate::driver::Rows;
use crate::value::Value;
use crate::{Error, LoadReport, Warehouse, Warning};

pub async fn fetch(warehouse: &mut Warehouse, query: &CompiledQuery, arguments: &[Value]) -> Result<Rows, Error> {
    let engine = warehouse.engine();
    let tested = warehouse.locations.stand_in.as_ref().and_then(|_| query.in_test_warehouse());
    let program = tested.or(query.program(engine)).ok_or_else(|| not_compiled("this query", engine))?;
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
    let load = &*as_run_in(warehouse, load);
    let program = program_for(load, warehouse.engine())?;
    let invocation = Invocation { program: &program, load: Some(load), arguments, context, mode: Mode::Dry };
    let mut call = context.stop.call(warehouse);
    let mut memory = Memory::default();
    with_retries!(call, {
        let attempt = async {
            loop {
                let session = commit::open(&mut call).await?;
                check_arguments(&load.parameters, arguments)?;
                commit::lock_outputs(session, load, context).await?;
                memory.start_again();
                match interpret(session, invocation, &mut memory).await {
                    Err(error) if memory.gives_up_following(&error) => call.roll_back().await,
                    Err(error) if memory.counter(Counter::SKIPPED_CALL) > 0 => return after_skipped_call(error),
                    outcome => return outcome,
                }
            }
        };
        attempt.instrument(context.span(load))
    })
}

/// A statement that fails after a skipped `EXEC` may only lack that procedure's work, so the real run may succeed.
fn after_skipped_call(error: Error) -> Result<Outcome, Error> {
    if error.is_interruption() || error.transience().is_some() || matches!(error, Error::Connection { .. }) {
        return Err(error);
    }
    let cause = error.details().cause();
    let warning = Warning(format!("it is not counted, since a plan skips `EXEC`, and without that it fails {cause}"));
    let report = LoadReport { warnings: vec![warning], ..LoadReport::default() };
    Ok(Outcome { report, is_counted: false, ..Outcome::default() })
}
