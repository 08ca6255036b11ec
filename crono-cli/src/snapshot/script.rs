//! Objects as the snapshot's T-SQL. The same database always gives the same text.

use std::collections::BTreeSet;

use crono_core::model::{Family, Fill, IndexKind, Name, TableName, listed};

use super::objects::{Column, Kind, Object, Type};

const HEADER: &str = "\
-- Written by `crono snapshot`, for the compiler alone. Only names, types and keys count, so a
-- placeholder stands for each default, formula, view's query and function's body.
";

/// `objects` are sorted, those of the database that loads connect to first.
pub fn write(objects: &[Object]) -> String {
    let mut statements = Vec::new();
    for objects in objects.chunk_by(|left, right| left.name.database == right.name.database) {
        statements.extend(objects[0].name.database.iter().map(|database| format!("USE {};", quoted(database))));
        let columns = objects.iter().flat_map(|object| &object.columns);
        let types =
            columns.filter_map(|column| Some(format!("CREATE TYPE {} FROM {};", alias(column)?, base_type(column))));
        statements.extend(types.collect::<BTreeSet<_>>());
        statements.extend(objects.iter().map(|object| match object.kind {
            Kind::Table => table(object, &local(&object.name), column),
            Kind::View => view(object),
            Kind::Synonym => format!("CREATE SYNONYM {} FOR {};", local(&object.name), reads(object)),
            Kind::Function => function(object),
            Kind::TableFunction => table_function(object),
        }));
    }
    statements.iter().fold(HEADER.to_owned(), |text, statement| text + "\n" + statement + "\nGO\n")
}

/// The one place where a name is quoted. Double quotes keep its case on PostgreSQL.
fn quoted(name: &Name) -> String {
    match name.keeps_case() {
        true => format!("\"{}\"", name.as_str().replace('"', "\"\"")),
        false => format!("[{}]", name.as_str().replace(']', "]]")),
    }
}

/// Returns the table's quoted name within its own database.
fn local(name: &TableName) -> String {
    format!("{}.{}", quoted(&name.schema), quoted(&name.table))
}

fn whole(name: &TableName) -> String {
    name.database.as_ref().map(|database| quoted(database) + ".").unwrap_or_default() + &local(name)
}

fn reads(object: &Object) -> String {
    listed(object.reads.iter().map(whole).collect::<BTreeSet<_>>())
}

fn alias(column: &Column) -> Option<String> {
    let (schema, name) = column.alias.as_ref()?;
    Some(format!("{}.{}", quoted(schema), quoted(name)))
}

fn base_type(column: &Column) -> String {
    match &column.ty {
        Type::Known(ty) => ty.to_string(),
        Type::Unknown(engine, name) => format!("[{engine}].{}", quoted(name)),
    }
}

fn collation(column: &Column) -> String {
    column.collation.as_ref().map(|name| format!(" COLLATE {name}")).unwrap_or_default()
}

/// An expression with the column's type, which can be NULL only if the column can.
fn placeholder(column: &Column) -> String {
    let value = match column.ty {
        Type::Known(ty) if !column.nullable => match ty.family() {
            Family::Bit | Family::Integer | Family::Money | Family::Decimal | Family::Float => "0",
            Family::Text => "''",
            Family::Binary => "0x00",
            Family::Date => "'2000-01-01'",
            Family::Time => "'00:00'",
            Family::Guid => "'00000000-0000-0000-0000-000000000000'",
            Family::Xml | Family::Opaque => "NULL",
        },
        _ => "NULL",
    };
    let ty = match &column.ty {
        Type::Known(ty) => ty.to_string(),
        Type::Unknown(engine, name) => {
            quoted(&Name::new(format!("{engine}.{name}").chars().take(60).collect::<String>()))
        }
    };
    format!("CAST({value} AS {ty}){}", collation(column))
}

/// It stands by itself, so it names its database and has no alias type.
pub fn source_table(object: &Object) -> String {
    table(object, &whole(&object.name), |it| column(&Column { alias: None, ..it.clone() }))
}

