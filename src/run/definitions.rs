//! Whether a load has been edited since it last ran, so that it may have a new column to fill.

use crono_core::model::{OutputId, TableName, control_table, part_table};
use sha2::{Digest, Sha256};

use super::interpreter::{Interpreter, Mode};
use super::{commit, upkeep};
use crate::Error;
use crate::driver::{Ddl, insert};
use crate::value::Value;

impl Interpreter<'_> {
    pub async fn was_loaded_otherwise(&mut self, id: OutputId) -> Result<bool, Error> {
        match self.output(id)?.is_part_outdated {
            Some(is_outdated) => Ok(is_outdated),
            None => self.is_edited().await,
        }
    }

    /// In an environment in which the load has not run, its table is as production's last run left it.
    pub async fn is_edited(&mut self) -> Result<bool, Error> {
        if let Some(is_edited) = self.is_edited {
            return Ok(is_edited);
        }
        let (load, dialect) = (self.load()?, self.session.engine().dialect());
        let tables =
            load.target().into_iter().flat_map(|it| [it.table.name.clone()].into_iter().chain(it.former_table()));
        let mut places: Vec<(TableName, TableName)> = tables.map(|table| (load.control_table.clone(), table)).collect();
        if let Some(environment) = &self.invocation.context.environment {
            let originals = places.iter().map(|(log, table)| (environment.original(log), environment.original(table)));
            places.extend(Vec::from_iter(originals));
        }
        for (log, table) in places {
            // A plan creates no control table.
            if self.session.describe(&control_table(log.clone())).await?.is_some() {
                let names = [load.name.clone(), table.to_string()].map(Value::Text);
                if let Some(hash) = self.session.query(&dialect.last_definition(&log), &names).await?.concat().first() {
                    return Ok(*self.is_edited.insert(hash.text() != Some(&load.definition_hash)));
                }
            }
        }
        Ok(*self.is_edited.insert(false))
    }

    /// A part that has no row counts as outdated, since any definition may have loaded it.
    pub async fn find_part(&mut self, id: OutputId, parameters: &[usize]) -> Result<(), Error> {
        let definition = Value::Text(self.load()?.definition_hash.clone());
        let known = self.definitions_of_part(&self.load()?.control_table, self.part(id, parameters)?).await?;
        self.output_mut(id)?.is_part_outdated = Some(!known.is_some_and(|known| known.contains(&definition)));
        Ok(())
    }

    pub async fn note_part(&mut self, id: OutputId, parameters: &[usize]) -> Result<(), Error> {
        if self.output(id)?.is_part_outdated == Some(false) {
            return Ok(());
        }
        self.record_part(self.part(id, parameters)?, Value::Text(self.load()?.definition_hash.clone())).await
    }

    fn part(&self, id: OutputId, parameters: &[usize]) -> Result<Value, Error> {
        let arguments = parameters.iter().filter_map(|&position| self.invocation.arguments.get(position));
        let names = [self.load()?.name.clone(), self.output(id)?.name().to_string(), id.0.to_string()];
        Ok(hash(names.into_iter().chain(arguments.map(Value::to_string))))
    }

    /// Returns None if the table of parts does not exist.
    pub(super) async fn definitions_of_part(
        &mut self,
        log: &TableName,
        part: Value,
    ) -> Result<Option<Vec<Value>>, Error> {
        let table = part_table(log);
        if self.session.describe(&table).await?.is_none() {
            return Ok(None);
        }
        let sql = self.session.engine().dialect().definition_of_part(&table.name);
        Ok(Some(self.session.query(&sql, &[part]).await?.concat()))
    }

    pub(super) async fn record_part(&mut self, part: Value, definition: Value) -> Result<(), Error> {
        if self.invocation.mode == Mode::Dry {
            return Ok(());
        }
        let (load, dialect) = (self.load()?, self.session.engine().dialect());
        let table = part_table(&load.control_table);
        match self.definitions_of_part(&load.control_table, part.clone()).await?.as_deref() {
            Some([known]) if *known == definition => return Ok(()),
            Some([_, ..]) => {
                return self.session.query(&dialect.redefine_part(&table.name), &[part, definition]).await.map(drop);
            }
            Some([]) => {}
            None => {
                commit::lock_shared_objects(self.session).await?;
                if self.session.describe(&table).await?.is_none() {
                    upkeep::create(self.session, &table, None, &mut Ddl::default()).await?;
                }
            }
        }
        insert(self.session, &table, &[part, Value::Text(load.name.clone()), definition]).await
    }
}

pub fn hash(texts: impl IntoIterator<Item = String>) -> Value {
    let mut hasher = Sha256::new();
    for text in texts {
        hasher.update(text);
        hasher.update([0]);
    }
    Value::Text(format!("{:x}", hasher.finalize()))
}
