//! `LIKE`.

use crate::dialect::duckdb::DUCKDB as SQL;
use crate::dialect::writer::Like;
use crate::model::SqlType;

/// DuckDB's own `LIKE` knows no `[a-c]`, and counts trailing spaces where T-SQL's may not.
pub fn like(like: &Like) -> String {
    let (Like { value, pattern, .. }, not) = (like, if like.negated { "NOT " } else { "" });
    if like.is_standard() {
        return format!("{} {not}LIKE {}", value.operand(), pattern.operand());
    }
    let escape = SQL.text(&like.escape.map(String::from).unwrap_or_default(), SqlType::LONG_TEXT);
    format!(
        "{not}regexp_full_match({value}, crono_pattern({pattern}, {escape}){}, 's')",
        if like.is_unicode { "" } else { " || ' *'" }
    )
}
