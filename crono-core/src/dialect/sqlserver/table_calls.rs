//! Table-valued functions in T-SQL.

use super::SQL_SERVER as SQL;
use crate::dialect::{indented, lines};
use crate::model::{Column, Length, SqlType, listed};
use crate::typed::{JsonColumn, JsonPath, SystemPeriod, TableCall, TableFunction};

pub fn table_call(TableCall { function, columns, .. }: &TableCall, arguments: &[String]) -> String {
    let all = arguments.join(", ");
    match function {
        TableFunction::Split => format!("STRING_SPLIT({all}{})", if columns.len() > 1 { ", 1" } else { "" }),
        TableFunction::Counting => counting(&all),
        TableFunction::Members(path) => open_json(&all, path),
        TableFunction::Elements(path, listed) => {
            let column = |(JsonColumn { path, is_json }, column): (&JsonColumn, &Column)| {
                format!(
                    "{} {} {}{}",
                    SQL.quote(&column.name),
                    column.ty,
                    text(path),
                    if *is_json { " AS JSON" } else { "" }
                )
            };
            format!("{} WITH (\n{}\n)", open_json(&all, path), lines(listed.iter().zip(columns).map(column)))
        }
        TableFunction::Declared(name) => format!("{}({all})", SQL.table(name)),
        TableFunction::Versions(table, period) => {
            let period = match period {
                SystemPeriod::All => "ALL".to_owned(),
                SystemPeriod::AsOf => format!("AS OF {all}"),
                SystemPeriod::FromTo => format!("FROM {}", arguments.join(" TO ")),
                SystemPeriod::Between => format!("BETWEEN {}", arguments.join(" AND ")),
                SystemPeriod::ContainedIn => format!("CONTAINED IN ({all})"),
            };
            format!("{} FOR SYSTEM_TIME {period}", SQL.table(table))
        }
    }
}

/// Twelve joins of ten rows give a million million rows, and SQL Server reads only as many as `TOP` takes.
fn counting(count: &str) -> String {
    let ten = |number: u8| {
        format!("(VALUES {}) AS crono_ten_{number} (digit)", listed((0..10).map(|digit| format!("({digit})"))))
    };
    let rows = (1..=12).map(ten).collect::<Vec<_>>().join("\nCROSS JOIN ");
    format!(
        "(\n{}\n)",
        indented(&format!(
            "SELECT TOP ({count}) ROW_NUMBER() OVER (ORDER BY (SELECT NULL)) - 1 AS [value]\nFROM {rows}"
        ))
    )
}

fn open_json(document: &str, path: &JsonPath) -> String {
    if path.steps.is_empty() {
        format!("OPENJSON({document})")
    } else {
        format!("OPENJSON({document}, {})", text(path))
    }
}

fn text(path: &JsonPath) -> String {
    let path = path.in_t_sql();
    SQL.text(&path, if path.is_ascii() { SqlType::VarChar(Length::Max) } else { SqlType::LONG_TEXT })
}
