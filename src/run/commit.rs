//! The one place that makes a load all or nothing: it opens the load's transaction, takes its locks, and publishes it.
//! [`Call`] undoes whatever was opened and not published.

use crono_core::model::{Commits, CompiledLoad, Output, TableName};
use uuid::Uuid;

use super::context::RunContext;
use crate::call::Call;
use crate::driver::{Lock, Session};
use crate::error::{Details, Error};

pub async fn open<'c>(call: &'c mut Call<'_>) -> Result<&'c mut dyn Session, Error> {
    match call.warehouse.engine().capabilities().commits {
        Commits::Transaction | Commits::Publication => call.begin().await,
    }
}

/// Waits for other runs of the load's outputs, and for those of the tables that it follows. All loads take their locks in
/// one order, so none deadlock over them.
pub async fn lock_outputs(
    session: &mut dyn Session,
    load: &CompiledLoad,
    context: &RunContext<'_>,
) -> Result<(), Error> {
    let targets = load.outputs.iter().map(Output::target);
    let names = Vec::from_iter(targets.map(|target| (target.former_table(), &target.table.name)));
    let outputs = names.iter().flat_map(|(former, present)| {
        former.iter().map(|former| Lock::Former { former, present }).chain([Lock::Table(present)])
    });
    let inputs = load.followed().filter(|_| context.environment.is_none()).map(|it| Lock::Input(&it.table.name));
    step!(context, "lock", lock_in_order(session, outputs.chain(inputs).collect()))
}

pub async fn lock_tables(session: &mut dyn Session, tables: &[TableName]) -> Result<(), Error> {
    lock_in_order(session, tables.iter().map(Lock::Table).collect()).await
}

async fn lock_in_order(session: &mut dyn Session, mut locks: Vec<Lock<'_>>) -> Result<(), Error> {
    locks.sort_by_key(|lock| lock.name());
    for lock in locks {
        session.lock(lock).await?;
    }
    Ok(())
}

pub async fn lock_shared_objects(session: &mut dyn Session) -> Result<(), Error> {
    session.lock(Lock::SharedObjects).await
}

/// After any error but [`Error::CommitUnknown`], the load has certainly not taken effect.
pub async fn publish(call: &mut Call<'_>, load: &CompiledLoad, run_id: Uuid) -> Result<(), Error> {
    let interrupt = call.interrupt.clone();
    let commits = call.warehouse.engine().capabilities().commits;
    let committed = match commits {
        Commits::Transaction | Commits::Publication => interrupt.patiently(call.commit()).await,
    };
    let error = match committed {
        Ok(Ok(())) => return Ok(()),
        Ok(Err(refusal)) if call.is_connected() => return Err(refusal),
        Ok(Err(error)) | Err(error) => error,
    };
    call.abandon().await;
    let cause = format!("the commit got no answer, so the load may have taken effect: {}", error.details().cause());
    let settling = match commits {
        Commits::Transaction => "",
        Commits::Publication => "run `upkeep` to settle the commit, and then ",
    };
    let help = format!(
        "{settling}look in {} for an `ok` row of this load with the run_id {run_id}: it has one only if it took effect",
        load.control_table
    );
    Err(Error::CommitUnknown { details: Details::new(cause, help).with_source(error) })
}
