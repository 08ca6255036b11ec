//! From the catalog's rows to objects.

mod collation;
mod dependencies;

use std::collections::HashMap;

use crono::__private::{Exit, Value, engine, query, warn};
use crono::Warehouse;
use crono_core::model::{Engine, Fill, ForeignKey, Index, IndexKind, Name, TableName, checked_name};

use super::engines::{self, column_type};
use super::objects::{Column, Kind, Object, Type, sort_key};
use super::scope::{Database, Scope};
use crate::failure::Failure;
use collation::DefaultCollation;
pub use collation::Role;

type Row = Vec<Value>;

/// The objects in scope, sorted.
pub async fn read(warehouse: &mut Warehouse, scope: &Scope, role: Role) -> Result<Vec<Object>, Failure> {
    let (engine, mut objects) = (engine(warehouse), Vec::new());
    let queries = engine.inventory();
    let facts = rows(warehouse, queries.database).await?.concat();
    let [own_name, collation] = [0, 1].map(|at| facts.get(at).and_then(text).map(Name::new));
    let collation = DefaultCollation { name: collation, code_page: facts.get(2).map_or(0, number), role };
    for database in &scope.databases {
        if let Some(name) = &database.name {
            let cause = format!("a snapshot of {engine} cannot take in another database, such as `{name}`");
            let help = "leave it out with `--schema`, or set `database` in crono.toml if it is this one";
            warehouse.execute(&engines::enter(engine, name).ok_or_else(|| Failure::usage(cause, help))?).await?;
        }
        let mut reader =
            Reader { engine, own_name: &own_name, database, collation: &collation, objects: HashMap::new() };
        reader.add_columns(&rows(warehouse, queries.columns).await?);
        reader.add_keys(&rows(warehouse, queries.keys).await?);
        reader.add_dependencies(&rows(warehouse, queries.dependencies).await?);
        reader.add_definitions(&rows(warehouse, queries.definitions).await?);
        objects.extend(reader.finish(&rows(warehouse, queries.spellings).await?)?);
    }
    objects.sort_by_cached_key(|object| (sort_key(&object.name).0, object.kind, sort_key(&object.name)));
    Ok(objects)
}

pub async fn collation(warehouse: &mut Warehouse) -> Result<Option<Name>, Failure> {
    let facts = rows(warehouse, engine(warehouse).inventory().database).await?.concat();
    Ok(facts.get(1).and_then(text).map(Name::new))
}

async fn rows(warehouse: &mut Warehouse, queries: &[&str]) -> Result<Vec<Row>, Failure> {
    let mut rows = Vec::new();
    for sql in queries {
        rows.extend(query(warehouse, sql).await?);
    }
    Ok(rows)
}

fn text(value: &Value) -> Option<&str> {
    if let Value::Text(text) = value { Some(text) } else { None }
}

fn number(value: &Value) -> i64 {
    match value {
        Value::Integer(number) => *number,
        _ => i64::from(*value == Value::Bit(true)),
    }
}

/// Reads one database.
struct Reader<'a> {
    engine: Engine,
    /// The name of the database that loads connect to.
    own_name: &'a Option<Name>,
    database: &'a Database,
    collation: &'a DefaultCollation,
    objects: HashMap<TableName, Object>,
}

