//! Reading and changing the structure of a catalog of Trino.

use std::time::Duration;

use async_trait::async_trait;
use crono_core::dialect::trino::stored_name;
use crono_core::dialect::views::ViewSql;
use crono_core::model::{
    Alteration, Column, Name, Renaming, SchemaChange, SqlType, Table, TableName, Validity, WantedKey, listed,
};

use super::catalog::is_named;
use super::staged::{Base, ChangeKind, Staged};
use super::{Connection, SQL};
use crate::driver::catalog::broken_reference;
use crate::driver::{Catalog, Ddl, Queries};
use crate::error::Error;
use crate::run::keys::samples;

#[async_trait]
impl Catalog for Connection {
    fn stored_type(&self, ty: SqlType) -> SqlType {
        SQL.stored_type(ty)
    }

    async fn has_schema(&mut self, schema: &Name) -> Result<bool, Error> {
        let sql = format!("SELECT 1 FROM information_schema.schemata WHERE schema_name = {}", stored_name(schema));
        Ok(self.transaction.as_ref().is_some_and(|it| it.schemas.contains(schema))
            || !self.rows(&sql).await?.is_empty())
    }

    async fn has_table(&mut self, like: &Table) -> Result<bool, Error> {
        match self.transaction {
            Some(_) => Ok(self.find(&like.name).await?.is_some()),
            None => Ok(!self
                .rows(&format!("SELECT 1 FROM information_schema.tables WHERE {}", is_named(&like.name)))
                .await?
                .is_empty()),
        }
    }

    async fn describe(&mut self, like: &Table) -> Result<Option<Table>, Error> {
        let mut table = match self.transaction {
            None => self.stored_table(&like.name).await?.map(|staged| staged.table),
            Some(_) => match self.find(&like.name).await? {
                Some(at) => Some(self.staged(at)?.table.clone()),
                None => None,
            },
        };
        // Trino keeps a name in small letters, and a message should show it as its author spelled it.
        for column in table.iter_mut().flat_map(|table| &mut table.columns) {
            column.name = like.column(&column.name).unwrap_or(column).name.clone();
        }
        Ok(table)
    }

    async fn columns(&mut self, like: &[Table]) -> Result<Vec<Vec<Column>>, Error> {
        let mut tables = Vec::new();
        for table in like {
            tables.push(self.describe(table).await?.map(|live| live.columns).unwrap_or_default());
        }
        Ok(tables)
    }

    /// Other programs can break a key here, so none counts.
    async fn find_keys(&mut self, wanted: &[WantedKey]) -> Result<Vec<Option<bool>>, Error> {
        let mut answers = Vec::new();
        for key in wanted {
            let is_table = match self.find(&key.table).await? {
                Some(at) => self.staged(at)?.base != Base::View,
                None => false,
            };
            answers.push(is_table.then_some(false));
        }
        Ok(answers)
    }

    async fn schema_change(
        &mut self,
        table: &Table,
        validity: Option<&Validity>,
        change: &SchemaChange,
    ) -> Result<Vec<String>, Error> {
        Ok(SQL.schema_change(table, validity, change))
    }

    async fn alter(
        &mut self,
        live: &Table,
        _: Option<&Validity>,
        alterations: &[Alteration],
        ddl: &mut Ddl,
    ) -> Result<Vec<String>, Error> {
        ddl.0.push(format!("-- In {}: {}", SQL.table(&live.name), listed(alterations.iter().map(Alteration::task))));
        self.alter_table(&live.name, alterations).await.map(|()| Vec::new())
    }

    async fn rename(&mut self, table: &TableName, renaming: &Renaming, ddl: &mut Ddl) -> Result<(), Error> {
        ddl.0.push(SQL.rename(table, renaming));
        self.rename_in_table(table, renaming).await
    }

    async fn replace_view(&mut self, view: &ViewSql, _: &[TableName], ddl: &mut Ddl) -> Result<(), Error> {
        ddl.run(self, vec![view.statement("CREATE OR REPLACE")]).await
    }

    async fn copy_table(
        &mut self,
        original: &Table,
        copy: &TableName,
        _: Option<&Validity>,
        ddl: &mut Ddl,
    ) -> Result<(), Error> {
        ddl.0.push(format!("CREATE TABLE {} AS SELECT * FROM {};", SQL.table(copy), SQL.table(&original.name)));
        self.require_settled(&original.name).await?;
        self.copy(&original.name, copy).await
    }

    fn alters_nullability(&self) -> bool {
        true
    }

    /// A table's constraints go with it, and a new one has another identifier in the journal.
    async fn forget(&mut self, _: &TableName) -> Result<(), Error> {
        Ok(())
    }

    async fn upkeep(&mut self, tables: &[TableName], keep: Duration) -> Result<Vec<TableName>, Error> {
        self.keep_up(tables, keep).await
    }

    async fn check_foreign_keys(&mut self, name: &TableName) -> Result<(), Error> {
        let at = self.table_to_change(name).await?;
        let Staged { table, changes, .. } = self.staged(at)?.clone();
        let mut keys = Vec::from_iter(table.foreign_keys.iter().map(|key| (table.clone(), key.clone())));
        if changes.iter().any(|change| change.kind == ChangeKind::RemovesKeys) && !table.indexes.is_empty() {
            keys.extend(self.references_to(at).await?.into_iter().filter(|(child, _)| child.name != *name));
        }
        for (child, key) in keys {
            let orphans = samples(&key.columns, &self.batch(&SQL.orphans(&child, &key)).await?)?;
            if !orphans.is_empty() {
                let sides = [(&child.name, listed(&key.columns)), (&key.parent, listed(&key.parent_columns))];
                return Err(broken_reference(name, sides, orphans));
            }
        }
        Ok(())
    }
}
