//! A bulk insert into a work table.
//!
//! tiberius writes some types wrongly for some sizes or collations, so these go through a table of
//! types that hold the same values.

use super::SQL_SERVER as SQL;
use crate::model::{Column, Family, Length, Name, SqlType};

const LANDING: &str = "#crono_bulk";

pub struct BulkInsert {
    /// Where the rows are sent.
    pub table: String,
    pub columns: Vec<Column>,
    pub before: Option<String>,
    pub after: Option<String>,
}

pub fn bulk_insert(work_table: &str, columns: &[Column]) -> BulkInsert {
    if columns.iter().all(|column| column.ty == sent_as(column.ty) && column.name.is_plain()) {
        return BulkInsert { table: work_table.to_owned(), columns: columns.to_vec(), before: None, after: None };
    }
    // Text that is not Unicode takes the code page of the collation that it is converted from.
    let landed = |(number, column): (usize, &Column)| Column {
        name: Name::new(format!("column_{number}")),
        ty: sent_as(column.ty),
        ..column.clone()
    };
    let landed: Vec<Column> = (1..).zip(columns).map(landed).collect();
    let [names, values] = [columns, &landed].map(|columns| SQL.names(columns.iter().map(|column| &column.name)));
    BulkInsert {
        table: LANDING.to_owned(),
        before: Some(SQL.create_work_table(LANDING, &landed)),
        after: Some(format!(
            "INSERT INTO {work_table} ({names})\nSELECT {values}\nFROM {LANDING};\nDROP TABLE {LANDING};"
        )),
        columns: landed,
    }
}

fn sent_as(ty: SqlType) -> SqlType {
    match (ty, ty.family(), ty.length()) {
        (_, Family::Text, Some(length @ Length::Of(..=2000))) => SqlType::NVarChar(length),
        (_, Family::Text | Family::Xml, _) => SqlType::LONG_TEXT,
        // Babelfish misreads the short form in which tiberius sends a decimal, and the sign of a `smallmoney`.
        (_, Family::Decimal | Family::Money, _) => SqlType::NVarChar(Length::Of(41)),
        (SqlType::Image, ..) => SqlType::VarBinary(Length::Max),
        (SqlType::Time(_), ..) => SqlType::Time(7),
        (SqlType::SmallDateTime, ..) => SqlType::DateTime2(0),
        (SqlType::DateTimeOffset(_), ..) => SqlType::DateTimeOffset(7),
        _ => ty,
    }
}
