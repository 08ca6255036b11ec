//! What a run knows of each table that it writes, and the tasks that only the live catalog or the clock can decide.

use crono_core::dialect::LiveColumns;
use crono_core::dialect::sqlserver::session::TRIMMED_COLUMNS;
use crono_core::model::{
    Dating, Engine, Family, MaintainedTable, Name, Output, OutputId, RenamedColumn, TableName, Task,
};

use super::cascades::Watch;
use super::code_pages::refuse_lost_characters;
use super::interpreter::Interpreter;
use super::references::UnusualKeys;
use super::renames::namesakes;
use super::upkeep::{Upkeep, add_constraints, bring_up_to_date};
use crate::driver::{Session, cell, unexpected_answer};
use crate::value::Value;
use crate::{Error, Warning};

pub(super) struct LiveOutput<'a> {
    pub output: &'a Output,
    pub upkeep: Upkeep,
    /// The loaded columns outside the key that this run has added.
    pub added_values: Vec<Name>,
    /// The loaded columns in which the latest such test has found no value.
    pub empty_columns: Vec<Name>,
    /// In each pair, a column that this run has added may be one that is no longer loaded under a new name.
    pub namesakes: Vec<RenamedColumn>,
    trimmed_columns: Vec<Name>,
    unusual_keys: UnusualKeys,
    pub watch: Watch,
    /// Whether another definition last loaded the part that the arguments pick. Only a load with parts has this.
    pub is_part_outdated: Option<bool>,
}

impl<'a> LiveOutput<'a> {
    fn new(output: &'a Output, upkeep: Upkeep) -> Self {
        let values = output.maintained().map(MaintainedTable::value_columns).unwrap_or_default();
        let added_values: Vec<Name> =
            upkeep.added_columns.iter().filter(|name| values.contains(name)).cloned().collect();
        let (empty_columns, trimmed_columns, unusual_keys, watch) = Default::default();
        Self {
            namesakes: namesakes(output, &upkeep.table, &added_values),
            output,
            upkeep,
            added_values,
            empty_columns,
            trimmed_columns,
            unusual_keys,
            watch,
            is_part_outdated: None,
        }
    }

    pub fn name(&self) -> &'a TableName {
        &self.output.target().table.name
    }

    pub fn maintained(&self) -> Result<&'a MaintainedTable, Error> {
        self.output.maintained().ok_or_else(unexpected_answer)
    }

    pub fn columns(&self) -> LiveColumns<'_> {
        let (added, empty, trimmed) = (&self.added_values, &self.empty_columns, &self.trimmed_columns);
        LiveColumns { table: &self.upkeep.table, added, empty, namesakes: &self.namesakes, trimmed }
    }

    async fn find_trimmed_columns(&mut self, session: &mut dyn Session) -> Result<(), Error> {
        let (engine, loaded) = (session.engine(), &self.maintained()?.loaded_columns);
        let sql = match engine {
            Engine::SqlServer => TRIMMED_COLUMNS,
            Engine::DuckDb | Engine::Postgres | Engine::Trino => return Ok(()),
        };
        let mut types = loaded.iter().filter_map(|name| Some(self.upkeep.table.column(name)?.ty));
        if !self.upkeep.is_new && types.any(|ty| ty.is_code_page_text() || ty.family() == Family::Binary) {
            let rows = session.query(sql, &[Value::Text(engine.dialect().table(self.name()))]).await?;
            let names = rows.iter().filter_map(|row| row.first()?.text()).map(Name::new);
            self.trimmed_columns = names.filter(|name| loaded.contains(name)).collect();
        }
        Ok(())
    }
}

