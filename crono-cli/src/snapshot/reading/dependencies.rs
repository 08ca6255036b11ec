//! What views read and synonyms stand for, by which the build script orders loads.

use std::collections::HashMap;

use crono::__private::warn;
use crono_core::model::{Name, TableName};
use crono_core::syntax::TablePath;
use crono_core::syntax::snapshot::view::tables_read;

use super::{Reader, Row, text};
use crate::snapshot::engines;
use crate::snapshot::engines::as_tsql;
use crate::snapshot::objects::{Kind, Object};

impl Reader<'_> {
    pub(super) fn add_dependencies(&mut self, rows: &[Row]) {
        for row in rows {
            let [schema, view, table_schema, table] = &row[..] else { continue };
            let (view, table) = (self.table_name(schema, view), self.table_name(table_schema, table));
            view.and_then(|view| self.objects.get_mut(&view))
                .into_iter()
                .for_each(|view| view.reads.extend(table.clone()));
        }
    }

    pub(super) fn add_definitions(&mut self, rows: &[Row]) {
        for row in rows {
            let [schema, object, kind, definition] = &row[..] else { continue };
            let Some(name) = self.table_name(schema, object) else { continue };
            let problem = match (text(kind), text(definition)) {
                (Some("synonym"), Some(base)) => match self.tables_in(&format!("FROM {base}"), &name) {
                    reads if reads.is_empty() => "is left out, as it leads to a linked server",
                    reads => {
                        self.objects.insert(name.clone(), Object { reads, ..Object::new(name, Kind::Synonym) });
                        continue;
                    }
                },
                (_, Some(query)) => {
                    let reads = self.tables_in(&as_tsql(self.engine, query), &name);
                    self.objects.get_mut(&name).into_iter().for_each(|view| view.reads.clone_from(&reads));
                    continue;
                }
                (_, None) => {
                    "hides its definition, so a load that reads it will not wait for the loads of its tables\n\
                     help: unless it is encrypted, grant this login VIEW DEFINITION"
                }
            };
            if self.is_in_scope(name.schema.as_str()) {
                warn(&format!("warning: {name} {problem}"));
            }
        }
    }

    fn tables_in(&self, sql: &str, user: &TableName) -> Vec<TableName> {
        tables_read(sql).into_iter().map(|path| self.meant_by(path, user)).collect()
    }

    fn meant_by(&self, TablePath { database, schema, table, .. }: TablePath, user: &TableName) -> TableName {
        let written = database.map(|part| part.name).filter(|_| engines::views_name_databases(self.engine));
        let database = written.filter(|name| user.database.is_some() || Some(name) != self.own_name.as_ref());
        let database = database.or(user.database.clone());
        let named = |schema: Name| TableName { database: database.clone(), schema, table: table.name.clone() };
        let beside = Some(named(user.schema.clone())).filter(|name| name != user && self.objects.contains_key(name));
        let name = schema.map(|part| named(part.name)).or(beside);
        let name = name.unwrap_or_else(|| named(Name::new(self.engine.inventory().default_schema)));
        self.objects.get(&name).map_or(name.clone(), |object| object.name.clone())
    }

    /// A view may reach a load's target through a schema that is left out.
    pub(super) fn read_through_hidden_views(&mut self) {
        let hidden = self.objects.values().filter(|object| !self.is_in_scope(object.name.schema.as_str()));
        let hidden: HashMap<_, _> = hidden.map(|object| (object.name.clone(), object.reads.clone())).collect();
        for view in self.objects.values_mut().filter(|object| matches!(object.kind, Kind::View | Kind::TableFunction)) {
            let mut next = 0;
            while let Some(name) = view.reads.get(next) {
                let beyond = hidden.get(name).into_iter().flatten().filter(|name| !view.reads.contains(name));
                view.reads.extend(beyond.cloned().collect::<Vec<_>>());
                next += 1;
            }
        }
    }
}
