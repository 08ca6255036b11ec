//! Creating the target, or evolving it as far as the writes need, inside the load's transaction.

mod alter;
mod columnstore;
mod conflicts;
mod constraints;
pub mod evolution;
mod memory;

use chrono::NaiveDateTime;
use crono_core::model::{
    Alteration, Index, Indexing, MaintainedTable, Maintenance, Name, Output, SchemaChange, Table, Validity,
};

use super::commit::lock_shared_objects;
use super::drift::refuse_empty_identity;
use super::keys::{Offenders, null_key, repeated_key};
use crate::Error;
use crate::driver::{Ddl, Session, unexpected_answer};
use conflicts::refuse_new_watermark_column;
pub use conflicts::{conflict, refuse_any_change};
use constraints::missing_foreign_keys;
pub use constraints::{add_constraints, refuse_orphans, require_parent};
use evolution::{can_follow_rows, missing_indexes, serves_key};
pub use memory::refuse_other_events;

pub struct Upkeep {
    /// The table as it now is.
    pub table: Table,
    /// As the report shows them.
    pub changes: Vec<String>,
    pub added_columns: Vec<Name>,
    pub ddl: Ddl,
    /// Whether this run has created it.
    pub is_new: bool,
    /// These indexes of `table` are still to be built.
    postponed: Vec<Index>,
}

impl Upkeep {
    fn of(table: Table) -> Self {
        Self {
            table,
            changes: Vec::new(),
            added_columns: Vec::new(),
            ddl: Ddl::default(),
            is_new: false,
            postponed: Vec::new(),
        }
    }

    pub async fn build_postponed_indexes(
        &mut self,
        session: &mut dyn Session,
        load: &MaintainedTable,
    ) -> Result<(), Error> {
        let changes: Vec<SchemaChange> = self.postponed.drain(..).map(SchemaChange::AddIndex).collect();
        apply(session, &self.table, load.target.history(), &changes, &mut self.ddl).await
    }
}

pub async fn bring_up_to_date(
    session: &mut dyn Session,
    output: &Output,
    now: NaiveDateTime,
    indexing: Indexing,
) -> Result<Upkeep, Error> {
    let wanted = &output.target().table;
    // Only a standard statement writes to another database, whose catalog is left to the engine.
    if wanted.name.database.is_some() {
        return Ok(Upkeep::of(wanted.clone()));
    }
    let mut upkeep = match (session.describe(wanted).await?, output.maintained()) {
        (None, Some(load)) if load.maintenance == Maintenance::CreateAndAlter => {
            return create_target(session, load, indexing).await;
        }
        (None, _) => Err(missing_target(output)),
        (Some(live), None) => Ok(Upkeep::of(live)),
        // Every key must make way for versions, also one that is too weak to serve the load.
        (Some(live), Some(load)) if load.target.keeps_history && live.column(&load.target.validity.to).is_none() => {
            let with_every_key = session.describe(&Table { indexes: Vec::new(), ..wanted.clone() }).await?;
            evolve(session, load, with_every_key.unwrap_or(live), now).await
        }
        (Some(live), Some(load)) => evolve(session, load, live, now).await,
    }?;
    refuse_empty_identity(output, &upkeep.table)?;
    if let Some(load) = output.maintained().filter(|load| columnstore::is_wanted(load, session.engine())) {
        columnstore::convert(session, load, &mut upkeep).await?;
    }
    Ok(upkeep)
}

async fn create_target(session: &mut dyn Session, load: &MaintainedTable, indexing: Indexing) -> Result<Upkeep, Error> {
    let (wanted, engine, mut ddl) = (&load.target.table, session.engine(), Ddl::default());
    let can_wait = |index: &Index| indexing == Indexing::AfterRows && can_follow_rows(load, index, engine);
    let (postponed, indexes): (Vec<Index>, Vec<Index>) = wanted.indexes.iter().cloned().partition(can_wait);
    let first = Table { indexes, ..wanted.clone() };
    let changes = if columnstore::is_wanted(load, engine) {
        let changes = create(session, &Table::new(first.name.clone(), first.columns.clone()), None, &mut ddl).await?;
        columnstore::complete(session, load, &first, &mut ddl).await.map(|()| changes)?
    } else {
        create(session, &first, load.target.history(), &mut ddl).await?
    };
    let mut table = session.describe(wanted).await?.ok_or_else(unexpected_answer)?;
    table.indexes.extend(postponed.iter().cloned());
    let changes = changes.iter().map(ToString::to_string).collect();
    Ok(Upkeep { changes, ddl, is_new: true, postponed, ..Upkeep::of(table) })
}

pub fn missing_target(output: &Output) -> Error {
    let who = match output {
        Output::Maintained(_) => "`NO_ALTER`",
        Output::Existing(_) | Output::View(_) => "a standard statement",
    };
    let cause = format!("{} does not exist, and {who} creates no table", output.target().table.name);
    conflict(cause, "create it by hand, or first run a load that does")
}

