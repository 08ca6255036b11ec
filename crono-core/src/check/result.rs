//! The body of a function that returns a query's rows.

use super::query::{Output, Role};
use super::{Checker, Tables};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Column, Family, Name, Parameter};
use crate::syntax;
use crate::typed::{Body, Item, Query, Select, Shape, Sort, Statement};

pub struct CheckedResult {
    /// The columns that have no error, and where each is written.
    pub columns: Vec<(Column, Span)>,
    pub body: Option<Body>,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn check_query(
    declarations: &[syntax::Declaration],
    written: &syntax::Query,
    parameters: &[Parameter],
    tables: Tables,
) -> CheckedResult {
    let mut checker = Checker::new(tables, parameters);
    let declarations = checker.each(declarations, Checker::declare);
    let checked = checker.query(None, written, Role::Inner);
    let mut unnamed = 0;
    let columns = checked.outputs.iter().filter_map(|output| checker.result_column(output, &mut unnamed)).collect();
    let query = checked.query.map(|query| checker.readable(query));
    let (diagnostics, snowflakes, imports) = (checker.take_diagnostics(), checker.snowflakes, checker.imports);
    let body = declarations.zip(query).map(|(declarations, query)| {
        let statements = (declarations.into_iter().map(Statement::Declare))
            .chain(snowflakes.into_iter().map(Statement::CheckJoins))
            .chain([Statement::Select(query)]);
        Body { allowed: Vec::new(), imports, statements: statements.collect(), procedure: None }
    });
    CheckedResult { columns, body, diagnostics }
}

impl Checker<'_> {
    fn result_column(&mut self, output: &Output, unnamed: &mut usize) -> Option<(Column, Span)> {
        *unnamed += usize::from(output.name.is_none());
        let (name, span) = match &output.name {
            Some(name) => (name.name.clone(), name.span),
            None => (Name::new(format!("expr{unnamed}")), output.span),
        };
        let shape = output.shape.as_ref()?;
        if shape.ty.family() == Family::Opaque {
            let error = Diagnostic::error(output.span, format!("`{}` has no Rust type", shape.ty));
            return self.fail(error.help("cast it to `nvarchar(max)` or `varbinary(max)`"));
        }
        Some((Column::new(name, shape.ty, shape.nullable), span))
    }

    /// Asks for each column in a type that arrives exactly. Rows are compared before that.
    fn readable(&mut self, query: Query) -> Query {
        let items = query.selects().first().map(|select| select.items.clone()).unwrap_or_default();
        if items.iter().all(|item| item.value.ty.arrives_as() == item.value.ty) {
            return query;
        }
        let mut select = match query {
            Query::Select(select) if !select.distinct => *select,
            query => {
                let order = if let Query::Select(select) = &query { select.order.clone() } else { Vec::new() };
                let shapes: Vec<Shape> =
                    items.iter().map(|item| Shape { nullable: true, ..Shape::of(&item.value) }).collect();
                let (source, columns) = self.derive(query, &shapes);
                let column = |sort: Sort| {
                    Some(Sort {
                        value: columns.get(items.iter().position(|item| item.value == sort.value)?)?.clone(),
                        ..sort
                    })
                };
                let order = order.into_iter().filter_map(column).collect();
                let items =
                    items.iter().zip(columns).map(|(item, value)| Item { name: item.name.clone(), value }).collect();
                Select { items, from: source.alone(), order, ..Select::default() }
            }
        };
        for item in &mut select.items {
            item.value = item.value.clone().converted(item.value.ty.arrives_as(), true);
        }
        select.into_query()
    }
}
