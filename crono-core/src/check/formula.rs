//! Values that the checker writes in Crono SQL itself, in terms of values that it has checked.

use super::Checker;
use super::scope::{Alias, Scope};
use crate::diagnostic::{Diagnostic, Span};
use crate::functions::{Function, internal};
use crate::model::{Engine, Name, SqlType};
use crate::syntax::snapshot::parse_value;
use crate::typed::{Value, ValueKind};

impl Checker<'_> {
    /// `text` may use each name for its value. The result and any diagnostic point to `span`.
    pub(super) fn by_formula(&mut self, text: &str, names: &[(&str, &Value)], span: Span) -> Option<Value> {
        let alias = |(name, value): &(&str, &Value)| Alias { name: Name::new(*name), value: Some((*value).clone()) };
        let (aliases, earlier) = (Vec::from_iter(names.iter().map(alias)), self.diagnostics.len());
        let scope =
            Scope { aliases: &aliases, allows_aggregates: true, allows_windows: true, ..Scope::new(&[], None, "here") };
        let value = self.accept(parse_value(text)).and_then(|written| self.value(&scope, &written));
        self.diagnostics.iter_mut().skip(earlier).for_each(|diagnostic| diagnostic.span = span);
        let mut value = value?;
        let mut open = vec![&mut value];
        while let Some(part) = open.pop() {
            part.span = span;
            open.extend(part.operands_mut());
        }
        Some(value)
    }

    pub(super) fn cannot_compute<T>(&mut self, engine: Engine, what: &str, limit: &str, span: Span) -> Option<T> {
        let help = format!("{limit}; use `native(...)`, or take `{}` out of `engines` in crono.toml", engine.key());
        self.fail(Diagnostic::error(span, format!("{engine} cannot compute {what}")).help(help))
    }
}

pub fn internal_call(function: &'static Function, arguments: Vec<Value>, ty: SqlType, span: Span) -> Value {
    Value { kind: ValueKind::Call { function, arguments }, ty, nullable: true, span }
}

/// SQL Server computes `native`, and every other engine `emulation`.
pub fn emulated(native: Value, emulation: Value) -> Value {
    let (ty, nullable, span) = (native.ty, native.nullable, native.span);
    Value { nullable, ..internal_call(&internal::EMULATED, vec![native, emulation.converted(ty, true)], ty, span) }
}
