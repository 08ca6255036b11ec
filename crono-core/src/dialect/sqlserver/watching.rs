//! Noticing other writers on SQL Server, by a trigger. `TRUNCATE` and a bulk insert run none, so the rows are counted too.

use super::schema::object_name;
use super::{SQL_SERVER as SQL, SqlServer};
use crate::dialect::{Watching, union_of, watch_name};
use crate::model::{Column, Length, SqlType, TableName};

fn text(text: &str) -> String {
    SQL.text(text, SqlType::NVarChar(Length::Of(4000)))
}

fn trigger(table: &TableName, watched: &TableName) -> TableName {
    TableName { table: object_name("crono_watch", table, &[], Some(watched)), ..table.clone() }
}

impl Watching for SqlServer {
    fn existence(&self, table: &TableName) -> String {
        format!("SELECT 1 WHERE OBJECT_ID({}) IS NOT NULL;", text(&SQL.table(table)))
    }

    fn standing(&self, tables: &[&TableName], watched: &TableName) -> String {
        union_of(tables, |position, table| {
            let id = format!("OBJECT_ID({})", text(&SQL.table(table)));
            format!(
                "SELECT {position}, CASE WHEN t.is_memory_optimized = 0
    AND NOT EXISTS (SELECT 1 FROM sys.triggers WHERE parent_id = {id} AND name NOT LIKE N'crono[_]watch[_]%')
    AND NOT EXISTS (
        SELECT 1 FROM sys.foreign_keys WHERE parent_object_id = {id} AND referenced_object_id = {id}
            AND (update_referential_action <> 0 OR delete_referential_action <> 0)
    ) THEN 1 ELSE 0 END,
    CASE WHEN g.is_disabled = 0 THEN 1 ELSE 0 END,
    CONCAT(t.object_id, N' ', t.max_column_id_used, N' ', g.object_id, N' ', CONVERT(nvarchar(30), g.modify_date, 121))
FROM sys.tables AS t
LEFT JOIN sys.triggers AS g ON g.parent_id = {id} AND LOWER(g.name) = LOWER({})
WHERE t.object_id = {id}",
                text(trigger(table, watched).table.as_str()),
            )
        })
    }

    fn count_writes(&self, table: &TableName, watched: &TableName) -> Vec<String> {
        let creation = format!(
            "CREATE TRIGGER {} ON {} AFTER INSERT, UPDATE, DELETE AS\nSET NOCOUNT ON;\n\
             UPDATE {} SET other_writes = other_writes + 1 WHERE table_name = {};",
            SQL.table(&trigger(table, watched)),
            SQL.table(table),
            SQL.table(watched),
            text(&watch_name(table)),
        );
        [self.stop_counting(table, watched), vec![creation]].concat()
    }

    fn stop_counting(&self, table: &TableName, watched: &TableName) -> Vec<String> {
        vec![SQL.drop_if_exists("TRIGGER", &trigger(table, watched))]
    }

    fn drop_counting(&self, _: &TableName) -> Vec<String> {
        Vec::new()
    }

    fn misses_writes(&self) -> bool {
        true
    }

    fn sum_of_hashes(&self, _: &[Column]) -> Option<String> {
        None
    }
}
