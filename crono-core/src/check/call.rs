//! Function calls.

mod arguments;
mod declared;
mod emulation;
mod format;
mod shorthand;
mod window;

pub(super) use arguments::constant_text;

use super::Checker;
use super::scope::Scope;
use crate::diagnostic::{Diagnostic, Span};
use crate::functions::{Function, Kind, Nulls, Shorthand, is_unsupported};
use crate::limits::WRITTEN_CALL;
use crate::model::Name;
use crate::syntax::{CallClauses, Expression, ExpressionKind, Identifier};
use crate::typed::{Value, ValueKind};

/// The functions that Microsoft lists as sensitive to collation.
const NEED_A_COLLATION: &[&str] = &[
    "charindex",
    "difference",
    "isnumeric",
    "left",
    "len",
    "lower",
    "patindex",
    "replace",
    "reverse",
    "right",
    "soundex",
    "stuff",
    "substring",
    "upper",
];

/// A call as written.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub name: &'a Identifier,
    pub arguments: &'a [Expression],
    pub star: bool,
    pub clauses: &'a CallClauses,
    pub span: Span,
}

impl Checker<'_> {
    pub(super) fn call(&mut self, scope: &Scope, call: Call) -> Option<Value> {
        if let Some(name) = self.about_procedure(&call.name.name, call.arguments, call.span) {
            return Some(name);
        }
        let Some(function) = Function::named(&call.name.name) else {
            return self.fail(self.unknown_function(call.name));
        };
        if let (true, Some(ExpressionKind::String { text, .. })) =
            (function.name == "object_id", call.arguments.first().map(|it| &it.kind))
            && text.contains('#')
        {
            let error =
                Diagnostic::error(call.span, "a load asks for a temporary table only in order to drop or create it");
            return self
                .fail(error.help("write `DROP TABLE IF EXISTS`, or `IF OBJECT_ID(...) IS NOT NULL DROP TABLE`"));
        }
        self.progress.start.reads_clock |= Function::reads_clock(function.name);
        let takes_star = matches!(function.name, "count" | "count_big") && call.clauses.distinct.is_none();
        if !(if call.star { takes_star } else { function.arguments.contains(&call.arguments.len()) }) {
            let error = Diagnostic::error(call.span, format!("wrong number of arguments for `{}`", function.name));
            return self.fail(error.help(format!("write `{}`", function.signature())));
        }
        if function.kind == Kind::Shorthand(Shorthand::CountDistinct) {
            let clauses = CallClauses { distinct: Some(call.name.span), ..call.clauses.clone() };
            return self.set_call(scope, Function::named(&Name::new("count"))?, Call { clauses: &clauses, ..call });
        }
        let value = match function.kind {
            Kind::Aggregate | Kind::OrderedAggregate | Kind::Window | Kind::FramedWindow => {
                self.set_call(scope, function, call)?
            }
            Kind::Percentile => self.percentile(scope, function, call)?,
            Kind::Shorthand(shorthand) => {
                self.accept(window::check_clauses(function, call))?;
                self.shorthand(scope, function, shorthand, call)?
            }
            Kind::Scalar | Kind::Volatile => {
                self.accept(window::check_clauses(function, call))?;
                let arguments = self.arguments(scope, function, call)?;
                self.apply_or_emulate(function, arguments, call.span)?
            }
        };
        let value = self.counted(value)?;
        if written_size(&value) > WRITTEN_CALL {
            let error = Diagnostic::error(call.span, "this nests too many functions that repeat their arguments");
            return self.fail(error.help("compute the inner part in a `SELECT` stacked below this one"));
        }
        Some(value)
    }

    /// A call whose arguments have been converted.
    fn apply(&mut self, function: &'static Function, arguments: Vec<Value>, span: Span) -> Option<Value> {
        let ty = function.returns.of(&arguments)?;
        if let Some(engine) = self.engines().iter().find(|engine| function.form(**engine, &arguments, ty).is_none()) {
            let what = format!("this call of `{}`", function.name);
            return self.cannot_compute(*engine, &what, "docs/functions.md gives its limits", span);
        }
        self.refuse_unaccented_search(function, &arguments, span)?;
        self.native_call(function, arguments, span)
    }

    /// Makes a call that need have a form only on SQL Server.
    fn native_call(&mut self, function: &'static Function, arguments: Vec<Value>, span: Span) -> Option<Value> {
        let ty = function.returns.of(&arguments)?;
        self.agree_on_collation(arguments.iter().filter(|_| NEED_A_COLLATION.contains(&function.name)));
        let nullable = match function.nulls {
            Nulls::Never => false,
            Nulls::IfAny => arguments.iter().any(|argument| argument.nullable),
            Nulls::IfAll => arguments.iter().all(|argument| argument.nullable),
            Nulls::Possible => true,
        };
        Some(Value { kind: ValueKind::Call { function, arguments }, ty, nullable, span })
    }

    fn unknown_function(&self, Identifier { name, span }: &Identifier) -> Diagnostic {
        const WAY_OUT: &str = "write the engine's own SQL as a select item: `native('...') alias type`";
        if is_unsupported(name) {
            return Diagnostic::error(*span, format!("`{name}` is not supported")).help(WAY_OUT);
        }
        let error = Diagnostic::error(*span, format!("unknown function `{name}`"));
        match self.tables.project.catalog.functions().iter().find(|declared| declared.name.table == *name) {
            Some(declared) => error.help(format!("write it with its schema: `{}`", declared.name)),
            None => error
                .help(format!("use one of docs/functions.md, or {WAY_OUT}"))
                .suggest(name.as_str(), Function::all().map(|function| function.name)),
        }
    }
}

fn written_size(value: &Value) -> usize {
    let repeats = |position| match &value.kind {
        ValueKind::Call { function, .. } => function.repeats(position),
        _ => 1,
    };
    let sizes = value.parts().into_iter().enumerate().map(|(at, part)| written_size(part).saturating_mul(repeats(at)));
    sizes.fold(1, usize::saturating_add)
}
