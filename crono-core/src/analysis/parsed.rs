//! What a load's syntax alone says of its place in the pipeline.

use serde::{Deserialize, Serialize};

use crate::compile::Tree;
use crate::limits::on_large_stack;
use crate::rust::DeclaredParameter;
use crate::strategy::{Reads, Strategy};
use crate::syntax::standard::{Action, BranchAction, Standard};
use crate::syntax::{
    Body, Course, Identifier, Load, Query, Statement, StatementKind, TablePath, TableSource, Uses, parse_uses,
};

#[derive(Clone, Serialize, Deserialize)]
pub struct ParsedLoad {
    /// The load writes these tables, with an entry for each statement.
    pub outputs: Vec<(TablePath, Role)>,
    pub sources: Vec<TablePath>,
    /// Each pair is a table whose rows a statement reads, and a table that this statement writes, even a temporary one.
    pub flows: Vec<(TablePath, TablePath)>,
    /// `EXEC` names these procedures.
    pub calls: Vec<TablePath>,
    /// `AFTER` names these loads.
    pub after: Vec<Identifier>,
    /// In a file, these are the parameters.
    pub declarations: Vec<DeclaredParameter>,
}

/// What a load does for a table that it writes.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Role {
    /// This is false for a standard statement.
    pub defines: bool,
    pub is_view: bool,
    pub inserts: bool,
    pub names_surrogate: bool,
    /// The load marks or closes absent keys, as `SOFT DELETE` and `CLOSE ABSENT` do.
    pub marks_absent: bool,
    /// The load adds only placeholders, for the keys that the table's other loads have left out.
    pub infers: bool,
    /// This is None for a load that inserts, unless another of its statements empties the table.
    pub change: Option<RowChange>,
    pub weight: Weight,
    /// The load is for other tables, and only notes a row or a few in this one, as in a log that many loads share.
    pub is_note: bool,
    /// The load also reads the rows that it finds in this table, in order to write another.
    pub consumes: bool,
}

/// How much a load writes to a table. The load is for those of its tables that weigh most.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Weight {
    /// A `CATCH` block inserts into the table, which makes it a log whatever else the load writes there.
    Log,
    /// A `CATCH` block changes rows of the table.
    Recovery,
    /// The statement inserts values that come from no table.
    Values,
    /// The statement inserts one row of totals, or updates the rows that a filter picks.
    Few,
    #[default]
    Rows,
}

/// What a statement that inserts nothing does to the rows of its target.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum RowChange {
    Updates,
    Removes,
    Empties,
}

impl ParsedLoad {
    /// Returns None if not even the load's target can be read.
    pub fn of(text: &str) -> Option<(Self, Tree)> {
        let read = || {
            let Uses { body, is_whole, sources } = parse_uses(text)?;
            let (outputs, after, mut declarations) = (outputs(&body), body.after.clone(), body.open_declarations());
            // Giving a parameter a default must not move it in the function's signature.
            declarations.sort_by_key(|declaration| declaration.variable.span.start);
            let (flows, calls) = (flows(&body, &sources), calls(&body));
            let tree = if is_whole { Tree::Parsed(Box::new(body)) } else { Tree::Unparsed };
            let declarations = declarations.iter().map(DeclaredParameter::of).collect();
            Some((Self { outputs, sources, flows, calls, after, declarations }, tree))
        };
        on_large_stack("this function", read).ok()?
    }
}

fn outputs(body: &Body) -> Vec<(TablePath, Role)> {
    let all = body.all_statements().into_iter().flat_map(|(statement, course)| writes(statement, course));
    all.filter(|(path, _)| !path.is_temporary()).map(|(path, role)| (path.clone(), role)).collect()
}

