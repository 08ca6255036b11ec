//! Reading and changing the structure of a SQL Server database.

use async_trait::async_trait;
use crono_core::dialect::sqlserver::{renames, schema, session as sql};
use crono_core::dialect::views::ViewSql;
use crono_core::model::{
    Alteration, Column, Engine, Name, Renaming, SchemaChange, SqlType, Table, TableName, Validity, WantedKey,
};

use super::{Connection, alter, catalog, copies, dependents};
use crate::driver::catalog::found_keys;
use crate::driver::{Catalog, Ddl, Queries};
use crate::error::Error;
use crate::value::Value;

#[async_trait]
impl Catalog for Connection {
    /// Babelfish keeps six digits of a second where seven are asked for.
    fn stored_type(&self, ty: SqlType) -> SqlType {
        match ty {
            SqlType::Time(7) if self.is_babelfish => SqlType::Time(6),
            SqlType::DateTime2(7) if self.is_babelfish => SqlType::DateTime2(6),
            SqlType::DateTimeOffset(7) if self.is_babelfish => SqlType::DateTimeOffset(6),
            _ => ty,
        }
    }

    async fn has_schema(&mut self, schema: &Name) -> Result<bool, Error> {
        Ok(!self.query(sql::SCHEMA, &[Value::Text(schema.to_string())]).await?.is_empty())
    }

    async fn describe(&mut self, like: &Table) -> Result<Option<Table>, Error> {
        catalog::describe(self, like).await
    }

    async fn columns(&mut self, like: &[Table]) -> Result<Vec<Vec<Column>>, Error> {
        let mut tables = Vec::new();
        for table in like {
            // After reading another database's catalog, Babelfish may miss this one's tables.
            let is_skipped = self.is_babelfish && table.name.database.is_some();
            tables.push(if is_skipped { Vec::new() } else { catalog::columns(self, table).await? });
        }
        Ok(tables)
    }

    /// A table that was renamed keeps the names of its constraints, so the usual ones may be taken.
    async fn find_keys(&mut self, wanted: &[WantedKey]) -> Result<Vec<Option<bool>>, Error> {
        Ok(found_keys(&self.batch(&sql::find_keys(wanted)).await?, wanted))
    }

    async fn schema_change(
        &mut self,
        table: &Table,
        validity: Option<&Validity>,
        change: &SchemaChange,
    ) -> Result<Vec<String>, Error> {
        let mut taken = Vec::new();
        loop {
            let known = taken.len();
            for name in schema::constraint_names(table, change, &taken) {
                let object = catalog::quoted(&TableName { table: name.clone(), ..table.name.clone() });
                taken.extend(self.query(sql::OBJECT, &[object]).await?.first().map(|_| name));
            }
            if taken.len() == known {
                return Ok(schema::change(table, validity, change, &taken));
            }
        }
    }

    async fn alter(
        &mut self,
        live: &Table,
        validity: Option<&Validity>,
        alterations: &[Alteration],
        ddl: &mut Ddl,
    ) -> Result<Vec<String>, Error> {
        alter::alter(self, live, validity, alterations, ddl).await
    }

    /// Babelfish carries constraints and filters through a rename by itself.
    async fn rename(&mut self, table: &TableName, renaming: &Renaming, ddl: &mut Ddl) -> Result<(), Error> {
        let dependents = if self.is_babelfish { Vec::new() } else { dependents::read(self, table).await? };
        ddl.run(self, renames::rename(table, renaming, &dependents)).await
    }

    /// Babelfish has no `ALTER VIEW`.
    async fn replace_view(&mut self, view: &ViewSql, _: &[TableName], ddl: &mut Ddl) -> Result<(), Error> {
        let statements = match self.is_babelfish {
            true => vec![Engine::SqlServer.dialect().drop_if_exists("VIEW", &view.name), view.statement("CREATE")],
            false => vec![view.statement("ALTER")],
        };
        ddl.run(self, statements).await
    }

    async fn copy_table(
        &mut self,
        original: &Table,
        copy: &TableName,
        validity: Option<&Validity>,
        ddl: &mut Ddl,
    ) -> Result<(), Error> {
        copies::copy(self, original, copy, validity, ddl).await
    }

    fn alters_nullability(&self) -> bool {
        !self.is_babelfish
    }

    async fn forget(&mut self, _: &TableName) -> Result<(), Error> {
        Ok(())
    }

    async fn check_foreign_keys(&mut self, _: &TableName) -> Result<(), Error> {
        Ok(())
    }
}
