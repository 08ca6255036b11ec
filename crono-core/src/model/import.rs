//! A table that lives outside the warehouse, and how a load copies it in.

use serde::{Deserialize, Serialize};

use super::{
    Column, CsvSettings, Engine, FILE_NAME, Index, IndexKind, Length, Name, OutputId, SqlType, Table, TableName,
};

/// One of `[sources]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provider {
    pub name: Name,
    pub format: Format,
    /// Whether digits of a second that the warehouse cannot keep are cut off, and not refused.
    pub truncate_seconds: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "a project has only a few sources")]
pub enum Format {
    Database(Engine),
    Csv(CsvSettings),
}

/// Copies a source's table into a work table, which the load's SQL reads in its place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Import {
    pub provider: Provider,
    /// With just the columns that travel, and the keys among them.
    pub table: Table,
    /// A file's columns that do not travel. They too show where its header is and how it writes values.
    pub other_columns: Vec<Column>,
    pub files: FileChoice,
    /// As SQL names it.
    pub work_table: String,
    /// Follows the copy, so that later statements are planned well.
    pub after_filling: String,
    /// Holds for every row that the load needs. The load's own SQL still tests them all.
    pub filter: Option<Filter>,
    /// Runs in the warehouse, and returns the filter's constants.
    pub constants: Option<String>,
    /// Takes the source's lowest row version that an open transaction could still write.
    pub keep_horizon: Option<String>,
}

impl Import {
    /// Whether its load would store a file's rows twice if it read that file again.
    pub fn would_repeat_rows(&self) -> bool {
        matches!(self.files, FileChoice::New(Intake { second_reading: SecondReading::Repeats, .. }))
    }
}

/// Which of the files that match a table's pattern a load reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileChoice {
    #[default]
    All,
    /// The load removes rows, so it must not take a folder with no match for an empty table.
    AtLeastOne,
    New(Intake),
}

/// Where the rows of new files go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Intake {
    pub output: OutputId,
    pub second_reading: SecondReading,
}

/// What it does to a table if its load reads a file again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SecondReading {
    Harmless,
    /// The file's rows are appended or added up again.
    Repeats,
}

/// Beside the control table: a row for each file that a load has read as new. No value holds the schema of a target, so
/// a load's rows stay true for a copy of that table. An index lets loads write their rows side by side.
pub fn file_table(control_table: &TableName) -> Table {
    let text = |length| SqlType::NVarChar(Length::Of(length));
    let required = |name: &str, ty| Column::new(Name::new(name), ty, false);
    let columns = vec![
        required("load_name", text(400)),
        required("source_table", text(400)),
        required("target_table", text(400)),
        // A collation may take two files' names for one, so a file is found by a hash of its name.
        required("file_key", text(64)),
        required("file_name", FILE_NAME),
        required("content_hash", text(64)),
        required("file_rows", SqlType::BigInt),
        required("run_id", SqlType::UniqueIdentifier),
        required("loaded_at", SqlType::INSTANT),
    ];
    let name = TableName { table: Name::new(format!("{}_files", control_table.table)), ..control_table.clone() };
    let by_load = Index { kind: IndexKind::NonUnique, columns: vec![Name::new("load_name")] };
    Table { indexes: vec![by_load], ..Table::new(name, columns) }
}

/// A condition on a row `t`, in the source's own SQL.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Sql(String),
    /// Holds if the constant at this position is 1.
    Flag(usize),
    Compare(Bound),
}

/// A comparison with a constant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bound {
    pub operand: String,
    pub operator: Comparison,
    /// This is the position of the bound's value among the constants.
    pub constant: usize,
    pub ty: SqlType,
    /// Whether the source may keep a time more finely than the warehouse does.
    pub is_inexact: bool,
    /// The text column whose collation in the warehouse the comparison must take.
    pub collated_as: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "=",
            Self::NotEqual => "<>",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        }
    }

    /// The one that holds where this is false.
    pub fn negated(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
            Self::GreaterOrEqual => Self::Less,
        }
    }

    /// The one that says the same of swapped operands.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Equal | Self::NotEqual => self,
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
        }
    }
}

impl Provider {
    pub fn engine(&self) -> Option<Engine> {
        match self.format {
            Format::Database(engine) => Some(engine),
            Format::Csv(_) => None,
        }
    }

    /// Returns the settings by which a table's files are read, or None for a database.
    pub fn settings_for(&self, table: &TableName) -> Option<CsvSettings> {
        match &self.format {
            Format::Database(_) => None,
            Format::Csv(settings) => Some(settings.for_table(&table.table)),
        }
    }

    /// The environment variable that gives its location.
    pub fn variable(&self) -> String {
        format!("CRONO_SOURCE_{}", self.name.as_str().to_ascii_uppercase())
    }
}
