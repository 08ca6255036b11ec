//! The tables that an engine computes from arguments.

use super::Value;
use crate::model::{Column, Name, TableName};

#[derive(Clone, Debug, PartialEq)]
pub struct TableCall {
    pub function: TableFunction,
    pub arguments: Vec<Value>,
    pub columns: Vec<Column>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TableFunction {
    /// Takes a text and its separator. A second column numbers the pieces.
    Split,
    /// Takes a count, and gives that many numbers from 0.
    Counting,
    /// Takes a document, and gives the members of the object or the array at this path.
    Members(JsonPath),
    /// Takes a document, and gives these columns of each element at the path, as text.
    Elements(JsonPath, Vec<JsonColumn>),
    Declared(TableName),
    /// Takes the period's times, and gives the versions of a temporal table.
    Versions(TableName, SystemPeriod),
}

#[derive(Clone, Debug, PartialEq)]
pub struct JsonPath {
    /// Each step after the `$` is `."name"` or `[position]`.
    pub steps: String,
    pub is_strict: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct JsonColumn {
    pub path: JsonPath,
    /// Whether it takes an object or an array, and not a single value.
    pub is_json: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SystemPeriod {
    All,
    AsOf,
    FromTo,
    Between,
    ContainedIn,
}

impl TableFunction {
    /// Returns the table or the function of the database that gives the rows.
    pub fn stored(&self) -> Option<&TableName> {
        match self {
            Self::Declared(name) | Self::Versions(name, _) => Some(name),
            Self::Split | Self::Counting | Self::Members(_) | Self::Elements(..) => None,
        }
    }

    /// Returns a name for the rows that no table has, since no table's keys hold for them.
    pub fn stand_in(&self) -> TableName {
        let own = self.stored().cloned().unwrap_or_else(|| TableName::new("", ""));
        TableName { table: Name::new(format!("{}()", own.table)), ..own }
    }
}

impl JsonPath {
    /// Reads a path of T-SQL. An error says what to write.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        const HELP: &str = "write names and positions after `$`, as in `$.order.lines[0].\"unit price\"`";
        let (mode, mut rest) = text.split_once('$').ok_or(HELP)?;
        let is_strict = mode.trim().eq_ignore_ascii_case("strict");
        if !is_strict && !mode.trim().is_empty() && !mode.trim().eq_ignore_ascii_case("lax") {
            return Err(HELP);
        }
        let mut steps = String::new();
        while let Some(step) = Some(rest.trim_start()).filter(|step| !step.is_empty()) {
            if let Some((position, after)) = step.strip_prefix('[').and_then(|step| step.split_once(']')) {
                steps += &format!("[{}]", position.trim().parse::<i32>().ok().filter(|&at| at >= 0).ok_or(HELP)?);
                rest = after;
                continue;
            }
            let step = step.strip_prefix('.').ok_or(HELP)?.trim_start();
            let (name, after) = match step.strip_prefix('"') {
                Some(quoted) => quoted.split_once('"').ok_or(HELP)?,
                None if step.starts_with(|c: char| c.is_ascii_digit()) => return Err(HELP),
                None => step.split_at(step.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(step.len())),
            };
            steps += &Self::member(name).ok_or(HELP)?.steps;
            rest = after;
        }
        Ok(Self { steps, is_strict })
    }

    /// Returns None for a name that not every engine can look up.
    pub fn member(name: &str) -> Option<Self> {
        let is_plain = !name.is_empty() && name != "*" && !name.contains(['"', '\\']);
        is_plain.then(|| Self { steps: format!(".\"{name}\""), is_strict: false })
    }

    pub fn root() -> Self {
        Self { steps: String::new(), is_strict: false }
    }

    pub fn in_t_sql(&self) -> String {
        format!("{}${}", if self.is_strict { "strict " } else { "" }, self.steps)
    }
}
