//! The tables that a view reads, also in its conditions.

use std::collections::HashSet;

use super::parts::{Part, name_length, nested};
use crate::model::Name;
use crate::syntax::TablePath;
use crate::syntax::errors::is_reserved;
use crate::syntax::snapshot::parse_path;
use crate::syntax::snapshot::tokens::tokens;

/// `definition` is what follows the view's name.
pub fn tables_read(definition: &str) -> Vec<TablePath> {
    let parts = tokens(definition).and_then(|tokens| nested(definition, &tokens)).unwrap_or_default();
    let (mut paths, mut common) = (Vec::new(), HashSet::new());
    collect(&parts, false, &mut paths, &mut common);
    paths.retain(|path| path.schema.is_some() || !common.contains(&path.table.name));
    paths
}

/// Another engine leaves a name bare although T-SQL reserves it, as in `dwh.plan`.
fn path_text(parts: &[Part]) -> String {
    let spelled = |part: &Part| match part.token.text {
        word if parts.len() > 1 && is_reserved(word) => format!("[{word}]"),
        other => other.to_owned(),
    };
    parts.iter().map(spelled).collect()
}

/// `common` gets the names that `WITH` defines.
fn collect(parts: &[Part], mut is_table: bool, paths: &mut Vec<TablePath>, common: &mut HashSet<Name>) {
    let mut is_in_from = is_table;
    for (at, part) in parts.iter().enumerate() {
        let rest = &parts[at + 1..];
        if part.is_group() {
            collect(&part.inner, is_table, paths, common);
        } else if part.is_any(&["SELECT", "VALUES", "WHERE", "GROUP", "HAVING", "ORDER"]) {
            is_in_from = false;
        } else if is_table {
            paths.extend(parse_path(&path_text(&parts[at..at + name_length(&parts[at..])])));
        } else if rest.windows(2).take(2).any(|pair| pair[0].is("AS") && pair[1].is_group())
            && parts[..at].last().is_some_and(|before| before.is_any(&["WITH", ","]))
        {
            common.extend(part.token.name());
        }
        let starts_from = part.is("FROM") && !parts[..at].last().is_some_and(|before| before.is("DISTINCT"));
        is_in_from |= starts_from;
        is_table = starts_from || part.is_any(&["JOIN", "APPLY"]) || is_in_from && part.is(",");
    }
}
