//! Copying a table with its rows on DuckDB.

use super::DUCKDB as SQL;
use super::rebuild::{Definition, elements, restated};
use super::schema::{advance_identity, column_definition, create_sequence, key_constraint};
use crate::model::{Column, Fill, Name, Table, TableName};

/// Returns a column whose default would go on drawing on the original's sequence in a copy.
pub fn column_with_sequence<'t>(definition: &Definition, table: &'t Table) -> Option<&'t Name> {
    let mut columns = table.columns.iter().zip(elements(&definition.create)?);
    columns
        .find(|(column, written)| column.fill != Fill::Identity && written.contains("nextval("))
        .map(|(it, _)| &it.name)
}

/// The copy has no foreign keys, and an identity gets a sequence of its own. Returns None if the definition cannot be read.
pub fn copy(definition: &Definition, original: &Table, copy: &TableName) -> Option<Vec<String>> {
    let elements = elements(&definition.create)?;
    let (written, constraints) = elements.split_at_checked(original.columns.len())?;
    let column = |(column, written): (&Column, &&str)| match column.fill {
        Fill::Identity => Some(column_definition(copy, column)),
        _ => restated(definition, written, column, column),
    };
    let mut body: Vec<String> = original.columns.iter().zip(written).map(column).collect::<Option<_>>()?;
    body.extend(constraints.iter().filter(|text| text.starts_with("CHECK")).map(|&text| text.to_owned()));
    body.extend(original.indexes.iter().filter(|index| index.is_key()).map(key_constraint));
    let identities = || original.columns.iter().filter(|column| column.fill == Fill::Identity);
    let creation = format!("CREATE TABLE {} (\n    {}\n);", SQL.table(copy), body.join(",\n    "));
    let statements = (identities().map(|column| create_sequence(copy, column)))
        .chain([creation, SQL.copy_rows(original, copy, "")])
        .chain(identities().map(|column| advance_identity(copy, &column.name)));
    Some(statements.collect())
}
