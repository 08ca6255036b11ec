//! What stands in the way of `ALTER COLUMN` on SQL Server, and is dropped and made again around it.

use super::SQL_SERVER as SQL;
use super::schema::{column_definition, object_name};
use crate::model::{Column, Fill, IndexKind, Name, TableName, Validity, listed};

#[derive(Clone, Debug, PartialEq)]
pub struct Dependent {
    pub table: TableName,
    pub name: Name,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Index(LiveIndex),
    ForeignKey(LiveForeignKey),
    Check { condition: String, enforcement: Enforcement },
    Default { column: Name, value: String },
    Statistics { columns: Vec<Name>, filter: Option<String>, is_frozen: bool },
}

#[derive(Clone, Debug, PartialEq)]
pub struct LiveIndex {
    /// A filtered unique index is `UniqueAmongCurrent`, whatever its filter.
    pub kind: IndexKind,
    pub is_constraint: bool,
    pub is_clustered: bool,
    /// Each with whether it is descending.
    pub columns: Vec<(Name, bool)>,
    pub included: Vec<Name>,
    pub filter: Option<String>,
    /// The options of the index, such as `FILLFACTOR = 80`.
    pub options: Vec<String>,
    pub filegroup: Option<Name>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LiveForeignKey {
    pub parent: TableName,
    /// Each column of the child, and the parent's that it references.
    pub columns: Vec<(Name, Name)>,
    /// What deleting the parent's row does, such as `CASCADE`.
    pub on_delete: String,
    pub on_update: String,
    pub enforcement: Enforcement,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Enforcement {
    pub is_disabled: bool,
    pub is_untrusted: bool,
    pub is_not_for_replication: bool,
}

/// Drops `dependents` and `removed`, gives each column its definition, and makes `dependents` again.
pub fn alter_columns(
    columns: &[(TableName, Column)],
    dependents: &[Dependent],
    removed: &[Dependent],
    is_babelfish: bool,
) -> Vec<String> {
    let mut dropped: Vec<&Dependent> = dependents.iter().chain(removed).collect();
    dropped.sort_by_key(|dependent| dependent.rank());
    // SQL Server resets whatever is not said again. Babelfish takes only the type.
    let alter = |(table, column): &(TableName, Column)| {
        let definition = match is_babelfish {
            true => format!("{} {}", SQL.quote(&column.name), column.ty),
            false => column_definition(&Column { fill: Fill::Nothing, ..column.clone() }),
        };
        format!("ALTER TABLE {} ALTER COLUMN {definition};", SQL.table(table))
    };
    let restored = dropped.iter().rev().filter(|dependent| !removed.contains(dependent));
    (dropped.iter().map(|dependent| dependent.removal()))
        .chain(columns.iter().map(alter))
        .chain(restored.flat_map(|dependent| dependent.creation()))
        .collect()
}

/// The name and the filter of Crono's own index on current versions, which Babelfish does not tell.
pub fn current_versions_index(table: &TableName, columns: &[Name], validity: &Validity) -> (Name, String) {
    (object_name("UX", table, columns, None), SQL.is_open(&SQL.quote(&validity.to), validity))
}

impl Dependent {
    /// A foreign key needs its parent's index, and the other indexes are built on the clustered one.
    fn rank(&self) -> u8 {
        match &self.kind {
            Kind::ForeignKey(_) => 0,
            Kind::Index(index) if index.is_clustered => 2,
            Kind::Index(_) | Kind::Check { .. } | Kind::Default { .. } | Kind::Statistics { .. } => 1,
        }
    }

    pub(super) fn removal(&self) -> String {
        let (table, name) = (SQL.table(&self.table), SQL.quote(&self.name));
        match &self.kind {
            Kind::Index(index) if !index.is_constraint => format!("DROP INDEX {name} ON {table};"),
            Kind::Statistics { .. } => format!("DROP STATISTICS {table}.{name};"),
            _ => format!("ALTER TABLE {table} DROP CONSTRAINT {name};"),
        }
    }

    pub(super) fn creation(&self) -> Vec<String> {
        let (table, name) = (SQL.table(&self.table), SQL.quote(&self.name));
        let constraint = |enforcement: &Enforcement, body: String| {
            let check = if enforcement.is_untrusted { " WITH NOCHECK" } else { "" };
            let disable = enforcement.is_disabled.then(|| format!("ALTER TABLE {table} NOCHECK CONSTRAINT {name};"));
            [format!("ALTER TABLE {table}{check} ADD CONSTRAINT {name} {body};")].into_iter().chain(disable).collect()
        };
        let replication =
            |enforcement: &Enforcement| if enforcement.is_not_for_replication { " NOT FOR REPLICATION" } else { "" };
        match &self.kind {
            Kind::Index(index) => vec![index.creation(&table, &name)],
            Kind::ForeignKey(key) => constraint(
                &key.enforcement,
                format!(
                    "FOREIGN KEY ({}) REFERENCES {} ({}) ON DELETE {} ON UPDATE {}{}",
                    SQL.names(key.columns.iter().map(|(own, _)| own)),
                    SQL.table(&key.parent),
                    SQL.names(key.columns.iter().map(|(_, referenced)| referenced)),
                    key.on_delete,
                    key.on_update,
                    replication(&key.enforcement),
                ),
            ),
            Kind::Check { condition, enforcement } => {
                constraint(enforcement, format!("CHECK{} ({condition})", replication(enforcement)))
            }
            Kind::Default { column, value } => {
                vec![format!("ALTER TABLE {table} ADD CONSTRAINT {name} DEFAULT {value} FOR {};", SQL.quote(column))]
            }
            Kind::Statistics { columns, filter, is_frozen } => {
                let options = if *is_frozen { " WITH NORECOMPUTE" } else { "" };
                let filter = clause(" WHERE ", filter.as_deref(), "");
                vec![format!("CREATE STATISTICS {name} ON {table} ({}){filter}{options};", SQL.names(columns))]
            }
        }
    }
}

impl LiveIndex {
    pub fn key_columns(&self) -> Vec<Name> {
        self.columns.iter().map(|(name, _)| name.clone()).collect()
    }

    fn creation(&self, table: &str, name: &str) -> String {
        let sorted = |(name, descending): &(Name, bool)| SQL.quote(name) + if *descending { " DESC" } else { "" };
        let columns = listed(self.columns.iter().map(sorted));
        let layout = if self.is_clustered { "CLUSTERED" } else { "NONCLUSTERED" };
        let words = match self.kind {
            IndexKind::PrimaryKey => "PRIMARY KEY ",
            IndexKind::Unique | IndexKind::UniqueAmongCurrent => "UNIQUE ",
            IndexKind::NonUnique => "",
        };
        let start = match self.is_constraint {
            true => format!("ALTER TABLE {table} ADD CONSTRAINT {name} {words}{layout}"),
            false => format!("CREATE {words}{layout} INDEX {name} ON {table}"),
        };
        format!(
            "{start} ({columns}){}{}{}{};",
            clause(" INCLUDE (", Some(&SQL.names(&self.included)), ")"),
            clause(" WHERE ", self.filter.as_deref(), ""),
            clause(" WITH (", Some(&listed(&self.options)), ")"),
            clause(" ON ", self.filegroup.as_ref().map(|name| SQL.quote(name)).as_deref(), ""),
        )
    }
}

fn clause(before: &str, text: Option<&str>, after: &str) -> String {
    text.filter(|text| !text.is_empty()).map(|text| format!("{before}{text}{after}")).unwrap_or_default()
}