fn table(table: &Object, name: &str, column: fn(&Column) -> String) -> String {
    // A key's query may spell a column otherwise.
    let spelled = |name: &Name| {
        table
            .columns
            .iter()
            .find(|column| column.name == *name)
            .map_or_else(|| quoted(name), |column| quoted(&column.name))
    };
    let keys: BTreeSet<String> = (table.keys.iter())
        .map(|key| {
            let kind = if key.kind == IndexKind::PrimaryKey { "PRIMARY KEY" } else { "UNIQUE" };
            format!("{kind} ({})", listed(key.columns.iter().map(spelled)))
        })
        .collect();
    let foreign_keys: BTreeSet<String> = (table.foreign_keys.iter())
        .map(|key| {
            let (columns, parent_columns) =
                (listed(key.columns.iter().map(spelled)), listed(key.parent_columns.iter().map(quoted)));
            format!("FOREIGN KEY ({columns}) REFERENCES {} ({parent_columns})", local(&key.parent))
        })
        .collect();
    let lines: Vec<String> = table.columns.iter().map(column).chain(keys).chain(foreign_keys).collect();
    format!("CREATE TABLE {name} (\n    {}\n);", lines.join(",\n    "))
}

fn column(column: &Column) -> String {
    let (name, hidden) = (quoted(&column.name), if column.is_hidden { " HIDDEN" } else { "" });
    let fill = match column.fill {
        Fill::Computed if !column.is_hidden => return format!("{name} AS ({})", placeholder(column)),
        Fill::Computed => " GENERATED ALWAYS AS ROW START",
        Fill::Identity if !column.nullable => " IDENTITY",
        Fill::Identity | Fill::Default => " DEFAULT (NULL)",
        Fill::Nothing => "",
    };
    let (ty, null) =
        (alias(column).unwrap_or_else(|| base_type(column)), if column.nullable { "NULL" } else { "NOT NULL" });
    format!("{name} {ty}{}{fill}{hidden} {null}", collation(column))
}

fn view(view: &Object) -> String {
    format!("CREATE VIEW {} AS {};", local(&view.name), query(view, view.columns.iter()))
}

fn table_function(function: &Object) -> String {
    let is_parameter = |column: &&Column| column.name.as_str().starts_with('@');
    let parameters =
        listed(function.columns.iter().filter(is_parameter).map(|it| format!("{} {}", it.name, base_type(it))));
    let rows = query(function, function.columns.iter().filter(|column| !is_parameter(column)));
    format!("CREATE FUNCTION {}({parameters}) RETURNS TABLE AS RETURN {rows};", local(&function.name))
}

/// Writes a query with these columns. Its tables tell the build script which loads must come before one that reads it.
fn query<'a>(object: &Object, columns: impl Iterator<Item = &'a Column>) -> String {
    let items: Vec<String> =
        columns.map(|column| format!("{} = {}", quoted(&column.name), placeholder(column))).collect();
    let from = if object.reads.is_empty() {
        String::new()
    } else {
        format!("\nWHERE EXISTS (SELECT * FROM {})", reads(object))
    };
    format!("SELECT\n    {}{from}", items.join(",\n    "))
}

fn function(function: &Object) -> String {
    let result = function.columns.first().map(base_type).unwrap_or_default();
    let parameters =
        listed(function.columns.iter().skip(1).map(|column| format!("@{} {}", column.name, base_type(column))));
    format!("CREATE FUNCTION {}({parameters}) RETURNS {result} AS BEGIN RETURN NULL END;", local(&function.name))
}

#[cfg(test)]
mod tests {
    use crono_core::model::SqlType;
    use crono_core::project::Project;

    use super::*;

    #[test]
    fn every_type_is_read_back_from_a_table_a_formula_and_a_view() {
        for (kind, fill) in [(Kind::Table, Fill::Nothing), (Kind::Table, Fill::Computed), (Kind::View, Fill::Nothing)] {
            let types = SqlType::NAMES.iter().map(|name| SqlType::named(name, &[], 9).unwrap());
            let written: Vec<(SqlType, bool)> = types.flat_map(|ty| [(ty, true), (ty, false)]).collect();
            let column = |(at, &(ty, nullable)): (usize, &(SqlType, bool))| Column {
                name: Name::new(format!("c]\"{at}")),
                ty: Type::Known(ty),
                alias: None,
                nullable,
                fill,
                is_hidden: false,
                collation: None,
            };
            let name = TableName::new("s", "T");
            let object =
                Object { columns: written.iter().enumerate().map(column).collect(), ..Object::new(name.clone(), kind) };
            let project = Project::from_text("", &write(&[object])).unwrap();
            let read = &project.table_or_view(&name).unwrap().columns;
            let is_placeholder = kind == Kind::View || fill == Fill::Computed;
            let expected = written.iter().map(|&(ty, nullable)| {
                (ty, nullable || is_placeholder && matches!(ty.family(), Family::Xml | Family::Opaque))
            });
            let wrong: Vec<_> = expected.zip(read).filter(|(it, column)| *it != (column.ty, column.nullable)).collect();
            assert!(wrong.is_empty() && read.len() == written.len(), "{fill:?}: {wrong:?}");
        }
    }
}
