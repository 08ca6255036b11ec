//! The table that remembers a load's events. It follows the live target, whose types and collations it must share.

use crono_core::model::{Column, Events, Indexing, MaintainedTable, Memory, Name, Output, Table, TableName, listed};

use super::conflicts::conflict;
use super::{Upkeep, add_constraints, bring_up_to_date};
use crate::Error;
use crate::driver::Session;

impl Upkeep {
    /// A table that is created again starts with no memory, whichever load creates it.
    pub async fn drop_memory(&mut self, session: &mut dyn Session, control_table: &TableName) -> Result<(), Error> {
        let name = Memory::name(&self.table.name, control_table);
        if session.describe(&Table::new(name.clone(), Vec::new())).await?.is_some() {
            let dropping = session.engine().dialect().drop_table(&name);
            self.ddl.run(session, vec![dropping]).await?;
            self.changes.push(format!("dropped table {name}"));
        }
        Ok(())
    }

    pub async fn prepare_memory(&mut self, session: &mut dyn Session, load: &MaintainedTable) -> Result<(), Error> {
        let (Some(memory), dialect) = (load.memory_table(&self.table), session.engine().dialect()) else {
            return Ok(());
        };
        let (wanted, name) = (&memory.target.table, &memory.target.table.name);
        if let Some(live) = session.describe(wanted).await? {
            refuse_other_events(&self.table.name, &live, wanted)?;
            // Later events would lack a column that the load no longer has, and would seem to differ in it once it is back.
            let is_stale = |column: &&Column| {
                load.is_dated_by_events() && !is_own(&column.name) && wanted.column(&column.name).is_none()
            };
            self.ddl
                .run(
                    session,
                    live.columns.iter().filter(is_stale).map(|it| dialect.drop_column(name, &it.name)).collect(),
                )
                .await?;
        }
        let output = Output::Maintained(Box::new(memory.clone()));
        let advice = |error: Error| match error {
            Error::SchemaConflict { .. } => {
                error.with_help(format!("convert that column by hand, or drop {name} to forget the events"))
            }
            error => error,
        };
        let mut upkeep =
            bring_up_to_date(session, &output, Default::default(), Indexing::BeforeRows).await.map_err(advice)?;
        let added: Vec<Name> = upkeep.added_columns.iter().filter(|name| !is_own(name)).cloned().collect();
        add_constraints(session, &memory, &mut upkeep).await?;
        if load.is_dated_by_events() && !added.is_empty() {
            upkeep.ddl.run(session, vec![dialect.fill_memory(load, name, &added)]).await?;
        }
        let changes = upkeep.changes.into_iter();
        self.changes.extend(changes.map(|change| if upkeep.is_new { change } else { format!("{change} in {name}") }));
        self.ddl.0.extend(upkeep.ddl.0);
        Ok(())
    }
}

fn is_own(name: &Name) -> bool {
    name.as_str().to_lowercase().starts_with(Events::PREFIX)
}

/// Events that were ordered in another way could make every new one seem stale.
pub fn refuse_other_events(target: &TableName, live: &Table, wanted: &Table) -> Result<(), Error> {
    let name = &live.name;
    let named = |prefix: &str| {
        [live, wanted].map(|table| {
            let names = table.columns.iter().map(|column| column.name.clone());
            Vec::from_iter(names.filter(|name| name.as_str().to_lowercase().starts_with(prefix)))
        })
    };
    let ([old, new], [old_time, new_time]) = (named(Events::SEQUENCE_PREFIX), named(Events::TIME_PREFIX));
    if wanted.indexes.first().is_some_and(|key| !live.has_index(key)) {
        let cause = format!("{name} remembers the events of {target} by another key, or by another use of `EFFECTIVE`");
        Err(conflict(cause, format!("drop {name} to forget those events")))
    } else if let ([old], [new]) = (&old_time[..], &new_time[..])
        && old != new
    {
        let cause =
            format!("`EFFECTIVE` had another value when {target} got its versions, so every event would count as new");
        let help = format!(
            "load a new table; if the old events keep their times, rename the column {old} of {name} to {new} by hand"
        );
        Err(conflict(cause, help))
    } else if old.iter().any(|name| !new.contains(name)) {
        let cause = format!(
            "{name} remembers the events of {target} in the order of ({}), and the load's is ({})",
            listed(&old),
            listed(&new)
        );
        Err(conflict(
            cause,
            format!(
                "if these are the same values, rename those columns by hand; otherwise drop {name} to forget the events"
            ),
        ))
    } else {
        Ok(())
    }
}
