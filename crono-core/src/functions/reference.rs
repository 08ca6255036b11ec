//! The manual's page of functions, written from the table.

use chrono::NaiveDate;

use super::{DatePart, Function, Kind, Layout, Nulls, Returns, Style, TOPICS};
use crate::model::{Engine, listed};

const INTRODUCTION: &str = "\
# Functions

<!-- Written from crono-core/src/functions by `CRONO_UPDATE_DOCS=1 cargo test --test functions`. -->

You call a function as in T-SQL, such as `isnull(Color, 'none')` or `datediff(day, OrderDate, today())`. On every
engine, it gives the result that it gives on SQL Server. Its T-SQL runs on SQL Server 2016, unless its row below
says otherwise. If one of your configured engines cannot compute a call, that is a compile error.
[Expressions](expressions.md) describes the operators, the types and `OVER`.

A function that takes text converts other values to text. A function that takes a number widens `tinyint` and
`smallint` to `int`, `smallmoney` to `money`, and `real` to `float`.

In the tables, the column NULL says when the result can be NULL:

- *any*: if any argument is NULL.
- *all*: only if all the arguments are NULL.
- *also*: for other reasons too, even if no argument is NULL.
- *never*: the result always has a value.
";

/// The text of `docs/functions.md`.
pub fn reference() -> String {
    let mut page = INTRODUCTION.to_owned();
    for (topic, lists) in TOPICS {
        page += &format!("\n## {topic}\n\n| Function | Gives | Type | NULL |\n|---|---|---|---|\n");
        page.extend(lists.iter().copied().flatten().map(row));
    }
    page += "\n## Date parts\n\n| Part | Also written |\n|---|---|\n";
    for part in DatePart::ALL {
        page +=
            &format!("| `{}` | {} |\n", part.name, listed(part.abbreviations.iter().map(|short| format!("`{short}`"))));
    }
    page += "\n## Styles of `convert`\n\nFor `money`, 1 adds commas and 2 shows four decimals. For binary values, 1 is \
        hexadecimal after `0x`\nand 2 is hexadecimal alone. For dates and times:\n\n| Style | Example |\n|---|---|\n";
    page.extend(Style::DATES.iter().filter_map(example));
    page
}

fn row(function: &Function) -> String {
    let ty = match function.returns {
        Returns::Type(ty) => format!("`{ty}`"),
        Returns::Rule(wording, _) => wording.to_owned(),
    };
    let nulls = match function.nulls {
        Nulls::IfAny if *function.arguments.end() > 0 => "any",
        Nulls::Never | Nulls::IfAny => "never",
        Nulls::IfAll => "all",
        Nulls::Possible => "also",
    };
    // The checker rewrites these calls for an engine that has no form of its own.
    let is_rewritten = matches!(function.kind, Kind::Shorthand(_) | Kind::Percentile)
        || ["format", "json_value", "json_query", "switchoffset", "todatetimeoffset"].contains(&function.name);
    let lacks = |engine: &Engine| !is_rewritten && function.usual.on(*engine).is_none();
    let lacking = Engine::ALL.into_iter().filter(lacks);
    let names = lacking.map(|engine| engine.to_string()).reduce(|names, name| format!("{names} or {name}"));
    let absences = names.map(|names| format!(". Not on {names}")).unwrap_or_default();
    format!("| `{}` | {}{absences} | {ty} | {nulls} |\n", function.signature(), function.description)
}

fn example(style: &Style) -> Option<String> {
    let Layout::Date(layout) = &style.layout else { return None };
    let parts: Vec<&str> = [layout.date, layout.time].into_iter().filter(|part| !part.is_empty()).collect();
    let format = parts.join(layout.between) + &layout.fraction.map(|mark| format!("{mark}997")).unwrap_or_default();
    let instant = NaiveDate::from_ymd_opt(2026, 1, 31)?.and_hms_opt(23, 59, 58)?;
    Some(format!("| {} | `{}` |\n", style.number, instant.format(&format)))
}
