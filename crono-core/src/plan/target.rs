//! The target's description: the union of its snapshot entry and of its loads so far.

use super::conflicts::{missing_columns, unfilled_column, unready_dimension, with_earlier_loads};
use super::limits::beyond_limits;
use crate::check::Tables;
use crate::config::Audit;
use crate::diagnostic::Diagnostic;
use crate::model::{
    AuditColumns, Column, CurrentFlag, Dates, Design, Fill, Index, IndexKind, Length, Name, RenamedColumn, SqlType,
    Table, TableName, Target,
};
use crate::strategy::Reads;
use crate::typed::{Outline, OutputColumn};

/// Also returns the ways in which this load conflicts with what is known of its target.
pub fn describe_target(outline: &Outline, tables: Tables) -> (Target, Vec<Diagnostic>) {
    let audit = &tables.config().audit.spelled_as(tables.get(&outline.target));
    let earlier = tables.known_target(&outline.target);
    let (keeps_history, validity) = (outline.keeps_history, &outline.validity);
    let mut errors = earlier.map(|earlier| with_earlier_loads(outline, earlier)).unwrap_or_default();
    errors.extend(unready_dimension(outline, tables));
    let stamps = audit_columns(outline, audit);
    let stamps = stamps.iter().flat_map(|stamps| [&stamps.inserted, &stamps.updated, &stamps.deleted]);
    let inferred = (outline.strategy.reads == Reads::Mentions).then_some(&audit.inferred.0);
    let audit_columns: Vec<&Name> =
        stamps.chain(validity.columns().filter(|_| keeps_history)).chain(inferred).collect();
    let entry = renamed_entry(outline, tables);
    if let Some(known) = entry.as_ref().filter(|known| tables.is_complete(&known.name)) {
        errors.extend(missing_columns(outline, known, &audit_columns));
    }
    let mut target = earlier.map(|earlier| earlier.target.clone()).unwrap_or_else(|| {
        let table = entry.as_ref().map_or_else(|| Table::new(outline.target.clone(), Vec::new()), creatable);
        let member = outline.member.map(|(surrogate, _)| surrogate);
        Target { keeps_history, member, ..Target::plain(table, validity.clone(), audit.inferred.0.clone()) }
    });
    note_names(&mut target, outline);
    if keeps_history && target.table.column(&target.validity.to).is_none() {
        limit_keys_to_current_versions(&mut target.table);
    }
    let is_shared = !target.table.columns.is_empty();

    if target.surrogate.is_none() {
        errors.extend(add_surrogate(&mut target, outline));
    }
    for output in &outline.columns {
        errors.extend(add_column(&mut target.table, output, is_shared).map(|mut error| {
            error.message.extend(earlier.map(|earlier| format!("; `{}` also loads that table", earlier.defined_by)));
            error
        }));
    }
    for &name in &audit_columns {
        if target.table.column(name).is_none() {
            let ty = validity.flag.as_ref().filter(|flag| flag.column == *name).map_or(SqlType::INSTANT, type_of_flag);
            target.table.columns.push(Column::new(name.clone(), ty, true));
        }
    }
    errors.extend(unfilled_column(outline, &target.table, &audit_columns));
    for (kind, columns) in outline.constraints() {
        add_constraint(&mut target, kind, columns);
    }
    if target.key.is_empty() {
        target.key = outline.table_key();
        add_key(&mut target);
    }
    if !outline.group.is_empty() {
        add_index(&mut target.table, IndexKind::NonUnique, outline.group.iter().map(|it| it.name.clone()).collect());
    }
    for output in &outline.columns {
        if output.index == Some(IndexKind::NonUnique) {
            add_index(&mut target.table, IndexKind::NonUnique, vec![output.column.name.clone()]);
        }
        let foreign_key = output.references.clone().filter(|key| !target.table.has_foreign_key(key));
        target.table.foreign_keys.extend(foreign_key);
    }
    errors.extend(beyond_limits(&target, outline));
    (target, errors)
}

/// Describes a table that no load of Crono's own maintains, or a view.
pub fn plain_target(table: Table, tables: Tables) -> Target {
    let audit = &tables.config().audit;
    let validity = audit.spelled_as(Some(&table)).validity();
    Target::plain(table, validity, audit.inferred.0.clone())
}

/// Returns what is known of the load's table. A snapshot that was made before a rename has it under its former name.
fn renamed_entry(outline: &Outline, tables: Tables) -> Option<Table> {
    let former = || {
        let name = TableName { table: outline.former_name.as_ref()?.name.clone(), ..outline.target.clone() };
        Some(Table { name: outline.target.clone(), ..tables.project.catalog.table(&name)?.clone() })
    };
    tables.get(&outline.target).cloned().or_else(former)
}

fn note_names(target: &mut Target, outline: &Outline) {
    if let Some(former) = &outline.former_name {
        target.former_name = Some(former.name.clone());
    }
    for OutputColumn { column, former_name, .. } in &outline.columns {
        target.filled.extend((!target.filled.contains(&column.name)).then(|| column.name.clone()));
        let Some(former) = former_name else { continue };
        let from = target.table.column(&former.name).map_or(&former.name, |known| &known.name).clone();
        let renamed = RenamedColumn { from, to: column.name.clone() };
        target.table.rename_column(&renamed);
        target.renamed_columns.extend((!target.renamed_columns.contains(&renamed)).then_some(renamed));
    }
}

fn type_of_flag(CurrentFlag { current, ended, .. }: &CurrentFlag) -> SqlType {
    let length = current.encode_utf16().count().max(ended.encode_utf16().count());
    match [current, ended].iter().all(|value| ["0", "1"].contains(&value.as_str())) {
        true => SqlType::Bit,
        false => SqlType::NVarChar(u16::try_from(length).ok().filter(|&it| it <= 4000).map_or(Length::Max, Length::Of)),
    }
}

