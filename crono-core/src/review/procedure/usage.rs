//! What a body as a whole does with each of its permanent tables.

use std::collections::{HashMap, HashSet};

use super::filling::Filling;
use crate::model::{Effect, TableName};
use crate::review::clearing::{Ceiling, Clearing};
use crate::typed::{Action, Body, Outline, Select, Statement, Value};

/// Each number is the position of a statement.
#[derive(Default)]
pub struct Usage<'a> {
    last_writes: HashMap<&'a TableName, usize>,
    last_removals: HashMap<&'a TableName, usize>,
    first_clearings: HashMap<&'a TableName, usize>,
    /// The first and the last statement that fill each table.
    fillings: HashMap<&'a TableName, (usize, usize)>,
    /// The last statement that inserts into another table from the rows of this one.
    last_takings: HashMap<&'a TableName, usize>,
    /// For each table that is written from the rows of this one, the last statement that does so.
    last_passings: HashMap<&'a TableName, HashMap<&'a TableName, usize>>,
    /// A called procedure may read any table.
    last_call: Option<usize>,
}

impl<'a> Usage<'a> {
    pub fn of(body: &'a Body, outlines: &'a [Outline], ceilings: &[Ceiling]) -> Self {
        let (mut usage, mut outlines, mut named) = (Self::default(), outlines.iter(), &[][..]);
        let mut emptied = HashSet::new();
        for (position, statement) in body.statements.iter().enumerate() {
            let (target, inserts, takes_rows) = match statement {
                Statement::Start(start) => {
                    named = &start.tables;
                    continue;
                }
                Statement::Call(_) => {
                    usage.last_call = Some(position);
                    continue;
                }
                Statement::Load(_) => match outlines.next() {
                    Some(outline) => (&outline.target, outline.strategy.inserts(), true),
                    None => continue,
                },
                Statement::Standard(standard) => {
                    usage
                        .last_removals
                        .extend(standard.action.can(Effect::Delete).then_some((&standard.target.name, position)));
                    emptied.extend(standard.empties().then_some(&standard.target.name));
                    if Clearing::of(standard, ceilings).is_some_and(|clearing| clearing.region().is_some()) {
                        usage.first_clearings.entry(&standard.target.name).or_insert(position);
                    }
                    (&standard.target.name, standard.action.can(Effect::Insert), !only_counts(&standard.action))
                }
                _ => continue,
            };
            usage.last_writes.insert(target, position);
            // Values that replace a few rows, as in a table of watermarks, are no reload.
            if inserts && (takes_rows || emptied.contains(target)) {
                usage.fillings.entry(target).or_insert((position, position)).1 = position;
            }
            for table in named.iter().filter(|table| takes_rows && *table != target) {
                usage.last_passings.entry(table).or_default().insert(target, position);
                usage.last_takings.extend(inserts.then_some((table, position)));
            }
        }
        usage
    }

    pub fn is_written_after(&self, table: &TableName, position: usize) -> bool {
        !table.is_temporary() && self.last_writes.get(table).is_some_and(|&last| last > position)
    }

    /// Whether a later statement may remove rows of the table, or a called procedure could.
    pub fn is_pruned_after(&self, table: &TableName, position: usize) -> bool {
        self.last_removals.get(table).is_some_and(|&last| last > position) || self.last_call.is_some()
    }

    pub fn is_passed_on_after(&self, table: &TableName, position: usize) -> bool {
        self.is_passed_on_beyond(table, position, &[])
    }

    /// Updating a watermark in one of `marks` reads the rows without taking them anywhere.
    pub fn is_passed_on_beyond(&self, table: &TableName, position: usize, marks: &[&TableName]) -> bool {
        let passings = self.last_passings.get(table).into_iter().flatten().filter(|(to, _)| !marks.contains(to));
        passings
            .map(|(_, last)| last)
            .chain(self.last_takings.get(table))
            .chain(&self.last_call)
            .any(|&it| it > position)
    }

    /// Returns the tables that the body clears and then fills, apart from those that may be only its scratch space.
    pub fn reloaded(&self) -> Vec<TableName> {
        let is_reloaded = |table: &TableName, clearing: usize| {
            self.fillings
                .get(table)
                .is_some_and(|&(first, last)| last > clearing && !self.is_passed_on_after(table, first))
        };
        let tables = self.first_clearings.iter().filter(|(table, clearing)| is_reloaded(table, **clearing));
        tables.map(|(table, _)| (*table).clone()).collect()
    }
}

/// Returns the upper bounds of the queries that fill permanent tables. Rows may get theirs on the way into a temporary one.
pub fn ceilings(body: &Body, outlines: &[Outline]) -> Vec<Ceiling> {
    let (mut ceilings, mut staged, mut outlines, mut named) = (Vec::new(), HashMap::new(), outlines.iter(), &[][..]);
    for statement in &body.statements {
        if let Statement::Start(start) = statement {
            named = &start.tables;
        }
        let outline = matches!(statement, Statement::Load(_)).then(|| outlines.next()).flatten();
        let Some(Filling { table, query, .. }) = Filling::of(statement, outline) else { continue };
        if table.is_temporary() {
            staged.insert(table, query);
        } else {
            let queries = named.iter().filter_map(|table| staged.get(table)).chain([&query]);
            ceilings.extend(queries.flat_map(|query| Ceiling::all_of(table, query)));
        }
    }
    ceilings
}

/// Whether the statement inserts only listed values or one row of totals, as an entry in a log does.
fn only_counts(action: &Action) -> bool {
    let is_total = |select: &Select| {
        select.groups.is_empty() && select.items.iter().any(|item| item.value.find(&Value::is_aggregate).is_some())
    };
    match action {
        Action::InsertRows(_) => true,
        Action::InsertQuery(_, query) => query.selects().into_iter().all(|it| it.from.is_none() || is_total(it)),
        _ => false,
    }
}
