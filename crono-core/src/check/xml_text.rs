//! `FOR XML PATH('')`, by which T-SQL joined text before it had `string_agg`.

use super::Checker;
use super::formula::internal_call;
use super::query::Role;
use super::scope::Scope;
use crate::diagnostic::{Diagnostic, Span};
use crate::functions::internal;
use crate::model::{Family, Name, SqlType};
use crate::syntax::{self, DataType};
use crate::typed::{Item, Query, Select, SetCall, Shape, Sort, Value, ValueKind};

impl Checker<'_> {
    /// `ty` is that of the method `value`, which gives the text without XML's escapes.
    pub(super) fn xml_text(
        &mut self,
        scope: &Scope,
        written: &syntax::Query,
        ty: Option<&DataType>,
        span: Span,
    ) -> Option<Value> {
        let checked = self.query(Some(scope), written, Role::Inner);
        let mut shapes = self.each(&checked.outputs, |checker, output| {
            let shape = output.shape.clone()?;
            if let Some(name) = output.name.as_ref().filter(|name| !name.name.is("text()") && !name.name.is("*")) {
                let error = Diagnostic::error(output.span, format!("this would make an XML element `{}`", name.name));
                return checker
                    .fail(error.help("Crono only joins text with `FOR XML`; give the item the alias `[text()]`"));
            }
            if !matches!(shape.ty.family(), Family::Text | Family::Integer | Family::Decimal) {
                let error = Diagnostic::error(output.span, format!("`FOR XML` does not apply to `{}` here", shape.ty));
                return checker.fail(error.help("cast the value to text"));
            }
            Some(shape)
        })?;
        let (mut query, width, mut directions) = (checked.query?, shapes.len(), Vec::new());
        if let Query::Select(select) = &mut query {
            for Sort { value, descending } in select.order.clone() {
                shapes.push(Shape::of(&value));
                select.items.push(Item { name: None, value });
                directions.push(descending);
            }
        }
        let names: Vec<Name> = (1..=shapes.len()).map(|number| Name::new(format!("part_{number}"))).collect();
        let (rows, mut pieces) = self.derive(query.renamed(&names), &shapes);
        let order =
            pieces.split_off(width).into_iter().zip(directions).map(|(value, descending)| Sort { value, descending });
        let mut text = Value::text("").converted(SqlType::LONG_TEXT, true);
        for piece in &pieces {
            text = self.by_formula("t + isnull(cast(p AS nvarchar(max)), N'')", &[("t", &text), ("p", piece)], span)?;
        }
        let function = if ty.is_some() { &internal::XML_VALUE } else { &internal::XML_TEXT };
        let call = SetCall { function, arguments: vec![text], distinct: false, order: order.collect(), window: None };
        let whole = internal_call(function, Vec::new(), SqlType::LONG_TEXT, span);
        let joined = Select {
            from: rows.alone(),
            ..Select::of([Value { kind: ValueKind::SetCall(Box::new(call)), ..whole.clone() }])
        };
        let value = self.counted(Value { kind: ValueKind::Subquery(Box::new(joined.into_query())), ..whole })?;
        let Some(ty) = ty else { return Some(value) };
        let ty = self.cast_type(ty)?;
        self.convert(value, ty, true)
    }
}
