//! What a live table lacks for a load, or why it cannot be loaded. Evolution only adds.

use crono_core::dialect::Dialect;
use crono_core::model::{
    Alteration, Column, Design, Engine, Family, Fill, Index, IndexKind, Length, MaintainedTable, Maintenance, Name,
    SqlType, Table, listed,
};

use super::conflicts::{self, conflict};
use crate::Error;
use crate::driver::Session;

/// What must happen before the load writes.
pub struct Evolution {
    pub added_columns: Vec<Column>,
    pub alterations: Vec<Alteration>,
    /// Whether the rows become first versions.
    pub starts_history: bool,
}

pub fn plan(load: &MaintainedTable, live: &Table, session: &dyn Session) -> Result<Evolution, Error> {
    let starts_history = conflicts::starts_history(load, live)?;
    let mut alterations: Vec<Alteration> = conflicts::missing_surrogate(load, live)?.into_iter().collect();
    conflicts::refuse_other_key(load, live)?;

    let mut added_columns = Vec::new();
    for column in &load.target.table.columns {
        let is_written = load.fills(&column.name);
        match live.column(&column.name) {
            Some(existing) if is_taken_as_it_is(load, existing) => {}
            Some(existing) if is_written => alterations.extend(widening(load, existing, column.ty, session)?),
            // Rows that are already there have no value for it.
            None if column.fill != Fill::Identity && (is_written || load.read_columns.contains(&column.name)) => {
                added_columns.push(Column { nullable: true, ..column.clone() })
            }
            _ => {}
        }
    }
    let is_unfilled = |column: &&Column| column.is_required() && !load.fills(&column.name);
    for column in live.columns.iter().filter(|column| load.inserts && is_unfilled(column)) {
        alterations.push(release(load, live, &column.name)?);
    }
    if starts_history {
        alterations.extend(keys_of_all_rows(load, live)?);
    }
    let (validity, may_alter) = (&load.target.validity, load.maintenance == Maintenance::CreateAndAlter);
    // A version that a correction has emptied starts with the one that replaces it.
    let starts = Index { kind: IndexKind::Unique, columns: [load.key_names(), vec![validity.from.clone()]].concat() };
    if load.is_dated_by_events() && validity.design == Design::Own && may_alter && live.has_index(&starts) {
        alterations.push(Alteration::DropKey(starts.columns));
    }
    Ok(Evolution { added_columns, alterations, starts_history })
}

/// A flag keeps its type, and so do the period columns that `PERIOD` names.
fn is_taken_as_it_is(load: &MaintainedTable, column: &Column) -> bool {
    load.target.history().filter(|_| column.is_writable()).is_some_and(|validity| {
        let is_of_period = [&validity.from, &validity.to].contains(&&column.name) && column.ty.family() == Family::Date;
        validity.flag.iter().any(|flag| flag.column == column.name)
            || validity.design == Design::Adopted && is_of_period
    })
}

/// For a column of a unique key: whether the table fills it itself, like an identity or `newid()`.
pub fn is_new_in_each_row(load: &MaintainedTable, live: &Table, name: &Name) -> bool {
    !load.fills(name) && live.column(name).is_some_and(|column| matches!(column.fill, Fill::Identity | Fill::Default))
}

fn widening(
    load: &MaintainedTable,
    existing: &Column,
    wanted: SqlType,
    session: &dyn Session,
) -> Result<Option<Alteration>, Error> {
    let column = format!("{}.{}", load.target.table.name, existing.name);
    if !existing.is_writable() {
        return Err(conflict(
            format!("{column} is filled by the database, and cannot be loaded"),
            "leave it out of the query, or give it another alias",
        ));
    }
    let (from, stored) = (existing.ty, session.stored_type(wanted));
    let Some(wider) = from.widened_for(stored) else {
        return Err(conflict(
            format!("{column} is {from}, which cannot hold every {wanted} that the load gives it"),
            "cast the value in the query, load it into a column of another name, or convert the column by hand",
        ));
    };
    let may_alter = load.maintenance == Maintenance::CreateAndAlter;
    if may_alter && load.declared_columns.contains(&existing.name) && !stored.holds(from) {
        return Err(conflict(
            format!("{column} is {from}, and the declared {wanted} would lose some of its values"),
            format!(
                "to convert only this load's values, write `cast(... AS {wanted})`; to narrow the column, alter it by hand"
            ),
        ));
    }
    // SQL Server alters few types into these obsolete ones.
    let to = session.stored_type(match wider {
        SqlType::Text => SqlType::VarChar(Length::Max),
        SqlType::NText => SqlType::LONG_TEXT,
        SqlType::Image => SqlType::VarBinary(Length::Max),
        _ => wider,
    });
    Ok((wider != from).then(|| Alteration::Widen { column: existing.name.clone(), from, to }))
}