/// A snapshot's entry as Crono could create it: it knows neither defaults' values nor whether the
/// parents of foreign keys exist.
fn creatable(entry: &Table) -> Table {
    let mut table = Table { foreign_keys: Vec::new(), ..entry.clone() };
    let primary_key = entry.primary_key().unwrap_or_default();
    for column in table.columns.iter_mut().filter(|column| column.fill == Fill::Default) {
        column.nullable = !primary_key.contains(&column.name);
    }
    table
}

/// For a snapshot's entry that is turning into a history table.
fn limit_keys_to_current_versions(table: &mut Table) {
    let is_per_row =
        |name: &Name| table.columns.iter().any(|column| column.name == *name && column.fill == Fill::Identity);
    for index in table.indexes.iter_mut().filter(|index| index.is_key() && !index.columns.iter().any(is_per_row)) {
        index.kind = IndexKind::UniqueAmongCurrent;
    }
}

fn add_surrogate(target: &mut Target, outline: &Outline) -> Option<Diagnostic> {
    let surrogate = outline.surrogate.as_ref()?;
    let table = &mut target.table;
    match table.identity() {
        Some(identity) if identity.name == surrogate.name => {}
        Some(identity) => {
            let message = format!("the identity column of `{}` is `{}`", table.name, identity.name);
            return Some(Diagnostic::error(surrogate.span, message).help("use that name, or leave the surrogate out"));
        }
        None if !table.columns.is_empty() => {
            let message = format!("`{}` is already defined, and has no surrogate", table.name);
            let help = "name the surrogate in the table's first load, or give its snapshot entry an `IDENTITY` column";
            return Some(Diagnostic::error(surrogate.span, message).help(help));
        }
        None => {
            table.columns.push(Column::identity(surrogate.name.clone()));
            add_index(table, IndexKind::PrimaryKey, vec![surrogate.name.clone()]);
        }
    }
    target.surrogate = Some(surrogate.name.clone());
    None
}

fn add_column(table: &mut Table, output: &OutputColumn, is_shared: bool) -> Option<Diagnostic> {
    let wanted = &output.column;
    let Some(known) = table.columns.iter_mut().find(|column| column.name == wanted.name) else {
        // The table's other writers do not fill this column.
        table.columns.push(Column { nullable: wanted.nullable || is_shared, ..wanted.clone() });
        return None;
    };
    let error = |problem: String| Diagnostic::error(output.span, format!("`{}.{}` {problem}", table.name, wanted.name));
    if !known.is_writable() {
        return Some(
            error("is filled by the database, and cannot be loaded".into())
                .help("leave it out, or give it another alias"),
        );
    }
    match known.ty.widened_for(wanted.ty) {
        Some(_) if output.has_declared_type && !wanted.ty.holds(known.ty) => {
            let error = error(format!("is `{}`, and `{}` would lose some of its values", known.ty, wanted.ty));
            return Some(error.help(format!(
                "to convert only this load's values, write `cast(... AS {})`; to narrow the column, alter it by hand",
                wanted.ty
            )));
        }
        Some(ty) => known.ty = ty,
        None => {
            let error = error(format!("is `{}`, and this load gives it `{}`", known.ty, wanted.ty));
            return Some(error.help(format!("write `{}` after this column's name to convert it", known.ty)));
        }
    }
    None
}

/// Returns None for a load that fills no audit columns.
pub fn audit_columns(outline: &Outline, audit: &Audit) -> Option<AuditColumns> {
    let is_audited = outline.is_audited && !outline.strategy.only_deletes();
    is_audited.then(|| AuditColumns {
        inserted: audit.inserted.0.clone(),
        updated: audit.updated.0.clone(),
        deleted: audit.deleted.0.clone(),
    })
}

fn add_key(target: &mut Target) {
    let key = target.key.clone();
    if key.is_empty() {
        return;
    }
    add_constraint(target, IndexKind::PrimaryKey, key.clone());
    let Some(validity) = target.history() else { return };
    let mut columns = [key, vec![validity.from.clone()]].concat();
    // A version that a correction has emptied starts with the one that replaces it.
    let kind = match (validity.design, validity.dates, &target.surrogate) {
        (Design::Own, Dates::OfRuns, _) => IndexKind::Unique,
        (Design::Own, Dates::OfEvents, surrogate) => {
            target.table.indexes.retain(|index| !(index.is_key() && index.is_on(&columns)));
            columns.extend(surrogate.clone());
            if surrogate.is_some() { IndexKind::Unique } else { IndexKind::NonUnique }
        }
        (Design::Adopted, ..) => IndexKind::NonUnique,
    };
    add_index(&mut target.table, kind, columns);
}

/// Makes columns unique in the nearest way to `wish` that the table allows.
fn add_constraint(target: &mut Target, wish: IndexKind, columns: Vec<Name>) {
    let table = &mut target.table;
    let is_required = columns.iter().all(|name| table.column(name).is_some_and(|column| !column.nullable));
    let kind = match wish {
        _ if target.keeps_history => IndexKind::UniqueAmongCurrent,
        IndexKind::PrimaryKey if is_required && table.primary_key().is_none() => wish,
        _ => IndexKind::Unique,
    };
    add_index(table, kind, columns);
}

fn add_index(table: &mut Table, kind: IndexKind, columns: Vec<Name>) {
    let index = Index { kind, columns };
    if !table.has_index(&index) {
        table.indexes.push(index);
    }
}
