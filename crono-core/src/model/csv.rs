//! How the CSV files of a source are written.

use serde::{Deserialize, Serialize};

use super::{Column, Length, Name, SqlType};

/// No usual file system allows a longer name.
pub const FILE_NAME: SqlType = SqlType::NVarChar(Length::Of(255));

/// A setting that is `None` was not given, so a file that leaves it in doubt is refused.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CsvSettings {
    /// The heading in `crono.toml` under which these settings are written, so that a message can name it.
    pub section: String,
    /// The pattern of the names of a table's files. Without it, a table has the one file of its own name.
    pub files: Option<String>,
    /// The column that gets the name of each row's file.
    pub file_column: Option<Name>,
    /// The column that gets the line at which each row begins.
    pub line_column: Option<Name>,
    pub delimiter: Option<u8>,
    /// A label of the WHATWG Encoding Standard.
    pub encoding: Option<String>,
    pub header: Option<Header>,
    /// The line at which the rows begin.
    pub first_row: Option<u64>,
    pub rows_end: Option<RowsEnd>,
    /// Whether a line that only begins with the first column's name is a row.
    pub names_in_rows: Option<bool>,
    pub quotes: Option<Quotes>,
    pub escape: Option<Escape>,
    pub decimal: Option<DecimalMark>,
    pub date_order: Option<DateOrder>,
    pub two_digit_years_from: Option<u16>,
    pub null: Option<Vec<String>>,
    pub quoted_empty: Option<QuotedEmpty>,
    /// The tables that have settings of their own. Each has the source's other settings too.
    pub tables: Vec<(Name, CsvSettings)>,
}

impl CsvSettings {
    /// Returns the settings by which one table's file is read.
    pub fn for_table(&self, table: &Name) -> Self {
        let own = self.tables.iter().find(|(name, _)| name == table);
        let (name, settings) = own.map_or((table, self), |(name, settings)| (name, settings));
        let is_bare = name.as_str().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        let key = if is_bare { name.to_string() } else { format!("{:?}", name.as_str()) };
        Self { section: format!("{}.tables.{key}", self.section), tables: Vec::new(), ..settings.clone() }
    }

    /// Returns the columns that say where a row is from, with the types that a snapshot gives them.
    pub fn place_columns(&self) -> impl Iterator<Item = Column> {
        let columns = [(&self.file_column, FILE_NAME), (&self.line_column, SqlType::BigInt)];
        columns.into_iter().filter_map(|(name, ty)| Some(Column::new(name.clone()?, ty, false)))
    }
}

/// Where the names of a file's columns come from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Header {
    Line(u64),
    /// The file's cells are read by position. An empty name stands for a column that is not read.
    Names(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RowsEnd {
    /// The last line is a whole row, even if it has no line break or is labelled as a total.
    File,
    /// The first empty line after a row ends the table.
    EmptyLine,
    /// A line that is labelled as a total ends the table.
    Total,
}

/// What a double quote at the start of a cell means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Quotes {
    /// It opens a cell, even one whose lines look like rows.
    Enclose,
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Escape {
    None,
    /// A backslash escapes the next character, as MySQL and PostgreSQL write.
    Backslash,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DecimalMark {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DateOrder {
    #[serde(rename = "dmy")]
    DayFirst,
    #[serde(rename = "mdy")]
    MonthFirst,
}

/// What `""` means in a text column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum QuotedEmpty {
    Text,
    Null,
}
