//! An environment, in which a load starts from its own copy of each of production's tables that it writes.

use crono_core::model::{CompiledLoad, Memory, Name, Table, TableName, Target, checked_name};

use super::files::copy_record;
use super::interpreter::Interpreter;
use super::objects::{LAST_SURROGATE, Objects, SCHEMA, SEQUENCE, TABLE, schema_entry, sequences};
use super::upkeep::{conflict, require_schema};
use crate::Error;
use crate::driver::{Ddl, Session, misconfigured};
use crate::report::SchemaChange;
use crate::value::Value;

#[derive(Clone, Debug)]
pub struct Environment {
    pub name: Name,
}

impl Environment {
    pub fn named(name: &str) -> Result<Self, Error> {
        let refusal = |rule| misconfigured(format!("the environment has no name: {rule}"), "write it like `--env ann`");
        // A schema that keeps its case would otherwise make two environments of `Ann` and `ann`.
        Ok(Self { name: checked_name(name.to_lowercase()).map_err(refusal)? })
    }

    fn suffix(&self) -> String {
        format!("_{}", self.name)
    }

    /// Returns the name that a table of production has here.
    pub fn place(&self, table: &TableName) -> TableName {
        TableName { schema: table.schema.with_suffix(&self.suffix()), ..table.clone() }
    }

    /// Returns the name that a table of this environment has in production.
    pub fn original(&self, table: &TableName) -> TableName {
        TableName { schema: table.schema.without_suffix(&self.suffix()), ..table.clone() }
    }

    /// Whether a schema that the engine stores under this name could be one of the environment's.
    /// PostgreSQL stores a long name in a shortened form, which has lost its end.
    pub fn may_have(&self, schema: &Name) -> bool {
        schema.as_str().to_lowercase().ends_with(&self.suffix()) || schema.as_str().len() >= 60
    }

    pub fn foreign(&self, table: &TableName) -> Error {
        let cause = format!("{table} exists, and no run of the environment `{}` has made it", self.name);
        conflict(cause, "give the environment another name, or drop that by hand")
    }
}

impl Interpreter<'_> {
    /// Gives the environment each of the load's tables that it lacks. They are undone with the load if that fails.
    pub async fn seed(&mut self, environment: &Environment, load: &CompiledLoad) -> Result<(), Error> {
        let objects = Objects::read(self.session, &load.control_table).await?;
        let mut seeding =
            Seeding { session: self.session, environment, load, objects, ddl: Ddl::default(), changes: Vec::new() };
        for target in load.targets() {
            seeding.provide(target).await?;
        }
        self.outcome.report.schema_changes.extend(seeding.changes.into_iter().map(SchemaChange));
        self.outcome.ddl.extend(seeding.ddl.0);
        Ok(())
    }
}

struct Seeding<'a> {
    session: &'a mut dyn Session,
    environment: &'a Environment,
    load: &'a CompiledLoad,
    objects: Objects,
    ddl: Ddl,
    changes: Vec<String>,
}

impl Seeding<'_> {
    async fn provide(&mut self, target: &Target) -> Result<(), Error> {
        let name = &target.table.name;
        let names: Vec<TableName> = [name.clone()].into_iter().chain(target.former_table()).collect();
        let mut is_there = false;
        for name in &names {
            if self.describe(target, name).await?.is_some() {
                is_there =
                    self.objects.has_relation(name).then_some(true).ok_or_else(|| self.environment.foreign(name))?;
            }
        }
        if is_there
            && !self.load.is_view()
            && self.objects.find(TABLE, name).is_none()
            && self.objects.has_relation(name)
        {
            let cause = format!("{name} is a view, which no table replaces");
            return Err(conflict(cause, "drop that view by hand, or drop the environment"));
        }
        if let Some(creation) = require_schema(self.session, &target.table, &mut self.ddl).await? {
            self.objects.note(self.session, SCHEMA, &schema_entry(&name.schema), None).await?;
            self.changes.push(creation.to_string());
        }
        if self.load.is_view() {
            return Ok(());
        }
        self.note(&target.table).await?;
        for name in names.iter().filter(|_| !is_there) {
            if let Some(original) = self.describe(target, &self.environment.original(name)).await? {
                return self.copy_with_records(target, &original, name).await;
            }
        }
        Ok(())
    }

    async fn describe(&mut self, target: &Target, name: &TableName) -> Result<Option<Table>, Error> {
        self.session.describe(&Table { name: name.clone(), ..target.table.clone() }).await
    }

    /// Lists a table, with what its load may make for it.
    async fn note(&mut self, table: &Table) -> Result<(), Error> {
        self.objects.note(self.session, TABLE, &table.name, None).await?;
        for sequence in sequences(self.session.engine(), table) {
            self.objects.note(self.session, SEQUENCE, &sequence, None).await?;
        }
        Ok(())
    }

    async fn copy_with_records(&mut self, target: &Target, original: &Table, name: &TableName) -> Result<(), Error> {
        self.note(&Table { name: name.clone(), ..original.clone() }).await?;
        self.copy(original, name, Some(target)).await?;
        if let Some(surrogate) = original.identity() {
            let greatest = greatest(self.session, name, &surrogate.name).await?.to_string();
            self.objects.note(self.session, LAST_SURROGATE, name, Some(&greatest)).await?;
        }
        let (log, production_log) = (&self.load.control_table, self.environment.original(&self.load.control_table));
        copy_record(self.session, self.load, &production_log, [&original.name, &target.table.name]).await?;
        if let Some(memory) =
            self.session.describe(&Table::new(Memory::name(&original.name, &production_log), Vec::new())).await?
        {
            let copy = Memory::name(name, log);
            let dropping = self.session.engine().dialect().drop_if_exists(TABLE, &copy);
            self.ddl.run(self.session, vec![dropping]).await?;
            self.copy(&memory, &copy, None).await?;
        }
        Ok(())
    }

    async fn copy(&mut self, original: &Table, name: &TableName, target: Option<&Target>) -> Result<(), Error> {
        let validity = target.and_then(Target::history).filter(|validity| original.column(&validity.to).is_some());
        let advice = |error: Error| match error {
            Error::SchemaConflict { .. } => {
                let help = "leave this load out of the environment, and try it in a copy of the database";
                error.within(&format!("{} cannot be copied to {name}", original.name)).with_help(help)
            }
            error => error,
        };
        self.session.copy_table(original, name, validity, &mut self.ddl).await.map_err(advice)?;
        self.changes.push(format!("copied {} to {name}", original.name));
        Ok(())
    }
}

/// Returns the greatest value in a column of integers, or 0 if it has none.
pub async fn greatest(session: &mut dyn Session, table: &TableName, column: &Name) -> Result<i64, Error> {
    let rows = session.batch(&session.engine().dialect().greatest_number(table, column)).await?;
    Ok(rows.concat().first().and_then(Value::integer).unwrap_or(0))
}
