//! What a load's rustdoc gains: its target's columns and its SQL.

use std::fmt::Write;

use crate::dialect::printed;
use crate::model::{CompiledLoad, Output};

pub fn describe_load(load: &CompiledLoad) -> String {
    let target = load.target();
    let audit = load.outputs.iter().find_map(Output::maintained).map(|table| table.audit_columns()).unwrap_or_default();
    let mut text =
        format!("\n# Target\n\n{} with the strategy `{}`:\n\n", escaped(&target.table.name.to_string()), load.strategy);
    text += "| Column | Type | Nullable | Role |\n|---|---|---|---|\n";
    for column in &target.table.columns {
        let role = if target.surrogate.as_ref() == Some(&column.name) {
            "surrogate"
        } else if target.key.contains(&column.name) {
            "key"
        } else if audit.contains(&&column.name) {
            "audit"
        } else {
            ""
        };
        let nullable = if column.nullable { "yes" } else { "no" };
        let _ = writeln!(text, "| {} | `{}` | {nullable} | {role} |", escaped(column.name.as_str()), column.ty);
    }
    for program in load.programs.iter() {
        let sql = printed(&program, &load.outputs, &[]);
        // No line of the SQL starts with a backtick, since names and strings hold no line breaks.
        let _ = write!(text, "\n# SQL for {}\n\n```sql{sql}```\n", program.engine);
    }
    text
}

/// A name as Markdown that shows it unchanged.
fn escaped(name: &str) -> String {
    name.chars().flat_map(|c| c.is_ascii_punctuation().then_some('\\').into_iter().chain([c])).collect()
}
