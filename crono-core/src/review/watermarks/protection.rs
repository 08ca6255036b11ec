//! What a run needs so that a load's watermarks neither pass over rows nor repeat them.

use super::Rereading;
use super::refresh::refresh;
use crate::model::{Comparison, Name, Parameter, TableName};
use crate::review::Subject;
use crate::review::formulas::Appended;
use crate::review::origin::Origin;
use crate::review::rows::{Cause, Hiding};
use crate::review::walk::{Findings, Widening};
use crate::typed::{
    Body, Condition, Item, Load, Pruning, Refresh, Reread, Select, Source, SourceKind, Statement, Undated, Value,
};

/// `walk` walks the written body again, and `switch` is a name that no variable has.
pub fn protected(
    subject: &Subject,
    mut body: Body,
    switch: Name,
    walk: impl Fn(&Widening) -> (Body, Findings),
) -> Body {
    let findings = subject.findings;
    let mut columns: Vec<Name> = Vec::new();
    for bound in findings.bounds.iter().filter(|_| subject.has_watermark()) {
        columns.extend((!columns.contains(&bound.mark.column)).then(|| bound.mark.column.clone()));
    }
    let (mut reread, refresh) = (None, refresh(subject, &columns, switch.clone()));
    if subject.is_widened() && !columns.is_empty() {
        let widened;
        (body, widened) = walk(&Widening::Keyed { columns: columns.clone(), switch: switch.clone() });
        let pruning = match (widened.admits_ties, widened.admits_nulls) {
            (true, _) => Pruning::TiesAndNulls,
            (false, true) => Pruning::Nulls,
            (false, false) => Pruning::Nothing,
        };
        let compares_values = subject.rereading() == Rereading::Harmless;
        reread = Some(Reread { switch, pruning, compares_values, undated: undated(subject, &body) });
    } else if let Ok(Refresh::Switched(_) | Refresh::ByCursor(_)) = refresh {
        (body, _) = walk(&Widening::Switched { columns: columns.clone(), switch });
    } else if subject.outline.strategy.reads_events() && !columns.is_empty() {
        (body, _) = walk(&Widening::Remembered { columns: columns.clone() });
    }
    let mut cursor_formulas = Vec::new();
    if subject.rereading() == Rereading::Repeats && subject.acts_on_absent().is_none() {
        let names = Vec::from_iter(subject.columns().map(|(output, _)| output.column.name.clone()));
        let appended = Appended { names: &names, rows: &findings.rows, bounds: &findings.bounds, pins: &findings.pins };
        cursor_formulas.extend(appended.cursors(subject.upstream).into_iter().filter(|_| !subject.refills));
        let (at, used) =
            (body.end_of_declarations(), findings.watermarks.iter().filter(|it| columns.contains(&it.column)));
        body.statements.splice(at..at, used.cloned().map(Statement::RequireWatermark));
    }
    if let Some(load) = body.loads_mut().next() {
        (load.watermark_columns, load.reread, load.cursor_formulas) = (columns, reread, cursor_formulas);
        (load.obstacle_to_refresh, load.refresh) =
            (refresh.as_ref().err().copied(), refresh.unwrap_or(Refresh::AsItIs));
        load.has_pinned_watermark = findings.bounds.iter().any(|bound| bound.mark.is_pinned);
    }
    body
}

/// Returns the positions of the parameters for each of whose values a load has a watermark.
pub fn picking_parameters(findings: &Findings, parameters: &[Parameter]) -> Vec<usize> {
    if !findings.bounds.iter().any(|bound| bound.mark.is_pinned) {
        return Vec::new();
    }
    let picks =
        |hiding: &&Hiding| hiding.cause == Cause::Parameter && hiding.operator.is_none_or(|it| it == Comparison::Equal);
    let of_source = findings.rows.selection.hidings.iter().filter(picks).flat_map(|hiding| &hiding.operands);
    let names: Vec<&Name> = of_source.chain(&findings.pinning).flat_map(Origin::parameters).collect();
    (0..parameters.len()).filter(|&position| names.contains(&&parameters[position].name)).collect()
}

/// A source may hold one row for each key, whose cursor has become NULL, or a log with an old row that never had one.
fn undated(subject: &Subject, body: &Body) -> Undated {
    let cursors: Vec<&Origin> = subject.findings.bounds.iter().flat_map(|bound| bound.cursor.columns()).collect();
    let mut tables: Vec<&TableName> = Vec::new();
    for (table, _) in cursors.iter().filter_map(|cursor| cursor.stored()) {
        tables.extend((!tables.contains(&table)).then_some(table));
    }
    tables.retain(|table| !has_one_row_for_each_key(subject, table));
    if tables.is_empty() {
        return Undated::Newer;
    }
    let is_at_hand = |table: &TableName| {
        subject.findings.named.contains(table) && body.imports.iter().all(|it| it.table.name != *table)
    };
    let logs = tables.into_iter().map(|table| has_dated_row(subject, table, &cursors).filter(|_| is_at_hand(table)));
    match logs.collect::<Option<Vec<_>>>().filter(|_| !subject.findings.keeps_latest) {
        Some(conditions) => Undated::OlderIf(Box::new(Condition::Or(conditions))),
        None => Undated::Older,
    }
}

/// Each column of the load's key that comes unchanged from this table, with its origin there.
fn key_in<'s>(subject: &'s Subject, table: &TableName) -> Vec<(&'s Name, &'s Origin)> {
    let is_own = |origin: &&Origin| origin.stored().is_some_and(|(own, _)| own == table);
    let key = subject.columns().filter(|(output, _)| output.is_key);
    key.filter_map(|(output, origin)| Some((&output.column.name, origin.branches().into_iter().find(is_own)?)))
        .collect()
}

fn has_one_row_for_each_key(subject: &Subject, table: &TableName) -> bool {
    let key = key_in(subject, table);
    let has_column = |name: &Name| key.iter().any(|(_, origin)| origin.stored() == Some((table, name)));
    let mut indexes = subject.tables.get(table).into_iter().flat_map(|table| &table.indexes);
    indexes.any(|index| index.is_key() && index.columns.iter().all(has_column))
}

/// The condition under which the table has a row with the staged row's key and a cursor.
fn has_dated_row(subject: &Subject, table: &TableName, cursors: &[&Origin]) -> Option<Condition> {
    let log = Name::new("crono_log");
    let in_log = |origin: &Origin| {
        origin.stored().filter(|(own, _)| *own == table).map(|(_, name)| Value::column(&log, name, origin.ty))
    };
    let same_key = key_in(subject, table).into_iter().filter_map(|(name, origin)| {
        let right = Value::column(&Name::new(Load::ROW), name, origin.ty);
        Some(Condition::Compare { left: in_log(origin)?, operator: Comparison::Equal, right })
    });
    let mut filter = Some(same_key.collect::<Vec<_>>()).filter(|filter| !filter.is_empty())?;
    let is_dated =
        cursors.iter().filter_map(|cursor| Some(Condition::IsNull { value: in_log(cursor)?, negated: true }));
    filter.push(Condition::Or(is_dated.collect()));
    Some(exists(table, log, filter))
}

fn exists(table: &TableName, alias: Name, filter: Vec<Condition>) -> Condition {
    let from = Source { kind: SourceKind::Table(table.clone(), Vec::new()), alias }.alone();
    let items = vec![Item { name: None, value: Value::integer(1) }];
    Condition::Exists(Box::new(Select { items, from, filter, ..Select::default() }.into_query()))
}
