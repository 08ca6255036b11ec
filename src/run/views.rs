//! Creating a load's view, and replacing it only when it has changed.

use crono_core::dialect::views::ViewSql;
use crono_core::model::{CompiledLoad, Program, Sql, Table, TableName};
use sha2::{Digest, Sha256};

use super::commit::lock_shared_objects;
use super::interpreter::Interpreter;
use super::objects::{Objects, VIEW};
use super::upkeep::{conflict, require_schema};
use crate::Error;
use crate::driver::{Ddl, Session, unexpected_answer};
use crate::report::SchemaChange;

/// A load's view, with what the database says of it.
pub struct LiveView<'a> {
    table: &'a Table,
    control_table: &'a TableName,
    sql: ViewSql,
    objects: Objects,
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Missing,
    /// It has been edited in the load or by hand, or the types of its columns have changed.
    Outdated,
    Current,
}

impl<'a> LiveView<'a> {
    /// The program of a view has its definition as its only statement.
    pub async fn read(session: &mut dyn Session, load: &'a CompiledLoad, program: &Program) -> Result<Self, Error> {
        let table = &load.target().ok_or_else(unexpected_answer)?.table;
        let sql = program.statements.iter().find_map(|statement| match &statement.sql {
            Sql::Batches(batches) => ViewSql::of(program.engine, table, batches),
            _ => None,
        });
        Ok(Self {
            table,
            control_table: &load.control_table,
            sql: sql.ok_or_else(unexpected_answer)?,
            objects: Objects::read(session, &load.control_table).await?,
        })
    }

    pub async fn state(&self, session: &mut dyn Session) -> Result<State, Error> {
        let name = &self.table.name;
        let recorded = self.objects.find(VIEW, name).and_then(|view| view.definition_hash.as_ref());
        Ok(match self.hash(session).await? {
            Some(hash) if Some(&hash) == recorded => State::Current,
            Some(_) => State::Outdated,
            None if session.describe(&Table::new(name.clone(), Vec::new())).await?.is_none() => State::Missing,
            None => {
                let help = "give the view another name, or drop that table by hand";
                return Err(conflict(format!("{name} is a table, which no view replaces"), help));
            }
        })
    }

    /// Returns None if the database has no such view. An engine rewrites a query as it stores it, so both forms count.
    async fn hash(&self, session: &mut dyn Session) -> Result<Option<String>, Error> {
        let stored = session.batch(&session.engine().dialect().view_definition(&self.table.name)).await?;
        let Some(stored) = stored.iter().flatten().next() else { return Ok(None) };
        let helpers = self.sql.helpers.iter().map(|helper| helper.creation.clone());
        let types = self.table.columns.iter().map(|column| format!("{} {}", column.ty, column.nullable));
        let parts: Vec<String> =
            [stored.to_string(), self.sql.statement("")].into_iter().chain(helpers).chain(types).collect();
        Ok(Some(format!("{:x}", Sha256::digest(parts.join("\0")))))
    }

    /// Returns the changes as the report shows them.
    async fn define(&mut self, session: &mut dyn Session, state: State, ddl: &mut Ddl) -> Result<Vec<String>, Error> {
        let name = &self.table.name;
        // Views share their helper functions, and one may have to drop another and make it again.
        lock_shared_objects(session).await?;
        let schema = require_schema(session, self.table, ddl).await?;
        for helper in &self.sql.helpers {
            ddl.run(session, vec![helper.creation.clone()]).await?;
            self.objects.note(session, helper.kind, &helper.name, None).await?;
        }
        let verb = if state == State::Missing {
            ddl.run(session, vec![self.sql.statement("CREATE")]).await.map(|()| "created")?
        } else {
            // An environment's view must not hold back production, and its next run defines it again.
            let own = self.objects.views_everywhere(session, self.control_table).await?;
            let advice = |error: Error| match error {
                Error::SchemaConflict { .. } => error
                    .within(&format!("{name} cannot be replaced"))
                    .with_help("drop or correct what is in its way by hand"),
                error => error,
            };
            session.replace_view(&self.sql, &own, ddl).await.map(|()| "replaced").map_err(advice)?
        };
        let hash = self.hash(session).await?;
        self.objects.note(session, VIEW, name, hash.as_deref()).await?;
        Ok(schema.iter().map(ToString::to_string).chain([format!("{verb} view {name}")]).collect())
    }
}

impl Interpreter<'_> {
    pub async fn define_view(&mut self) -> Result<(), Error> {
        let (load, mut ddl) = (self.load()?, Ddl::default());
        let mut view = LiveView::read(self.session, load, self.invocation.program).await?;
        let state = view.state(self.session).await?;
        if state != State::Current {
            let changes = view.define(self.session, state, &mut ddl).await?;
            self.outcome.report.schema_changes.extend(changes.into_iter().map(SchemaChange));
            self.outcome.ddl.extend(ddl.0);
        }
        Ok(())
    }
}
