//! `UNION`, `EXCEPT`, `INTERSECT` and `COMBINE BY`.

use std::sync::Arc;

use super::Checker;
use super::query::{CheckedQuery, Output, Role};
use super::scope::{Relation, Scope};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Name, counted};
use crate::syntax::{self, Combine, CombinePart, Identifier, SetOperator};
use crate::typed::{
    CommonTable, Comparison, Condition, From, Item, Join, JoinKind, Query, Select, Shape, Source, SourceKind, Value,
    common_type,
};

impl Checker<'_> {
    pub(super) fn set_operation(
        &mut self,
        outer: Option<&Scope>,
        operator: SetOperator,
        written: &[syntax::Query],
        role: Role,
    ) -> CheckedQuery {
        let compares_rows = matches!(operator, SetOperator::Except | SetOperator::Intersect);
        if let Some(operand) =
            written.last().filter(|_| compares_rows && role != Role::Inner && !self.event_items.is_empty())
        {
            let error =
                Diagnostic::error(operand.span, "this would also compare the times and the sequences of the events");
            self.report(error.help("filter the first query with `EXISTS` or `NOT EXISTS`"));
        }
        let later_role = if role == Role::Target { Role::Follower } else { role };
        let roles = std::iter::once(role).chain(std::iter::repeat(later_role));
        let operands =
            written.iter().zip(roles).map(|(operand, role)| (self.query(outer, operand, role), operand.span)).collect();
        self.join_operands(operator, operands)
    }

    pub(super) fn join_operands(&mut self, operator: SetOperator, operands: Vec<(CheckedQuery, Span)>) -> CheckedQuery {
        let Some((first, _)) = operands.first() else { return CheckedQuery::default() };
        let (mut outputs, is_complete) = (first.outputs.clone(), first.is_complete);
        let width = outputs.len();
        for (later, first) in operands.iter().flat_map(|(operand, _)| operand.outputs.iter().zip(&outputs)) {
            if let (Some(span), None) = (later.options.key, first.options.key) {
                let error = Diagnostic::error(span, "this column is not marked `#` in the first `SELECT`");
                self.report(error.help("mark the key there, where the target's columns are described"));
            }
        }
        let outlined = shared_types(&outputs, &operands);
        let queries = self.each(operands, |checker, (operand, span)| {
            checker.require_width(&operand, is_complete.then_some(width), span)?;
            let shapes: Vec<Shape> =
                operand.outputs.iter().map(|output| output.shape.clone()).collect::<Option<_>>()?;
            let query = checker.as_operand(operand.query?, &shapes);
            Some((query, shapes))
        });
        // An operand that reads the load's own target has no query until these columns have defined that table.
        let Some(queries) = queries else { return CheckedQuery { outputs: outlined, is_complete, query: None } };
        let (mut queries, shapes): (Vec<Query>, Vec<Vec<Shape>>) = queries.into_iter().unzip();
        let mut selects: Vec<&mut Select> = queries.iter_mut().flat_map(Query::selects_mut).collect();
        let typed = self.each(outputs.iter_mut().enumerate(), |checker, (at, output)| {
            // A type that is written after the first item is the whole column's.
            if let Some(declared) = output.shape.take().filter(|_| output.has_declared_type) {
                let column = output.name.as_ref().map(|name| &name.name);
                checker.each(selects.iter_mut().filter_map(|select| select.items.get_mut(at)), |checker, item| {
                    item.value = checker.fit(item.value.clone(), declared.ty, true, column)?;
                    Some(())
                })?;
            }
            let mut shape = checker.share_type(
                selects.iter_mut().filter_map(|select| Some(&mut select.items.get_mut(at)?.value)).collect(),
            )?;
            let mut nullable = shapes.iter().map(|shapes| shapes.get(at).is_none_or(|shape| shape.nullable));
            shape.nullable = match operator {
                SetOperator::Union | SetOperator::UnionAll => nullable.any(|nullable| nullable),
                SetOperator::Intersect => nullable.all(|nullable| nullable),
                SetOperator::Except => nullable.next()?,
            };
            output.shape = Some(shape);
            let first = &selects.first()?.items.get(at)?.value;
            if operator == SetOperator::UnionAll { Some(()) } else { checker.require_comparable(first) }
        });
        CheckedQuery {
            query: typed.filter(|_| !queries.is_empty()).map(|_| Query::Set(operator, queries)),
            outputs,
            is_complete,
        }
    }

    pub(super) fn require_width(&mut self, operand: &CheckedQuery, width: Option<usize>, span: Span) -> Option<()> {
        let Some(width) = width.filter(|&width| operand.is_complete && operand.outputs.len() != width) else {
            return Some(());
        };
        let message = format!(
            "this query gives {}, and the first gives {width}",
            counted(operand.outputs.len() as u64, "column")
        );
        self.fail(
            Diagnostic::error(span, message)
                .help("select the same columns in each, with `NULL` for one that a side lacks"),
        )
    }

    /// An operand that picks its own rows, or whose values must be compared before they are
    /// converted, goes in a derived table.
    fn as_operand(&mut self, query: Query, shapes: &[Shape]) -> Query {
        match query.unordered() {
            Query::Select(select) if !select.is_limited() => Query::Select(select),
            query => {
                let first = query.selects().first().map(|select| select.items.clone()).unwrap_or_default();
                let is_null = |at: usize| {
                    query
                        .selects()
                        .iter()
                        .all(|select| select.items.get(at).is_some_and(|item| item.value.is_untyped_null()))
                };
                let are_null: Vec<bool> = (0..first.len()).map(is_null).collect();
                let (source, columns) = self.derive(query, shapes);
                let item = |((item, value), is_null): ((Item, Value), bool)| match is_null {
                    true => item,
                    false => Item { value: Value { span: item.value.span, ..value }, name: item.name },
                };
                Select {
                    items: first.into_iter().zip(columns).zip(are_null).map(item).collect(),
                    from: source.alone(),
                    ..Select::default()
                }
                .into_query()
            }
        }
    }

    /// Every key of any part, with each part joined to it. A full join cannot match NULL with NULL on
    /// every engine.
    pub(super) fn combine(&mut self, written: &Combine) -> CheckedQuery {
        let Some(parts) = self.each(&written.parts, |checker, part| checker.combine_part(part, &written.keys)) else {
            return CheckedQuery::default();
        };
        let key_lists = parts.iter().map(|part| (self.keys_of(part, &written.keys), Span::default())).collect();
        let all_keys = self.join_operands(SetOperator::Union, key_lists);
        let (keys, first) = self.derived_table(all_keys, Name::new("combined"), None);
        let Some(first) = first else { return CheckedQuery::default() };

        let mut columns: Vec<(Identifier, Value)> =
            written.keys.iter().cloned().zip(keys.columns.iter().map(|key| key.value.clone())).collect();
        let joins = self.each(parts.into_iter().zip(&written.parts), |checker, ((mut relation, source), part)| {
            let matches = checker.each(&written.keys, |checker, key| {
                let (left, right) = (checker.column_of(&keys, key)?, checker.column_of(&relation, key)?);
                checker.null_safe_equal(left, right)
            })?;
            relation.make_optional();
            let others =
                relation.columns.into_iter().filter(|column| written.keys.iter().all(|key| key.name != column.name));
            columns.extend(others.map(|column| {
                (Identifier { name: column.name, span: part.name.span }, Value { span: part.name.span, ..column.value })
            }));
            Some(Join { kind: JoinKind::Left, source, condition: Some(Condition::And(matches)) })
        });
        let outputs = columns
            .iter()
            .map(|(name, value)| Output::new(Some(name.clone()), Some(Shape::of(value)), name.span))
            .collect();
        let items = columns.into_iter().map(|(name, value)| Item { name: Some(name.name), value }).collect();
        let query =
            joins.map(|joins| Select { items, from: Some(From { first, joins }), ..Select::default() }.into_query());
        CheckedQuery { outputs, is_complete: query.is_some(), query }
    }

    fn combine_part(&mut self, part: &CombinePart, keys: &[Identifier]) -> Option<(Relation, Source)> {
        let checked = self.query(None, &part.query, Role::Inner);
        let named = self.named_query(checked, None);
        let relation = self.relation_over(&named, part.name.name.clone());
        self.each(keys, |checker, key| checker.column_of(&relation, key))?;
        let (query, alias) = (named.query?, relation.alias.clone());
        let source = if part.materialize {
            self.materialized(Source { kind: SourceKind::Derived(query), alias }, named.columns)
        } else {
            let table = CommonTable {
                name: alias.clone(),
                query,
                steps: Vec::new(),
                max_recursion: CommonTable::MAX_RECURSION,
            };
            Source { kind: SourceKind::Common(Arc::new(table)), alias }
        };
        Some((relation, source))
    }

    fn keys_of(&mut self, (relation, source): &(Relation, Source), keys: &[Identifier]) -> CheckedQuery {
        let values: Vec<Value> = keys.iter().filter_map(|key| self.column_of(relation, key)).collect();
        let outputs = keys
            .iter()
            .zip(&values)
            .map(|(key, value)| Output::new(Some(key.clone()), Some(Shape::of(value)), key.span))
            .collect();
        let items = values.into_iter().map(|value| Item { name: None, value }).collect();
        let select = Select { distinct: true, items, from: source.clone().alone(), ..Select::default() };
        CheckedQuery { outputs, is_complete: true, query: Some(select.into_query()) }
    }

    fn null_safe_equal(&mut self, left: Value, right: Value) -> Option<Condition> {
        let span = left.span;
        let [left, right] = self.comparable(vec![left, right], span)?.try_into().ok()?;
        self.relies_on_not_null |= !(left.nullable && right.nullable);
        Some(match left.nullable && right.nullable {
            true => Condition::NullSafeEqual(left, right),
            false => Condition::Compare { left, operator: Comparison::Equal, right },
        })
    }
}

/// The first operand's columns, each in the type that it shares with as many operands as are known.
fn shared_types(outputs: &[Output], operands: &[(CheckedQuery, Span)]) -> Vec<Output> {
    let mut outputs = outputs.to_vec();
    for (position, output) in outputs.iter_mut().enumerate().filter(|(_, output)| !output.has_declared_type) {
        let types = operands.iter().filter_map(|(operand, _)| Some(operand.outputs.get(position)?.shape.as_ref()?.ty));
        let ty = types.reduce(|shared, ty| common_type(shared, ty).unwrap_or(shared));
        output.shape = ty.map(|ty| Shape { ty, nullable: true, origin: None, collation: None });
    }
    outputs
}
