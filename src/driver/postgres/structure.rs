//! Reading and changing the structure of a PostgreSQL database.

use async_trait::async_trait;
use crono_core::dialect::postgres::{copies, session as sql, stored_name};
use crono_core::dialect::views::ViewSql;
use crono_core::model::{
    Alteration, Column, Engine, Name, Renaming, SchemaChange, SqlType, Table, TableName, Validity, WantedKey,
};

use super::{Connection, alter, catalog, views};
use crate::driver::catalog::{found_keys, shared_sequence};
use crate::driver::{Catalog, Ddl, Queries, unexpected_answer};
use crate::error::Error;
use crate::value::Value;

#[async_trait]
impl Catalog for Connection {
    fn stored_type(&self, ty: SqlType) -> SqlType {
        Engine::Postgres.dialect().stored_type(ty)
    }

    async fn has_schema(&mut self, schema: &Name) -> Result<bool, Error> {
        Ok(!self.query(sql::SCHEMA, &[Value::Text(stored_name(schema))]).await?.is_empty())
    }

    async fn describe(&mut self, like: &Table) -> Result<Option<Table>, Error> {
        catalog::describe(self, like).await
    }

    async fn columns(&mut self, like: &[Table]) -> Result<Vec<Vec<Column>>, Error> {
        let mut tables = Vec::new();
        for table in like {
            tables.push(catalog::columns(self, table).await?);
        }
        Ok(tables)
    }

    async fn find_keys(&mut self, wanted: &[WantedKey]) -> Result<Vec<Option<bool>>, Error> {
        Ok(found_keys(&self.batch(&sql::find_keys(wanted)).await?, wanted))
    }

    async fn schema_change(
        &mut self,
        table: &Table,
        validity: Option<&Validity>,
        change: &SchemaChange,
    ) -> Result<Vec<String>, Error> {
        Ok(Engine::Postgres.dialect().schema_change(table, validity, change))
    }

    async fn alter(
        &mut self,
        live: &Table,
        validity: Option<&Validity>,
        alterations: &[Alteration],
        ddl: &mut Ddl,
    ) -> Result<Vec<String>, Error> {
        alter::alter(self, live, validity, alterations, ddl).await.map(|()| Vec::new())
    }

    async fn rename(&mut self, table: &TableName, renaming: &Renaming, ddl: &mut Ddl) -> Result<(), Error> {
        ddl.run(self, vec![Engine::Postgres.dialect().rename(table, renaming)]).await
    }

    async fn replace_view(&mut self, view: &ViewSql, own: &[TableName], ddl: &mut Ddl) -> Result<(), Error> {
        views::replace(self, view, own, ddl).await
    }

    async fn copy_table(
        &mut self,
        original: &Table,
        copy: &TableName,
        _: Option<&Validity>,
        ddl: &mut Ddl,
    ) -> Result<(), Error> {
        let mut serials = Vec::new();
        for row in self.query(copies::SERIALS, &[Value::Text(Engine::Postgres.dialect().table(&original.name))]).await?
        {
            let [Value::Text(column), is_plain] = &row[..] else { return Err(unexpected_answer()) };
            serials.push(is_plain.is_true().then(|| Name::exactly(column)).ok_or_else(|| shared_sequence(column))?);
        }
        ddl.run(self, copies::copy(original, copy, &serials)).await
    }

    fn alters_nullability(&self) -> bool {
        true
    }

    async fn forget(&mut self, _: &TableName) -> Result<(), Error> {
        Ok(())
    }

    async fn check_foreign_keys(&mut self, _: &TableName) -> Result<(), Error> {
        Ok(())
    }
}
