//! Sorting and picking rows: `ORDER BY`, `TOP` and `OFFSET`.

use super::Checker;
use super::query::CheckedQuery;
use super::scope::{Relation, Scope};
use super::select::SelectList;
use crate::diagnostic::Diagnostic;
use crate::model::{Family, Name};
use crate::syntax::{self, Expression, ExpressionKind, SortKey};
use crate::typed::{Comparison, Condition, Item, Select, Shape, Sort, Value, ValueKind};

#[derive(Default)]
pub struct Picking {
    order: Vec<Sort>,
    skip: Option<Value>,
    take: Option<Value>,
    /// There is a ranking only if `take` counts within groups, or with ties.
    ranking: Option<Ranking>,
}

struct Ranking {
    partition: Vec<Value>,
    order: Vec<Sort>,
    with_ties: bool,
    /// Whether `take` is a percentage of the rows.
    is_percent: bool,
}

impl Picking {
    pub fn values_mut(&mut self) -> Vec<&mut Value> {
        let ranking = self.ranking.iter_mut().flat_map(|Ranking { partition, order, .. }| {
            partition.iter_mut().chain(order.iter_mut().map(|sort| &mut sort.value))
        });
        self.order.iter_mut().map(|sort| &mut sort.value).chain(ranking).collect()
    }

    pub fn values(&self) -> Vec<&Value> {
        let ranking = self
            .ranking
            .iter()
            .flat_map(|ranking| ranking.partition.iter().chain(ranking.order.iter().map(|sort| &sort.value)));
        self.order.iter().map(|sort| &sort.value).chain(ranking).collect()
    }
}

