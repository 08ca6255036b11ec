//! What a load's syntax alone says of its place in the pipeline.

use crate::compile::Tree;
use crate::limits::on_large_stack;
use crate::strategy::Strategy;
use crate::syntax::standard::{Action, BranchAction};
use crate::syntax::{
    Body, Course, Declaration, Identifier, Load, StatementKind, TablePath, TableSource, Uses, parse_uses,
};

pub struct ParsedLoad {
    /// The load writes these tables, with an entry for each statement.
    pub outputs: Vec<(TablePath, Role)>,
    pub sources: Vec<TablePath>,
    /// `AFTER` names these loads.
    pub after: Vec<Identifier>,
    /// In a file, these are the parameters.
    pub declarations: Vec<Declaration>,
    pub tree: Tree,
}

/// What a load does for a table that it writes.
#[derive(Clone, Copy, Default)]
pub struct Role {
    /// This is false for a standard statement.
    pub defines: bool,
    pub inserts: bool,
    pub names_surrogate: bool,
    /// The load marks or closes absent keys, as `SOFT DELETE` and `CLOSE ABSENT` do.
    pub marks_absent: bool,
    /// This is None for a load that inserts.
    pub change: Option<RowChange>,
    /// The load is for other tables, and only notes a row or a few in this one, as in a log that many loads share.
    pub is_note: bool,
}

/// What a load that inserts nothing does to the rows of its target.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RowChange {
    Updates,
    Removes,
    Empties,
}

impl ParsedLoad {
    /// Returns None if not even the load's target can be read.
    pub fn of(text: &str) -> Option<Self> {
        let read = || {
            let Uses { body, is_whole, sources } = parse_uses(text)?;
            let (outputs, after, declarations) = (outputs(&body), body.after.clone(), body.open_declarations());
            let tree = if is_whole { Tree::Parsed(Box::new(body)) } else { Tree::Unparsed };
            Some(Self { outputs, sources, after, declarations, tree })
        };
        on_large_stack("this function", read).ok()?
    }
}

impl Drop for ParsedLoad {
    fn drop(&mut self) {
        self.tree.discard();
    }
}

fn outputs(body: &Body) -> Vec<(TablePath, Role)> {
    let mut outputs = Vec::new();
    for (statement, course) in body.all_statements() {
        let mut add = |path: &TablePath, role: Role| {
            let role = Role { is_note: role.is_note || course == Course::Recovery, ..role };
            outputs.extend((!path.is_temporary()).then(|| (path.clone(), role)));
        };
        if let StatementKind::Load(load) = &statement.kind {
            add(&load.target, Role::of_load(load));
        }
        for standard in statement.standards() {
            let change = RowChange::of(&standard.action)
                .map(|it| if standard.limit.is_some() { it.min(RowChange::Removes) } else { it });
            add(
                standard.table(),
                Role { inserts: change.is_none(), change, is_note: standard.is_note(), ..Role::default() },
            );
            if let Some((table, _)) = standard.output.as_ref().and_then(|output| output.into.as_ref()) {
                add(table, Role { inserts: true, ..Role::default() });
            }
        }
    }
    if outputs.iter().all(|(_, role)| role.is_note) {
        outputs.iter_mut().for_each(|(_, role)| role.is_note = false);
    }
    outputs
}

impl Role {
    fn of_load(load: &Load) -> Self {
        // The order of loads does not depend on whether a reload has a key.
        let strategy = Strategy::of(load, true);
        let change = if strategy.only_deletes() { RowChange::Removes } else { RowChange::Updates };
        Self {
            defines: true,
            inserts: strategy.inserts(),
            names_surrogate: load.surrogate.is_some(),
            marks_absent: strategy.marks_absent(),
            change: (!strategy.inserts()).then_some(change),
            is_note: load.query.is_summary() && strategy.is_incremental(),
        }
    }

    /// Returns what two statements of one body do for a table together.
    pub fn and(self, other: Self) -> Self {
        let inserts = self.inserts || other.inserts;
        Self {
            defines: self.defines || other.defines,
            inserts,
            names_surrogate: self.names_surrogate || other.names_surrogate,
            marks_absent: self.marks_absent || other.marks_absent,
            change: self.change.max(other.change).filter(|_| !inserts),
            is_note: self.is_note && other.is_note,
        }
    }
}

impl RowChange {
    fn of(action: &Action) -> Option<Self> {
        match action {
            Action::InsertRows(_) | Action::InsertQuery(..) => None,
            Action::Merge { branches, .. } => {
                let has = |test: fn(&BranchAction) -> bool| branches.iter().any(|branch| test(&branch.action));
                let change = if has(|it| matches!(it, BranchAction::Delete)) { Self::Removes } else { Self::Updates };
                (!has(|it| matches!(it, BranchAction::Insert(_)))).then_some(change)
            }
            Action::Change { assignments, .. } if !assignments.is_empty() => Some(Self::Updates),
            Action::Change { from, filter, .. } => {
                let is_whole_table = from.as_ref().is_none_or(|from| {
                    from.steps.is_empty()
                        && matches!(&from.first, TableSource::Named(it) if it.filter.is_none() && it.version.is_none())
                });
                Some(if is_whole_table && filter.is_none() { Self::Empties } else { Self::Removes })
            }
            Action::Truncate => Some(Self::Empties),
        }
    }
}
