//! Hand-kept marks: columns into which one load stamps the clock or a maximum, and from which another reads on.

use std::cell::OnceCell;

use super::columns::names;
use super::origins::Origins;
use super::written::WrittenLoad;
use crate::catalog::View;
use crate::check::{Checked, Tables};
use crate::compile::{Definition, typed_body};
use crate::limits::on_large_stack;
use crate::model::{Name, PipelineLoad, TableName};
use crate::typed::{Arithmetic, Body, Comparison, Condition, Outline, Value, ValueKind};

/// What one load does with marks. Few loads are asked, so it is worked out on demand.
pub struct Marks<'a> {
    written: &'a WrittenLoad,
    compiled: &'a PipelineLoad,
    tables: Tables<'a>,
    found: OnceCell<Found>,
}

#[derive(Default)]
struct Found {
    /// These columns of its targets get the clock or a maximum.
    stamped: Vec<(TableName, Name)>,
    /// These stored columns are a lower bound for the rows of another table.
    bounds: Vec<(TableName, Name)>,
}

impl<'a> Marks<'a> {
    pub fn of(written: &'a WrittenLoad, compiled: &'a PipelineLoad, tables: Tables<'a>) -> Self {
        Self { written, compiled, tables, found: OnceCell::new() }
    }

    /// Returns a column of the table `written` that `writer` stamps and that this load uses as a lower bound, perhaps through `views`.
    pub fn moved_by(&self, writer: &Self, written: &TableName, views: &[&View]) -> Option<Name> {
        let text = self.written.text().to_ascii_lowercase();
        if !text.contains(['<', '>']) && !text.contains("between") {
            return None;
        }
        self.found().bounds.iter().find_map(|(table, bound)| {
            let is_view = views.iter().any(|view| view.name == *table);
            if table != written && !is_view {
                return None;
            }
            let audits = writer.compiled.load.outputs.iter().filter_map(|output| output.maintained()?.audit.as_ref());
            let audited = audits.flat_map(|audit| [&audit.inserted, &audit.updated]).find(|column| *column == bound);
            let is_shown = |column: &Name| is_view && views.iter().any(|view| names(view, column));
            let stamped =
                || writer.found().stamped.iter().filter(|(table, _)| table == written).map(|(_, column)| column);
            audited.or_else(|| stamped().find(|it| *it == bound || is_shown(it))).cloned()
        })
    }

    fn found(&self) -> &Found {
        self.found.get_or_init(|| {
            let (text, load, tables) = (self.written.text(), &self.compiled.load, self.tables);
            let tree = &self.written.tree;
            let find = || {
                let definition = Definition { name: &load.name, text: &text, parameters: &load.parameters };
                let Checked { body, outlines, .. } = typed_body(tree.body(&text).ok()?, definition, tables);
                let body = body?;
                let origins = Origins::in_body(&body);
                Some(Found { stamped: stamped(&body, &outlines, &origins), bounds: bounds(&origins) })
            };
            on_large_stack("this function", find).ok().flatten().unwrap_or_default()
        })
    }
}

fn stamped(body: &Body, outlines: &[Outline], origins: &Origins) -> Vec<(TableName, Name)> {
    let mut stamped = Vec::new();
    for (load, outline) in body.loads().zip(outlines) {
        for select in load.query.selects() {
            let columns = outline.columns.iter().zip(&select.items);
            let columns = columns.filter(|(_, item)| select.is_limited() || origins.of(&item.value).is_stamp);
            stamped.extend(columns.map(|(output, _)| (outline.target.clone(), output.column.name.clone())));
        }
    }
    for standard in body.standard_statements() {
        let values = standard.action.stored_values().into_iter().filter(|(_, value)| origins.of(value).is_stamp);
        stamped.extend(values.map(|(column, _)| (standard.target.name.clone(), column.clone())));
    }
    stamped
}

fn bounds(origins: &Origins) -> Vec<(TableName, Name)> {
    let mut bounds = Vec::new();
    for (low, high) in origins.filters.iter().flat_map(|filter| ordered_pairs(filter, false)) {
        let bounded = origins.within_row(high).columns;
        let is_bound = |(table, _): &(TableName, Name)| bounded.iter().any(|(other, _)| other != table);
        bounds.extend(origins.of(low).columns.into_iter().filter(is_bound));
    }
    bounds
}

/// Returns the pairs of values of which the condition wants the first to be the lower.
fn ordered_pairs(condition: &Condition, is_negated: bool) -> Vec<(&Value, &Value)> {
    let (low, high) = match condition {
        Condition::And(parts) | Condition::Or(parts) => {
            return parts.iter().flat_map(|part| ordered_pairs(part, is_negated)).collect();
        }
        Condition::Not(inner) => return ordered_pairs(inner, !is_negated),
        Condition::Between { value, low, .. } => return vec![(low, value)],
        Condition::Compare { left, operator: Comparison::Less | Comparison::LessOrEqual, right } => (left, right),
        Condition::Compare { left, operator: Comparison::Greater | Comparison::GreaterOrEqual, right } => (right, left),
        _ => return Vec::new(),
    };
    let (low, high) = if is_negated { (high, low) } else { (low, high) };
    let reversed = difference(low).map(|(start, end)| (end, start));
    [(low, high)].into_iter().chain(difference(high)).chain(reversed).collect()
}

/// Returns the start and the end of a value that is the distance between the two.
fn difference(value: &Value) -> Option<(&Value, &Value)> {
    match &value.kind {
        ValueKind::Convert { value, .. } => difference(value),
        ValueKind::Arithmetic { left, operator: Arithmetic::Subtract, right } => Some((right, left)),
        ValueKind::Call { function, arguments } if function.name.starts_with("datediff") => match &arguments[..] {
            [.., start, end] => Some((start, end)),
            _ => None,
        },
        _ => None,
    }
}
