//! What Iceberg keeps about a table besides its columns, such as its location and its partitioning.

use crono_core::dialect::trino::words::Words;
use crono_core::model::{Name, TableName};

use super::{Connection, SQL};
use crate::Error;
use crate::driver::cell;

/// Each of these is a list of texts, such as `bucket(id, 4)` or `day DESC`, that name one column each.
const OF_COLUMNS: [&str; 2] = ["partitioning", "sorted_by"];

/// This is the list after the `WITH` of the table's definition.
pub struct Properties(String);

fn unquoted(constant: Words) -> String {
    constant.text().trim_matches('\'').replace("''", "'")
}

fn column_of(entry: Words) -> Option<Name> {
    let (name, rest) = entry.name()?;
    rest.group().map_or(Some(name), |(arguments, _)| Some(arguments.name()?.0))
}

impl Properties {
    fn value(&self, property: &str) -> Option<Words<'_>> {
        Words::of(&self.0).split(",").into_iter().find_map(|it| it.after(property)?.after("="))
    }

    pub fn location(&self) -> Option<String> {
        self.value("location").map(unquoted)
    }

    /// Returns the property that lays the table's rows out by this column.
    pub fn relying_on(&self, column: &Name) -> Option<&'static str> {
        OF_COLUMNS.into_iter().find(|property| {
            let list = self.value(property).and_then(|value| value.text().strip_prefix("ARRAY[")?.strip_suffix(']'));
            let mut entries = Words::of(list.unwrap_or_default()).split(",").into_iter().map(unquoted);
            entries.any(|entry| column_of(Words::of(&entry)).as_ref() == Some(column))
        })
    }

    pub fn clause(&self) -> String {
        format!("WITH ({})", self.0)
    }
}

impl Connection {
    pub async fn properties(&mut self, table: &TableName) -> Result<Properties, Error> {
        let shown = self.rows(&format!("SHOW CREATE TABLE {}", SQL.table(table))).await?;
        cell(&shown, 0, |definition| {
            let (list, _) = Words::of(definition.text()?).around("WITH").1?.group()?;
            Some(Properties(list.text().to_owned()))
        })
    }
}
