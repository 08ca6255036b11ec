//! `EXEC` of a named procedure.

use crate::catalog::DeclaredParameter;
use crate::check::Checker;
use crate::check::scope::Scope;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Allowance, TableName, counted, listed};
use crate::syntax::{self, Execution};
use crate::typed::{Argument, ProcedureCall, Statement, Value};

/// A procedure whose heading is in the snapshot.
#[derive(Clone, Copy)]
struct Callee<'a> {
    name: &'a TableName,
    parameters: &'a [DeclaredParameter],
}

impl Callee<'_> {
    /// Returns an error whose help shows the heading.
    fn error(self, span: Span, message: String) -> Diagnostic {
        let shown = self.parameters.iter().map(|DeclaredParameter { name, ty, has_default, is_output }| {
            let ty = ty.map(|ty| format!(" {ty}")).unwrap_or_default();
            format!(
                "@{name}{ty}{}{}",
                if *has_default { " = ..." } else { "" },
                if *is_output { " OUTPUT" } else { "" }
            )
        });
        Diagnostic::error(span, message).help(format!("the snapshot declares `{}({})`", self.name, listed(shown)))
    }
}

impl Checker<'_> {
    pub(super) fn procedure_call(&mut self, written: &Execution, span: Span) -> Option<()> {
        let arguments = self.each(&written.arguments, Self::passed_argument);
        let result = self.optional(written.result.as_ref(), Self::assignee);
        self.require_server("stored procedures to `EXEC`", span)?;
        let name = self.accept(self.tables.resolve(&written.procedure, None))?;
        self.require_in_warehouse(&name, "call", written.procedure.span)?;
        if !self.progress.allows(Allowance::Exec) {
            let message = format!("the order of the pipeline does not know which tables `{name}` reads and writes");
            let help = format!("begin the loads that depend on it with `AFTER`, and then write `{}`", Allowance::Exec);
            self.report(Diagnostic::warning(written.procedure.span, message).help(help));
        }
        self.refuse_disorder(&written.arguments)?;
        let arguments = match self.tables.project.catalog.procedure(&name) {
            Some(Ok(parameters)) => self.fit_to_heading(written, arguments?, Callee { name: &name, parameters })?,
            Some(Err(gap)) => self.fail_at_gap(gap, format!("the parameters of `{name}`"), written.procedure.span)?,
            None => arguments?,
        };
        self.emit(Statement::Call(ProcedureCall { name, arguments, result: result?.map(|(name, _)| name) }));
        Some(())
    }

    /// Refuses the lists of arguments that fit no procedure.
    fn refuse_disorder(&mut self, arguments: &[syntax::Argument]) -> Option<()> {
        let mut named = std::collections::HashSet::new();
        for argument in arguments {
            match &argument.parameter {
                Some(parameter) if !named.insert(&parameter.name) => {
                    let error = Diagnostic::error(parameter.span, format!("`@{}` is given twice", parameter.name));
                    return self.fail(error.help("remove one"));
                }
                None if !named.is_empty() => {
                    let error = Diagnostic::error(argument.span, "this argument has no name, but follows one that has");
                    return self.fail(error.help("write it as `@parameter = value`"));
                }
                _ => {}
            }
        }
        Some(())
    }

    fn fit_to_heading(&mut self, call: &Execution, arguments: Vec<Argument>, callee: Callee) -> Option<Vec<Argument>> {
        let Callee { name, parameters } = callee;
        let mut is_given = vec![false; parameters.len()];
        let fitted =
            self.each(call.arguments.iter().zip(arguments).enumerate(), |checker, (at, (written, argument))| {
                let at = match &written.parameter {
                    None => at,
                    Some(given) => parameters.iter().position(|it| it.name == given.name).or_else(|| {
                        let error = callee.error(given.span, format!("`{name}` has no parameter `@{}`", given.name));
                        let known = parameters.iter().map(|it| format!("@{}", it.name));
                        checker.fail(error.suggest(&format!("@{}", given.name), known))
                    })?,
                };
                let Some(parameter) = parameters.get(at) else {
                    let message = format!("`{name}` takes only {}", counted(parameters.len() as u64, "argument"));
                    return checker.fail(callee.error(written.span, message));
                };
                if std::mem::replace(&mut is_given[at], true) {
                    return checker.fail(callee.error(written.span, format!("`@{}` is given twice", parameter.name)));
                }
                checker.fit_to_parameter(argument, written.span, parameter, callee)
            })?;
        let missing = parameters.iter().zip(is_given).filter(|(it, is_given)| !is_given && !it.has_default);
        let missing = listed(missing.map(|(parameter, _)| format!("`@{}`", parameter.name)));
        if !missing.is_empty() {
            return self.fail(callee.error(call.procedure.span, format!("`{name}` needs a value for {missing}")));
        }
        Some(fitted)
    }

    fn fit_to_parameter(
        &mut self,
        argument: Argument,
        span: Span,
        parameter: &DeclaredParameter,
        callee: Callee,
    ) -> Option<Argument> {
        let name = &parameter.name;
        if argument.output.is_some() && !parameter.is_output {
            return self.fail(callee.error(span, format!("`@{name}` is not an `OUTPUT` parameter")));
        }
        if argument.value.is_none() && !parameter.has_default {
            return self.fail(callee.error(span, format!("`@{name}` has no default")));
        }
        let Some((value, ty)) = argument.value.clone().zip(parameter.ty) else { return Some(argument) };
        let known = self.diagnostics.len();
        let converted = self.convert(value.clone(), ty, false);
        for error in self.diagnostics.iter_mut().skip(known) {
            error.message += &format!(", the type of `@{name}`");
        }
        let converted = converted?;
        if argument.output.is_none() {
            return Some(Argument { value: Some(converted), ..argument });
        }
        // The variable keeps its own type, to which the procedure's output must convert.
        let own = value.ty;
        self.convert(Value { ty, ..value }, own, false).map(|_| argument)
    }

    fn passed_argument(&mut self, written: &syntax::Argument) -> Option<Argument> {
        let scope = Scope::new(&[], None, "`EXEC`");
        Some(Argument {
            parameter: written.parameter.as_ref().map(|parameter| parameter.name.clone()),
            value: self.optional(written.value.as_ref(), |checker, value| checker.value(&scope, value))?,
            output: self.optional(written.output.as_ref(), Self::assignee)?.map(|(name, _)| name),
        })
    }
}
