//! `EXEC` of a named procedure.

use crate::check::Checker;
use crate::check::scope::Scope;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::Allowance;
use crate::syntax::{self, Execution};
use crate::typed::{Argument, ProcedureCall, Statement};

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
        self.emit(Statement::Call(ProcedureCall {
            name,
            arguments: arguments?,
            result: result?.map(|(name, _)| name),
        }));
        Some(())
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
