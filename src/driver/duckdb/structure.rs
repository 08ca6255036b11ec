//! Reading and changing the structure of a DuckDB database.

use async_trait::async_trait;
use crono_core::dialect::duckdb::session as sql;
use crono_core::dialect::views::ViewSql;
use crono_core::model::{
    Alteration, Column, Engine, Name, Renaming, SchemaChange, SqlType, Table, TableName, Validity, WantedKey,
};

use super::{Connection, alter, catalog, nanoseconds};
use crate::driver::{Catalog, Ddl, Queries};
use crate::error::Error;
use crate::value::Value;

#[async_trait]
impl Catalog for Connection {
    fn stored_type(&self, ty: SqlType) -> SqlType {
        Engine::DuckDb.dialect().stored_type(ty)
    }

    async fn has_schema(&mut self, schema: &Name) -> Result<bool, Error> {
        Ok(!self.query(sql::SCHEMA, &[Value::Text(schema.to_string())]).await?.is_empty())
    }

    async fn has_table(&mut self, like: &Table) -> Result<bool, Error> {
        Ok(!self.recurring(&sql::existence(&like.name), &[]).await?.is_empty())
    }

    async fn describe(&mut self, like: &Table) -> Result<Option<Table>, Error> {
        catalog::describe(self, like).await
    }

    async fn columns(&mut self, like: &[Table]) -> Result<Vec<Vec<Column>>, Error> {
        let mut tables = catalog::columns(self, like).await?;
        for (table, columns) in like.iter().zip(&mut tables) {
            nanoseconds::measure(self, table, columns).await?;
        }
        Ok(tables)
    }

    async fn find_keys(&mut self, wanted: &[WantedKey]) -> Result<Vec<Option<bool>>, Error> {
        catalog::find_keys(self, wanted).await
    }

    async fn schema_change(
        &mut self,
        table: &Table,
        validity: Option<&Validity>,
        change: &SchemaChange,
    ) -> Result<Vec<String>, Error> {
        Ok(Engine::DuckDb.dialect().schema_change(table, validity, change))
    }

    async fn alter(
        &mut self,
        live: &Table,
        _: Option<&Validity>,
        alterations: &[Alteration],
        ddl: &mut Ddl,
    ) -> Result<Vec<String>, Error> {
        alter::alter(self, live, alterations, ddl).await.map(|()| Vec::new())
    }

    async fn rename(&mut self, table: &TableName, renaming: &Renaming, ddl: &mut Ddl) -> Result<(), Error> {
        alter::rename(self, table, renaming, ddl).await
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
        alter::copy(self, original, copy, ddl).await
    }

    fn alters_nullability(&self) -> bool {
        true
    }

    async fn forget(&mut self, table: &TableName) -> Result<(), Error> {
        catalog::forget_foreign_keys(self, table).await
    }

    async fn check_foreign_keys(&mut self, table: &TableName) -> Result<(), Error> {
        catalog::check_foreign_keys(self, table).await
    }
}
