//! Texts that meet with different collations, which SQL Server refuses to compare, join or return.

use super::Checker;
use crate::diagnostic::Diagnostic;
use crate::typed::{Collation, Conflict, Value};

impl Checker<'_> {
    /// Reports it if the values have no collation in common.
    pub(super) fn agree_on_collation<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>) {
        let values: Vec<&Value> = values.into_iter().collect();
        let Collation::Conflict(Conflict { first, second, is_written, span }) = Collation::shared_by(values.clone())
        else {
            return;
        };
        // The other engines ignore the collations of columns, but they follow a `COLLATE` that is written.
        if !is_written && !self.engines().iter().any(|engine| engine.capabilities().tracks_collations) {
            return;
        }
        let other = second.as_ref().map_or_else(|| "the database's default".to_owned(), |name| format!("`{name}`"));
        // `COLLATE` moves text that is not Unicode to another code page, which may lack its characters.
        let is_narrow = |part: &Value| part.ty.is_text() && !part.ty.is_unicode() && !part.is_constant();
        let help = if is_written {
            "keep only one `COLLATE`".to_owned()
        } else if values.iter().any(|value| value.find(&is_narrow).is_some()) {
            format!("cast the text that has {other} to `nvarchar`, and write `COLLATE {first}` after it")
        } else {
            format!("write `COLLATE {first}` after the text that has {other}")
        };
        let message = format!("SQL Server cannot choose between the collations `{first}` and {other}");
        self.report(match second {
            Some(_) => Diagnostic::error(span, message).help(help),
            None => Diagnostic::warning(span, format!("{message}, unless they are the same")).help(help),
        });
    }
}