pub async fn create(
    session: &mut dyn Session,
    table: &Table,
    validity: Option<&Validity>,
    ddl: &mut Ddl,
) -> Result<Vec<SchemaChange>, Error> {
    for key in &table.foreign_keys {
        require_parent(session, table, key).await?;
    }
    let (schema, creation) = (require_schema(session, table, ddl).await?, [SchemaChange::CreateTable(table.clone())]);
    session.forget(&table.name).await?;
    apply(session, table, validity, &creation, ddl).await?;
    Ok(schema.into_iter().chain(creation).collect())
}

/// Creates the table's schema if it is missing, and then returns that change.
pub async fn require_schema(
    session: &mut dyn Session,
    table: &Table,
    ddl: &mut Ddl,
) -> Result<Option<SchemaChange>, Error> {
    let schema = &table.name.schema;
    if session.has_schema(schema).await? {
        return Ok(None);
    }
    lock_shared_objects(session).await?;
    let creation = (!session.has_schema(schema).await?).then(|| SchemaChange::CreateSchema(schema.clone()));
    apply(session, table, None, creation.as_slice(), ddl).await.map(|()| creation)
}

pub async fn apply(
    session: &mut dyn Session,
    table: &Table,
    validity: Option<&Validity>,
    changes: &[SchemaChange],
    ddl: &mut Ddl,
) -> Result<(), Error> {
    for change in changes {
        let statements = session.schema_change(table, validity, change).await?;
        ddl.run(session, statements).await?;
    }
    Ok(())
}

async fn evolve(
    session: &mut dyn Session,
    load: &MaintainedTable,
    live: Table,
    now: NaiveDateTime,
) -> Result<Upkeep, Error> {
    let dialect = session.engine().dialect();
    let evolution = evolution::plan(load, &live, session)?;
    let may_alter = load.maintenance == Maintenance::CreateAndAlter;
    let mut upkeep = Upkeep::of(live);
    if may_alter {
        refuse_new_watermark_column(session, load, &upkeep.table).await?;
        upkeep.added_columns = evolution.added_columns.iter().map(|column| column.name.clone()).collect();
        let added: Vec<SchemaChange> = evolution.added_columns.into_iter().map(SchemaChange::AddColumn).collect();
        upkeep.add(session, load, &added).await?;
        upkeep.alter(session, load, &evolution.alterations).await?;
        if let (true, Some(audit)) = (evolution.starts_history, &load.audit) {
            upkeep.ddl.run(session, vec![dialect.first_versions(&load.target, audit, now)]).await?;
            upkeep.changes.push("turned the rows into first versions".to_owned());
        }
        if let Some(validity) =
            load.target.history().filter(|it| it.flag.iter().any(|it| upkeep.added_columns.contains(&it.column)))
        {
            upkeep
                .ddl
                .run(session, dialect.set_flags(&dialect.table(&upkeep.table.name), &validity.to, validity))
                .await?;
        }
        for key in missing_foreign_keys(load, &upkeep.table) {
            require_parent(session, &load.target.table, key).await?;
        }
    } else {
        refuse_any_change(load, &evolution)?;
    }

    let keys = missing_indexes(load, &upkeep.table, dialect).into_iter().filter(|index| serves_key(load, index));
    let keys: Vec<Alteration> = keys.map(Alteration::AddIndex).collect();
    check_existing_keys(session, load, &upkeep.table, !keys.is_empty()).await?;
    if may_alter {
        upkeep.alter(session, load, &keys).await?;
    }
    Ok(upkeep)
}

/// Checks the target's own keys, as far as its constraints do not vouch for them.
async fn check_existing_keys(
    session: &mut dyn Session,
    load: &MaintainedTable,
    live: &Table,
    lacks_key: bool,
) -> Result<(), Error> {
    if !load.key_is_unique {
        return Ok(());
    }
    let dialect = session.engine().dialect();
    let (table, description, key) = (dialect.table(&live.name), format!("the target {}", live.name), load.key_names());
    let may_hold_null = load.key.iter().any(|key| !key.nullable && live.column(&key.name).is_none_or(|it| it.nullable));
    if let Some(sql) = dialect.null_keys(&table, &load.key).filter(|_| may_hold_null) {
        Offenders::refuse(session, &sql, &key, |found| null_key(&description, found)).await?;
    }
    if lacks_key {
        let help = "mark with `#` the columns that tell those rows apart; if they are versions, use `MERGE HISTORY` \
            and name the table's period columns with `PERIOD (start, end)`";
        let sql = dialect.duplicate_keys(&table, &load.key, load.target.history());
        Offenders::refuse(session, &sql, &key, |found| repeated_key(&description, found).with_help(help)).await?;
    }
    Ok(())
}