impl<'a> Interpreter<'a> {
    pub fn output(&self, id: OutputId) -> Result<&LiveOutput<'a>, Error> {
        self.outputs.get(&id).ok_or_else(unexpected_answer)
    }

    pub fn output_mut(&mut self, id: OutputId) -> Result<&mut LiveOutput<'a>, Error> {
        self.outputs.get_mut(&id).ok_or_else(unexpected_answer)
    }

    /// Lends the session along with an output.
    fn at(&mut self, id: OutputId) -> Result<(&mut dyn Session, &mut LiveOutput<'a>), Error> {
        Ok((self.session, self.outputs.get_mut(&id).ok_or_else(unexpected_answer)?))
    }

    pub async fn attend(&mut self, id: OutputId, task: &Task) -> Result<(), Error> {
        let output = self.load()?.outputs.get(id.0).ok_or_else(unexpected_answer)?;
        let table = &output.target().table;
        match task {
            Task::BringUpToDate(indexing) => {
                let control_table = &self.load()?.control_table;
                self.rename(output, control_table).await?;
                let mut upkeep = bring_up_to_date(self.session, output, self.clock.utc, *indexing).await?;
                if upkeep.is_new {
                    upkeep.drop_memory(self.session, control_table).await?;
                }
                let live = LiveOutput::new(output, upkeep);
                self.outcome.report.warnings.extend(live.suspicion_of_rename());
                self.outputs.insert(id, live);
            }
            Task::DefineView(_) => self.define_view().await?,
            Task::FollowUndeclaredRenames(comparing) => self.follow_undeclared_renames(id, *comparing).await?,
            Task::RefuseLostCharacters => {
                let (session, live) = self.at(id)?;
                refuse_lost_characters(session, output, &live.upkeep.table).await?;
            }
            Task::FindTrimmedColumns => {
                let (session, live) = self.at(id)?;
                live.find_trimmed_columns(session).await?;
            }
            Task::AddConstraints => self.add_constraints(id).await?,
            Task::TryConstraints => match self.add_constraints(id).await {
                // A real run checks the rows after its writes, which may mend them.
                Err(error @ (Error::NullValue { .. } | Error::DuplicateKey { .. } | Error::ForeignKey { .. })) => {
                    let text = format!("the load will fail unless its writes mend this: {}", error.details().cause());
                    self.outcome.report.warnings.push(Warning(text));
                }
                added => added?,
            },
            Task::FindUnusualKeys => self.output_mut(id)?.unusual_keys = UnusualKeys::of(self.session, table).await?,
            Task::NoteOrphans => {
                let (session, live) = self.at(id)?;
                live.unusual_keys.note_orphans(session).await?;
            }
            Task::RefuseOrphans => {
                let (session, live) = self.at(id)?;
                live.unusual_keys.refuse_orphans(session, table).await?;
            }
            Task::WatchCascades(cascades) => {
                let (session, live) = self.at(id)?;
                live.watch = Watch::begin(session, &table.name, live.unusual_keys.cascading(*cascades)).await?;
            }
            Task::RefuseCascades { inserted, deleted } => {
                let ([inserted, deleted], (session, live)) =
                    ([inserted, deleted].map(|it| self.rows(it)), self.at(id)?);
                std::mem::take(&mut live.watch).refuse_cascades(session, table, inserted, deleted).await?;
            }
            // Another database's keys are left to the engine.
            Task::CheckForeignKeys if table.name.database.is_some() => {}
            Task::CheckForeignKeys => {
                let checked = self.session.check_foreign_keys(&table.name).await;
                checked.map_err(|error| self.name_the_target(id, error))?;
            }
            Task::PrepareMemory => {
                let (session, live) = self.at(id)?;
                live.upkeep.prepare_memory(session, live.maintained()?).await?;
            }
            Task::NoteMember => self.output_mut(id)?.upkeep.changes.push("added the unknown member".to_owned()),
            Task::FindPart(parameters) => self.find_part(id, parameters).await?,
            Task::NotePart(parameters) => self.note_part(id, parameters).await?,
            Task::NoteCursors => self.note_cursors(id).await?,
            Task::NoteFiles(table) => self.note_files(table).await?,
            Task::LogOldRows(keys, count) => self.log_old_rows(id, *keys, count).await?,
            Task::EndLogged(growth) => self.end_logged(id, growth).await?,
            Task::FindPositions(counters) => self.find_positions(id, counters).await?,
            Task::WeighScope { follows, keys } => self.weigh_scope(*follows, *keys).await?,
            Task::KeepPositions(rows) => self.keep_positions(id, *rows).await?,
            Task::DateVersions(dating) => self.date_versions(output, *dating).await?,
        }
        Ok(())
    }

    async fn add_constraints(&mut self, id: OutputId) -> Result<(), Error> {
        let (session, live) = self.at(id)?;
        add_constraints(session, live.maintained()?, &mut live.upkeep).await
    }

    async fn date_versions(&mut self, output: &Output, dating: Dating) -> Result<(), Error> {
        let row = match dating {
            Dating::Nothing => vec![vec![Value::Null; 2]],
            Dating::EarlierRuns(latest) | Dating::OtherLoads(latest) => self.send(latest).await?,
        };
        let [latest_start, latest_end] = [0, 1].map(|column| cell(&row, column, |value| Some(value.instant())));
        let (latest_start, latest_end) = (latest_start?, latest_end?);
        let clock = match (dating, latest_start.max(latest_end)) {
            (Dating::OtherLoads(_), Some(latest)) => self.clock.after_other_load(latest),
            _ => self.clock,
        };
        let start = clock.next_start(latest_start, latest_end, &output.target().validity)?;
        if start != clock.utc {
            let text = format!(
                "the clock, {}, is not past the table's latest version, so this run is dated {start}",
                clock.utc
            );
            self.outcome.report.warnings.push(Warning(text));
        }
        if std::mem::replace(&mut self.stamp, start) == start { Ok(()) } else { self.bind_stamp_again().await }
    }

    /// An engine's own message about a foreign key may name only the other table.
    pub fn name_the_target(&self, id: OutputId, error: Error) -> Error {
        let Ok(target) = self.output(id).map(|live| live.name().to_string()) else { return error };
        match error {
            Error::ForeignKey { .. } if !error.details().cause().contains(&target) => {
                error.within(&format!("writing {target} would break a foreign key"))
            }
            _ => error,
        }
    }
}
