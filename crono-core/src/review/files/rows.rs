//! Whether the query that stores new files gives the same table however the files fall into runs.

use super::{Feed, Write};
use crate::check::Tables;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Allowance, SecondReading};
use crate::review::Objections;
use crate::review::origin::{Origin, Partial};
use crate::review::rows::{Cause, Hiding, Keeper, Selection, Shared};
use crate::review::walk::Findings;
use crate::review::watermarks::accumulates;
use crate::typed::Outline;

const BY_FILE: &str = "group by the table's `file_column` too, or store the rows and combine them in a later load";

/// Returns what it would do to the statement's table to read a file again.
pub fn review(
    feed: Feed,
    write: &Write,
    findings: &Findings,
    tables: Tables,
    objections: &mut Objections,
) -> Result<SecondReading, Diagnostic> {
    let (selection, keeper) = (&findings.rows.selection, Keeper::Files(feed.table.clone()));
    let files = selection.new_files().find(|hiding| hiding.keeper == keeper).ok_or_else(|| {
        Diagnostic::error(feed.span, "these files are only looked up, and a later run would not find their rows")
            .help("put this table first in `FROM`, or remove `NEW FILES`")
    })?;
    let has_key = write.outline.is_some_and(|it| it.key().next().is_some() || !it.group.is_empty());
    let updates = write.outline.is_some_and(|outline| !outline.strategy.is_incremental());
    let repeats = !has_key || updates && findings.rows.columns.iter().any(accumulates);

    let merged = (!has_key && files.tested != files.operands).then(|| {
        let message = "this load makes one row of several that are alike, and only does so among the files of one run";
        Diagnostic::error(feed.span, message).help("give it a `#` key, or select the table's `file_column` too")
    });
    let split = write.outline.and_then(|outline| split_groups(outline, files, findings, tables));
    if let Some(error) = partial_value(findings).or(split).or(merged) {
        objections.raise(Allowance::Partial, error);
    }
    if let Some(error) = lost_rows(selection) {
        objections.raise(Allowance::Gaps, error);
    }
    if repeats && !selection.excludes_loaded {
        let message = "beside the new files, this load reads rows that each run would add again";
        let error = Diagnostic::error(write.span, message).help("give those rows a load of their own");
        objections.raise(Allowance::Repeats, error);
    }
    Ok(if repeats { SecondReading::Repeats } else { SecondReading::Harmless })
}

fn partial_value(findings: &Findings) -> Option<Diagnostic> {
    if let Some(span) = findings.partial_choice {
        let message = "this picks among the rows of several files, and `NEW FILES` hides some of them";
        let help = "keep the latest row of each key with `SEQUENCE BY`, or pick the rows in a later load";
        return Some(Diagnostic::error(span, message).help(help));
    }
    Some(match findings.rows.columns.iter().find_map(|origin| origin.traits.partial)? {
        (Partial::Missing, span) => {
            Diagnostic::error(span, "a value would be lost wherever its row is in a file that is not new")
                .help("load those files into a table of their own, and look the value up there")
        }
        (Partial::Latest | Partial::Additive | Partial::Extreme | Partial::Combined, span) => {
            Diagnostic::error(span, "this is computed across files, and `NEW FILES` hides some of them").help(BY_FILE)
        }
    })
}

/// A load that replaces groups would delete the rows that older files gave a group.
fn split_groups(outline: &Outline, files: &Hiding, findings: &Findings, tables: Tables) -> Option<Diagnostic> {
    let columns = outline.columns.iter().zip(&findings.rows.columns);
    let in_group = columns.filter(|(output, _)| outline.group.iter().any(|it| it.name == output.column.name));
    let group: Vec<Origin> = in_group.map(|(_, origin)| origin.clone()).collect();
    (!group.is_empty() && !Shared::of_groups(&group, &findings.equalities, tables).decides(files)).then(|| {
        Diagnostic::error(Span::default(), "a group can have rows in older files, which this load would delete")
            .help(BY_FILE)
    })
}

/// A condition that may hold on a later run drops a row for good, since its file is then no longer new.
fn lost_rows(selection: &Selection) -> Option<Diagnostic> {
    let error = |span, culprit: &str, help: &str| {
        Diagnostic::error(span, format!("{culprit} drops rows of a new file, which is never read again")).help(help)
    };
    let late = |span| {
        let help = "keep every row, as `LEFT JOIN` does, or write `CHECK SNOWFLAKE`, which refuses a row with no match";
        error(span, "a test that depends on another table or on the clock", help)
    };
    let hidden = selection.hidings.iter().find_map(|hiding| match (hiding.cause, &hiding.keeper) {
        (Cause::Target, _) | (_, Keeper::Files(_)) => None,
        (Cause::Parameter, _) => {
            Some(error(hiding.span, "a parameter", "store every row, and pick among them in a later load"))
        }
        (Cause::Watermark, _) => {
            Some(error(hiding.span, "a comparison with other rows", "remove it, since `NEW FILES` reads each row once"))
        }
        (Cause::Time, _) => Some(late(hiding.span)),
    });
    hidden.or_else(|| selection.matches.first().map(|required| late(required.span)))
}
