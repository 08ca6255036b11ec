//! `UPDATE` and `DELETE` where the target cannot stand among the joins. They become a query `s` that
//! points at its rows.

use crate::dialect::writer::Affected;
use crate::dialect::{Dialect, all_of, indented, lines, where_clause};
use crate::model::Name;

/// How `s` points at a row of `t`.
pub struct Pointer {
    pub select: &'static str,
    pub items: Vec<String>,
    pub same_row: Vec<String>,
}

pub fn update(sql: &dyn Dialect, rows: &Affected, settings: &[(&Name, Option<String>)], pointer: Pointer) -> String {
    let Affected { table, alias, .. } = rows;
    let mut computed = Vec::new();
    let settings = lines(settings.iter().map(|(column, value)| {
        let value = match value {
            None => "DEFAULT".to_owned(),
            Some(value) if rows.is_joined => {
                computed.push(format!("{value} AS value_{}", computed.len() + 1));
                format!("s.value_{}", computed.len())
            }
            Some(value) => value.clone(),
        };
        format!("{} = {value}", sql.quote(column))
    }));
    match rows.is_joined {
        true => format!("UPDATE {table} AS t SET\n{settings}\nFROM {}", picked(rows, pointer, computed)),
        false => format!("UPDATE {table} AS {alias} SET\n{settings}{}", where_clause(&rows.conditions)),
    }
}

pub fn delete(rows: &Affected, pointer: Pointer) -> String {
    match rows.is_joined {
        true => format!("DELETE FROM {} AS t\nUSING {}", rows.table, picked(rows, pointer, Vec::new())),
        false => format!("DELETE FROM {} AS {}{}", rows.table, rows.alias, where_clause(&rows.conditions)),
    }
}

fn picked(rows: &Affected, Pointer { select, items, same_row }: Pointer, computed: Vec<String>) -> String {
    let (items, from) = (lines(items.into_iter().chain(computed)), rows.from.as_deref().unwrap_or_default());
    let query = format!("{select}\n{items}\nFROM {from}{}", where_clause(&rows.conditions));
    format!("(\n{}\n) AS s\nWHERE {}", indented(&query), all_of(&same_row))
}
