//! Conversions that refuse a value which is too long for its text or binary type.

use crate::dialect::writer::{Fragment, Writer};
use crate::model::{Length, Name, SqlType};
use crate::typed::{Branch, BranchAction, Literal, Overflow, Value, ValueKind};

impl Writer {
    pub(super) fn fitted(&mut self, value: &Value, ty: SqlType, explicit: bool, column: Option<&Name>) -> Fragment {
        let (syntax, from, mut fitted) = (self.syntax, value.ty, self.value(value));
        let is_assigned_as_it_is = !explicit && from.family() == ty.family();
        if is_assigned_as_it_is && syntax.refuses_long_assignments() {
            return syntax.convert(fitted, from, ty, explicit);
        }
        if let Some(Length::Of(size)) = ty.length() {
            fitted = syntax.require_fit(fitted, from, (ty, size), &self.too_long(ty, column));
        }
        if from.is_unicode() && ty.is_code_page_text() {
            fitted = syntax.require_characters(fitted, self.value(&repeatable(value.clone())), ty);
        }
        syntax.convert(fitted, from, ty, true)
    }

    pub(super) fn marked_if_too_long(&mut self, value: &Value, ty: SqlType, column: &Name) -> Fragment {
        let message = self.too_long(ty, Some(column));
        let marked = self.syntax.marked_misfit(self.value(value), value.ty, ty, &message);
        marked.unwrap_or_else(|| self.fitted(value, ty, false, Some(column)))
    }

    /// Some engines compute the values of every branch for every row. There a value that is too long is written as
    /// a mark, and the `MERGE` must also return the values that this gives, which fail on a row that has one.
    pub(in crate::dialect::writer) fn defer_fit_checks(&self, branches: &[Branch]) -> (Vec<Branch>, Vec<String>) {
        let (mut branches, mut checks) = (branches.to_vec(), Vec::new());
        for Value { kind, ty, .. } in branches.iter_mut().flat_map(written_values) {
            let ValueKind::Convert { overflow, explicit: false, .. } = kind else { continue };
            let Overflow::Refused { column: Some(column) } = overflow.clone() else { continue };
            let message = self.too_long(*ty, Some(&column));
            if let Some(check) = self.syntax.refusal_of_mark(&self.dialect.quote(&column), *ty, &message) {
                *overflow = Overflow::RefusedIfWritten { column };
                checks.extend((!checks.contains(&check)).then_some(check));
            }
        }
        (branches, checks)
    }

    /// The message leaves the value out, since errors are kept in the control table.
    fn too_long(&self, ty: SqlType, column: Option<&Name>) -> String {
        let place = column.map_or_else(|| ty.to_string(), |name| format!("{name}, which is {ty}"));
        let message = format!("A value is too long for {place}. Widen the type, or cut the value with cast or left");
        let (message, message_type) = Literal::text(&message, false);
        self.syntax.literal(&message, message_type)
    }
}

/// Puts a constant in the place of each `newid()`, so that two copies of the SQL give the same text.
fn repeatable(mut value: Value) -> Value {
    let mut open = vec![&mut value];
    while let Some(part) = open.pop() {
        match &part.kind {
            ValueKind::Call { function, .. } if function.name == "newid" => {
                *part = Value::text("00000000-0000-0000-0000-000000000000").converted(part.ty, true);
            }
            _ => open.extend(part.operands_mut()),
        }
    }
    value
}

fn written_values(branch: &mut Branch) -> Vec<&mut Value> {
    match &mut branch.action {
        BranchAction::Insert(insertion) => insertion.rows.iter_mut().flatten().flatten().collect(),
        BranchAction::Update(settings) => settings.iter_mut().filter_map(|(_, value)| value.as_mut()).collect(),
        BranchAction::Delete => Vec::new(),
    }
}
