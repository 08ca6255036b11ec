//! `percentile_cont` and `percentile_disc`. They become a numbering of the rows in a query below, and a window over that.

use super::Checker;
use super::call::Call;
use super::order::Picking;
use super::scope::{Relation, Scope};
use crate::diagnostic::Diagnostic;
use crate::functions::{Function, Kind};
use crate::model::{Name, SqlType};
use crate::syntax::ExpressionKind;
use crate::typed::{Item, Select, SetCall, Shape, Source, SourceKind, Value, ValueKind, Window};

/// The query below, which gets an item for each value that the query above reads.
struct Below {
    relation: Relation,
    items: Vec<Item>,
}

impl Below {
    fn column(&mut self, value: Value) -> Value {
        let position = self.items.iter().position(|item| item.value == value).unwrap_or(self.items.len());
        let name = Name::new(format!("value_{}", position + 1));
        let column = Value { span: value.span, ..self.relation.reference(name.clone(), Shape::of(&value)) };
        self.items.extend((position == self.items.len()).then_some(Item { name: Some(name), value }));
        column
    }
}

fn is_percentile(value: &Value) -> bool {
    matches!(&value.kind, ValueKind::SetCall(call) if call.function.kind == Kind::Percentile)
}

impl Checker<'_> {
    pub(super) fn percentile(&mut self, scope: &Scope, function: &'static Function, call: Call) -> Option<Value> {
        let (clauses, span, name) = (call.clauses, call.span, function.name);
        let over = clauses
            .over
            .as_ref()
            .filter(|over| over.order.is_empty() && over.frame.is_none() && clauses.distinct.is_none());
        let (Some(over), Some((keys, _)), [fraction], true) =
            (over, &clauses.within_group, call.arguments, scope.allows_windows)
        else {
            let error = Diagnostic::error(span, format!("`{name}` is a window function of one sorted value"));
            return self.fail(error.help(format!(
                "write `{name}(0.5) WITHIN GROUP (ORDER BY x) OVER (PARTITION BY ...)` in a select list"
            )));
        };
        if !matches!(&fraction.kind, ExpressionKind::Number(digits) if digits.parse::<f64>().is_ok_and(|it| it <= 1.0))
        {
            return self
                .fail(Diagnostic::error(fraction.span, "this is no fraction").help("write a number from 0 to 1"));
        }
        let inner = scope.without_windows("another window function");
        let (fraction, order, partition) =
            (self.value(&inner, fraction), self.sort_keys(&inner, keys), self.values(&inner, &over.partition));
        let (order, is_continuous) = (order?, name == "percentile_cont");
        let ty = match &order[..] {
            [sort] if keys.len() == 1 && !is_continuous => sort.value.ty,
            [sort] if keys.len() == 1 && sort.value.ty.is_number() => SqlType::Float,
            _ => {
                let wanted = if is_continuous { "one number" } else { "one value" };
                return self.fail(
                    Diagnostic::error(span, format!("`{name}` sorts by {wanted}")).help("write it after `ORDER BY`"),
                );
            }
        };
        let window = Some(Window { partition: partition?, order: None, frame: None });
        let call = SetCall { function, arguments: vec![fraction?], distinct: false, order, window };
        Some(Value { kind: ValueKind::SetCall(Box::new(call)), ty, nullable: true, span })
    }

    /// Returns a `SELECT` with the same rows and no percentile, whose values `picking` then uses.
    pub(super) fn without_percentiles(&mut self, mut select: Select, picking: &mut Picking) -> Option<Select> {
        let values = select.items.iter().map(|item| &item.value);
        if values.chain(picking.values()).all(|value| value.find(&is_percentile).is_none()) {
            return Some(select);
        }
        let (mut items, distinct) = (std::mem::take(&mut select.items), std::mem::take(&mut select.distinct));
        let mut below = Below { relation: Relation::new(Name::new(""), self.new_alias("")), items: Vec::new() };
        for value in items.iter_mut().map(|item| &mut item.value).chain(picking.values_mut()) {
            self.read_from_below(value, &mut below)?;
        }
        let rows = Select { items: below.items, ..select }.into_query();
        let from = Source { kind: SourceKind::Derived(rows), alias: below.relation.alias }.alone();
        Some(Select { distinct, items, from, ..Select::default() })
    }

    fn read_from_below(&mut self, value: &mut Value, below: &mut Below) -> Option<()> {
        self.search(below.items.len())?;
        if is_percentile(value) {
            *value = self.ranked_value(value, below)?;
        } else if value.find(&is_percentile).is_none() {
            *value = if value.is_constant() { value.clone() } else { below.column(value.clone()) };
        } else if !value.subqueries().is_empty() {
            let error =
                Diagnostic::error(value.span, "a `CASE` cannot have both a percentile and a test of a subquery");
            return self.fail(error.help("compute the percentile in a `SELECT` stacked below this one"));
        } else {
            value.operands_mut().into_iter().try_for_each(|operand| self.read_from_below(operand, below))?;
        }
        Some(())
    }

    fn ranked_value(&mut self, percentile: &Value, below: &mut Below) -> Option<Value> {
        let ValueKind::SetCall(call) = &percentile.kind else { return None };
        let (sort, partition, span) = (call.order.first()?, &call.window.as_ref()?.partition, percentile.span);
        let names: Vec<String> = (0..partition.len()).map(|position| format!("g{position}")).collect();
        let groups = names.iter().map(String::as_str).chain(["0"]).collect::<Vec<_>>().join(", ");
        let formula = |checker: &mut Self, text: &str, own: &[(&str, &Value)], partition: &[Value]| {
            let named: Vec<_> = names.iter().map(String::as_str).zip(partition).chain(own.iter().copied()).collect();
            checker.by_formula(text, &named, span)
        };
        let direction = if sort.descending { "DESC" } else { "ASC" };
        let [count, place] = [
            format!("count_big(x) OVER (PARTITION BY {groups})"),
            format!("row_number() OVER (PARTITION BY {groups}, iif(x IS NULL, 1, 0) ORDER BY x {direction})"),
        ]
        .map(|text| formula(self, &text, &[("x", &sort.value)], partition).map(|value| below.column(value)));
        let (count, place, sorted) = (count?, place?, below.column(sort.value.clone()));
        let partition: Vec<Value> = partition.iter().map(|value| below.column(value.clone())).collect();
        let at = |wanted: &str, value: &str| {
            format!("max(CASE WHEN r = {wanted} THEN {value} END) OVER (PARTITION BY {groups})")
        };
        let (exact, number) = ("(1 + cast(p AS float) * (n - 1))", "cast(x AS float)");
        let text = match call.function.name {
            "percentile_cont" => format!(
                "(1 - ({exact} - floor({exact}))) * {} + ({exact} - floor({exact})) * {}",
                at(&format!("floor({exact})"), number),
                at(&format!("ceiling({exact})"), number),
            ),
            _ => at("iif(p = 0, 1, ceiling(p * n))", "x"),
        };
        formula(
            self,
            &text,
            &[("x", &sorted), ("n", &count), ("r", &place), ("p", call.arguments.first()?)],
            &partition,
        )
    }
}
