//! What `crono snapshot --source` says and keeps about a folder's CSV files.

use crono::__private::{Exit, warn};
use crono_core::model::{Column, Format, Name, Provider, SqlType, Table, TableName, checked_name, counted, listed};
use crono_core::project::Project;

use crate::failure::Failure;
use crate::snapshot::objects::Object;
use crate::snapshot::{parts, script};

#[derive(Default)]
pub struct Findings {
    unreadable: Vec<TableName>,
    /// The columns that are new and text only because of a doubt, each with the type that it has otherwise.
    other_readings: Vec<(TableName, Name, SqlType)>,
}

impl Findings {
    pub fn proposed(
        &mut self,
        mut table: Table,
        other_readings: &[(Name, SqlType)],
        warnings: &[String],
        old: &Project,
    ) -> Option<Object> {
        warnings.iter().for_each(|warning| warn(&format!("warning: {warning}")));
        // A pattern matches no file once the loaded ones have been moved away.
        if table.columns.is_empty() {
            return old.catalog.table(&table.name).map(parts::object);
        }
        table.columns.retain(|column| is_usable(column.name.as_str()));
        let is_new = |column: &Name| old.catalog.table(&table.name).is_none_or(|old| old.column(column).is_none());
        let readings = other_readings.iter().filter(|(column, _)| is_new(column));
        self.other_readings.extend(readings.map(|(column, ty)| (table.name.clone(), column.clone(), *ty)));
        (is_usable(table.name.table.as_str()) && !table.columns.is_empty()).then(|| parts::object(&table))
    }

    /// Returns the table as the old snapshot has it, so that a bad file does not take it from the loads.
    pub fn unreadable(&mut self, name: &TableName, error: &crono::Error, old: &Project) -> Option<Object> {
        warn(&format!("error: {name}: {}\nhelp: {}", error.details().cause(), error.details().help()));
        self.unreadable.push(name.clone());
        old.catalog.table(name).map(parts::object)
    }

    /// Fails if a file could not be read.
    pub fn verdict(&self) -> Result<(), Failure> {
        if self.unreadable.is_empty() {
            return Ok(());
        }
        let files = counted(self.unreadable.len() as u64, "file");
        let cause = format!("{files} could not be read, so nothing changed for {}", listed(&self.unreadable));
        Err(Failure::new(Exit::Data, cause, "follow the help above, and run this command again"))
    }

    /// Puts a comment above a table for each other reading. An old comment stays, so that new rows change nothing.
    pub fn commented(&self, mut part: String, tables: &[Object], old_part: &str) -> String {
        for table in tables {
            let comment = |column: &Name| {
                let start = format!("-- The cells of {}.{column} could also be read as ", table.name);
                let new = self.other_readings.iter().find(|(own, name, _)| *own == table.name && name == column);
                let old = || old_part.lines().find(|line| line.starts_with(&start)).map(|line| format!("{line}\n"));
                new.map(|(.., ty)| format!("{start}{ty}.\n")).or_else(old)
            };
            let comments: String = table.columns.iter().filter_map(|column| comment(&column.name)).collect();
            if !comments.is_empty() {
                let definition = script::source_table(table);
                part = part.replacen(&definition, &format!("{comments}{definition}"), 1);
            }
        }
        part
    }
}

/// A misspelt name under `tables` would otherwise have no effect and draw no message.
pub fn warn_of_unused_settings<'a>(provider: &Provider, files: impl Iterator<Item = &'a str> + Clone) {
    let Format::Csv(settings) = &provider.format else { return };
    for (table, _) in settings.tables.iter().filter(|(table, _)| !files.clone().any(|file| table.is(file))) {
        warn(&format!("warning: `[{}]` names no file of the folder", settings.for_table(table).section));
    }
}

/// Only SQL Server keeps a seventh digit of a second, so a load on another engine would refuse these columns.
pub fn warn_of_fine_times(provider: &Provider, table: &TableName, columns: &[Column], old: &Project) {
    let Some(engine) = old.config.engines.0.iter().find(|engine| !engine.capabilities().keeps_seventh_digit) else {
        return;
    };
    let is_new = |column: &Column| old.catalog.table(table).is_none_or(|old| old.column(&column.name).is_none());
    let is_refused = |column: &&Column| column.ty.second_digits() == Some(7) && !provider.truncate_seconds;
    for column in columns.iter().filter(is_refused).filter(|column| is_new(column)) {
        warn(&format!(
            "warning: {table}.{} has a seventh digit of a second, which a load on {engine} refuses\n\
             help: set `truncate_seconds = true` under `[sources.{}]` in crono.toml, or make the column text in the snapshot",
            column.name, provider.name
        ));
    }
}

fn is_usable(name: &str) -> bool {
    let is_usable = checked_name(name.to_owned()).is_ok() && !name.contains("$(");
    if !is_usable {
        warn(&format!("warning: {name:?} is left out, as a snapshot cannot hold its name"));
    }
    is_usable
}
