//! Whether a load can run as if its watermarks were empty, over a target that has its rows.

use super::{Rereading, accumulates};
use crate::model::Name;
use crate::review::Subject;
use crate::review::rows::Keeper;
use crate::typed::Refresh;

/// `columns` are those of the load's own watermarks, and `switch` is a name that no variable has. An error says why it cannot.
pub fn refresh(subject: &Subject, columns: &[Name], switch: Name) -> Result<Refresh, &'static str> {
    let (findings, outline) = (subject.findings, subject.outline);
    if findings.rows.selection.watermarks().any(|hiding| hiding.keeper == Keeper::Elsewhere) {
        return Err("its watermark is kept in another table");
    }
    if findings.has_viewed_watermark {
        return Err("its watermark is taken in a view");
    }
    if findings.rows.selection.has_anti_join_to_target() {
        return Err("its query leaves out the rows that its target has");
    }
    if columns.is_empty() {
        return Ok(Refresh::AsItIs);
    }
    let has_own_values = findings.rows.columns.iter().all(|it| it.traits.partial.is_none() && it.traits.mark.is_none());
    let is_loaded = |name: &Name| outline.has_value_for(name);
    let obstacle = match subject.rereading() {
        _ if findings.batch.is_some() => "it reads only the next few rows in each run",
        _ if findings.rows.columns.iter().any(accumulates) => "it adds to what its target holds",
        _ if !has_own_values || findings.partial_choice.is_some() => "its values depend on which rows one run reads",
        Rereading::Harmless if subject.is_widened() => return Ok(Refresh::AsItIs),
        Rereading::Harmless | Rereading::Repeats if subject.acts_on_absent().is_some() => {
            return Ok(Refresh::Switched(switch));
        }
        Rereading::Repeats if columns.iter().all(is_loaded) => return Ok(Refresh::ByCursor(switch)),
        Rereading::Repeats => "it has no key, and does not fill the column of its watermark",
        _ => "its values depend on what its target holds",
    };
    Err(obstacle)
}
