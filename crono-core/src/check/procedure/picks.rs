//! Giving a procedure's variables their values: `DECLARE`, `SET` and `SELECT @a = ...`.

use crate::check::Checker;
use crate::check::query::Role;
use crate::check::scope::Scope;
use crate::diagnostic::{Diagnostic, Span};
use crate::functions::Function;
use crate::limits::VARIABLES;
use crate::model::{Column, Name, SqlType};
use crate::syntax::{self, Expression, Identifier};
use crate::typed::{
    Certainty, Declaration, Gauge, Item, Pick, Query, Select, SetCall, Shape, Sort, Statement, Value, ValueKind, Window,
};

impl Checker<'_> {
    pub(super) fn declare_in_body(&mut self, written: &syntax::Declaration) -> Option<()> {
        let Identifier { name, span } = &written.variable;
        let is_assigned = self.progress.assigned.contains(name);
        if !self.progress.is_procedural() {
            let declaration = self.declare(written)?;
            self.emit(Statement::Declare(declaration));
            return Some(());
        }
        if self.variables.len() >= VARIABLES {
            let error = Diagnostic::error(*span, format!("this function has more than {VARIABLES} variables"));
            return self.fail(error.help("split the load in two"));
        }
        if name.as_str().to_lowercase().starts_with(Gauge::PREFIX) {
            return self
                .fail(Diagnostic::error(*span, "Crono keeps this name for itself").help("give it another name"));
        }
        let is_read = self.progress.context.is_some_and(|context| context.body.read_variables.contains(name));
        let null = Expression { kind: syntax::ExpressionKind::Null, span: *span };
        let value = written.value.clone().or((is_assigned || !is_read).then_some(null));
        let declaration = self.declare(&syntax::Declaration { value, ..written.clone() })?;
        let is_fixed = !is_assigned && !self.progress.start.variables.iter().any(|read| self.is_assignable(read));
        if self.progress.is_declaring && is_fixed {
            self.emit(Statement::Declare(declaration));
            return Some(());
        }
        self.make_assignable(name, declaration.value.ty);
        if !declaration.value.is_null() {
            // A statement that reads a table must not run before the sources are copied.
            self.progress.is_declaring &= declaration.value.is_constant() && self.progress.start.variables.is_empty();
            self.emit(Statement::Assign(declaration, Certainty::Always));
        }
        Some(())
    }

    fn is_assignable(&self, name: &Name) -> bool {
        self.progress.procedure.variables.iter().any(|variable| variable.name == *name)
    }

    fn make_assignable(&mut self, name: &Name, ty: SqlType) {
        self.allow_null(name);
        self.progress.procedure.variables.push(Column::new(name.clone(), ty, true));
    }

    pub(in crate::check) fn gauge(&mut self, gauge: Gauge, span: Span) -> Value {
        let (name, value) = (gauge.name(), gauge.value(span));
        if !self.is_assignable(&name) {
            self.make_assignable(&name, value.ty);
        }
        self.progress.start.variables.push(name);
        value
    }

    /// Returns a variable that a statement assigns to, as its `DECLARE` spells it.
    pub(super) fn assignee(&mut self, written: &Identifier) -> Option<(Name, SqlType)> {
        let read = self.progress.start.variables.len();
        let variable = self.variable(written)?;
        self.progress.start.variables.truncate(read);
        let ValueKind::Variable(name) = variable.kind else { return None };
        if !self.is_assignable(&name) {
            let error = Diagnostic::error(
                written.span,
                format!("`@{name}` is a parameter of the Rust function, and keeps its value"),
            );
            return self.fail(
                error.help("copy it into a variable with `DECLARE`, or list it in a `CREATE PROCEDURE` heading"),
            );
        }
        Some((name, variable.ty))
    }

    pub(super) fn assign(&mut self, variable: &Identifier, value: &Expression) -> Option<()> {
        let (variable, value) = (self.assignee(variable), self.value(&Scope::new(&[], None, "`SET`"), value));
        let (name, ty) = variable?;
        let value = self.convert(value?, ty, true)?;
        self.emit(Statement::Assign(Declaration { name, value }, self.progress.certainty()));
        Some(())
    }

    pub(super) fn assign_from_query(&mut self, variables: &[Identifier], written: &syntax::Query) -> Option<()> {
        let (variables, checked) = (self.each(variables, Self::assignee), self.query(None, written, Role::Inner));
        let (variables, Query::Select(mut select)) = (variables?, checked.query?) else { return None };
        let is_total =
            select.groups.is_empty() && select.items.iter().any(|it| it.value.find(&Value::is_aggregate).is_some());
        let is_single =
            is_total || select.from.is_none() || select.take.as_ref().and_then(Value::whole_number) == Some(1);
        for (position, item) in select.items.iter().enumerate() {
            // A single row's item may read its own variable, and an item may always read a later one.
            let others = &variables[..if is_single { position } else { variables.len() }];
            let is_assigned = |part: &Value| matches!(&part.kind, ValueKind::Variable(name) if others.iter().any(|(it, _)| it == name));
            if let Some(reading) = item.value.find(&is_assigned) {
                let error = Diagnostic::error(
                    reading.span,
                    "this reads a variable that the same `SELECT` assigns, for which T-SQL promises no result",
                );
                return self.fail(error.help("use `sum` or `string_agg`, or assign it in a statement of its own"));
            }
        }
        let is_certain = is_total && select.having.is_none();
        if !is_single {
            *select = self.last_row(*select)?;
        } else {
            select.items.push(Item { name: None, value: Value::integer(1).converted(SqlType::BigInt, true) });
        }
        let mut columns = Vec::new();
        for (position, item) in select.items.iter_mut().enumerate() {
            let ty = variables.get(position).map_or(SqlType::BigInt, |(_, ty)| *ty);
            *item = Item {
                name: Some(Name::new(format!("value_{}", position + 1))),
                value: self.convert(item.value.clone(), ty, true)?,
            };
            columns.extend(item.name.clone().map(|name| Column::new(name, ty, true)));
        }
        let (variables, table) = (variables.into_iter().map(|(name, _)| name).collect(), self.work_table(columns));
        let certainty = if is_certain { self.progress.certainty() } else { Certainty::Sometimes };
        self.emit(Statement::Pick(
            Box::new(Pick { variables, query: select.into_query().unordered(), table }),
            certainty,
        ));
        Some(())
    }

    /// Runs a query whose rows go nowhere, for the sake of `@@ROWCOUNT`.
    pub(super) fn count_rows(&mut self, query: Query) -> Option<()> {
        let shapes: Vec<Shape> = query.selects().first()?.items.iter().map(|item| Shape::of(&item.value)).collect();
        let (source, _) = self.derive(query, &shapes);
        let mut select = self.last_row(Select { from: source.alone(), ..Select::of([Value::integer(1)]) })?;
        let name = Name::new("value_1");
        select.items.remove(0);
        select.items.first_mut()?.name = Some(name.clone());
        let table = self.work_table(vec![Column::new(name, SqlType::BigInt, true)]);
        let pick = Pick { variables: Vec::new(), query: select.into_query().unordered(), table };
        self.emit(Statement::Pick(Box::new(pick), Certainty::Sometimes));
        Some(())
    }

    /// Returns a query of the last row, followed by the number of all rows.
    fn last_row(&mut self, mut select: Select) -> Option<Select> {
        let (width, order) = (select.items.len(), select.order.clone());
        select.items.extend(order.iter().map(|sort| Item { name: None, value: sort.value.clone() }));
        let shapes: Vec<Shape> = select.items.iter().map(|item| Shape::of(&item.value)).collect();
        let (source, mut values) = self.derive(select.into_query(), &shapes);
        let sorted = values.split_off(width).into_iter().zip(order);
        let call = SetCall {
            function: Function::named(&Name::new("count_big"))?,
            arguments: vec![Value::integer(1)],
            distinct: false,
            order: Vec::new(),
            window: Some(Window { partition: Vec::new(), order: None, frame: None }),
        };
        values.push(Value { kind: ValueKind::SetCall(Box::new(call)), ty: SqlType::BigInt, ..Value::integer(0) });
        Some(Select {
            from: source.alone(),
            order: sorted.map(|(value, sort)| Sort { value, descending: !sort.descending }).collect(),
            take: Some(Value::integer(1)),
            ..Select::of(values)
        })
    }
}
