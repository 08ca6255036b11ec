//! Altering a table on DuckDB by making it anew.
//!
//! `ALTER TABLE` drops no constraint, changes no column of one, does almost nothing beside an index,
//! and adds no constraint after an update. So the table is made again from its own definition. The
//! sequence stays, and goes on numbering where it was.

use super::DUCKDB as SQL;
use super::schema::{column_definition, create_sequence, key_constraint};
use crate::dialect::{lines, wrapped};
use crate::model::{Column, Fill, Index, IndexKind, Name, SqlType, Table};

/// Takes the schema's and the table's names. Returns rows of a kind, a name and a text.
pub const DEFINITION: &str = "\
SELECT kind, name, text
FROM (
    SELECT database_name, schema_name, table_name, 'table', table_name, sql FROM duckdb_tables()
    UNION ALL SELECT database_name, schema_name, table_name, 'type', column_name, data_type FROM duckdb_columns()
    UNION ALL SELECT database_name, schema_name, table_name, 'index', index_name, sql FROM duckdb_indexes()
    UNION ALL SELECT database_name, schema_name, table_name, 'trigger', trigger_name, '' FROM duckdb_triggers()
    UNION ALL SELECT database_name, schema_name, table_name, 'table comment', table_name, comment FROM duckdb_tables()
    UNION ALL SELECT database_name, schema_name, table_name, 'column comment', column_name, comment FROM duckdb_columns()
    UNION ALL SELECT database_name, schema_name, table_name, 'index comment', index_name, comment FROM duckdb_indexes()
) AS parts (database_name, schema_name, table_name, kind, name, text)
WHERE database_name = current_database()
    AND crono_name(schema_name) = crono_name($1) AND crono_name(table_name) = crono_name($2)
    AND text IS NOT NULL;";

const COPY: &str = "temp.main.crono_old_rows";

/// What DuckDB's catalog says of a table, in its own words.
#[derive(Default)]
pub struct Definition {
    pub create: String,
    pub types: Vec<(Name, String)>,
    /// Each `CREATE INDEX` statement, after the index's name.
    pub indexes: Vec<(Name, String)>,
    pub table_comment: Option<String>,
    pub column_comments: Vec<(Name, String)>,
    pub index_comments: Vec<(Name, String)>,
}

impl Definition {
    pub(super) fn comment_on_index(&self, schema: &Name, index: &Name) -> Option<String> {
        let (_, text) = self.index_comments.iter().find(|(owner, _)| owner == index)?;
        Some(comment(&format!("INDEX {}.{}", SQL.quote(schema), SQL.quote(index)), text))
    }
}

/// The columns of a `CREATE UNIQUE INDEX` statement, unless it has an expression.
pub fn unique_columns(create_index: &str, table: &Table) -> Option<Vec<Name>> {
    let column = |written: &str| {
        let quoted = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let name = Name::new(quoted.map_or_else(|| written.to_owned(), |name| name.replace("\"\"", "\"")));
        table.column(&name).map(|column| column.name.clone())
    };
    elements(create_index.strip_prefix("CREATE UNIQUE INDEX ")?)?.into_iter().map(column).collect()
}

