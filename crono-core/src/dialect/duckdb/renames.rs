//! Renaming a table or a column on DuckDB, which does neither beside an index.

use super::DUCKDB as SQL;
use super::rebuild::{Definition, elements};
use crate::dialect::tokens::with_renamed_column;
use crate::model::{Engine, Name, RenamedColumn, Renaming, SqlType, TableName};

/// Returns None if the definition of an index cannot be read.
pub fn rename(definition: &Definition, table: &TableName, renaming: &Renaming) -> Option<Vec<String>> {
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for (name, create) in &definition.indexes {
        let keys = elements(create)?.join(", ");
        let (on, keys) = match renaming {
            Renaming::Table(new) => (TableName { table: new.clone(), ..table.clone() }, keys),
            Renaming::Column(renamed) => (table.clone(), with_renamed_column(&keys, Engine::DuckDb, renamed)),
        };
        let unique = if create.starts_with("CREATE UNIQUE") { "UNIQUE " } else { "" };
        before.push(SQL.drop_if_exists("INDEX", &TableName { table: name.clone(), ..table.clone() }));
        after.push(format!("CREATE {unique}INDEX {} ON {} ({keys});", SQL.quote(name), SQL.table(&on)));
        after.extend(definition.comment_on_index(&table.schema, name));
    }
    Some([before, vec![SQL.rename(table, renaming)], after].concat())
}

/// Returns the statements that make the same change in Crono's list of foreign keys.
pub fn rename_in_foreign_keys(table: &TableName, renaming: &Renaming) -> Vec<String> {
    let text = |name: &Name| SQL.text(name.as_str(), SqlType::LONG_TEXT);
    let of_side = |side: &str| {
        let is = |part: &str, name| format!("crono_name({side}_{part}) = crono_name({})", text(name));
        let rows = format!("{} AND {}", is("schema", &table.schema), is("table", &table.table));
        match renaming {
            Renaming::Table(name) => {
                format!("UPDATE crono.foreign_keys SET {side}_table = {}\nWHERE {rows};", text(name))
            }
            Renaming::Column(RenamedColumn { from, to }) => {
                format!(
                    "UPDATE crono.foreign_keys SET {side}_column = {}\nWHERE {rows} AND {};",
                    text(to),
                    is("column", from)
                )
            }
        }
    };
    ["child", "parent"].map(of_side).into()
}
