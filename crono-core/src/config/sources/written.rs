//! The keys under `[sources.NAME]` and `[sources.NAME.tables.TABLE]`, as they are written.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::config::Location;
use crate::model::{
    CsvSettings, DateOrder, DecimalMark, Escape, Header, Name, QuotedEmpty, Quotes, RowsEnd, checked_name,
};

/// A source and its tables share this type, as serde cannot refuse unknown keys in a flattened one.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Written {
    pub kind: Option<Kind>,
    pub schemas: Option<Vec<Location>>,
    pub truncate_seconds: Option<bool>,
    files: Option<String>,
    file_column: Option<String>,
    line_column: Option<String>,
    delimiter: Option<String>,
    encoding: Option<String>,
    header: Option<WrittenHeader>,
    first_row: Option<u64>,
    rows_end: Option<RowsEnd>,
    names_in_rows: Option<bool>,
    quotes: Option<Quotes>,
    escape: Option<Escape>,
    decimal: Option<DecimalMark>,
    date_order: Option<DateOrder>,
    two_digit_years_from: Option<u16>,
    null: Option<Vec<String>>,
    quoted_empty: Option<QuotedEmpty>,
    #[serde(default)]
    tables: BTreeMap<String, Written>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    SqlServer,
    Postgres,
    DuckDb,
    Csv,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "`header` is a line's number, or the columns' names in order, such as [\"Id\", \"Name\"]"
)]
enum WrittenHeader {
    Line(u64),
    Names(Vec<String>),
}

impl Written {
    /// Takes each setting that is not written here from `outer`.
    pub fn csv_settings(&self, outer: &CsvSettings) -> Result<CsvSettings, &'static str> {
        let delimiter = match self.delimiter.as_deref().map(str::as_bytes) {
            None => outer.delimiter,
            Some(&[byte]) if !byte.is_ascii_alphanumeric() && !b"\" \r\n\0".contains(&byte) => Some(byte),
            Some(_) => return Err("`delimiter` is one ASCII character between cells, such as \";\" or \"\\t\""),
        };
        let header = match &self.header {
            None => outer.header.clone(),
            Some(WrittenHeader::Line(line)) => Some(Header::Line(*line)),
            Some(WrittenHeader::Names(names)) => Some(Header::Names(names.clone())),
        };
        let column = |written: &Option<String>| written.clone().map(checked_name).transpose();
        let settings = CsvSettings {
            files: self.files.clone(),
            file_column: column(&self.file_column)?.or_else(|| outer.file_column.clone()),
            line_column: column(&self.line_column)?.or_else(|| outer.line_column.clone()),
            delimiter,
            encoding: self.encoding.clone().or_else(|| outer.encoding.clone()),
            header,
            first_row: self.first_row.or(outer.first_row),
            rows_end: self.rows_end.or(outer.rows_end),
            names_in_rows: self.names_in_rows.or(outer.names_in_rows),
            quotes: self.quotes.or(outer.quotes),
            escape: self.escape.or(outer.escape),
            decimal: self.decimal.or(outer.decimal),
            date_order: self.date_order.or(outer.date_order),
            two_digit_years_from: self.two_digit_years_from.or(outer.two_digit_years_from),
            null: self.null.clone().or_else(|| outer.null.clone()),
            quoted_empty: self.quoted_empty.or(outer.quoted_empty),
            ..CsvSettings::default()
        };
        check(&settings)?;
        Ok(CsvSettings { tables: self.table_settings(&settings)?, ..settings })
    }

    fn table_settings(&self, source: &CsvSettings) -> Result<Vec<(Name, CsvSettings)>, &'static str> {
        let mut tables: Vec<(Name, CsvSettings)> = Vec::new();
        for (name, table) in &self.tables {
            let Self { kind: None, schemas: None, truncate_seconds: None, .. } = table else {
                return Err("write `kind`, `schemas` and `truncate_seconds` under the source, and not under a table");
            };
            if !table.tables.is_empty() {
                return Err("a table has no `tables` of its own");
            }
            if tables.iter().any(|(other, _)| other.is(name)) {
                return Err("two names under `tables` differ only in case; keep one of them");
            }
            tables.push((Name::new(name), table.csv_settings(source)?));
        }
        Ok(tables)
    }
}

fn check(settings: &CsvSettings) -> Result<(), &'static str> {
    settings.files.as_deref().map_or(Ok(()), check_pattern)?;
    if settings.file_column.is_some() && settings.file_column == settings.line_column {
        return Err("`file_column` and `line_column` name two different columns");
    }
    let is_unknown = |label: &String| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).is_none();
    if settings.encoding.as_ref().is_some_and(is_unknown) {
        return Err("`encoding` is a name such as \"utf-8\", \"utf-16le\", \"windows-1252\" or \"shift_jis\"");
    }
    if settings.two_digit_years_from.is_some_and(|year| !(1000..=9900).contains(&year)) {
        return Err("`two_digit_years_from` is the first of a hundred years, such as 1950");
    }
    if settings.delimiter == Some(b'\\') && settings.escape == Some(Escape::Backslash) {
        return Err("a backslash cannot be both the `delimiter` and the `escape`");
    }
    match (&settings.header, settings.first_row) {
        (Some(Header::Line(0)), _) | (_, Some(0)) => Err("`header` and `first_row` count lines from 1"),
        (Some(Header::Line(line)), Some(first)) if first <= *line => Err("`first_row` is a line below the `header`"),
        (Some(Header::Names(names)), _) if names.iter().all(|name| name.trim().is_empty()) => {
            Err("name at least one column in `header`")
        }
        _ => Ok(()),
    }
}

fn check_pattern(pattern: &str) -> Result<(), &'static str> {
    if pattern.is_empty() || pattern.trim() != pattern || pattern.contains(char::is_control) {
        Err("`files` is a pattern such as \"sales_*.csv\", with no space around it and no control character")
    } else if pattern.contains(['/', '\\']) || pattern.contains("**") {
        Err("`files` matches names in the source's own folder; make another folder a source of its own")
    } else if pattern.contains(['[', ']', '{', '}']) {
        Err("the only wildcards in `files` are `*` and `?`; write `?` for a bracket in a name")
    } else if pattern.ends_with(['*', '?', '.']) {
        Err("end `files` as the names end, as in \"sales_*.csv\", so that it matches no file that is half written")
    } else {
        Ok(())
    }
}
