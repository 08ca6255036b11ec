//! One load's rows in the table of files, for one table of a source.

use std::collections::{HashMap, HashSet};

use chrono::NaiveDateTime;
use crono_core::model::{CompiledLoad, Import, Intake, Name, Output, Table, TableName, control_table, file_table};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::Error;
use crate::driver::{Ddl, Rows, Session, insert, unexpected_answer};
use crate::run::{commit, upkeep};
use crate::source::{ReadFile, file_key};
use crate::value::Value;

/// SQL Server takes about 2,000 bound values in a statement.
const FILES_IN_AN_INSERT: usize = 100;

pub struct Record<'a> {
    pub load: &'a CompiledLoad,
    /// The table that gets the files' rows.
    pub output: &'a Output,
    /// The table of files.
    pub table: Table,
    /// The names are in lower case and have no schema, so that neither a new spelling nor a move loses the record.
    source_table: String,
    target_table: String,
}

impl<'a> Record<'a> {
    pub fn of(load: &'a CompiledLoad, import: &Import, intake: Intake) -> Result<Self, Error> {
        let output = load.outputs.get(intake.output.0).ok_or_else(unexpected_answer)?;
        Ok(Self {
            load,
            output,
            table: file_table(&load.control_table),
            source_table: format!("{}.{}", import.provider.name, import.table.name.table).to_lowercase(),
            target_table: recorded_name(&output.target().table.name.table),
        })
    }

    pub fn target(&self) -> &'a TableName {
        &self.output.target().table.name
    }

    /// Returns the hash of each loaded file, under the key of its name.
    pub async fn files(&self, session: &mut dyn Session) -> Result<HashMap<String, String>, Error> {
        let sql = session.engine().dialect().loaded_files(&self.load.control_table);
        let rows = ask(session, &self.table, &sql, &self.names()).await?;
        let file = |row: &Vec<Value>| Some((file_key(row.first()?.text()?), row.get(1)?.text()?.to_owned()));
        rows.iter().map(|row| file(row).ok_or_else(unexpected_answer)).collect()
    }

    /// Returns a load that has put files of the same table in the same target.
    pub async fn other_loader(&self, session: &mut dyn Session) -> Result<Option<String>, Error> {
        let sql = session.engine().dialect().loaders_of_files(&self.load.control_table);
        let loads = ask(session, &self.table, &sql, &self.names()[1..]).await?.concat();
        for load in loads.iter().filter_map(Value::text) {
            if self.namesake(session, load, self.target()).await?.is_none() {
                return Ok(Some(load.to_owned()));
            }
        }
        Ok(None)
    }

    /// Returns the table that a load last wrote, if that has the name of `table` and is in another schema.
    pub async fn namesake(
        &self,
        session: &mut dyn Session,
        load: &str,
        table: &TableName,
    ) -> Result<Option<String>, Error> {
        let log = control_table(self.load.control_table.clone());
        let sql = session.engine().dialect().of_last_success(&log.name, "target");
        let last = ask(session, &log, &sql, &[Value::Text(load.to_owned())]).await?.concat();
        let [ending, whole] = [format!(".{}", table.table), table.to_string()].map(|name| name.to_lowercase());
        let is_namesake = |last: &&str| last.to_lowercase().ends_with(&ending) && last.to_lowercase() != whole;
        Ok(last.first().and_then(Value::text).filter(is_namesake).map(str::to_owned))
    }

    /// Forgets the files of every load of the target, since the others will no longer find it empty.
    pub async fn forget_target(&self, session: &mut dyn Session) -> Result<(), Error> {
        let sql = session.engine().dialect().forget_files_of_target(&self.load.control_table);
        let names = [self.target_table.clone(), self.target().to_string(), self.load.name.clone()];
        ask(session, &self.table, &sql, &names.map(Value::Text)).await.map(drop)
    }

    /// A file that has a row already gets a new one in its place.
    pub async fn add(
        &self,
        session: &mut dyn Session,
        files: &[ReadFile],
        run_id: Uuid,
        now: NaiveDateTime,
    ) -> Result<(), Error> {
        create_if_missing(session, &self.table).await?;
        let known: HashSet<String> = self.files(session).await?.into_keys().collect();
        let key = |file: &ReadFile| Value::Text(format!("{:x}", Sha256::digest(file_key(&file.name))));
        let forgetting = session.engine().dialect().forget_file(&self.load.control_table);
        for file in files.iter().filter(|file| known.contains(&file_key(&file.name))) {
            session.query(&forgetting, &[&self.names()[..], &[key(file)]].concat()).await?;
        }
        let row = |file: &ReadFile| {
            let (name, hash) = (Value::Text(file.name.clone()), Value::Text(file.hash.clone()));
            let rest = [key(file), name, hash, Value::Integer(file.rows), Value::Guid(run_id), Value::DateTime(now)];
            self.names().into_iter().chain(rest)
        };
        for some in files.chunks(FILES_IN_AN_INSERT) {
            let values: Vec<Value> = some.iter().flat_map(row).collect();
            insert(session, &self.table, &values).await?;
        }
        Ok(())
    }

    fn names(&self) -> [Value; 3] {
        [&self.load.name, &self.source_table, &self.target_table].map(|name| Value::Text(name.clone()))
    }
}

/// A table that has not been created yet has no rows.
async fn ask(session: &mut dyn Session, table: &Table, sql: &str, values: &[Value]) -> Result<Rows, Error> {
    if session.describe(table).await?.is_none() { Ok(Rows::new()) } else { session.query(sql, values).await }
}

fn recorded_name(table: &Name) -> String {
    table.as_str().to_lowercase()
}

async fn create_if_missing(session: &mut dyn Session, table: &Table) -> Result<(), Error> {
    if session.describe(table).await?.is_none() {
        commit::lock_shared_objects(session).await?;
        if session.describe(table).await?.is_none() {
            upkeep::create(session, table, None, &mut Ddl::default()).await?;
        }
    }
    Ok(())
}

/// Keeps the files of a table that is renamed from counting as new.
pub async fn rename_record(
    session: &mut dyn Session,
    load: &CompiledLoad,
    old: &TableName,
    new: &Name,
) -> Result<(), Error> {
    let sql = session.engine().dialect().rename_target_of_files(&load.control_table);
    let names = [recorded_name(&old.table), old.to_string(), load.name.clone(), recorded_name(new)];
    ask(session, &file_table(&load.control_table), &sql, &names.map(Value::Text)).await.map(drop)
}

/// Gives an environment's copy of a table the files that production has loaded into its original.
pub async fn copy_record(
    session: &mut dyn Session,
    load: &CompiledLoad,
    production_log: &TableName,
    [original, copy]: [&TableName; 2],
) -> Result<(), Error> {
    if session.describe(&file_table(production_log)).await?.is_none() {
        return Ok(());
    }
    let (dialect, log) = (session.engine().dialect(), &load.control_table);
    for table in [control_table(log.clone()), file_table(log)] {
        create_if_missing(session, &table).await?;
    }
    let [original, copy] = [original, copy].map(|name| Value::Text(recorded_name(&name.table)));
    session.query(&dialect.forget_copied_files(log), &[copy.clone(), Value::Text(load.name.clone())]).await?;
    session.query(&dialect.copy_files_of_target([production_log, log]), &[copy, original]).await.map(drop)
}
