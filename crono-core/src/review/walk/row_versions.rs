//! Which database hands out the row versions that a watermark is compared with.

use super::Walker;
use super::conditions::span_of;
use crate::model::{SqlType, Table, TableName};
use crate::review::origin::{Form, Origin};
use crate::typed::{Condition, Value, VersionCounter};

impl Walker<'_> {
    /// Returns the row version that a comparison tests, and its counter. A transaction that is still open
    /// there may commit a version below those that can be read. Notes it if the counter cannot be told.
    pub(super) fn compared_version(&mut self, condition: &Condition) -> Option<(Value, VersionCounter)> {
        let is_version = |origin: &Origin| origin.traits.varies && origin.branches().into_iter().any(is_row_version);
        let (value, origin) = condition.operands().into_iter().find_map(|operand| {
            let (column, origin) = self.leaf(operand, is_version)?;
            Some((operand.find(&Value::is_aggregate).cloned().unwrap_or(column), origin))
        })?;
        let mut counters = origin.columns().into_iter().flat_map(|column| self.counters(column));
        let first = counters.next().flatten();
        let is_shared = counters.all(|counter| counter == first);
        drop(counters);
        let Some(counter) = first.filter(|_| is_shared) else {
            if self.may_read_row_versions() {
                self.findings.unsettled = Some(span_of(condition));
            }
            return None;
        };
        let ty = if value.ty == SqlType::RowVersion { value.ty } else { SqlType::Binary(8) };
        Some((value.converted(ty, true), counter))
    }

    /// One entry for each way in which the load may reach the column. None stands for a counter that is not known.
    fn counters(&self, column: &Origin) -> Vec<Option<VersionCounter>> {
        let (tables, config) = (self.company.tables, self.company.tables.config());
        let Some((table, _)) = column.stored().filter(|_| is_row_version(column)) else { return vec![None] };
        let behind = |name: &TableName| tables.through_views(name);
        // Of a view whose query is not known, any table that may have a row version counts.
        let mut holders = behind(table);
        holders.retain(|name| !tables.is_view(name) && (name == table || tables.get(name).is_none_or(has_row_version)));
        let mut counters = Vec::new();
        for named in self.named.iter().filter(|named| behind(named).contains(table)) {
            counters.extend(holders.iter().map(|holder| match config.provider(named) {
                Some(source) => (holder.database == named.database).then_some(VersionCounter::Source(source.name)),
                None if holder.database.as_ref().is_some_and(|name| name.as_str().contains("$(")) => None,
                None => Some(VersionCounter::Database(holder.database.clone())),
            }));
        }
        if counters.is_empty() { vec![None] } else { counters }
    }

    /// Whether the warehouse, or a source that the body names, can be an engine that hands row versions out.
    fn may_read_row_versions(&self) -> bool {
        let config = self.company.tables.config();
        let sources = self.named.iter().filter_map(|name| config.provider(name)?.engine());
        config.engines.0.iter().copied().chain(sources).any(|engine| engine.capabilities().has_row_versions)
    }
}

fn is_row_version(origin: &Origin) -> bool {
    origin.ty == SqlType::RowVersion && matches!(origin.form, Form::Source(..))
}

fn has_row_version(table: &Table) -> bool {
    table.columns.iter().any(|column| column.ty == SqlType::RowVersion)
}
