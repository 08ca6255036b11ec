//! The rows that stand for what a dimension's source lacks: its unknown member, and the placeholders of `MERGE INFERRED`.

use super::Checker;
use super::query::CheckedQuery;
use super::scope::Scope;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Column, Family, Fill, IndexKind, Name, SqlType, Table, listed};
use crate::syntax::{Expression, ExpressionKind, Identifier, UnaryOperator, UnknownMember};
use crate::typed::{Member, Outline, OutputColumn, Query, Select, Shape, Tracking, Value, ValueKind};

impl Checker<'_> {
    pub(super) fn member(&mut self, written: &UnknownMember, outline: &Outline) -> Option<Member> {
        self.reads_target = true;
        let (table, mut names) = (self.tables.get(&outline.target)?, Vec::new());
        let named = self.each(&written.values, |checker, (Identifier { name, span }, expression)| {
            let error = |message: String| Diagnostic::error(*span, message);
            let Some(column) = table.column(name) else {
                let known = table.columns.iter().map(|column| column.name.as_str());
                let error =
                    error(format!("`{}` has no column `{name}`", table.name)).help("name one of the load's columns");
                return outline.is_complete.then(|| checker.fail(error.suggest(name.as_str(), known)))?;
            };
            if names.contains(&name) {
                return checker.fail(error(format!("the member has `{name}` twice")).help("remove one"));
            }
            names.push(name);
            if !column.is_writable() || checker.is_kept_by_crono(name, outline) {
                return checker.fail(error(format!("`{name}` gets its value by itself")).help("leave it out"));
            }
            let value = checker.value(&Scope::new(&[], None, "`UNKNOWN MEMBER`"), expression)?;
            let varies = |part: &Value| part.has_subquery() || matches!(part.kind, ValueKind::Variable(_));
            if value.find(&varies).is_some() || !value.is_constant() {
                let error = Diagnostic::error(expression.span, "the unknown member is the same on every run");
                return checker.fail(error.help("write a constant"));
            }
            if value.is_null() && !column.nullable {
                return checker
                    .fail(error(format!("`{name}` cannot be NULL")).help("give it a value, or leave it out"));
            }
            Some((column.clone(), checker.fit(value, column.ty, true, Some(name))?))
        });
        let unfilled: Vec<&Column> = self.unfilled(table, outline).filter(|it| !names.contains(&&it.name)).collect();
        let fillers = self.each(unfilled, |checker, column| {
            // A key of the surrogate's own number is the least likely to be that of a real row.
            let is_key = outline.key().any(|key| key.name == column.name) && holds(column.ty, written.surrogate);
            Some((column.clone(), checker.filler(column, if is_key { written.surrogate } else { 0 }, written.span)?))
        });
        Some(Member { named: named?, fillers: fillers? })
    }

    /// Gives a placeholder a filler in each column that cannot be NULL, and that its query lacks.
    pub(super) fn with_fillers(&mut self, checked: CheckedQuery, outline: &mut Outline) -> Option<Query> {
        let Some(table) = self.tables.get(&outline.target) else { return checked.query };
        let is_given = |name: &Name| outline.columns.iter().any(|output| output.column.name == *name);
        let is_loaded = |name: &Name| {
            let is_own = table.column(name).is_some_and(|column| column.fill != Fill::Nothing);
            is_given(name) || is_own || self.is_kept_by_crono(name, outline) && *name != outline.validity.from
        };
        let mut keys = table.indexes.iter().filter(|index| index.kind != IndexKind::NonUnique);
        if let Some(index) = keys.find(|index| !index.columns.iter().any(is_loaded)).filter(|_| outline.is_complete) {
            let columns = listed(&index.columns);
            let message = format!("({columns}) is unique in `{}`, so two placeholders cannot both lack it", table.name);
            let help = "add it to this query with a value that is made from the key, or remove its `UNIQUE`";
            return self.fail(Diagnostic::error(outline.target_span, message).help(help));
        }
        let unfilled: Vec<&Column> = self.unfilled(table, outline).filter(|it| !is_given(&it.name)).collect();
        let (span, shapes) = (outline.target_span, checked.outputs.iter().map(|output| output.shape.clone()));
        let fillers = self.each(&unfilled, |checker, column| checker.filler(column, 0, span))?;
        outline.columns.extend(unfilled.into_iter().map(|column| OutputColumn {
            column: Column { nullable: true, ..column.clone() },
            is_key: false,
            has_declared_type: false,
            index: None,
            references: None,
            tracking: Tracking::Change,
            former_name: None,
            span,
        }));
        if fillers.is_empty() {
            return checked.query;
        }
        let (source, values) = self.derive(checked.query?.unordered(), &shapes.collect::<Option<Vec<Shape>>>()?);
        Some(Select { from: source.alone(), ..Select::of([values, fillers].concat()) }.into_query())
    }

    /// Returns the columns for which a new row needs a value of the load's.
    fn unfilled<'t>(&self, table: &'t Table, outline: &Outline) -> impl Iterator<Item = &'t Column> + use<'t> {
        let is_needed = |column: &Column| {
            let own = outline.columns.iter().find(|output| output.column.name == column.name);
            column.is_required() || own.is_some_and(|output| !output.column.nullable)
        };
        let columns = table.columns.iter().filter(|it| is_needed(it) && !self.is_kept_by_crono(&it.name, outline));
        Vec::from_iter(columns).into_iter()
    }

    fn is_kept_by_crono(&self, name: &Name, outline: &Outline) -> bool {
        outline.is_audited && self.tables.config().audit.column_names()[..3].contains(&name)
            || outline.keeps_history && outline.validity.columns().any(|own| own == name)
    }

    /// Returns the value that stands in for a missing one. `number` is that of a numeric column.
    fn filler(&mut self, column: &Column, number: i64, span: Span) -> Option<Value> {
        let text = |text: &str| ExpressionKind::String { text: text.to_owned(), unicode: false };
        let size = ExpressionKind::Number(number.unsigned_abs().to_string());
        let kind = match column.ty.family() {
            Family::Bit | Family::Integer | Family::Money | Family::Decimal | Family::Float if number >= 0 => size,
            Family::Bit | Family::Integer | Family::Money | Family::Decimal | Family::Float => {
                ExpressionKind::Unary(UnaryOperator::Minus, Box::new(Expression { kind: size, span }))
            }
            Family::Time => text("00:00:00"),
            Family::Date => text("1900-01-01"),
            Family::Text | Family::Xml => text(""),
            Family::Binary => ExpressionKind::Binary("00".to_owned()),
            Family::Guid => text("00000000-0000-0000-0000-000000000000"),
            Family::Opaque => {
                let message =
                    format!("`{}` cannot be NULL, and Crono has no filler of the type `{}`", column.name, column.ty);
                return self
                    .fail(Diagnostic::error(span, message).help("make that column nullable, or give it a default"));
            }
        };
        let value = self.value(&Scope::new(&[], None, "a filler"), &Expression { kind, span })?;
        self.convert(value, column.ty, true)
    }
}

fn holds(ty: SqlType, number: i64) -> bool {
    match ty {
        SqlType::TinyInt => u8::try_from(number).is_ok(),
        SqlType::SmallInt => i16::try_from(number).is_ok(),
        SqlType::Int => i32::try_from(number).is_ok(),
        SqlType::Decimal { precision, scale } => {
            number.unsigned_abs().to_string().len() <= usize::from(precision - scale)
        }
        _ => ty == SqlType::BigInt,
    }
}
