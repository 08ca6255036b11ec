//! The ways in which a live table was made for another load, or cannot be changed for this one.

use crono_core::model::{Alteration, Column, Design, Family, Index, IndexKind, MaintainedTable, Name, Table, listed};

use super::evolution::{Evolution, is_new_in_each_row, serves_key};
use crate::driver::Session;
use crate::error::{Details, Error};

pub fn conflict(cause: String, help: impl Into<String>) -> Error {
    Error::SchemaConflict { details: Details::new(cause, help) }
}

/// Whether the table is to turn into a history table. It cannot turn back.
pub fn starts_history(load: &MaintainedTable, live: &Table) -> Result<bool, Error> {
    let (name, validity) = (&live.name, &load.target.validity);
    match (load.target.keeps_history, live.column(&validity.from), live.column(&validity.to)) {
        (false, Some(_), Some(_)) => Err(conflict(
            format!("{name} keeps history, and `{}` would overwrite its versions", load.strategy),
            "load it with `MERGE HISTORY`; to start anew without history, give the load another target, or rename this table by hand",
        )),
        (true, None, _) | (true, _, None) if validity.design == Design::Adopted => Err(conflict(
            format!("{name} does not have both {} and {}, which `PERIOD` names", validity.from, validity.to),
            "name the table's own period columns; if it keeps no history yet, leave `PERIOD` out",
        )),
        (true, Some(only), None) | (true, None, Some(only)) => {
            let missing = if only.name == validity.from { &validity.to } else { &validity.from };
            Err(conflict(
                format!("of the period columns {} and {}, {name} has only {}", validity.from, validity.to, only.name),
                format!(
                    "rename its other period column to {missing} by hand, or name its own under `[audit]` in crono.toml; \
                     if it keeps no history, rename {}",
                    only.name
                ),
            ))
        }
        (true, None, None) => period_under_other_names(load, live).map_or(Ok(true), |(from, to)| {
            Err(conflict(
                format!(
                    "{name} seems to keep history in {from} and {to}, but `[audit]` names {} and {}",
                    validity.from, validity.to
                ),
                format!(
                    "to take the table as it is, write `PERIOD ({from}, {to})` in the load. Otherwise \
                     rename the columns by hand, {from} to {} and {to} to {}, and any other audit column that has a \
                     new name; or give `[audit]` in crono.toml the table's names. If an index blocks the renaming, \
                     drop that index first: the load builds its own again",
                    validity.from, validity.to
                ),
            ))
        }),
        _ => Ok(false),
    }
}

/// A history table is unique on its key and a version's start. The version's end is the next date
/// column that the load does not know.
fn period_under_other_names<'a>(load: &MaintainedTable, live: &'a Table) -> Option<(&'a Name, &'a Name)> {
    let is_unknown_date = |column: &&Column| column.ty.family() == Family::Date && !load.fills(&column.name);
    let dates: Vec<&Name> = live.columns.iter().filter(is_unknown_date).map(|column| &column.name).collect();
    let is_start = |name: &Name| {
        let columns: Vec<Name> = load.key.iter().map(|column| &column.name).chain([name]).cloned().collect();
        live.has_index(&Index { kind: IndexKind::Unique, columns })
    };
    let start = dates.iter().position(|name| is_start(name))?;
    let end = dates.get(start + 1).or_else(|| dates[..start].last())?;
    Some((dates[start], end))
}

pub fn missing_surrogate(load: &MaintainedTable, live: &Table) -> Result<Option<Alteration>, Error> {
    let Some(surrogate) = &load.target.surrogate else { return Ok(None) };
    match live.identity() {
        Some(identity) if identity.name == *surrogate => Ok(None),
        Some(identity) => Err(conflict(
            format!("the surrogate of {} is {}, not {surrogate}", live.name, identity.name),
            "use that name in the load, or rename the column by hand",
        )),
        None if live.column(surrogate).is_some() => Err(conflict(
            format!("{}.{surrogate} is not an identity column, so it cannot be the surrogate", live.name),
            "give the surrogate another name, or make that column an identity by hand",
        )),
        None => Ok(Some(Alteration::AddSurrogate(surrogate.clone()))),
    }
}

/// A table that lacks the load's key but has an unexpected one was made for other rows.
pub fn refuse_other_key(load: &MaintainedTable, live: &Table) -> Result<(), Error> {
    let wanted = &load.target.table;
    let mut key_indexes = wanted.indexes.iter().filter(|index| serves_key(load, index));
    if !load.key_is_unique || key_indexes.any(|index| live.has_index(index)) {
        return Ok(());
    }
    let is_unique = |index: &Index| index.kind != IndexKind::NonUnique;
    let is_expected = |index: &Index| {
        index.columns.iter().all(|name| is_new_in_each_row(load, live, name))
            || wanted.indexes.iter().any(|known| is_unique(known) && known.is_on(&index.columns))
            || load.target.history().is_some_and(|validity| {
                let is_of_version =
                    |name: &Name| validity.columns().any(|own| own == name) || is_new_in_each_row(load, live, name);
                index.columns.iter().any(is_of_version)
                    && Index {
                        columns: index.columns.iter().filter(|name| !is_of_version(name)).cloned().collect(),
                        ..index.clone()
                    }
                    .is_on(&load.key_names())
            })
    };
    let key = listed(load.key.iter().map(|column| &column.name));
    match live.indexes.iter().find(|index| is_unique(index) && !is_expected(index)) {
        Some(other) => Err(conflict(
            format!("the key of {} is ({}), and the load's is ({key})", live.name, listed(&other.columns)),
            "mark the table's key with `#`, or give the table a unique constraint on the load's key by hand",
        )),
        None => Ok(()),
    }
}

/// For `NO_ALTER`.
pub fn refuse_any_change(load: &MaintainedTable, evolution: &Evolution) -> Result<(), Error> {
    let name = &load.target.table.name;
    if evolution.starts_history {
        let cause = format!("{name} keeps no history, and `NO_ALTER` adds no period columns");
        return Err(conflict(cause, "run the load once without `NO_ALTER`, or add and fill those columns by hand"));
    }
    if let Some(column) = evolution.added_columns.first() {
        let other_way =
            if load.audit_columns().contains(&&column.name) { "write `NO_AUDIT`" } else { "leave it out of the load" };
        return Err(conflict(
            format!("{name} has no column {}, and `NO_ALTER` adds none", column.name),
            format!("add it by hand as {}, or {other_way}", column.ty),
        ));
    }
    evolution.alterations.first().map_or(Ok(()), |alteration| {
        let cause = format!("{name} does not fit the load, and `NO_ALTER` cannot {}", alteration.task());
        Err(conflict(cause, "do that by hand, or run the load once without `NO_ALTER`"))
    })
}

/// A load with no key that asks a new, empty column what it has loaded would load it all again.
pub async fn refuse_new_watermark_column(
    session: &mut dyn Session,
    load: &MaintainedTable,
    live: &Table,
) -> Result<(), Error> {
    let Some(column) = load.read_columns.iter().find(|name| load.key.is_empty() && live.column(name).is_none()) else {
        return Ok(());
    };
    if session.batch(&session.engine().dialect().any_row(&live.name)).await?.is_empty() {
        return Ok(());
    }
    let cause = format!(
        "{} has rows but no column {column} yet, so a load with no key cannot tell which rows it has loaded",
        live.name
    );
    Err(Error::Watermark {
        details: Details::new(cause, "add the column and fill it by hand, or give the load a `#` key"),
    })
}
