//! A compiled load: SQL text and table descriptions, and nothing that needs a parser.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};
use strum::EnumCount;

use super::{
    Allowance, Column, Folding, FollowedTable, Import, MaintainedTable, Name, OpaqueType, Output, OutputId, Program,
    Programs, SqlType, Table, TableName, Target,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    SqlServer,
    DuckDb,
    Postgres,
    Trino,
}

impl Engine {
    pub const ALL: [Self; Self::COUNT] = [Self::SqlServer, Self::DuckDb, Self::Postgres, Self::Trino];

    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|engine| engine.key() == key)
    }

    /// As `crono.toml` and Cargo's features spell it.
    pub fn key(self) -> &'static str {
        match self {
            Self::SqlServer => "sqlserver",
            Self::DuckDb => "duckdb",
            Self::Postgres => "postgres",
            Self::Trino => "trino",
        }
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::SqlServer => "SQL Server",
            Self::DuckDb => "DuckDB",
            Self::Postgres => "PostgreSQL",
            Self::Trino => "Trino",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CompiledLoad {
    pub name: String,
    /// The verb, as the control table records it.
    pub strategy: String,
    pub definition_hash: String,
    pub parameters: Vec<Parameter>,
    /// The tables that it writes, or its view. Only a test has none.
    pub outputs: Vec<Output>,
    /// Reports and the control table know the load by this output.
    pub main: OutputId,
    /// The snapshot's tables that it reads, each with just the columns, keys and `NOT NULL`s that it relies on.
    pub sources: Vec<Table>,
    /// The targets of other loads that it reads, each with just the columns that it reads.
    pub loaded_sources: Vec<Table>,
    pub allowed: Vec<Allowance>,
    /// Whether it has an `EXEC`, and so may write tables that it does not name.
    pub calls_procedures: bool,
    /// Whether a watermark of one of its own targets hides old rows from it.
    pub has_watermark: bool,
    /// This says why the load cannot run as if its watermarks were empty.
    pub obstacle_to_refresh: Option<String>,
    pub control_table: TableName,
    pub programs: Programs,
}

impl CompiledLoad {
    /// Returns the load as `test_warehouse!` runs it, if that differs from how DuckDB does.
    pub fn in_test_warehouse(&self) -> Option<Self> {
        let programs = vec![self.programs.in_test_warehouse()?.into_owned()].into();
        let mut outputs = self.outputs.clone();
        outputs.iter_mut().for_each(|output| output.fold_key(&Name::new(Folding::USUAL_COLLATION)));
        Some(Self { programs, outputs, ..self.clone() })
    }

    /// Returns None for a test.
    pub fn target(&self) -> Option<&Target> {
        self.outputs.get(self.main.0).map(Output::target)
    }

    /// Returns the name by which reports and the control table know the load's table, which is empty for a test.
    pub fn target_name(&self) -> String {
        self.target().map(|target| target.table.name.to_string()).unwrap_or_default()
    }

    pub fn is_view(&self) -> bool {
        self.outputs.iter().any(Output::is_view)
    }

    /// Returns each table that it writes, once, as its last output there describes it. The main one comes first.
    pub fn targets(&self) -> Vec<&Target> {
        let mut targets = Vec::from_iter(self.target());
        for target in self.outputs.iter().map(Output::target) {
            match targets.iter_mut().find(|known| known.table.name == target.table.name) {
                Some(known) => *known = target,
                None => targets.push(target),
            }
        }
        targets
    }

    /// Returns the verb that fills a table. Of the standard statements, only the main one's verb is known.
    pub fn strategy_for(&self, table: &TableName) -> Option<&str> {
        if self.target().is_some_and(|target| target.table.name == *table) {
            return Some(&self.strategy);
        }
        self.maintained(table).next().map(|own| own.strategy.as_str())
    }

    /// Returns the outputs of Crono's own loads into one table.
    pub fn maintained(&self, table: &TableName) -> impl Iterator<Item = &MaintainedTable> {
        self.outputs.iter().filter_map(Output::maintained).filter(move |own| own.target.table.name == *table)
    }

    /// Returns the tables whose logs it reads.
    pub fn followed(&self) -> impl Iterator<Item = &FollowedTable> {
        self.outputs.iter().filter_map(Output::maintained).flat_map(|table| &table.follows)
    }

    pub fn writes(&self, table: &TableName) -> bool {
        self.outputs.iter().any(|output| output.target().table.name == *table)
    }

    pub fn allows(&self, allowance: Allowance) -> bool {
        self.allowed.contains(&allowance)
    }

    /// The same tables and columns travel to every engine.
    pub fn imports(&self) -> impl Iterator<Item = Import> {
        self.programs.iter().take(1).flat_map(|program| program.imports().cloned().collect::<Vec<_>>())
    }

    pub fn program(&self, engine: Engine) -> Option<Cow<'_, Program>> {
        self.programs.get(engine)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: Name,
    pub ty: SqlType,
    pub nullable: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeyColumn {
    pub name: Name,
    pub ty: SqlType,
    /// Whether it may be NULL, which then matches NULL.
    pub nullable: bool,
    /// An engine that compares text exactly folds it in this way first.
    pub folding: Option<Folding>,
}

impl KeyColumn {
    /// Returns the column as it is compared where text has this collation, unless it names its own.
    pub fn under(column: &Column, collation: Option<&Name>) -> Self {
        let of = |name: &Name| Folding::of(name, column.ty.is_unicode());
        let folding = collation
            .filter(|_| column.ty.is_text())
            .and_then(|usual| column.collation.as_ref().and_then(of).or_else(|| of(usual)));
        Self { folding, ..column.into() }
    }

    /// Returns these columns as a key that may hold NULL. One that `table` lacks has an unknown type.
    pub fn all_of(table: &Table, names: &[Name]) -> Vec<Self> {
        let ty = |name| table.column(name).map_or(SqlType::Opaque(OpaqueType::Unknown), |column| column.ty);
        names.iter().map(|name| Self { name: name.clone(), ty: ty(name), nullable: true, folding: None }).collect()
    }
}

impl From<&Column> for KeyColumn {
    fn from(column: &Column) -> Self {
        Self { name: column.name.clone(), ty: column.ty, nullable: column.nullable, folding: None }
    }
}

/// How a key differs between the source and the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    New,
    Changed,
    Absent,
    /// It differs only in columns that are overwritten in every version.
    Rewritten,
}

impl Change {
    pub const ALL: [Self; 4] = [Self::New, Self::Changed, Self::Absent, Self::Rewritten];

    /// The constant that marks it in a diff.
    pub fn mark(self) -> &'static str {
        match self {
            Self::New => "'new'",
            Self::Changed => "'changed'",
            Self::Absent => "'absent'",
            Self::Rewritten => "'rewrite'",
        }
    }
}

/// What a statement does to a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Effect {
    Insert,
    Update,
    Delete,
}

impl Effect {
    pub const ALL: [Self; 3] = [Self::Insert, Self::Update, Self::Delete];

    /// Returns the word by which a `MERGE` reports it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Insert => "INSERT",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
        }
    }
}