impl Checker<'_> {
    pub(super) fn sort_keys(&mut self, scope: &Scope, keys: &[SortKey]) -> Option<Vec<Sort>> {
        self.sorts(scope, &SelectList::default(), keys)
    }

    /// A key that is a position or an item's name means that item. Keys that cannot change the order
    /// are left out, since T-SQL refuses them.
    fn sorts(&mut self, scope: &Scope, list: &SelectList, keys: &[SortKey]) -> Option<Vec<Sort>> {
        let sorts = self.each(keys, |checker, key| {
            let value = checker.sorted_value(scope, list, &key.value)?;
            checker.require_comparable(&value)?;
            Some(Sort { value, descending: key.descending })
        })?;
        let mut distinct: Vec<Sort> = Vec::new();
        for sort in sorts.into_iter().filter(|sort| !sort.value.is_constant()) {
            if distinct.iter().all(|earlier| earlier.value != sort.value) {
                self.relies_on_not_null |= !sort.value.nullable;
                distinct.push(sort);
            }
        }
        Some(distinct)
    }

    fn sorted_value(&mut self, scope: &Scope, list: &SelectList, key: &Expression) -> Option<Value> {
        let found = match &key.kind {
            ExpressionKind::Number(digits) if !list.values.is_empty() => {
                let found = digits.parse::<usize>().ok().and_then(|position| list.values.get(position.checked_sub(1)?));
                if found.is_none() && list.is_complete {
                    let error = Diagnostic::error(key.span, format!("the query has no column number {digits}"));
                    return self.fail(error.help(format!("its columns are numbered from 1 to {}", list.values.len())));
                }
                found?
            }
            ExpressionKind::Column { qualifiers, name } if qualifiers.is_empty() => {
                let items = list.outputs.iter().zip(&list.values);
                let mut named = items
                    .filter(|(output, _)| output.name.as_ref().is_some_and(|item| item.name == name.name))
                    .map(|(_, value)| value);
                let Some(first) = named.next() else { return self.value(scope, key) };
                if named.any(|other| other != first) {
                    let error = Diagnostic::error(key.span, format!("the query has two columns named `{}`", name.name));
                    return self.fail(error.help("give one another alias, or sort by position"));
                }
                first
            }
            _ => return self.value(scope, key),
        };
        // Inside another query, the copy would double at each level.
        match scope.outer {
            Some(_) => self.expansion(found.as_ref()?, key.span),
            None => self.counted(Value { span: key.span, ..found.clone()? }),
        }
    }

    pub(super) fn picking(
        &mut self,
        scope: &Scope,
        list: &SelectList,
        select: &syntax::Select,
        whole: &syntax::Query,
    ) -> Option<Picking> {
        let scope = Scope { place: "`ORDER BY`", ..*scope };
        let picking = self.paging(&scope, list, whole);
        let Some(top) = &select.top else { return picking };
        if let Some(offset) = &whole.offset {
            return self.fail(
                Diagnostic::error(offset.span, "a query cannot have both `TOP` and `OFFSET`")
                    .help("use `FETCH NEXT n ROWS ONLY` in place of `TOP`"),
            );
        }
        if top.with_ties && whole.order.is_empty() {
            return self.fail(Diagnostic::error(top.span, "`WITH TIES` needs an order").help("add `ORDER BY`"));
        }
        let take = if top.is_percent { self.percentage(&top.count) } else { self.row_count(&top.count) };
        let ranking = self.optional(top.over.as_ref(), |checker, (partition, order)| {
            let partition: Vec<SortKey> =
                partition.iter().map(|value| SortKey { value: value.clone(), descending: false }).collect();
            let (partition, order) = (checker.sorts(&scope, list, &partition), checker.sorts(&scope, list, order));
            Some(Ranking {
                partition: partition?.into_iter().map(|sort| sort.value).collect(),
                order: order?,
                with_ties: false,
                is_percent: top.is_percent,
            })
        });
        let picking = picking?;
        if top.is_percent && take.as_ref().and_then(Value::whole_number) == Some(100) {
            return Some(picking);
        }
        // Not every engine takes a computed limit in a query that may be correlated.
        let is_computed = take.as_ref().is_some_and(|count| !matches!(count.kind, ValueKind::Literal(_)));
        let is_nested = scope.outer.is_some_and(|outer| outer.all_relations().next().is_some());
        let ties = (top.with_ties || top.is_percent || is_computed && is_nested).then(|| Ranking {
            partition: Vec::new(),
            order: picking.order.clone(),
            with_ties: top.with_ties,
            is_percent: top.is_percent,
        });
        Some(Picking { take: Some(take?), ranking: ranking?.or(ties), ..picking })
    }

    fn paging(&mut self, scope: &Scope, list: &SelectList, whole: &syntax::Query) -> Option<Picking> {
        let order = self.sorts(scope, list, &whole.order);
        let Some(offset) = &whole.offset else { return Some(Picking { order: order?, ..Picking::default() }) };
        if whole.order.is_empty() {
            return self
                .fail(Diagnostic::error(offset.span, "`OFFSET` needs an order").help("add `ORDER BY` before it"));
        }
        if let Some(fetch) =
            offset.fetch.as_ref().filter(|fetch| matches!(&fetch.kind, ExpressionKind::Number(digits) if digits == "0"))
        {
            return self.fail(
                Diagnostic::error(fetch.span, "`FETCH` takes at least one row").help("for no rows, write `TOP 0`"),
            );
        }
        let (skip, take) = (self.row_count(&offset.skip), self.optional(offset.fetch.as_ref(), Self::row_count));
        Some(Picking { order: order?, skip: Some(skip?), take: take?, ranking: None })
    }

    fn percentage(&mut self, written: &Expression) -> Option<Value> {
        if !matches!(&written.kind, ExpressionKind::Number(digits) if digits.parse::<f64>().is_ok_and(|it| it <= 100.0))
        {
            return self
                .fail(Diagnostic::error(written.span, "this is no percentage").help("write a number from 0 to 100"));
        }
        self.value(&Scope::new(&[], None, "a number of rows"), written)
    }

    fn row_count(&mut self, written: &Expression) -> Option<Value> {
        if matches!(written.kind, ExpressionKind::Column { .. }) {
            let error = Diagnostic::error(written.span, "a number of rows cannot come from a column");
            return self
                .fail(error.help("number the rows with `row_number()`, and filter on that in a `SELECT` above"));
        }
        let count = self.value(&Scope::new(&[], None, "a number of rows"), written)?;
        if count.ty.family() != Family::Integer || count.is_untyped_null() || matches!(count.kind, ValueKind::Negate(_))
        {
            return self.fail(
                Diagnostic::error(written.span, "this is not a number of rows")
                    .help("write a whole number that is not negative"),
            );
        }
        Some(count)
    }

    pub(super) fn pick(&mut self, mut select: Select, picking: Picking) -> Option<Select> {
        if select.distinct {
            let is_selected = |value: &&Value| select.items.iter().any(|item| item.value == **value);
            if let Some(value) = picking.values().into_iter().find(|value| !is_selected(value)) {
                let error =
                    Diagnostic::error(value.span, "with `DISTINCT`, rows can be sorted only by what is selected");
                return self.fail(error.help("add this to the select list"));
            }
        }
        let Picking { order, skip, take, ranking } = picking;
        let (Some(ranking), Some(count)) = (ranking, &take) else {
            return Some(Select { order, skip, take, ..select });
        };

        // The result's rows are numbered, after any grouping, windows and `DISTINCT`.
        let names: Vec<Option<Name>> = select.items.iter().map(|item| item.name.clone()).collect();
        let mut position = |value: &Value| {
            select.items.iter().position(|item| item.value == *value).unwrap_or_else(|| {
                select.items.push(Item { name: None, value: value.clone() });
                select.items.len() - 1
            })
        };
        let partition: Vec<usize> = ranking.partition.iter().map(&mut position).collect();
        let [ranked, sorted] = [&ranking.order, &order]
            .map(|sorts| sorts.iter().map(|sort| (position(&sort.value), sort.descending)).collect::<Vec<_>>());
        let sorts = |keys: &[(usize, bool)], columns: &[Value]| {
            keys.iter().map(|&(at, descending)| Sort { value: columns[at].clone(), descending }).collect()
        };

        let (rows, mut columns) = self.derive_select(select);
        let partition: Vec<Value> = partition.into_iter().map(|at| columns[at].clone()).collect();
        if ranking.is_percent {
            let mut total = self.by_formula("count_big(1) OVER ()", &[], count.span)?;
            if let ValueKind::SetCall(call) = &mut total.kind {
                call.window.iter_mut().for_each(|window| window.partition.clone_from(&partition));
            }
            columns.push(total);
        }
        columns.push(Value::numbering(partition, sorts(&ranked, &columns), ranking.with_ties));
        let items = columns.into_iter().map(|value| Item { name: None, value }).collect();
        let (numbered, mut columns) = self.derive_select(Select { items, from: rows.alone(), ..Select::default() });
        let (place, total) = (columns.pop()?, columns.pop_if(|_| ranking.is_percent));
        let limit = match total {
            Some(total) => {
                self.by_formula("cast(ceiling(n * p * 0.01) AS bigint)", &[("n", &total), ("p", count)], count.span)?
            }
            None => count.clone(),
        };
        let is_picked = Condition::Compare { left: place, operator: Comparison::LessOrEqual, right: limit };
        Some(Select {
            order: sorts(&sorted, &columns),
            items: names.into_iter().zip(columns).map(|(name, value)| Item { name, value }).collect(),
            from: numbered.alone(),
            filter: vec![is_picked],
            ..Select::default()
        })
    }

    /// Sorts what is not a single `SELECT`, by its result's columns.
    pub(super) fn order_result(&mut self, checked: CheckedQuery, whole: &syntax::Query) -> CheckedQuery {
        if whole.order.is_empty() && whole.offset.is_none() {
            return checked;
        }
        let CheckedQuery { outputs, is_complete, query } = checked;
        // T-SQL lets a key keep the qualifier that it has in the first `SELECT`.
        let mut whole = syntax::Query {
            with: Vec::new(),
            body: syntax::QueryBody::Set(syntax::SetOperator::Union, Vec::new()),
            order: whole.order.clone(),
            offset: whole.offset.clone(),
            ..*whole
        };
        for key in &mut whole.order {
            if let ExpressionKind::Column { qualifiers, .. } = &mut key.value.kind {
                qualifiers.clear();
            }
        }
        let ordered = || {
            let shapes: Vec<Shape> = outputs.iter().map(|output| output.shape.clone()).collect::<Option<_>>()?;
            let (source, columns) = self.derive(query?, &shapes);
            let mut result = Relation::new(Name::new(""), source.alias.clone());
            for (output, value) in outputs.iter().zip(&columns) {
                result.columns.extend(
                    output
                        .name
                        .iter()
                        .map(|name| super::scope::RelationColumn { name: name.name.clone(), value: value.clone() }),
                );
            }
            let list = SelectList {
                outputs: outputs.clone(),
                values: columns.into_iter().map(Some).collect(),
                aliases: Vec::new(),
                is_complete,
            };
            let Picking { order, skip, take, .. } =
                self.paging(&Scope::new(&[result], None, "`ORDER BY`"), &list, &whole)?;
            Some(
                Select { items: list.items()?, from: source.alone(), order, skip, take, ..Select::default() }
                    .into_query(),
            )
        };
        CheckedQuery { query: ordered(), outputs, is_complete }
    }
}
