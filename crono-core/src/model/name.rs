//! Names of tables and columns.

use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

/// An identifier. It keeps its spelling, and compares without regard to case.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Spelling", into = "Spelling")]
pub struct Name(Box<str>, Case);

/// What an engine whose names are case-sensitive makes of the spelling.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Case {
    Folded,
    Kept,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Spelling {
    Folded(String),
    Kept { exactly: String },
}

impl From<Spelling> for Name {
    fn from(spelling: Spelling) -> Self {
        match spelling {
            Spelling::Folded(text) => Self::new(text),
            Spelling::Kept { exactly } => Self::exactly(exactly),
        }
    }
}

impl From<Name> for Spelling {
    fn from(Name(text, case): Name) -> Self {
        match case {
            Case::Folded => Self::Folded(text.into()),
            Case::Kept => Self::Kept { exactly: text.into() },
        }
    }
}

impl Name {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into().into_boxed_str(), Case::Folded)
    }

    /// A name that no engine may fold: one in double quotes in the snapshot, or from a live catalog.
    pub fn exactly(text: impl Into<String>) -> Self {
        Self(text.into().into_boxed_str(), Case::Kept)
    }

    /// Returns the same spelling as a name that an engine may fold.
    pub fn folded(&self) -> Self {
        Self::new(self.as_str())
    }

    /// Returns a longer name, which keeps its case if this one does.
    pub fn with_suffix(&self, suffix: &str) -> Self {
        Self(format!("{self}{suffix}").into(), self.1)
    }

    /// Returns the name to which `with_suffix` has added this text, or else the same name.
    pub fn without_suffix(&self, suffix: &str) -> Self {
        Self(self.0.strip_suffix(suffix).unwrap_or(&self.0).into(), self.1)
    }

    pub fn keeps_case(&self) -> bool {
        self.1 == Case::Kept
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is(&self, other: &str) -> bool {
        // Searches spend their time here, unoptimised, and most names differ near their end.
        let (mut left, mut right) = (self.0.as_bytes(), other.as_bytes());
        while let ([left_rest @ .., a @ ..=127], [right_rest @ .., b @ ..=127]) = (left, right) {
            if *a != *b && (*a ^ *b != 0x20 || !a.is_ascii_alphabetic()) {
                return false;
            }
            (left, right) = (left_rest, right_rest);
        }
        matches!((left, right), ([], [])) || fold(&self.0[..left.len()]).eq(fold(&other[..right.len()]))
    }

    /// Whether it has only ASCII letters, digits and underscores.
    pub fn is_plain(&self) -> bool {
        self.0.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    }

    /// The first of `stem`, `stem_2`, `stem_3`, ... that is not taken.
    pub fn unused(stem: &str, is_taken: impl Fn(&Name) -> bool) -> Self {
        let mut name = Self::new(stem);
        let mut number = 1;
        while is_taken(&name) {
            number += 1;
            name = Self::new(format!("{stem}_{number}"));
        }
        name
    }
}

/// A name that every engine can hold.
pub fn checked_name(text: String) -> Result<Name, &'static str> {
    if text.trim().is_empty() {
        Err("a name cannot be empty")
    } else if text.encode_utf16().count() > 128 {
        Err("a name has at most 128 characters")
    } else if text.contains(char::is_control) {
        Err("a name cannot hold a line break or another control character")
    } else {
        Ok(Name::new(text))
    }
}

fn fold(text: &str) -> impl Iterator<Item = char> + '_ {
    text.chars().flat_map(char::to_lowercase)
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.is(&other.0)
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        if self.0.is_ascii() { self.0.to_ascii_lowercase() } else { fold(&self.0).collect() }.hash(state);
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// Where a table lives. `database` is empty for the database that the load connects to.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TableName {
    pub database: Option<Name>,
    pub schema: Name,
    pub table: Name,
}

impl TableName {
    pub fn new(schema: &str, table: &str) -> Self {
        Self { database: None, schema: Name::new(schema), table: Name::new(table) }
    }

    /// Names a table that lasts only for one run. `number` tells it from the body's others, and `name` is for messages.
    pub fn temporary(number: usize, name: Name) -> Self {
        Self { database: None, schema: Name::new(format!("#{number}")), table: name }
    }

    /// Returns the number of a temporary table.
    pub fn temporary_number(&self) -> Option<usize> {
        self.schema.as_str().strip_prefix('#')?.parse().ok()
    }

    pub fn is_temporary(&self) -> bool {
        self.temporary_number().is_some()
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_temporary() {
            return self.table.fmt(formatter);
        }
        if let Some(database) = &self.database {
            write!(formatter, "{database}.")?;
        }
        write!(formatter, "{}.{}", self.schema, self.table)
    }
}

/// Items separated by commas.
pub fn listed<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// `1 row`, `2 rows`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
