//! `EFFECTIVE`, `SEQUENCE BY` and `DELETE WHEN`. Their values become items at the end of the load's select list, so they
//! see all that such an item sees.

use sha2::{Digest, Sha256};

use super::Checker;
use super::query::{CheckedQuery, Output};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Column, Events, Family, Name, SqlType, shortened};
use crate::strategy::{Reads, Strategy};
use crate::syntax::{self, ColumnOptions, EventOptions, Expression, ExpressionKind, Identifier, SelectItem, ValueItem};
use crate::typed::Item;

/// Returns the items of an event's time, of its sequence, and of whether it deletes its key.
pub fn event_items(
    EventOptions { effective, sequence, delete_when }: &EventOptions,
    strategy: Strategy,
) -> Vec<SelectItem> {
    if !strategy.reads_events() {
        return Vec::new();
    }
    let time = effective.iter().filter(|_| strategy.reads == Reads::DatedEvents);
    let mut items: Vec<(Name, Expression)> = time.map(|((time, _), _)| (Events::time(), time.clone())).collect();
    for (position, written) in (1..).zip(sequence.iter().flat_map(|(values, _)| values)) {
        items.push((Name::new(format!("{}{position}_{}", Events::SEQUENCE_PREFIX, label(written))), written.0.clone()));
    }
    let span = delete_when.as_ref().map(|(condition, _)| condition.span).unwrap_or_default();
    let number = |digit: &str| Expression { kind: ExpressionKind::Number(digit.to_owned()), span };
    let deletes = delete_when.as_ref().map_or(number("0"), |(condition, _)| {
        let (branches, otherwise) = (vec![(condition.clone(), number("1"))], Some(Box::new(number("0"))));
        Expression { kind: ExpressionKind::Case { subject: None, branches, otherwise }, span }
    });
    let item = |(name, value): (Name, Expression)| {
        let (span, options) = (value.span, ColumnOptions::default());
        SelectItem::Value(Box::new(ValueItem {
            value,
            alias: Some(Identifier { name, span }),
            ty: None,
            options,
            span,
        }))
    };
    items.into_iter().chain([(Events::deletes(), deletes)]).map(item).collect()
}

/// Returns the name of the memory's column that tells which value has dated its events.
pub fn time_label(options: &EventOptions) -> Option<Name> {
    options.effective.as_ref().map(|(time, _)| Name::new(format!("{}{}", Events::TIME_PREFIX, label(time))))
}

/// This goes in the name of a memory's column, so that a run can see that the remembered events had other values.
fn label((value, text): &(Expression, String)) -> String {
    match &value.kind {
        ExpressionKind::Column { name, .. } => shortened(name.name.as_str()).to_lowercase(),
        _ => format!("{:.8x}", Sha256::digest(text.to_lowercase().split_whitespace().collect::<String>())),
    }
}

impl Checker<'_> {
    pub(super) fn is_event_item(&self, item: &Item) -> bool {
        !self.event_items.is_empty() && item.name.as_ref().is_some_and(|name| name.as_str().starts_with(Events::PREFIX))
    }

    /// Takes the items that the options have added out of the query's outputs, and returns them as columns.
    pub(super) fn event_columns(&mut self, load: &syntax::Load, query: &mut CheckedQuery) -> Option<Vec<Column>> {
        let count = std::mem::take(&mut self.event_items).len();
        let is_last = |output: &Output| output.name.as_ref().is_some_and(|it| it.name == Events::deletes());
        let Some((words, span)) = load.events.written().next().filter(|_| count > 0) else { return Some(Vec::new()) };
        if !query.outputs.last().is_some_and(is_last) {
            let error = Diagnostic::error(span, format!("`{words}` needs a `SELECT` whose columns it can read"));
            return query
                .is_complete
                .then(|| self.fail(error.help("list the columns in a `SELECT` above this query")))?;
        }
        let first = query.outputs.len().saturating_sub(count);
        let added = query.outputs.split_off(first);
        let columns = self.each(&added, Self::event_column)?;
        for (at, column) in (first..).zip(&columns) {
            for select in query.query.iter_mut().flat_map(|query| query.selects_mut()) {
                let item = select.items.get_mut(at)?;
                item.value = self.convert(item.value.clone(), column.ty, true)?;
            }
        }
        Some(columns)
    }

    fn event_column(&mut self, output: &Output) -> Option<Column> {
        let (name, ty) = (output.name.as_ref()?.name.clone(), output.shape.as_ref()?.ty);
        let error = |message: String| Diagnostic::error(output.span, message);
        let ty = match (name == Events::time(), ty.family()) {
            (true, _) if matches!(ty, SqlType::DateTimeOffset(_)) => {
                let error = error("a version's period has no time zone, and this has one".to_owned());
                return self.fail(error.help("bring the values to one zone, and cast them to `datetime2`"));
            }
            (true, Family::Date) => SqlType::INSTANT,
            (true, _) => {
                let error = error(format!("`EFFECTIVE` takes a date or a date and time, not `{ty}`"));
                return self.fail(error.help("cast it to `date` or `datetime2`"));
            }
            (false, Family::Text | Family::Guid | Family::Xml | Family::Opaque) => {
                let error = error(format!("values of `{ty}` do not sort in the order in which events happen"));
                return self.fail(error.help("use a number, a date and time, or a binary value such as an LSN"));
            }
            (false, _) if ty == SqlType::RowVersion => SqlType::Binary(8),
            (false, _) if ty == SqlType::Image => {
                return self
                    .fail(error("values of `image` cannot be sorted".to_owned()).help("cast it to `varbinary`"));
            }
            (false, _) => ty,
        };
        Some(Column::new(name, ty, true))
    }

    /// A load that keeps one row for each key has work tables with columns of Crono's own.
    pub(super) fn refuse_own_names(&mut self, outputs: &[Output]) {
        let is_own = |it: &&Identifier| it.name.as_str().to_lowercase().starts_with(Events::PREFIX);
        let spans: Vec<Span> =
            outputs.iter().flat_map(|output| &output.name).filter(is_own).map(|it| it.span).collect();
        for span in spans {
            let message = format!("in such a load, the names that begin with `{}` are Crono's own", Events::PREFIX);
            self.report(Diagnostic::error(span, message).help("give this column another alias"));
        }
    }
}
