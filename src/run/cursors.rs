//! The record of how the values of a watermark were computed when a load with no key last ran.

use crono_core::model::{OutputId, Stage, TableName, control_table};

use super::definitions::hash;
use super::interpreter::Interpreter;
use crate::Error;
use crate::value::Value;

/// Each of a record's three hashes is cut to this many characters, so that they fit in one column.
const WIDTH: usize = 20;

struct Record {
    formulas: String,
    /// This is a hash of the definitions with which the stages had last run.
    stages: String,
    version: String,
}

fn short_hash(texts: impl IntoIterator<Item = String>) -> String {
    hash(texts).to_string().chars().take(WIDTH).collect()
}

impl Interpreter<'_> {
    pub async fn has_other_cursors(&mut self, id: OutputId) -> Result<bool, Error> {
        let formulas = self.formulas(id)?;
        let Some(last) = self.last_record(id).await?.filter(|last| last.formulas != formulas) else {
            return Ok(false);
        };
        // Another version of Crono may spell the same formula differently.
        Ok(last.version == version() || self.is_edited().await?)
    }

    /// A stage that has not run since its edit does no harm, as long as it is also what this load last read.
    pub async fn has_stale_stage(&mut self, id: OutputId) -> Result<bool, Error> {
        let live = self.live_stages(id).await?;
        if live == short_hash(self.stages(id)?.into_iter().map(|stage| stage.definition_hash)) {
            return Ok(false);
        }
        let formulas = self.formulas(id)?;
        Ok(self.last_record(id).await?.is_none_or(|last| last.stages != live || last.formulas != formulas))
    }

    pub async fn note_cursors(&mut self, id: OutputId) -> Result<(), Error> {
        let record = [self.formulas(id)?, self.live_stages(id).await?, version()].concat();
        for part in self.parts_of_cursors(id, self.output(id)?.name())? {
            self.record_part(part, Value::Text(record.clone())).await?;
        }
        Ok(())
    }

    fn formulas(&self, id: OutputId) -> Result<String, Error> {
        let cursors = self.output(id)?.output.cursor_formulas();
        Ok(short_hash(cursors.iter().map(|cursor| cursor.formula.steps.clone())))
    }

    fn stages(&self, id: OutputId) -> Result<Vec<Stage>, Error> {
        Ok(self.output(id)?.output.cursor_formulas().iter().flat_map(|it| it.formula.stages.clone()).collect())
    }

    /// In an environment in which a load has not run, its table is as production's last run left it.
    fn logs(&self) -> Result<Vec<TableName>, Error> {
        let (log, environment) = (&self.load()?.control_table, self.invocation.context.environment.as_ref());
        Ok([log.clone()].into_iter().chain(environment.map(|it| it.original(log))).collect())
    }

    async fn live_stages(&mut self, id: OutputId) -> Result<String, Error> {
        let mut stages = self.stages(id)?;
        for log in self.logs()?.into_iter().rev() {
            if stages.is_empty() || self.session.describe(&control_table(log.clone())).await?.is_none() {
                continue;
            }
            let sql = self.session.engine().dialect().of_last_success(&log, "definition_hash");
            for Stage { load, definition_hash } in &mut stages {
                if let Some(last) = self.session.query(&sql, &[Value::Text(load.clone())]).await?.concat().first() {
                    *definition_hash = last.to_string();
                }
            }
        }
        Ok(short_hash(stages.into_iter().map(|stage| stage.definition_hash)))
    }

    async fn last_record(&mut self, id: OutputId) -> Result<Option<Record>, Error> {
        let target = self.output(id)?.output.target();
        let names = [target.table.name.clone()].into_iter().chain(target.former_table());
        let parts = names.map(|name| self.parts_of_cursors(id, &name)).collect::<Result<Vec<_>, _>>()?.concat();
        for log in self.logs()? {
            for part in &parts {
                let known = self.definitions_of_part(&log, part.clone()).await?.unwrap_or_default();
                if let Some(known) = known.first().and_then(Value::text) {
                    let [formulas, stages, version] =
                        [0, 1, 2].map(|at| known.chars().skip(at * WIDTH).take(WIDTH).collect());
                    return Ok(Some(Record { formulas, stages, version }));
                }
            }
        }
        Ok(None)
    }

    /// Returns the load's own part, and then that of its rows, by which a load with a new name finds its forerunner.
    fn parts_of_cursors(&self, id: OutputId, table: &TableName) -> Result<Vec<Value>, Error> {
        let (load, live) = (self.load()?, self.output(id)?);
        let environment = self.invocation.context.environment.as_ref();
        let table = environment.map_or_else(|| table.clone(), |it| it.original(table)).to_string().to_lowercase();
        let earlier = load.outputs.iter().take(id.0).filter(|it| it.target().table.name == *live.name());
        let ordinal = earlier.filter(|it| !it.cursor_formulas().is_empty()).count();
        let own = hash(["cursors".to_owned(), table.clone(), load.name.clone(), ordinal.to_string()]);
        let scope: Option<String> = live.output.cursor_formulas().iter().map(|cursor| cursor.scope.clone()).collect();
        Ok([own].into_iter().chain(scope.map(|scope| hash(["rows".to_owned(), table, scope]))).collect())
    }
}

fn version() -> String {
    short_hash([env!("CARGO_PKG_VERSION").to_owned()])
}
