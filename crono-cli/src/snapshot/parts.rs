//! The parts of a snapshot's file that describe sources. Each is written by itself, between two comments.

use std::ops::Range;

use crono_core::config::Config;
use crono_core::model::{Fill, Name, Table};
use crono_core::project::Project;

use super::objects::{Column, Kind, Object, Type};
use super::script;

fn first_line(source: &Name) -> String {
    format!("-- Source {source}: written by `crono snapshot --source {source}`.")
}

fn last_line(source: &Name) -> String {
    format!("-- End of source {source}.")
}

pub fn write(source: &Name, tables: &[Object]) -> String {
    let tables: String = tables.iter().map(|table| format!("\n{}\nGO\n", script::source_table(table))).collect();
    format!("{}\n{tables}\n{}\n", first_line(source), last_line(source))
}

pub fn find(text: &str, source: &Name) -> Option<Range<usize>> {
    let start = text.find(&first_line(source))?;
    let end = start + text[start..].find(&last_line(source))?;
    Some(start..text[end..].find('\n').map_or(text.len(), |length| end + length + 1))
}

/// A new part comes first, where no `USE` can move its tables.
pub fn replace(text: &str, source: &Name, part: &str) -> String {
    match find(text, source) {
        Some(place) => format!("{}{part}{}", &text[..place.start], &text[place.end..]),
        None if text.is_empty() => part.to_owned(),
        None => format!("{part}\n{text}"),
    }
}

/// What the warehouse's new snapshot takes over from the old: every table of a source, however it got there.
pub fn kept(config: &Config, old_text: &str, old: Option<&Project>) -> String {
    let part = |source: Name| {
        let tables = old.map(Project::tables_and_views).unwrap_or_default();
        let own = tables.into_iter().filter(|table| config.provider(&table.name).is_some_and(|it| it.name == source));
        let own: Vec<&Table> = own.collect();
        let written = find(old_text, &source).map(|place| old_text[place].replace("\r\n", "\n"));
        match written.filter(|part| part.matches("CREATE TABLE").count() >= own.len()) {
            None if own.is_empty() => None,
            None => Some(write(&source, &own.into_iter().map(object).collect::<Vec<_>>())),
            written => written,
        }
    };
    config.providers().filter_map(|(provider, _)| part(provider.name)).map(|part| part + "\n").collect()
}

pub fn object(table: &Table) -> Object {
    let column = |column: &crono_core::model::Column| Column {
        name: column.name.clone(),
        ty: if column.ty == crono_core::catalog::UNKNOWN {
            Type::Unknown("source", Name::new("unknown"))
        } else {
            Type::Known(column.ty)
        },
        alias: None,
        nullable: column.nullable,
        fill: Fill::Nothing,
        is_hidden: false,
        collation: column.collation.clone(),
    };
    Object {
        columns: table.columns.iter().map(column).collect(),
        keys: table.indexes.iter().filter(|index| index.is_key()).cloned().collect(),
        ..Object::new(table.name.clone(), Kind::Table)
    }
}
