//! Calls of the functions that the snapshot declares.

use crate::catalog::{DeclaredFunction, UNKNOWN};
use crate::check::Checker;
use crate::check::scope::Scope;
use crate::check::table_call::Called;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::listed;
use crate::syntax::{Expression, TablePath};
use crate::typed::{TableFunction, Value, ValueKind};

impl Checker<'_> {
    pub(in crate::check) fn declared_call(
        &mut self,
        scope: &Scope,
        path: &TablePath,
        arguments: &[Expression],
        span: Span,
    ) -> Option<Value> {
        let values = self.values(scope, arguments);
        let (function, arguments) = self.declared_function(path, values, span)?;
        let Some(ty) = function.returns else {
            return self.fail(
                Diagnostic::error(span, format!("`{}` returns a table", function.name)).help("call it in `FROM`"),
            );
        };
        Some(Value { kind: ValueKind::DeclaredCall { name: function.name, arguments }, ty, nullable: true, span })
    }

    pub(in crate::check) fn declared_table_call(
        &mut self,
        path: &TablePath,
        arguments: Vec<Value>,
        span: Span,
    ) -> Option<Called> {
        let (function, arguments) = self.declared_function(path, Some(arguments), span)?;
        if function.returns.is_some() {
            return self.fail(
                Diagnostic::error(span, format!("`{}` returns no table", function.name))
                    .help("call it where a value stands"),
            );
        }
        self.require_readable(&function.name, span)?;
        self.progress.start.tables.push(function.name.clone());
        let columns = self.tables.get(&function.name)?.columns.clone();
        self.each(columns.iter().filter(|column| column.ty == UNKNOWN), |checker, column| {
            checker.require_typed_column(&function.name, &column.name, span)
        })?;
        Some(self.called(TableFunction::Declared(function.name), arguments, columns))
    }

    /// Returns the function and its converted arguments. `values` is None if one has an error.
    fn declared_function(
        &mut self,
        path: &TablePath,
        values: Option<Vec<Value>>,
        span: Span,
    ) -> Option<(DeclaredFunction, Vec<Value>)> {
        let name = self.name_in_definition(path).or_else(|| self.accept(self.tables.qualified(path)))?;
        self.require_in_warehouse(&name, "call", path.span)?;
        self.refuse_other_database(&name, path.span);
        let functions = self.tables.project.catalog.functions();
        let Some(function) = self.tables.project.catalog.function(&name) else {
            let error = Diagnostic::error(path.span, format!("unknown function `{name}`")).help(
                "add its `CREATE FUNCTION` to the snapshot; for a method of `xml` or the like, use `native(...)`",
            );
            let known = functions.iter().take_while(|_| self.definition.is_none());
            return self.fail(error.suggest(&name.to_string(), known.map(|function| function.name.to_string())));
        };
        let (function, values) = match function {
            Ok(function) => (function, values?),
            Err(gap) => return self.fail_at_gap(gap, format!("the types of `{name}`"), path.span),
        };
        if values.len() != function.parameters.len() {
            let parameters = listed(function.parameters.iter().map(|(name, ty)| format!("@{name} {ty}")));
            let error = Diagnostic::error(span, format!("wrong number of arguments for `{}`", function.name));
            return self.fail(error.help(format!("the snapshot declares `{}({parameters})`", function.name)));
        }
        let pairs = values.into_iter().zip(&function.parameters);
        Some((function.clone(), self.each(pairs, |checker, (value, (_, ty))| checker.convert(value, *ty, false))?))
    }
}
