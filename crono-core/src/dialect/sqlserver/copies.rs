//! Copying a table with its rows in T-SQL.

use super::SQL_SERVER as SQL;
use super::schema::with_given_identities;
use crate::model::{Name, Table, TableName};

/// Gives a new table the defaults and the rows of its original. `defaults` has each default after its column.
pub fn fill(original: &Table, copy: &TableName, defaults: &[(Name, String)]) -> Vec<String> {
    let name = SQL.table(copy);
    let defaults = defaults
        .iter()
        .map(|(column, value)| format!("ALTER TABLE {name} ADD DEFAULT {value} FOR {};", SQL.quote(column)));
    let rows = SQL.copy_rows(original, copy, "");
    let rows = if original.identity().is_some() { with_given_identities(&name, &rows) } else { rows };
    defaults.chain([rows]).collect()
}