impl Reader<'_> {
    /// Reads a name, or returns `None` for one that no load could write. `$(` would start a sqlcmd variable.
    fn name(&self, value: &Value) -> Option<Name> {
        let stored = text(value).filter(|text| checked_name((*text).to_owned()).is_ok() && !text.contains("$("))?;
        Some(engines::name(self.engine, stored))
    }

    fn table_name(&self, schema: &Value, table: &Value) -> Option<TableName> {
        Some(TableName { database: self.database.name.clone(), schema: self.name(schema)?, table: self.name(table)? })
    }

    fn is_in_scope(&self, schema: &str) -> bool {
        self.database.schemas.is_empty() || self.database.schemas.iter().any(|wanted| wanted.is(schema))
    }

    fn leave_out(&self, parts: &[&Value]) {
        let parts: Vec<&str> = parts.iter().filter_map(|part| text(part)).collect();
        if parts.first().is_some_and(|schema| self.is_in_scope(schema)) {
            warn(&format!(
                "warning: {:?} is left out, as a snapshot cannot hold its name or tell it from another",
                parts.join(".")
            ));
        }
    }

    fn add_columns(&mut self, rows: &[Row]) {
        let mut groups: Vec<&[Row]> = rows.chunk_by(|left, right| left.get(..3) == right.get(..3)).collect();
        // Of two names that differ only in case, the same one always stays: that in lower case.
        groups.sort_by_key(|rows| std::cmp::Reverse(rows[0].iter().take(3).filter_map(text).collect::<Vec<_>>()));
        for rows in groups {
            let [schema, table, kind, ..] = &rows[0][..] else { continue };
            let kind = match text(kind) {
                Some("view") => Kind::View,
                Some("function") => Kind::Function,
                Some("table function") => Kind::TableFunction,
                _ => Kind::Table,
            };
            let Some(name) = self.table_name(schema, table).filter(|name| !self.objects.contains_key(name)) else {
                self.leave_out(&[schema, table]);
                continue;
            };
            let mut object = Object::new(name.clone(), kind);
            for (position, row) in rows.iter().enumerate() {
                let known = row.get(3).and_then(|name| self.name(name));
                let name = if kind == Kind::Function { Some(parameter_name(known, position)) } else { known };
                let name = name.filter(|name| object.columns.iter().all(|column| column.name != *name));
                match name.and_then(|name| self.column(name, row)) {
                    Some(column) => object.columns.push(column),
                    None => self.leave_out(&[schema, table].into_iter().chain(row.get(3)).collect::<Vec<_>>()),
                }
            }
            if !object.columns.is_empty() && (kind != Kind::Function || object.columns.len() == rows.len()) {
                self.objects.insert(name, object);
            }
        }
    }

    fn column(&self, name: Name, row: &Row) -> Option<Column> {
        let [_, _, _, _, ty, size, precision, scale, collation, nullable, fill, hidden, alias_schema, alias] = &row[..]
        else {
            return None;
        };
        let known = text(ty).and_then(|name| column_type(self.engine, name, [size, precision, scale].map(number)));
        let unknown = || Type::Unknown(self.engine.key(), self.name(ty).unwrap_or_else(|| Name::new("unknown")));
        Some(Column {
            name,
            ty: known.map_or_else(unknown, Type::Known),
            alias: self.name(alias_schema).zip(self.name(alias)).filter(|_| known.is_some()),
            nullable: number(nullable) != 0,
            fill: match text(fill) {
                Some("identity") => Fill::Identity,
                Some("computed") => Fill::Computed,
                Some(_) => Fill::Default,
                None => Fill::Nothing,
            },
            is_hidden: number(hidden) != 0,
            collation: self.name(collation).filter(|name| known.is_some_and(|ty| self.collation.must_name(name, ty))),
        })
    }

    fn add_keys(&mut self, rows: &[Row]) {
        for rows in rows.chunk_by(|left, right| left.get(..4) == right.get(..4)) {
            self.add_key(rows);
        }
    }

    /// Nothing if its table or one of its columns was left out.
    fn add_key(&mut self, rows: &[Row]) -> Option<()> {
        let [schema, table, _, kind, _, parent_schema, parent, _] = &rows.first()?[..] else { return None };
        let names = |at: usize| rows.iter().map(|row| self.name(row.get(at)?)).collect::<Option<Vec<_>>>();
        let (name, columns, parent_columns) = (self.table_name(schema, table)?, names(4)?, names(7));
        let parent = self.table_name(parent_schema, parent);
        let is_same = |left: &Name, right: &Name| left == right && left.keeps_case() == right.keeps_case();
        let object = self.objects.get_mut(&name).filter(|object| {
            let has = |name: &Name| object.columns.iter().any(|column| is_same(&column.name, name));
            object.kind == Kind::Table && is_same(&object.name.table, &name.table) && columns.iter().all(has)
        })?;
        match text(kind)? {
            "foreign" => {
                object.foreign_keys.push(ForeignKey { columns, parent: parent?, parent_columns: parent_columns? })
            }
            "primary" => object.keys.push(Index { kind: IndexKind::PrimaryKey, columns }),
            _ => object.keys.push(Index { kind: IndexKind::Unique, columns }),
        }
        Some(())
    }

    fn finish(mut self, spellings: &[Row]) -> Result<Vec<Object>, Failure> {
        let seen = |schema: &&Name| self.objects.keys().any(|name| name.schema == **schema);
        if let Some(schema) = self.database.schemas.iter().find(|schema| !seen(schema)) {
            let cause = format!("this login sees nothing in a schema called `{schema}`");
            return Err(Failure::new(
                Exit::Schema,
                cause,
                "check that name, the URL's database, and the login's permissions",
            ));
        }
        for row in spellings {
            let [schema, table, column] = &row[..] else { continue };
            let Some((name, spelled)) = self.table_name(schema, table).zip(self.name(column)) else { continue };
            let Some(object) = self.objects.get_mut(&name) else { continue };
            object
                .columns
                .iter_mut()
                .filter(|column| column.name == spelled)
                .for_each(|column| column.name = spelled.clone());
            object.name = name;
        }
        self.read_through_hidden_views();
        let mut objects: Vec<Object> = std::mem::take(&mut self.objects).into_values().collect();
        objects.retain(|object| self.is_in_scope(object.name.schema.as_str()));
        Ok(objects)
    }
}

/// PostgreSQL's parameters need no name, and may have any.
fn parameter_name(known: Option<Name>, position: usize) -> Name {
    let name = known.map(|name| Name::new(name.as_str().trim_start_matches('@')));
    let is_usable = |name: &Name| name.is_plain() && name.as_str().starts_with(|c: char| c.is_ascii_alphabetic());
    name.filter(is_usable).unwrap_or_else(|| Name::new(format!("_{position}")))
}
