//! What a load's rustdoc gains: its targets' columns and its SQL.

use std::fmt::Write;

use crate::dialect::printed;
use crate::model::{CompiledLoad, Target};

pub fn describe_load(load: &CompiledLoad) -> String {
    let targets = load.targets();
    let mut text = match targets.len() {
        0 => String::new(),
        1 => "\n# Target\n".to_owned(),
        _ => "\n# Targets\n".to_owned(),
    };
    text.extend(targets.into_iter().map(|target| describe_target(load, target)));
    for program in load.programs.iter() {
        let sql = printed(&program, &load.outputs, &[]);
        // No line of the SQL starts with a backtick, since names and strings hold no line breaks.
        let _ = write!(text, "\n# SQL for {}\n\n```sql{sql}```\n", program.engine);
    }
    text
}

fn describe_target(load: &CompiledLoad, target: &Target) -> String {
    let name = &target.table.name;
    let audit: Vec<_> = load.maintained(name).flat_map(|table| table.audit_columns()).collect();
    let strategy = load.strategy_for(name).map(|verb| format!(" with the strategy `{verb}`")).unwrap_or_default();
    let mut text = format!("\n{}{strategy}:\n\n", escaped(&name.to_string()));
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
    text
}

/// A name as Markdown that shows it unchanged.
fn escaped(name: &str) -> String {
    name.chars().flat_map(|c| c.is_ascii_punctuation().then_some('\\').into_iter().chain([c])).collect()
}
