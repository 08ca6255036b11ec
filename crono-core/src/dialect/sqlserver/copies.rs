//! Copying a table with its rows in T-SQL.

use super::SQL_SERVER as SQL;
use super::schema::with_given_identities;
use crate::model::{Name, Table, TableName};

/// `SELECT ... INTO` keeps the columns' types, collations and identity. `defaults` has each default after its column.
pub fn copy(original: &Table, copy: &TableName, defaults: &[(Name, String)]) -> Vec<String> {
    let (name, columns) = (SQL.table(copy), SQL.names(original.columns.iter().map(|column| &column.name)));
    let creation = format!("SELECT {columns}\nINTO {name}\nFROM {}\nWHERE 1 = 0;", SQL.table(&original.name));
    let defaults = defaults
        .iter()
        .map(|(column, value)| format!("ALTER TABLE {name} ADD DEFAULT {value} FOR {};", SQL.quote(column)));
    let rows = SQL.copy_rows(original, copy, "");
    let rows = if original.identity().is_some() { with_given_identities(&name, &rows) } else { rows };
    [creation].into_iter().chain(defaults).chain([rows]).collect()
}
