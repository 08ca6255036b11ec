//! A `CATCH` block commits although the load's work is undone, so it must not remove the rows that this work had copied.

use std::collections::HashSet;

use crate::diagnostic::Diagnostic;
use crate::model::{Effect, TableName};
use crate::strategy::OnAbsent;
use crate::syntax::Course;
use crate::typed::{Body, Outline, Start, Statement, with_course};

pub fn review(body: &Body, outlines: &[Outline]) -> Vec<Diagnostic> {
    let (mut outlines, mut latest, mut errors) = (outlines.iter(), None::<&Start>, Vec::new());
    // The rows that a table had before the run are in no other table once the copy is undone.
    let (mut copied, mut emptied) = (HashSet::<&TableName>::new(), HashSet::new());
    for (statement, course) in with_course(&body.statements) {
        let (target, inserts, removes) = match statement {
            Statement::Start(start) => {
                latest = Some(start);
                continue;
            }
            Statement::Load(_) => {
                let Some(Outline { target, strategy, .. }) = outlines.next() else { continue };
                (target, strategy.inserts(), strategy.removes_rows() || strategy.on_deletion == OnAbsent::Delete)
            }
            Statement::Standard(standard) => {
                let (target, action) = (&standard.target.name, &standard.action);
                emptied.extend((standard.empties() && course == Course::Normal).then_some(target));
                (target, action.can(Effect::Insert), action.can(Effect::Delete))
            }
            _ => continue,
        };
        let Some(start) = latest else { continue };
        let read = start.tables.iter().filter(|table| inserts && *table != target && !table.is_temporary());
        if course == Course::Normal {
            copied.extend(read.filter(|table| !emptied.contains(table)));
            continue;
        }
        // The block may itself put the rows aside before it removes them.
        read.for_each(|table| _ = copied.remove(table));
        if removes && copied.contains(target) {
            let message = format!("this would remove rows of `{target}` after the load's copy of them has been undone");
            let help =
                "remove this, so that the next run finds them; or copy them to another table in this block first";
            errors.push(Diagnostic::error(start.span, message).help(help));
        }
    }
    errors
}
