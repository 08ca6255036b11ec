//! Which of a table's files are new to a load, and recording them once it has stored their rows.

mod record;

use crono_core::dialect::LiveColumns;
use crono_core::model::{Allowance, FileChoice, Import, LiveSql, Output, SecondReading, TableName, listed};

use super::Extent;
use super::interpreter::{Interpreter, Mode};
use crate::driver::{Session, misconfigured, unexpected_answer};
use crate::source::{LoadedFiles, Unchanged};
use crate::{Error, Warning};
use record::Record;
pub use record::{copy_record, rename_record};

impl Interpreter<'_> {
    /// Returns the files that an import is not to read again. It comes before the run's first write.
    pub async fn files_to_skip(&mut self, import: &Import) -> Result<LoadedFiles, Error> {
        let FileChoice::New(intake) = import.files else { return Ok(LoadedFiles::default()) };
        let context = self.invocation.context;
        // A test's own database stands in for the folder, and has no files.
        if context.locations.folder(&import.provider)?.is_none() {
            return Ok(LoadedFiles::default());
        }
        let record = Record::of(self.load()?, import, intake)?;
        let (target, table, files) = (record.target(), &record.table.name, record.files(self.session).await?);
        if !files.is_empty() {
            refuse_other_place(self.session, &record).await?;
        }
        if is_empty(self.session, record.output).await? {
            if !files.is_empty() {
                let text = format!("{target} is empty, so the files that were loaded before count as new");
                self.outcome.report.warnings.push(Warning(text));
            }
            if self.invocation.mode == Mode::Real {
                record.forget_target(self.session).await?;
            }
            return Ok(LoadedFiles::default());
        }
        let events = record.output.maintained().and_then(|table| table.events.as_ref());
        let unchanged = if context.extent == Extent::Usual { Unchanged::Skip } else { Unchanged::ReadAgain };
        let way_out = match (intake.second_reading, context.extent) {
            // A corrected row may have a lower sequence than the one that it replaces, and would then count as stale.
            (SecondReading::Harmless, _) if events.is_some_and(|events| !events.sequence.is_empty()) => {
                format!("empty {target} to load every file again")
            }
            (SecondReading::Harmless, Extent::FullRefresh | Extent::Restatement) => return Ok(LoadedFiles::default()),
            (SecondReading::Harmless, Extent::Usual) => "run this load with `--full-refresh`".to_owned(),
            (SecondReading::Repeats, _) if files.is_empty() => {
                self.notice_unrecorded_rows(&record).await?;
                return Ok(LoadedFiles::default());
            }
            (SecondReading::Repeats, _) => format!(
                "delete its rows from {target} and its own row from {table}, or empty {target} to load every file again"
            ),
        };
        Ok(LoadedFiles { files, way_out, unchanged })
    }

    /// A load that has no record appends every file, although its target may have their rows from before.
    async fn notice_unrecorded_rows(&mut self, record: &Record<'_>) -> Result<(), Error> {
        if record.load.allows(Allowance::Repeats) {
            return Ok(());
        }
        let (target, table) = (record.target(), &record.table.name);
        if self.is_edited().await? {
            let cause =
                format!("this load has filled {target} before, but {table} has none of these files under its name");
            let help = format!(
                "if the source's table has a new name, change it in `source_table`; otherwise move away the files whose rows \
                 {target} has, and write `{}` for one run",
                Allowance::Repeats
            );
            return Err(misconfigured(cause, help));
        }
        let Some(other) = record.other_loader(self.session).await? else {
            let text = format!("{target} has rows, but {table} has no file of this load, so every file counts as new");
            self.outcome.report.warnings.push(Warning(text));
            return Ok(());
        };
        let cause = format!("`{other}` has put these files in {target}, and this load would repeat their rows");
        let help = format!(
            "if that is this load's old name, change it in the `load_name` of {table}; if it is another load, write `{}`",
            Allowance::Repeats
        );
        Err(misconfigured(cause, help))
    }

    /// Records the files of a source's table that this run has read.
    pub async fn note_files(&mut self, table: &TableName) -> Result<(), Error> {
        let import = self.invocation.program.imports().find(|import| import.table.name == *table);
        let Some(import @ &Import { files: FileChoice::New(intake), .. }) = import else {
            return Err(unexpected_answer());
        };
        let (record, context) = (Record::of(self.load()?, import, intake)?, self.invocation.context);
        let live = self.output(intake.output)?;
        if !live.upkeep.is_new && !live.added_values.is_empty() && self.copier.has_skipped_files(table) {
            let columns = listed(&live.added_values);
            let text = format!("the rows of files that were loaded earlier stay NULL in {columns}");
            self.outcome.report.warnings.push(Warning(text));
        }
        if self.copier.has_skipped_files(table) && self.is_edited().await? {
            let text = format!(
                "the load has changed since its last run, and the older rows of {} were not recomputed from their files",
                record.target()
            );
            self.outcome.report.warnings.push(Warning(text));
        }
        let files = self.copier.take_read_files(table);
        if files.is_empty() || self.invocation.mode == Mode::Dry {
            return Ok(());
        }
        record.add(self.session, &files, context.run_id, self.clock.utc).await
    }
}

/// An unknown member and placeholders come from no file, so they do not count as rows.
async fn is_empty(session: &mut dyn Session, output: &Output) -> Result<bool, Error> {
    let (dialect, wanted) = (session.engine().dialect(), &output.target().table);
    let Some(table) = &session.describe(wanted).await? else { return Ok(true) };
    let has_surrogate = output.target().surrogate.iter().all(|name| table.column(name).is_some());
    let columns = LiveColumns { table, added: &[], empty: &[], trimmed: &[], namesakes: &[] };
    Ok(match dialect.live(&LiveSql::IsEmpty, output, columns).filter(|_| has_surrogate) {
        Some(sql) => !session.batch(&sql).await?.is_empty(),
        None => session.batch(&dialect.any_row(&wanted.name)).await?.is_empty(),
    })
}

/// The record holds no schema, so a trial of the load in another one would take the real table's files for its own.
async fn refuse_other_place(session: &mut dyn Session, record: &Record<'_>) -> Result<(), Error> {
    let (target, table) = (&record.load.target().ok_or_else(unexpected_answer)?.table.name, &record.table.name);
    let Some(last) = record.namesake(session, &record.load.name, target).await? else { return Ok(()) };
    let cause = format!("{table} records the files that this load has put in {last}, and it now writes {target}");
    let help = format!(
        "give a trial a control table of its own; if the table has moved with its rows, change its `target` in {}; \
         if {target} is to start afresh, delete this load's rows from {table}",
        record.load.control_table
    );
    Err(misconfigured(cause, help))
}