/// A required column that the load does not fill becomes nullable, unless it tells rows apart.
fn release(load: &MaintainedTable, live: &Table, column: &Name) -> Result<Alteration, Error> {
    match live.indexes.iter().find(|index| index.kind != IndexKind::NonUnique && index.columns.contains(column)) {
        None => Ok(Alteration::AllowNull(column.clone())),
        Some(key) => Err(conflict(
            format!(
                "{}.{column} is NOT NULL and in the unique key ({}), and the load does not fill it",
                load.target.table.name,
                listed(&key.columns)
            ),
            "add it to the query, or drop that key or give the column a default by hand",
        )),
    }
}

/// The keys that a second version of a row would break. The load must take each over.
fn keys_of_all_rows(load: &MaintainedTable, live: &Table) -> Result<Vec<Alteration>, Error> {
    let is_safe = |index: &Index| index.columns.iter().any(|name| is_new_in_each_row(load, live, name));
    let mut alterations = Vec::new();
    for key in live.indexes.iter().filter(|index| index.is_key() && !is_safe(index)) {
        let mut wanted = load.target.table.indexes.iter().filter(|index| index.kind == IndexKind::UniqueAmongCurrent);
        let Some(successor) = wanted.find(|index| index.is_on(&key.columns)) else {
            return Err(conflict(
                format!("({}) is unique in {}, so no row could have a second version", listed(&key.columns), live.name),
                "write `UNIQUE` after the column to keep it unique among current versions, or drop that key by hand",
            ));
        };
        let alteration = Alteration::DropKey(successor.columns.clone());
        alterations.extend((!alterations.contains(&alteration)).then_some(alteration));
    }
    Ok(alterations)
}

/// Another load of the table may own a column that is not there yet, and its index.
pub fn missing_indexes(load: &MaintainedTable, live: &Table, dialect: &dyn Dialect) -> Vec<Index> {
    let is_missing =
        |index: &&Index| dialect.builds(index) && !live.has_index(index) && has_columns(live, &index.columns);
    let may_be_primary = |index: &Index| {
        live.primary_key().is_none()
            && live.identity().is_some_and(|column| index.is_on(std::slice::from_ref(&column.name)))
    };
    let addable = |index: &Index| match index.kind {
        IndexKind::PrimaryKey if !may_be_primary(index) => Index { kind: IndexKind::Unique, ..index.clone() },
        _ => index.clone(),
    };
    load.target.table.indexes.iter().filter(is_missing).map(addable).collect()
}

pub fn has_columns(table: &Table, names: &[Name]) -> bool {
    names.iter().all(|name| table.column(name).is_some())
}

/// Whether the index makes the load's own key unique, alone or with a version's start.
pub fn serves_key(load: &MaintainedTable, index: &Index) -> bool {
    let has_key = load.key.iter().all(|column| index.columns.contains(&column.name));
    load.key_is_unique && index.kind != IndexKind::NonUnique && has_key
}

/// Whether a new table's index may be built after its rows are in, which is faster. They must be sure to meet it.
pub fn can_follow_rows(load: &MaintainedTable, index: &Index, engine: Engine) -> bool {
    let table = &load.target.table;
    let surrogate = table.identity().filter(|column| !load.loaded_columns.contains(&column.name));
    let is_generated = surrogate.is_some_and(|column| index.columns.contains(&column.name));
    (index.kind == IndexKind::NonUnique || is_generated || serves_key(load, index))
        && engine.dialect().builds(index)
        && !(index.kind == IndexKind::PrimaryKey && engine.capabilities().clusters_rows)
        && table.foreign_keys.iter().all(|key| key.parent != table.name)
}
