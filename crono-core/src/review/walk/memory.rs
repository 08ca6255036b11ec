//! The watermark of a load of events is read from its memory. A deletion, a stale event and one that changes nothing
//! leave no trace in the target, so a watermark that is taken there would never pass them. Nor does the
//! unknown member count for a watermark, since no source gave its values.

use super::{Walker, Widening};
use crate::model::{Events, Memory, Name};
use crate::review::dimensions::is_no_member;
use crate::typed::{ColumnReference, Condition, From, Item, Select, Source, SourceKind, Value, ValueKind};

impl Walker<'_> {
    /// Returns the condition that leaves the unknown member out of a `SELECT` which reads only the target.
    pub(super) fn is_no_member(&self, select: &Select) -> Option<Condition> {
        let (From { first, joins }, (surrogate, number)) = (select.from.as_ref()?, self.member?);
        let is_target = matches!(&first.kind, SourceKind::Table(table, _) if table == self.target) && joins.is_empty();
        is_target.then(|| is_no_member(&first.alias, surrogate, number))
    }

    /// Lets a `SELECT` that only takes these watermarks of the target read the memory in its place.
    pub(super) fn read_memory(&self, select: &mut Select, watermarks: &[Name]) {
        let (Widening::Keyed { columns: cursors, .. } | Widening::Remembered { columns: cursors }) = self.widening
        else {
            return;
        };
        let Some(From { first: Source { kind: SourceKind::Table(table, _), alias }, joins }) = &select.from else {
            return;
        };
        let is_about_cursors = !watermarks.is_empty() && watermarks.iter().all(|name| cursors.contains(name));
        if !(self.strategy.reads_events() && is_about_cursors && table == self.target && joins.is_empty()) {
            return;
        }
        let (alias, query) = (alias.clone(), select.clone().into_query());
        let is_other_total = |value: &Value| {
            value.is_window()
                || value.is_aggregate()
                    && !matches!(&value.kind, ValueKind::Call { function, .. } if function.name == "max")
        };
        let is_other_value = |(_, column): &(&Value, &ColumnReference)| {
            !watermarks.contains(&column.name)
                && !columns_of(select.groups.iter().collect(), &alias).iter().any(|(_, it)| it.name == column.name)
        };
        let (items, read) = (select.items.iter().map(|item| &item.value), columns_of(query.values(), &alias));
        if select.all_of.is_some()
            || select.having.is_some()
            || items.clone().any(|value| value.find(&is_other_total).is_some())
            || columns_of(items.collect(), &alias).iter().any(is_other_value)
            || read.iter().any(|(_, column)| !self.outputs.positions.contains_key(&column.name))
        {
            return;
        }
        let start = self.company.tables.validity(self.target).from;
        let item = |(value, column): (&Value, &ColumnReference)| {
            let name = match &column.name {
                name if watermarks.contains(name) => Memory::greatest(name),
                name if *name == start => Events::time(),
                name => name.clone(),
            };
            let kind = ValueKind::Column(ColumnReference { name, origin: None, ..column.clone() });
            Item { name: Some(column.name.clone()), value: Value { kind, nullable: true, ..value.clone() } }
        };
        let memory =
            Source::table(&Memory::name(self.target, &self.company.tables.config().audit.log.0), alias.clone());
        let rows = Select { items: read.into_iter().map(item).collect(), from: memory.alone(), ..Select::default() };
        select.from = Source { kind: SourceKind::Derived(rows.into_query()), alias }.alone();
    }
}

/// Returns each column of the source with this alias that the values name, once.
fn columns_of<'v>(mut open: Vec<&'v Value>, alias: &Name) -> Vec<(&'v Value, &'v ColumnReference)> {
    let mut found: Vec<(&Value, &ColumnReference)> = Vec::new();
    while let Some(value) = open.pop() {
        match &value.kind {
            ValueKind::Column(column)
                if column.source == *alias && found.iter().all(|(_, it)| it.name != column.name) =>
            {
                found.push((value, column));
            }
            _ => open.extend(value.parts()),
        }
    }
    found
}
