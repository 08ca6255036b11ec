//! Copying tables from outside the warehouse into a load's work tables.

mod collation;
mod csv;
mod database;
mod filter;
mod fit;
mod locations;
mod row_versions;
#[cfg(feature = "internals")]
mod survey;

use std::collections::HashMap;
use std::time::Instant;

use crono_core::model::{Allowance, CompiledLoad, Engine, Format, Import, SourceChecks, TableName, listed};
use futures_util::future::join;
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;

use crate::driver::{Batch, Outlet, Session, unexpected_answer};
use crate::interrupt::first;
use crate::report::{Copied, Warning};
use crate::run::{Event, RunContext};
use crate::value::Value;
use crate::{Details, Error};
use csv::{FileSet, Reading};
pub use csv::{LoadedFiles, ReadFile, Unchanged, file_key};
use database::Connection;
use fit::{Fit, Misfit};
pub use locations::Locations;
#[cfg(feature = "internals")]
pub use survey::{SourceAt, open_source};

/// Makes the imports among one attempt's steps. A source stays open from its first table to its last.
pub struct Copier<'a> {
    context: &'a RunContext<'a>,
    waiting: Vec<&'a Import>,
    connections: Vec<Connection>,
    pub copied: Vec<Copied>,
    /// The tables of which row security may have hidden rows, among those for which that was asked.
    pub filtered_tables: Vec<String>,
    /// What has been read of each table of files.
    readings: HashMap<TableName, Reading>,
}

enum Reader<'a> {
    Files(Box<FileSet>, LoadedFiles),
    Query { session: &'a mut dyn Session, sql: String, bound: Vec<Value> },
}

impl<'a> Copier<'a> {
    pub fn new(context: &'a RunContext<'a>, imports: Vec<&'a Import>) -> Self {
        let (connections, copied, filtered_tables, readings) = Default::default();
        Self { context, waiting: imports, connections, copied, filtered_tables, readings }
    }

    /// Returns the new files that have been read of a table, and only once.
    pub fn take_read_files(&mut self, table: &TableName) -> Vec<ReadFile> {
        self.readings.remove(table).map(|reading| reading.files).unwrap_or_default()
    }

    /// Whether earlier runs have loaded files of this table that this run has not read.
    pub fn has_skipped_files(&self, table: &TableName) -> bool {
        self.readings.get(table).is_some_and(|reading| reading.files_skipped > 0)
    }

    /// Leaves out the `loaded` files. Returns what the reader of the others has to warn of.
    pub async fn copy(
        &mut self,
        warehouse: &mut dyn Session,
        import: &Import,
        checks: SourceChecks,
        loaded: LoadedFiles,
    ) -> Result<Vec<Warning>, Error> {
        let outcome = step!(self.context, "copy", self.transfer(warehouse, import, checks, loaded));
        self.waiting.retain(|other| other.work_table != import.work_table);
        let is_needed = |open: &Connection| self.waiting.iter().any(|import| import.provider.name == open.provider);
        let (kept, done) = self.connections.drain(..).partition(|open| outcome.is_ok() && is_needed(open));
        self.connections = kept;
        for connection in done as Vec<Connection> {
            connection.close().await;
        }
        let (copied, mut reading) = outcome.map_err(|error| in_context(error, import))?;
        self.copied.push(copied);
        let warnings = std::mem::take(&mut reading.warnings);
        self.readings.insert(import.table.name.clone(), reading);
        Ok(warnings)
    }

    async fn transfer(
        &mut self,
        warehouse: &mut dyn Session,
        import: &Import,
        checks: SourceChecks,
        loaded: LoadedFiles,
    ) -> Result<(Copied, Reading), Error> {
        let (started, context) = (Instant::now(), self.context);
        let collations = collation::read(warehouse, &import.table.columns).await?;
        let fits = Fit::for_import(import, warehouse, &collations);
        let reader = match files(context, import)? {
            Some(files) => Reader::Files(Box::new(files), loaded),
            None => {
                if checks.notes_row_security {
                    let tables = self.connection(import).await?.filtered_tables(import).await?;
                    self.filtered_tables.extend(tables);
                }
                if checks.refuses_masks {
                    self.connection(import).await?.refuse_masks(import).await?;
                }
                let connection = self.connection(import).await?;
                let (sql, bound) = connection.query(import, warehouse, &collations).await?;
                Reader::Query { session: connection.session()?, sql, bound }
            }
        };
        warehouse.batch(&import.create_work_table(warehouse.engine().dialect())).await?;
        let progress = |rows| (context.listener)(Event::Copied(&Copied::of(import, rows, started)));
        let (rows, reading) = pump(reader, warehouse, import, &fits, &progress).await?;
        if let Some(connection) = self.connections.iter_mut().find(|open| open.provider == import.provider.name)
            && connection.has_horizon()
        {
            row_versions::refuse_foreign(connection.session()?, warehouse, import).await?;
        }
        if !import.after_filling.is_empty() {
            warehouse.batch(&import.after_filling).await?;
        }
        Ok((Copied { lines_passed_over: reading.lines_passed_over, ..Copied::of(import, rows, started) }, reading))
    }

