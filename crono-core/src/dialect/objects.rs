//! Reading and changing the list of the objects that runs have made.

use super::Dialect;
use crate::model::{Length, Name, SqlType, TableName};

impl dyn Dialect + '_ {
    /// Returns the number, the kind, the schema, the name and the hash of each, the oldest first.
    pub fn objects(&self, object_table: &TableName) -> String {
        format!(
            "SELECT id, kind, schema_name, object_name, definition_hash FROM {} ORDER BY id;",
            self.table(object_table)
        )
    }

    /// Takes a hash, and then an object's number.
    pub fn redefine_object(&self, object_table: &TableName) -> String {
        let (hash, number) = (self.bound(1, SqlType::NVarChar(Length::Of(64))), self.bound(2, SqlType::BigInt));
        format!("UPDATE {} SET definition_hash = {hash} WHERE id = {number};", self.table(object_table))
    }

    /// Fails unless the schema is empty.
    pub fn drop_schema(&self, schema: &Name) -> String {
        format!("DROP SCHEMA {};", self.quote(schema))
    }

    /// `kind` is the engine's word for the object, such as `VIEW`.
    pub fn drop_if_exists(&self, kind: &str, name: &TableName) -> String {
        format!("DROP {kind} IF EXISTS {};", self.table(name))
    }

    /// Takes the name of a table. Returns the schemas that have such a table, and that the login may see.
    pub fn schemas_with_table(&self) -> String {
        let name = self.bound(1, SqlType::NVarChar(Length::Of(400)));
        format!("SELECT TABLE_SCHEMA FROM INFORMATION_SCHEMA.TABLES WHERE lower(TABLE_NAME) = lower({name});")
    }
}
