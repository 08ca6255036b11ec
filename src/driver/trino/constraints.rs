//! A table's identity, required columns and keys. Iceberg has none of those, so they end the table's comment, as JSON.

use crono_core::model::{Fill, ForeignKey, Index, IndexKind, Name, Table, TableName};
use serde::{Deserialize, Serialize};

const MARK: &str = "crono: ";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Constraints {
    id: Option<String>,
    identity: Option<String>,
    required: Vec<String>,
    keys: Vec<Key>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Key {
    Primary { columns: Vec<String> },
    Unique { columns: Vec<String> },
    Foreign { columns: Vec<String>, parent: Parent },
}

#[derive(Serialize, Deserialize)]
struct Parent {
    schema: String,
    table: String,
    columns: Vec<String>,
}

/// What a table's comment has besides its constraints.
#[derive(Clone, Default)]
pub struct Comment {
    /// A person wrote this.
    pub own: String,
    /// Crono gives each table that it makes a random identifier, which tells it from an earlier one of its name.
    pub id: Option<String>,
    /// The comment gives the table this identity, but the column has been renamed or dropped by hand.
    pub lost_identity: Option<String>,
}

/// Returns the text around a comment's constraints, and those. A person may have added more of them after Crono's.
fn split(comment: &str) -> (String, Constraints) {
    let (mut own, mut all, mut rest) = (String::new(), Constraints::default(), comment);
    while let Some((before, json)) = rest.split_once(MARK) {
        own += before;
        let mut values = serde_json::Deserializer::from_str(json).into_iter();
        if let Some(Ok(Constraints { id, identity, required, keys })) = values.next() {
            (all.id, all.identity) = (all.id.or(id), identity.or(all.identity));
            all.required.extend(required);
            all.keys.extend(keys);
            rest = json[values.byte_offset()..].trim_start();
        } else {
            own += MARK;
            rest = json;
        }
    }
    (own + rest, all)
}

impl Comment {
    /// Reads a comment, and gives its constraints to the table.
    pub fn read(comment: &str, table: &mut Table) -> Self {
        let (own, Constraints { id, identity, required, keys }) = split(comment);
        for column in &mut table.columns {
            column.nullable &= !required.iter().any(|name| column.name.is(name));
            if identity.as_ref().is_some_and(|name| column.name.is(name)) {
                column.fill = Fill::Identity;
            }
        }
        let names = |columns: Vec<String>| Vec::from_iter(columns.into_iter().map(Name::new));
        for key in keys {
            match key {
                Key::Primary { columns } => {
                    table.indexes.push(Index { kind: IndexKind::PrimaryKey, columns: names(columns) })
                }
                Key::Unique { columns } => {
                    table.indexes.push(Index { kind: IndexKind::Unique, columns: names(columns) })
                }
                Key::Foreign { columns, parent } => table.foreign_keys.push(ForeignKey {
                    columns: names(columns),
                    parent: TableName::new(&parent.schema, &parent.table),
                    parent_columns: names(parent.columns),
                }),
            }
        }
        // A key goes with a column that has been dropped or renamed by hand.
        let columns = Vec::from_iter(table.columns.iter().map(|column| column.name.clone()));
        table.indexes.retain(|key| key.columns.iter().all(|name| columns.contains(name)));
        table.foreign_keys.retain(|key| key.columns.iter().all(|name| columns.contains(name)));
        Self { own: own.trim_end().to_owned(), id, lost_identity: identity.filter(|_| table.identity().is_none()) }
    }

    pub fn written(&self, table: &Table) -> String {
        let stored = |name: &Name| name.as_str().to_lowercase();
        let names = |columns: &[Name]| Vec::from_iter(columns.iter().map(stored));
        let unique = table.indexes.iter().map(|Index { kind, columns }| match kind {
            IndexKind::PrimaryKey => Key::Primary { columns: names(columns) },
            _ => Key::Unique { columns: names(columns) },
        });
        let foreign = table.foreign_keys.iter().map(|ForeignKey { columns, parent, parent_columns }| Key::Foreign {
            columns: names(columns),
            parent: Parent {
                schema: stored(&parent.schema),
                table: stored(&parent.table),
                columns: names(parent_columns),
            },
        });
        let constraints = Constraints {
            id: self.id.clone(),
            identity: table.identity().map(|column| stored(&column.name)),
            required: table
                .columns
                .iter()
                .filter(|column| !column.nullable)
                .map(|column| stored(&column.name))
                .collect(),
            keys: unique.chain(foreign).collect(),
        };
        format!("{}\n{MARK}{}", self.own, serde_json::to_string(&constraints).unwrap_or_default())
            .trim_start()
            .to_owned()
    }
}