    async fn connection(&mut self, import: &Import) -> Result<&mut Connection, Error> {
        let name = &import.provider.name;
        if self.connections.iter().all(|open| open.provider != *name) {
            let imports: Vec<&Import> = self.waiting.iter().copied().filter(|it| it.provider.name == *name).collect();
            self.connections.push(Connection::open(self.context, &import.provider, &imports).await?);
        }
        self.connections.iter_mut().find(|open| open.provider == *name).ok_or_else(unexpected_answer)
    }
}

/// Returns None for a table of a database.
fn files(context: &RunContext, import: &Import) -> Result<Option<FileSet>, Error> {
    let (Some(folder), Format::Csv(settings)) = (context.locations.folder(&import.provider)?, &import.provider.format)
    else {
        return Ok(None);
    };
    FileSet::find(&folder, &import.table.name.table, settings).map(Some)
}

fn in_context(error: Error, import: &Import) -> Error {
    error.within(&format!("copying {} from the source `{}`", import.table.name, import.provider.name))
}

/// Succeeds only if the reader reached its end, and the warehouse took every row.
async fn pump(
    reader: Reader<'_>,
    warehouse: &mut dyn Session,
    import: &Import,
    fits: &[Fit],
    progress: &(dyn Fn(u64) + Sync),
) -> Result<(u64, Reading), Error> {
    let (sender, mut receiver) = mpsc::channel::<Batch>(2);
    // A file's reader checks each cell itself, as it alone knows the lines.
    let is_checked = matches!(reader, Reader::Files(..));
    let read = async move {
        let outlet = Outlet::to(sender.clone());
        let read = async {
            match reader {
                Reader::Files(files, loaded) => files.read(import.clone(), fits.to_vec(), loaded, outlet).await,
                Reader::Query { session, sql, bound } => {
                    session.stream(&sql, &bound, outlet).await.map(|()| Reading::default())
                }
            }
        };
        let is_unwanted = async {
            sender.closed().await;
            Ok(Reading::default())
        };
        first(read, is_unwanted).await
    };
    let (mut rows, mut refusal) = (0, None);
    let batches = stream::poll_fn(move |context| receiver.poll_recv(context)).scan((), |(), mut batch| {
        refusal = (!is_checked).then(|| admit(&mut batch, rows, import, fits).err()).flatten();
        rows += (batch.len() / fits.len()) as u64;
        progress(rows);
        std::future::ready(refusal.is_none().then_some(batch))
    });
    let columns = import.work_columns();
    let (read, written) = join(read, warehouse.copy_in(&import.work_table, &columns, batches.fuse().boxed())).await;
    let reading = refusal.map_or(read, Err)?;
    if written? == rows { Ok((rows, reading)) } else { Err(unexpected_answer()) }
}

fn admit(batch: &mut Batch, rows_before: u64, import: &Import, fits: &[Fit]) -> Result<(), Error> {
    for (row, number) in batch.chunks_mut(fits.len()).zip(rows_before + 1..) {
        let misfit =
            row.iter_mut().zip(fits).enumerate().find_map(|(at, (value, fit))| Some((at, fit.admit(value).err()?)));
        let Some((at, Misfit { cause, help })) = misfit else { continue };
        let table = &import.table;
        let is_key = |name| table.indexes.first().is_some_and(|key| key.columns.contains(name));
        let key = table.columns.iter().zip(&*row).filter(|(column, _)| is_key(&column.name));
        let key = listed(key.map(|(column, value)| format!("{} = {}", column.name, value.quoted())));
        let key = if key.is_empty() { key } else { format!(" ({key})") };
        let cause = format!("row {number}{key}, column {}: {} {cause}", table.columns[at].name, row[at].quoted());
        let summary =
            format!("row {number}, column {}: the value cannot be stored as {}", table.columns[at].name, fits[at].ty);
        return Err(Error::SourceData { details: Details::new(cause, help).recorded_as(summary) });
    }
    Ok(())
}

/// Checks that a table can be read and has its columns, and reads none of its rows.
pub async fn verify(context: &RunContext<'_>, load: &CompiledLoad, import: &Import) -> Result<(), Error> {
    let verified = async {
        if let Some(files) = files(context, import)? {
            return files.verify(import);
        }
        let mut connection = Connection::open(context, &import.provider, &[import]).await?;
        let mut verified = connection.verify(import).await;
        if verified.is_ok() && !load.allows(Allowance::Masked) {
            verified = connection.refuse_masks(import).await;
        }
        connection.close().await;
        verified
    };
    verified.await.map_err(|error| in_context(error, import))
}

/// The engine's name in `crono.toml`, or that of files.
fn kind(engine: Option<Engine>) -> &'static str {
    engine.map_or("csv", Engine::key)
}
