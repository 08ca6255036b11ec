//! Calls of the scalar functions that the snapshot declares.

use crate::check::Checker;
use crate::check::scope::Scope;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::listed;
use crate::syntax::{Expression, TablePath};
use crate::typed::{Value, ValueKind};

impl Checker<'_> {
    pub(in crate::check) fn declared_call(
        &mut self,
        scope: &Scope,
        path: &TablePath,
        arguments: &[Expression],
        span: Span,
    ) -> Option<Value> {
        let [database, schema] = [&path.database, &path.schema].map(|part| part.as_ref().map(|part| &part.name));
        let name = self.name_in_definition(path);
        let name = name.unwrap_or_else(|| self.tables.config().table_name(database, schema, &path.table.name));
        self.require_in_warehouse(&name, "call", path.span)?;
        self.refuse_other_database(&name, path.span);
        let functions = self.tables.project.catalog.functions();
        let values = self.values(scope, arguments);
        let Some(function) = self.tables.project.catalog.function(&name) else {
            let error = Diagnostic::error(path.span, format!("unknown function `{name}`")).help(
                "add its `CREATE FUNCTION` to the snapshot; for a method of `xml` or the like, use `native(...)`",
            );
            let known = functions.iter().take_while(|_| self.definition.is_none());
            return self.fail(error.suggest(&name.to_string(), known.map(|function| function.name.to_string())));
        };
        let function = match function {
            Ok(function) => function,
            Err(gap) => return self.fail_at_gap(gap, format!("the types of `{name}`"), path.span),
        };
        if arguments.len() != function.parameters.len() {
            let parameters = listed(function.parameters.iter().map(|(name, ty)| format!("@{name} {ty}")));
            let error = Diagnostic::error(span, format!("wrong number of arguments for `{}`", function.name));
            return self.fail(error.help(format!("the snapshot declares `{}({parameters})`", function.name)));
        }
        let pairs = values?.into_iter().zip(&function.parameters);
        let arguments = self.each(pairs, |checker, (value, (_, ty))| checker.convert(value, *ty, false))?;
        let kind = ValueKind::DeclaredCall { name: function.name.clone(), arguments };
        Some(Value { kind, ty: function.returns, nullable: true, span })
    }
}
