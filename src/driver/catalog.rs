//! Reading and changing the structure of a database.

use std::time::Duration;

use async_trait::async_trait;
use crono_core::dialect::views::ViewSql;
use crono_core::model::{
    Alteration, Column, Name, Renaming, SchemaChange, SqlType, Table, TableName, Validity, WantedKey,
};

use super::Session;
use crate::error::{Details, Error};

/// The part of a [`Session`] that knows which schemas, tables and columns exist, and changes them.
#[async_trait]
pub trait Catalog: Send {
    /// Returns the type that this server's catalog reports for a column created as `ty`.
    fn stored_type(&self, ty: SqlType) -> SqlType;

    async fn has_schema(&mut self, schema: &Name) -> Result<bool, Error>;

    async fn has_table(&mut self, like: &Table) -> Result<bool, Error> {
        Ok(self.describe(like).await?.is_some())
    }

    /// Returns the live table that has the name of `like`, with its foreign keys to the parents that `like` has.
    async fn describe(&mut self, like: &Table) -> Result<Option<Table>, Error>;

    /// Returns the live columns of each table or view, in any database. A list has no columns where the catalog
    /// shows none, as for a synonym.
    async fn columns(&mut self, like: &[Table]) -> Result<Vec<Vec<Column>>, Error>;

    /// Returns whether each table has such a key. The answer is None unless that is an ordinary table that holds all its
    /// rows itself, and that compares text as a work table would.
    async fn find_keys(&mut self, wanted: &[WantedKey]) -> Result<Vec<Option<bool>>, Error>;

    /// Returns the statements that make this change in the database as it now is.
    async fn schema_change(
        &mut self,
        table: &Table,
        validity: Option<&Validity>,
        change: &SchemaChange,
    ) -> Result<Vec<String>, Error>;

    /// Alters a table and keeps all else about it, or refuses. Returns what it had to change in other tables.
    async fn alter(
        &mut self,
        live: &Table,
        validity: Option<&Validity>,
        alterations: &[Alteration],
        ddl: &mut Ddl,
    ) -> Result<Vec<String>, Error>;

    /// Renames a table or one of its columns, and keeps all else about it.
    async fn rename(&mut self, table: &TableName, renaming: &Renaming, ddl: &mut Ddl) -> Result<(), Error>;

    /// Gives a view that exists another definition, and keeps its grants. `own` are the views that loads define.
    async fn replace_view(&mut self, view: &ViewSql, own: &[TableName], ddl: &mut Ddl) -> Result<(), Error>;

    /// Makes a table with the columns, keys, defaults and rows of a live one. It shares no sequence or foreign key with that.
    async fn copy_table(
        &mut self,
        original: &Table,
        copy: &TableName,
        validity: Option<&Validity>,
        ddl: &mut Ddl,
    ) -> Result<(), Error>;

    /// Returns whether `alter` can change whether a column may be NULL.
    fn alters_nullability(&self) -> bool;

    /// Clears whatever a dropped table of this name left behind.
    async fn forget(&mut self, table: &TableName) -> Result<(), Error>;

    /// Compacts those of these tables that exist, and forgets their states from before `keep`. Returns their names.
    /// Only Iceberg leaves that to its users.
    async fn upkeep(&mut self, _tables: &[TableName], _keep: Duration) -> Result<Vec<TableName>, Error> {
        Ok(Vec::new())
    }

    /// Checks the foreign keys from and to a table, where the engine does not do so itself.
    async fn check_foreign_keys(&mut self, table: &TableName) -> Result<(), Error>;
}

/// The statements that have changed the database's structure, for a dry run to show.
#[derive(Default)]
pub struct Ddl(pub Vec<String>);

impl Ddl {
    pub async fn run(&mut self, session: &mut dyn Session, statements: Vec<String>) -> Result<(), Error> {
        for sql in statements {
            session.batch(&sql).await?;
            self.0.push(sql);
        }
        Ok(())
    }
}

/// Returns the error for a table that cannot be altered. The caller adds what was tried.
pub(super) fn obstacle(cause: String) -> Error {
    Error::SchemaConflict { details: Details::new(cause, "") }
}

pub(super) fn shared_sequence(column: &str) -> Error {
    obstacle(format!("the default of {column} would draw on a sequence of production"))
}

/// Returns the error for a foreign key that a write to `written` would break. Each side is a table and its columns.
#[cfg(any(feature = "duckdb", feature = "trino"))]
pub(super) fn broken_reference(
    written: &TableName,
    [(child, column), (parent, parent_column)]: [(&TableName, String); 2],
    samples: Vec<crate::Sample>,
) -> Error {
    let details = if child == written {
        Details::new(
            format!("{child}.{column} would hold values that {parent}.{parent_column} lacks"),
            format!("load {parent} first, or correct the source"),
        )
    } else {
        Details::new(
            format!("the load would remove rows of {parent} that {child}.{column} references"),
            "use `SOFT DELETE` in place of `CLONE` to keep them, or first make the referencing rows point elsewhere",
        )
    };
    Error::ForeignKey { details: details.with_samples(samples) }
}

/// Reads the rows that have the position of a wanted key, and whether its table has it.
#[cfg(any(feature = "sqlserver", feature = "postgres"))]
pub(super) fn found_keys(rows: &super::Rows, wanted: &[WantedKey]) -> Vec<Option<bool>> {
    use crate::value::Value;
    let row_at = |position| rows.iter().find(|row| row.first().and_then(Value::count) == Some(position));
    (0..wanted.len() as u64).map(|position| Some(row_at(position)?.last()?.is_true())).collect()
}

/// Makes those of the alterations that only add something.
#[cfg(any(feature = "sqlserver", feature = "postgres"))]
pub(super) async fn add_to(
    session: &mut dyn Session,
    live: &Table,
    validity: Option<&Validity>,
    alterations: &[Alteration],
    ddl: &mut Ddl,
) -> Result<(), Error> {
    for change in alterations.iter().filter_map(Alteration::addition) {
        let statements = session.schema_change(live, validity, &change).await?;
        ddl.run(session, statements).await?;
    }
    Ok(())
}
