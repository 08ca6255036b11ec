//! `ASSERT`, and what a failed one can tell.

use super::Checker;
use super::query::Role;
use crate::diagnostic::{Diagnostic, Severity};
use crate::model::{Column, Family};
use crate::syntax;
use crate::typed::{Assertion, Condition, Evidence, Item, Select, Shape, Value, ValueKind};

/// A message shows no more than this many columns of a row.
const SHOWN_COLUMNS: usize = 12;

impl Checker<'_> {
    pub(super) fn assertion(&mut self, written: &syntax::Assertion) -> Option<Assertion> {
        let tells_more = self.progress.is_test() || written.severity == Severity::Warning;
        let (failure, evidence) = match (written.expects_rows, tells_more) {
            (true, _) => {
                let evidence = if tells_more { Evidence::NoRows } else { Evidence::Nothing };
                (Condition::Not(Box::new(self.exists(None, &written.query)?)), evidence)
            }
            (false, false) => (self.exists(None, &written.query)?, Evidence::Nothing),
            (false, true) => match self.shown_rows(&written.query) {
                Some(shown) => shown,
                None => (self.exists(None, &written.query)?, Evidence::Rows(Vec::new())),
            },
        };
        Some(Assertion { failure, message: written.message.clone(), severity: written.severity, evidence })
    }

    /// Returns None and reports nothing if the query has an error. It may still be sound after `EXISTS`, where `*` reads no column.
    fn shown_rows(&mut self, written: &syntax::Query) -> Option<(Condition, Evidence)> {
        let (reported, joins) = (self.diagnostics.len(), self.snowflakes.len());
        let checked = self.query(None, written, Role::Inner);
        let shapes: Option<Vec<Shape>> = checked.outputs.iter().map(|output| output.shape.clone()).collect();
        let is_sound = !self.diagnostics[reported..].iter().any(Diagnostic::is_error);
        let Some((query, shapes)) = checked.query.zip(shapes).filter(|_| is_sound) else {
            self.diagnostics.truncate(reported);
            self.snowflakes.truncate(joins);
            return None;
        };
        self.spend(query.size())?;
        let items = query.selects().first()?.items.clone();
        let is_telling = |item: &Item| item.name.is_some() || !item.value.is_constant();
        let (source, values) = self.derive(query, &shapes);
        let telling =
            items.iter().zip(values).filter(|(item, value)| is_telling(item) && value.ty.family() != Family::Opaque);
        let (mut columns, mut select) = (Vec::<Column>::new(), Select { from: source.alone(), ..Select::default() });
        for (_, value) in telling.take(SHOWN_COLUMNS) {
            let ValueKind::Column(column) = &value.kind else { continue };
            let name = column.name.clone();
            let value = value.clone().converted(value.ty.arrives_as(), true);
            columns.push(Column::new(name.clone(), value.ty, true));
            select.items.push(Item { name: Some(name), value });
        }
        if columns.is_empty() {
            select.items.push(Item { name: None, value: Value::integer(1) });
        }
        Some((Condition::Exists(Box::new(select.into_query())), Evidence::Rows(columns)))
    }
}