/// Returns the tables that one statement writes, including temporary ones.
fn writes(statement: &Statement, course: Course) -> Vec<(&TablePath, Role)> {
    let filling = Role { inserts: true, ..Role::default() };
    let mut writes = match &statement.kind {
        StatementKind::Load(load) => vec![(&load.target, Role::of_load(load))],
        StatementKind::SelectInto(table, _) => vec![(table, filling)],
        StatementKind::View(view) => vec![(&view.name, Role { defines: true, is_view: true, ..filling })],
        _ => Vec::new(),
    };
    for standard in statement.standards() {
        let role = Role::of_standard(standard);
        writes.push((standard.table(), role));
        writes.extend(output_table(standard).map(|table| (table, Role { weight: role.weight, ..filling })));
    }
    for (_, role) in writes.iter_mut().filter(|_| course == Course::Recovery) {
        role.weight = if role.inserts { Weight::Log } else { Weight::Recovery };
    }
    writes
}

fn output_table(standard: &Standard) -> Option<&TablePath> {
    standard.output.as_ref()?.into.as_ref().map(|(table, _)| table)
}

fn flows(body: &Body, sources: &[TablePath]) -> Vec<(TablePath, TablePath)> {
    let (mut sources, mut flows) = (Vec::from_iter(sources), Vec::new());
    sources.sort_by_key(|path| path.span.start);
    let before = |offset: usize| sources.partition_point(|path| path.span.start < offset);
    for (statement, course) in body.all_statements() {
        let read = sources.get(before(statement.span.start)..before(statement.span.end)).unwrap_or_default();
        if let Some((target, _)) = writes(statement, course).first() {
            flows.extend(read.iter().map(|&source| (source.clone(), (*target).clone())));
        }
        // A `DELETE` with an `OUTPUT` clause moves the rows that it finds.
        for standard in statement.standards().into_iter().filter(|it| matches!(it.action, Action::Change { .. })) {
            let moved = output_table(standard).filter(|_| !standard.table().is_temporary());
            flows.extend(moved.map(|target| (standard.table().clone(), target.clone())));
        }
    }
    flows
}

fn calls(body: &Body) -> Vec<TablePath> {
    let called = |(statement, _): (&Statement, Course)| match &statement.kind {
        StatementKind::Execute(call) => Some(call.procedure.clone()),
        _ => None,
    };
    body.all_statements().into_iter().filter_map(called).collect()
}

impl Weight {
    fn of_query(query: &Query) -> Self {
        match query.first_select().filter(|_| query.is_summary()) {
            Some(select) if select.from.is_none() => Self::Values,
            Some(_) => Self::Few,
            None => Self::Rows,
        }
    }

    fn and(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (Self::Log, _) => Self::Log,
            (_, Self::Rows) => Self::Rows,
            (lighter, _) => lighter,
        }
    }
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
            infers: strategy.reads == Reads::Mentions,
            change: (!strategy.inserts()).then_some(change),
            weight: if strategy.is_incremental() { Weight::of_query(&load.query) } else { Weight::Rows },
            ..Self::default()
        }
    }

    fn of_standard(standard: &Standard) -> Self {
        let most = if standard.limit.is_some() { RowChange::Removes } else { RowChange::Empties };
        let change = RowChange::of(&standard.action).map(|change| change.min(most));
        let weight = match &standard.action {
            Action::InsertRows(_) => Weight::Values,
            Action::InsertQuery(_, query) => Weight::of_query(query),
            _ if standard.is_note() => Weight::Few,
            _ => Weight::Rows,
        };
        Self { inserts: change.is_none(), change, weight, ..Self::default() }
    }

    /// Whether the load both empties the table and fills it.
    pub fn refills(self) -> bool {
        self.inserts && self.change.is_some()
    }

    /// Whether this load needs no order after the other, since the table is only a log to both.
    pub fn shares_log_with(self, other: Self) -> bool {
        self.is_note && other.is_note && (self.inserts || !self.consumes || !other.inserts)
    }

    /// Returns what two statements of one body do for a table together.
    pub fn and(self, other: Self) -> Self {
        let inserts = self.inserts || other.inserts;
        Self {
            defines: self.defines || other.defines,
            is_view: self.is_view,
            inserts,
            names_surrogate: self.names_surrogate || other.names_surrogate,
            marks_absent: self.marks_absent || other.marks_absent,
            infers: self.infers && other.infers,
            change: self.change.max(other.change).filter(|&change| !inserts || change == RowChange::Empties),
            weight: self.weight.and(other.weight),
            ..Self::default()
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
