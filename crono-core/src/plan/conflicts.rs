//! The ways in which a load does not fit what is known of its target.

use crate::check::{KnownTarget, Tables};
use crate::diagnostic::Diagnostic;
use crate::model::{Index, IndexKind, Name, Table, listed};
use crate::strategy::Reads;
use crate::typed::Outline;

pub fn with_earlier_loads(outline: &Outline, earlier: &KnownTarget) -> Vec<Diagnostic> {
    let KnownTarget { target, defined_by, is_complete, .. } = earlier;
    let name = &outline.target;
    let mut errors = Vec::new();
    if target.keeps_history != outline.keeps_history {
        let message = format!("`{name}` is also loaded by `{defined_by}`, and only one of the two keeps history");
        errors.push(
            Diagnostic::error(outline.verb_span, message).help("use `HISTORY` in every load of a table, or in none"),
        );
    } else if target.keeps_history && target.validity.dates != outline.validity.dates {
        let message =
            format!("`{name}` is also loaded by `{defined_by}`, and only one of the two dates its versions by events");
        errors.push(Diagnostic::error(outline.verb_span, message).help("join the two sources in one load"));
    } else if target.keeps_history && target.validity != outline.validity {
        let message = format!("`{defined_by}` gives `{name}` other periods");
        let help = "write `PERIOD`, `OPEN END` and `CURRENT FLAG` in the table's first load";
        errors.push(Diagnostic::error(outline.verb_span, message).help(help));
    }
    if let Some((_, span)) = outline.member.filter(|(surrogate, _)| target.member != Some(*surrogate)) {
        let message = format!("`{defined_by}` loads `{name}` first, and does not know this member");
        errors.push(Diagnostic::error(span, message).help("write `UNKNOWN MEMBER` in the table's first load"));
    }
    let key = Index { kind: IndexKind::Unique, columns: outline.table_key() };
    let both_known = *is_complete && outline.is_complete && !key.columns.is_empty() && !target.key.is_empty();
    if both_known && !key.is_on(&target.key) {
        let message = format!(
            "this load's key is ({}), but `{defined_by}` gives `{name}` the key ({})",
            listed(&key.columns),
            listed(&target.key)
        );
        errors.push(Diagnostic::error(outline.target_span, message).help("mark the same columns with `#` in both"));
    }
    if let (Some(written), Some(known)) = (&outline.surrogate, &target.surrogate)
        && written.name != *known
    {
        let message = format!("`{defined_by}` gives `{name}` the surrogate `{known}`");
        errors.push(Diagnostic::error(written.span, message).help("use that name, or leave the surrogate out here"));
    }
    errors
}

/// An unknown member needs a surrogate, and a placeholder needs a table with a key.
pub fn unready_dimension(outline: &Outline, tables: Tables) -> Option<Diagnostic> {
    let (name, table) = (&outline.target, tables.get(&outline.target));
    if let Some((_, span)) = outline.member.filter(|_| outline.surrogate.is_none()) {
        let error = Diagnostic::error(span, "an unknown member is known by its surrogate, and this load names none");
        return Some(error.help(format!("write one after the table, as in `{name}(Sid)`")));
    }
    // Any other table may keep its versions in a way that only its own load knows.
    let start = outline.keeps_history.then(|| outline.validity.from.clone());
    let key = Index { kind: IndexKind::Unique, columns: outline.table_key().into_iter().chain(start).collect() };
    let is_known = tables.known_target(name).is_some() || table.is_some_and(|table| table.has_index(&key));
    (outline.strategy.reads == Reads::Mentions && outline.is_complete && !is_known).then(|| {
        Diagnostic::error(
            outline.target_span,
            format!("no earlier load defines `{name}`, and the snapshot does not give it this key"),
        )
        .help("put this after the load that fills the table, or add the table and its unique key to the snapshot")
    })
}

/// For loads that cannot add the columns that `known` lacks.
pub fn missing_columns(outline: &Outline, known: &Table, audit_columns: &[&Name]) -> Vec<Diagnostic> {
    let help = match (outline.strategy.only_deletes(), outline.no_alter) {
        (true, _) => "`DELETE` matches columns by name: give this the alias of the column that it must match",
        (_, Some(_)) => "`NO_ALTER` adds no column: add it to the table and to the snapshot, or leave it out",
        (_, None) => return Vec::new(),
    };
    let missing = outline.columns.iter().filter(|output| known.column(&output.column.name).is_none());
    let mut errors: Vec<Diagnostic> = missing
        .map(|output| {
            Diagnostic::error(output.span, format!("`{}` has no column `{}`", known.name, output.column.name))
                .help(help)
                .suggest(output.column.name.as_str(), known.columns.iter().map(|column| column.name.as_str()))
        })
        .collect();
    if let Some((span, name)) = outline.no_alter.zip(audit_columns.iter().find(|name| known.column(name).is_none())) {
        let message = format!("`{}` has no audit column `{name}`, and `NO_ALTER` cannot add it", known.name);
        errors.push(Diagnostic::error(span, message).help("write `NO_AUDIT` too, or add the column to the table"));
    }
    errors
}

pub fn unfilled_column(outline: &Outline, table: &Table, audit_columns: &[&Name]) -> Option<Diagnostic> {
    let is_filled =
        |name: &Name| audit_columns.contains(&name) || outline.columns.iter().any(|output| output.column.name == *name);
    let column = table.columns.iter().find(|column| column.is_required() && !is_filled(&column.name))?;
    (outline.is_complete && outline.strategy.inserts()).then(|| {
        let message = format!("`{}.{}` is `NOT NULL`, and this load does not fill it", table.name, column.name);
        Diagnostic::error(outline.target_span, message)
            .help("add it to the select list, or make it nullable or give it a default")
    })
}
