//! `LIKE`.

use crate::dialect::postgres::POSTGRES as SQL;
use crate::dialect::writer::Like;
use crate::model::SqlType;

/// PostgreSQL's own `LIKE` knows no `[a-c]`, escapes with a backslash, counts trailing spaces where
/// T-SQL's may not, and refuses a collation that ignores case.
pub fn like(like: &Like) -> String {
    let Like { value, pattern, .. } = like;
    let not = if like.negated { "NOT " } else { "" };
    let is_plain = |text: &str| !text.contains(['[', '\\']) && (like.is_unicode || text.ends_with('%'));
    if like.escape.is_none() && like.pattern_text.is_some_and(is_plain) {
        return format!("{} COLLATE \"C\" {not}LIKE {}", value.operand(), pattern.operand());
    }
    let escape = SQL.text(&like.escape.map(String::from).unwrap_or_default(), SqlType::LONG_TEXT);
    format!("{not}pg_temp.crono_like({value}, {pattern}, {escape}, '{}')", if like.is_unicode { "" } else { " *" })
}
