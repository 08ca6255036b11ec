//! The record of how the column of a watermark was computed when a load with no key last ran.

use crono_core::model::{OutputId, TableName};

use super::definitions::hash;
use super::interpreter::Interpreter;
use crate::Error;
use crate::value::Value;

/// A record has this many characters of the formulas' hash, and then as many of that of Crono's version.
const HALF: usize = 32;

impl Interpreter<'_> {
    /// In an environment in which the load has not run, its table is as production's last run left it.
    pub async fn has_other_cursors(&mut self, id: OutputId) -> Result<bool, Error> {
        let (log, target) = (&self.load()?.control_table, self.output(id)?.output.target());
        let production = self.invocation.context.environment.as_ref().map(|environment| environment.original(log));
        let names = [target.table.name.clone()].into_iter().chain(target.former_table());
        let parts = names.map(|name| self.parts_of_cursors(id, &name)).collect::<Result<Vec<_>, _>>()?.concat();
        let [formulas, version] = self.record_of_cursors(id)?;
        for log in [log.clone()].into_iter().chain(production) {
            for part in &parts {
                let known = self.definitions_of_part(&log, part.clone()).await?.unwrap_or_default();
                if let Some(known) = known.first().and_then(Value::text) {
                    // Another version of Crono may spell the same formula differently.
                    return Ok(!known.starts_with(&formulas) && (known.ends_with(&version) || self.is_edited().await?));
                }
            }
        }
        Ok(false)
    }

    pub async fn note_cursors(&mut self, id: OutputId) -> Result<(), Error> {
        let record = Value::Text(self.record_of_cursors(id)?.concat());
        for part in self.parts_of_cursors(id, self.output(id)?.name())? {
            self.record_part(part, record.clone()).await?;
        }
        Ok(())
    }

    fn record_of_cursors(&self, id: OutputId) -> Result<[String; 2], Error> {
        let formulas = self.output(id)?.output.cursor_formulas().iter().map(|cursor| cursor.formula.clone());
        let hashes = [hash(formulas), hash([env!("CARGO_PKG_VERSION").to_owned()])];
        Ok(hashes.map(|hash| hash.to_string().chars().take(HALF).collect()))
    }

    /// Returns the load's own part, and then the table's, by which a load with a new name finds its forerunner.
    /// The loads of several feeds share a table, so a watermark of one feed has only its own.
    fn parts_of_cursors(&self, id: OutputId, table: &TableName) -> Result<Vec<Value>, Error> {
        let (load, live) = (self.load()?, self.output(id)?);
        let environment = self.invocation.context.environment.as_ref();
        let table = environment.map_or_else(|| table.clone(), |it| it.original(table)).to_string().to_lowercase();
        let earlier = load.outputs[..id.0].iter().filter(|it| it.target().table.name == *live.name());
        let ordinal = earlier.filter(|it| !it.cursor_formulas().is_empty()).count();
        let own = hash(["cursors".to_owned(), table.clone(), load.name.clone(), ordinal.to_string()]);
        let is_shared = ordinal > 0 || live.output.cursor_formulas().iter().any(|cursor| cursor.is_pinned);
        Ok([own].into_iter().chain((!is_shared).then(|| hash(["cursors".to_owned(), table]))).collect())
    }
}
