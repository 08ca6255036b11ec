//! The list of the objects that runs have made: each view, and in an environment everything.

use crono_core::dialect::duckdb::sequence_name;
use crono_core::dialect::postgres::stored_name;
use crono_core::model::{Engine, Name, Table, TableName, object_table};

use super::{commit, upkeep};
use crate::Error;
use crate::driver::{Ddl, Session, insert, unexpected_answer};
use crate::value::Value;

/// Each kind is the word that follows `DROP`. An object can need only those of its own kind and of later ones.
pub const KINDS: [&str; 6] = [VIEW, TABLE, SEQUENCE, "FUNCTION", "MACRO", SCHEMA];
pub const VIEW: &str = "VIEW";
pub const TABLE: &str = "TABLE";
pub const SEQUENCE: &str = "SEQUENCE";
/// This is no object. Its entry has, in place of a hash, the greatest surrogate that a table had when it was copied.
pub const LAST_SURROGATE: &str = "LAST SURROGATE";
/// A schema has its own name for both parts of its entry's.
pub const SCHEMA: &str = "SCHEMA";

pub struct Object {
    id: i64,
    pub kind: String,
    /// The name is spelled as the engine stores it.
    pub name: TableName,
    pub definition_hash: Option<String>,
}

pub struct Objects {
    table: Table,
    engine: Engine,
    /// Whether the list's own table is there.
    pub exists: bool,
    pub all: Vec<Object>,
}

impl Objects {
    pub async fn read(session: &mut dyn Session, control_table: &TableName) -> Result<Self, Error> {
        let (table, engine) = (object_table(control_table), session.engine());
        let exists = session.describe(&table).await?.is_some();
        let rows = if exists { session.batch(&engine.dialect().objects(&table.name)).await? } else { Vec::new() };
        let object = |row: &Vec<Value>| {
            let [id, kind, schema, name, hash] = &row[..] else { return None };
            let name =
                TableName { database: None, schema: Name::exactly(schema.text()?), table: Name::exactly(name.text()?) };
            Some(Object {
                id: id.integer()?,
                kind: kind.to_string(),
                name,
                definition_hash: hash.text().map(str::to_owned),
            })
        };
        Ok(Self {
            table,
            engine,
            exists,
            all: rows.iter().map(object).collect::<Option<_>>().ok_or_else(unexpected_answer)?,
        })
    }

    /// Returns the views of this list, and those of its environments' lists.
    pub async fn views_everywhere(&self, session: &mut dyn Session, log: &TableName) -> Result<Vec<TableName>, Error> {
        let (sql, prefix) = (self.engine.dialect().schemas_with_table(), format!("{}_", log.schema).to_lowercase());
        let schemas = session.query(&sql, &[Value::Text(self.table.name.table.to_string())]).await?.concat();
        let mut views = Vec::from_iter(self.of_kind(VIEW).cloned());
        for schema in schemas.iter().filter_map(Value::text).filter(|it| it.to_lowercase().starts_with(&prefix)) {
            let objects = Self::read(session, &TableName { schema: Name::exactly(schema), ..log.clone() }).await?;
            views.extend(objects.of_kind(VIEW).cloned());
        }
        Ok(views)
    }

    fn stored(&self, name: &Name) -> String {
        match self.engine {
            Engine::Postgres => stored_name(name),
            Engine::SqlServer | Engine::DuckDb | Engine::Trino => name.to_string(),
        }
    }

    pub fn find(&self, kind: &str, name: &TableName) -> Option<&Object> {
        let (schema, table) = (self.stored(&name.schema), self.stored(&name.table));
        self.all
            .iter()
            .find(|object| object.kind == kind && object.name.schema.is(&schema) && object.name.table.is(&table))
    }

    /// Whether a run has made a table or a view of this name.
    pub fn has_relation(&self, name: &TableName) -> bool {
        self.find(TABLE, name).or(self.find(VIEW, name)).is_some()
    }

    pub fn of_kind<'s>(&'s self, kind: &'s str) -> impl DoubleEndedIterator<Item = &'s TableName> {
        self.all.iter().filter(move |object| object.kind == kind).map(|object| &object.name)
    }

    /// Creates the list's table if it is missing, and lists its schema if that was missing too.
    pub async fn create(&mut self, session: &mut dyn Session) -> Result<(), Error> {
        if std::mem::replace(&mut self.exists, true) {
            return Ok(());
        }
        commit::lock_shared_objects(session).await?;
        if session.describe(&self.table).await?.is_none() {
            let (schema, table) = (self.table.name.schema.clone(), self.table.clone());
            let had_schema = session.has_schema(&schema).await?;
            upkeep::create(session, &table, None, &mut Ddl::default()).await?;
            if !had_schema {
                self.insert(session, SCHEMA, &schema_entry(&schema), None).await?;
            }
        }
        Ok(())
    }

    /// Lists an object, or gives the one that is listed this hash.
    pub async fn note(
        &mut self,
        session: &mut dyn Session,
        kind: &str,
        name: &TableName,
        hash: Option<&str>,
    ) -> Result<(), Error> {
        self.create(session).await?;
        match (self.find(kind, name), hash) {
            (None, _) => self.insert(session, kind, name, hash).await,
            (Some(object), Some(hash)) => {
                let sql = self.engine.dialect().redefine_object(&self.table.name);
                session.query(&sql, &[Value::Text(hash.to_owned()), Value::Integer(object.id)]).await.map(drop)
            }
            (Some(_), None) => Ok(()),
        }
    }

    async fn insert(
        &self,
        session: &mut dyn Session,
        kind: &str,
        name: &TableName,
        hash: Option<&str>,
    ) -> Result<(), Error> {
        let texts = [kind.to_owned(), self.stored(&name.schema), self.stored(&name.table)].map(Value::Text);
        let hash = hash.map_or(Value::Null, |hash| Value::Text(hash.to_owned()));
        insert(session, &self.table, &[&texts[..], &[hash]].concat()).await
    }
}

pub fn schema_entry(schema: &Name) -> TableName {
    TableName { database: None, schema: schema.clone(), table: schema.clone() }
}

/// Returns the sequences that a run makes for a table, and that outlast it.
pub fn sequences(engine: Engine, table: &Table) -> Vec<TableName> {
    match engine {
        Engine::DuckDb => Vec::from_iter(table.identity().map(|identity| sequence_name(&table.name, identity))),
        Engine::SqlServer | Engine::Postgres | Engine::Trino => Vec::new(),
    }
}
