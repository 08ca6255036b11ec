//! Parameters and `DECLARE`d variables.

use super::Checker;
use super::scope::Scope;
use crate::diagnostic::Diagnostic;
use crate::model::{Family, Name, Parameter, SqlType};
use crate::syntax::{self, Identifier};
use crate::typed::{Declaration, Query, Value, ValueKind};

pub struct Variable {
    pub name: Name,
    /// The variable's type, or `None` if its declaration has an error.
    ty: Option<SqlType>,
    nullable: bool,
    /// Whether it is computed from the greatest value of a column of the load's own target.
    is_watermark: bool,
}

impl From<&Parameter> for Variable {
    fn from(parameter: &Parameter) -> Self {
        Self { name: parameter.name.clone(), ty: Some(parameter.ty), nullable: parameter.nullable, is_watermark: false }
    }
}

impl Checker<'_> {
    pub(super) fn variable(&mut self, used: &Identifier) -> Option<Value> {
        self.search(self.variables.len())?;
        let Some(variable) = self.variables.iter().find(|variable| variable.name == used.name) else {
            let written = format!("@{}", used.name);
            let error = Diagnostic::error(used.span, format!("unknown parameter or variable `{written}`"))
                .help(format!("add `{}` to the function's parameters, or `DECLARE` it before this", used.name))
                .suggest(&written, self.variables.iter().map(|variable| format!("@{}", variable.name)));
            return self.fail(error);
        };
        self.progress.start.variables.push(variable.name.clone());
        Some(Value {
            kind: ValueKind::Variable(variable.name.clone()),
            ty: variable.ty?,
            nullable: variable.nullable,
            span: used.span,
        })
    }

    pub(super) fn declare(&mut self, written: &syntax::Declaration) -> Option<Declaration> {
        let Identifier { name, span } = &written.variable;
        self.search(self.variables.len())?;
        let declaration = self.declaration(written);
        if self.variables.iter().any(|variable| variable.name == *name) {
            return self.fail(
                Diagnostic::error(*span, format!("`@{name}` is already a parameter or a variable"))
                    .help("give it another name"),
            );
        }
        self.variables.push(Variable {
            name: name.clone(),
            ty: declaration.as_ref().map(|declaration| declaration.value.ty),
            nullable: declaration.as_ref().is_none_or(|declaration| declaration.value.nullable),
            is_watermark: declaration.as_ref().is_some_and(|declaration| self.has_watermark(&declaration.value)),
        });
        declaration
    }

    pub(super) fn allow_null(&mut self, name: &Name) {
        self.variables
            .iter_mut()
            .rfind(|variable| variable.name == *name)
            .into_iter()
            .for_each(|it| it.nullable = true);
    }

    fn declaration(&mut self, written: &syntax::Declaration) -> Option<Declaration> {
        let Identifier { name, span } = &written.variable;
        let declared = self.accept(written.ty.resolve(1));
        let Some(expression) = &written.value else {
            let error = Diagnostic::error(*span, format!("`@{name}` has no value"));
            return self.fail(error.help("add `= value`, or make it a parameter of the function"));
        };
        let scope = Scope::new(&[], None, "a `DECLARE`");
        let value = self.value(&scope, expression)?;
        let ty = match declared? {
            _ if self.is_bare_watermark(&value) => value.ty,
            // A watermark that is rounded up would pass over rows. A `date` cuts it, as its author then means.
            ty if [ty.family(), value.ty.family()] == [Family::Date; 2]
                && ty != SqlType::Date
                && !ty.holds(value.ty)
                && self.has_watermark(&value) =>
            {
                value.ty
            }
            SqlType::RowVersion if value.is_untyped_null() => SqlType::Binary(8),
            SqlType::RowVersion if value.ty.family() == Family::Date => value.ty,
            SqlType::RowVersion if value.ty.is_text() => SqlType::DateTime2(7),
            SqlType::RowVersion => SqlType::Binary(8),
            ty @ (SqlType::Text | SqlType::NText | SqlType::Image) => {
                let error = Diagnostic::error(written.ty.span, format!("a variable cannot be of type `{ty}`"));
                return self.fail(error.help("use `nvarchar(max)` or `varbinary(max)`"));
            }
            ty => ty,
        };
        Some(Declaration { name: name.clone(), value: self.convert(value, ty, true)? })
    }

    /// Recognises `(SELECT max(column) FROM target ...)`.
    fn is_bare_watermark(&self, value: &Value) -> bool {
        let ValueKind::Subquery(query) = &value.kind else { return false };
        matches!(&**query, Query::Select(select) if select.items.iter().all(|item| self.is_maximum(&item.value)))
    }

    fn is_maximum(&self, value: &Value) -> bool {
        let ValueKind::Call { function, arguments } = &value.kind else { return false };
        function.name == "max" && arguments.iter().all(|argument| self.is_target_column(argument))
    }

    fn is_target_column(&self, value: &Value) -> bool {
        matches!(&value.kind, ValueKind::Column(column) if column.origin.is_some() && column.origin == self.target)
    }

    fn has_watermark(&self, value: &Value) -> bool {
        match &value.kind {
            ValueKind::Variable(name) => self.variables.iter().any(|it| it.is_watermark && it.name == *name),
            _ => self.is_target_column(value) || value.parts().into_iter().any(|part| self.has_watermark(part)),
        }
    }
}