/// Returns the statements that turn `old` into `new`, which has the columns of `old` first. Returns `None` if the
/// definition cannot be read.
pub fn rebuild(definition: &Definition, old: &Table, new: &Table) -> Option<Vec<String>> {
    let name = SQL.table(&old.name);
    let elements = elements(&definition.create)?;
    let (written, constraints) = elements.split_at_checked(old.columns.len())?;
    let added = new.columns.get(old.columns.len()..)?;
    let has_key = |columns: &[Name]| new.indexes.iter().any(|index| index.is_key() && index.is_on(columns));
    let mut keys: Vec<&Index> = new.indexes.iter().filter(|index| index.is_key()).collect();
    let mut indexes = Vec::new();
    for (index, create) in &definition.indexes {
        match unique_columns(create, old) {
            Some(columns) if !has_key(&columns) => continue,
            // The index stands for one of the table's keys.
            Some(columns) => {
                keys.remove(keys.iter().position(|key| key.kind == IndexKind::Unique && key.is_on(&columns))?);
            }
            None => {}
        }
        indexes.push(create.clone());
        indexes.extend(definition.comment_on_index(&old.name.schema, index));
    }

    let pairs = || old.columns.iter().zip(&new.columns);
    let columns = pairs().zip(written).map(|((old, new), written)| restated(definition, written, old, new));
    let is_key = |text: &str| text.starts_with("PRIMARY KEY(") || text.starts_with("UNIQUE(");
    let body = (columns.collect::<Option<Vec<_>>>()?.into_iter())
        .chain(added.iter().map(|column| column_definition(&old.name, column)))
        .chain(constraints.iter().filter(|text| !is_key(text)).map(|&text| text.to_owned()))
        .chain(keys.into_iter().map(key_constraint));
    // Not `lines`, which would indent a line break inside a default's text.
    let body = body.collect::<Vec<_>>().join(",\n    ");
    let stored = || pairs().filter(|(old, _)| old.fill != Fill::Computed);
    let names = wrapped(stored().map(|(old, _)| SQL.quote(&old.name)));

    let mut statements: Vec<String> = added.iter().map(|column| create_sequence(&old.name, column)).collect();
    statements.extend([
        format!("CREATE TEMP TABLE {COPY} AS SELECT {names} FROM {name};"),
        format!("DROP TABLE {name};"),
        format!("CREATE TABLE {name} (\n    {body}\n);"),
    ]);
    statements.extend(indexes);
    let values = lines(stored().map(|(old, new)| converted(old, new)));
    statements.push(format!("INSERT INTO {name} ({names})\nSELECT\n{values}\nFROM {COPY};"));
    statements.push(format!("DROP TABLE {COPY};"));
    statements.extend(definition.table_comment.iter().map(|text| comment(&format!("TABLE {name}"), text)));
    for (column, text) in &definition.column_comments {
        statements.push(comment(&format!("COLUMN {name}.{}", SQL.quote(column)), text));
    }
    Some(statements)
}

/// `COMMENT` takes only a plain constant.
fn comment(object: &str, text: &str) -> String {
    format!("COMMENT ON {object} IS '{}';", text.replace('\'', "''"))
}

/// A column as it was written, with its new type and nullability, and with no key.
pub(super) fn restated(definition: &Definition, written: &str, old: &Column, new: &Column) -> Option<String> {
    let mut text = written;
    while let Some(rest) = [" UNIQUE", " PRIMARY KEY", " NOT NULL"].iter().find_map(|words| text.strip_suffix(words)) {
        text = rest;
    }
    let null = if new.nullable { "" } else { " NOT NULL" };
    if old.ty == new.ty {
        return Some(format!("{text}{null}"));
    }
    let (_, ty) = definition.types.iter().find(|(name, _)| *name == old.name)?;
    let (end_of_name, _) = unquoted(text).find(|(_, character)| *character == ' ')?;
    let rest = text.get(end_of_name + 1..)?.strip_prefix(ty)?;
    Some(format!("{} {}{rest}{null}", SQL.quote(&old.name), SQL.type_name(new.ty)))
}

/// A time with no offset is in UTC, as on SQL Server, whatever the session's time zone.
fn converted(old: &Column, new: &Column) -> String {
    let name = SQL.quote(&old.name);
    match [old.ty, new.ty].map(|ty| matches!(ty, SqlType::DateTimeOffset(_))) {
        [false, true] => format!("CAST(CAST({name} AS TIMESTAMP) AS VARCHAR) || '+00'"),
        _ => name,
    }
}

/// The characters outside names and text in quotes, with their positions.
fn unquoted(sql: &str) -> impl Iterator<Item = (usize, char)> {
    let mut open = None;
    sql.char_indices().filter(move |&(_, character)| {
        match open {
            None if matches!(character, '"' | '\'') => open = Some(character),
            None => return true,
            Some(quote) if quote == character => open = None,
            Some(_) => {}
        }
        false
    })
}

/// The items of a statement's first list in parentheses.
pub(super) fn elements(sql: &str) -> Option<Vec<&str>> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    for (at, character) in unquoted(sql) {
        match (character, depth) {
            ('(', 0) => (start, depth) = (at + 1, 1),
            (',' | ')', 1) => {
                items.push(sql.get(start..at)?.trim());
                if character == ')' {
                    return Some(items);
                }
                start = at + 1;
            }
            ('(' | '[' | '{', _) => depth += 1,
            (')' | ']' | '}', _) => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}
