//! The rows of a table-valued function.

use super::Walker;
use crate::model::Name;
use crate::review::origin::{Form, Origin};
use crate::review::rows::{Cause, Hiding, Keeper, Rows};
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
        for (value, argument) in call.arguments.iter().zip(&arguments).filter(|(_, it)| it.traits.mark.is_some()) {
            let unseen = Origin::new(Form::Source(name.clone(), Name::new("")), Vec::new(), argument.ty, span);
            let keeper = if argument.traits.reads_target { Keeper::Target } else { Keeper::Elsewhere };
            rows.selection.hide(Hiding { keeper, ..Hiding::new(Cause::Watermark, span, vec![unseen]) });
            rows.selection.needs_target |= value.nullable && argument.traits.reads_target;
            self.findings.has_viewed_watermark = true;
        }
        rows
    }
}
