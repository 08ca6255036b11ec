//! The rows of a table-valued function.

use super::Walker;
use crate::review::origin::{Form, Origin};
use crate::review::rows::{Cause, Hiding, Rows};
use crate::typed::TableCall;

impl Walker<'_> {
    pub(super) fn table_call(&mut self, call: &mut TableCall) -> Rows {
        let (arguments, name) = (self.values(&mut call.arguments), call.function.stand_in());
        let span = call.arguments.first().map(|first| first.span).unwrap_or_default();
        let mut rows = Rows::default();
        rows.selection.has_source = call.function.stored().is_some();
        for column in &call.columns {
            let own = Origin::new(Form::Source(name.clone(), column.name.clone()), Vec::new(), column.ty, span);
            let origin = match call.function.stored() {
                Some(_) => own,
                None => Origin::new(Form::Call("rows"), [vec![own], arguments.clone()].concat(), column.ty, span),
            };
            rows.push(Some(&column.name), origin);
        }
        // The function may pass over the rows below such an argument, as a filter would.
        if arguments.iter().any(|argument| argument.traits.reads_target || argument.traits.mark.is_some()) {
            rows.selection.has_source = true;
            rows.selection.hide(Hiding::new(Cause::Target, span, Vec::new()));
        }
        rows
    }
}
