//! Queries.

use super::Writer;
use crate::dialect::{all_of, indented, lines, wrapped};
use crate::functions::internal;
use crate::model::{Construct, Name, listed};
use crate::typed::{Condition, Item, Query, Select, Sort, Value, ValueKind};

impl Writer {
    pub(super) fn query(&mut self, query: &Query) -> String {
        match query {
            Query::Select(select) => self.select(select, None),
            Query::Set(operator, operands) => {
                if let Some(folded) = self.folded_set(*operator, operands) {
                    return folded;
                }
                let operands: Vec<String> = operands.iter().map(|operand| self.query(operand)).collect();
                operands.join(&format!("\n{}\n", operator.words()))
            }
        }
    }

    /// A query as the source of an `INSERT`, where Babelfish takes no `OFFSET`.
    pub(super) fn inserted(&mut self, query: &Query) -> String {
        match query {
            Query::Select(select) if select.skip.is_some() => {
                let names: Vec<Name> =
                    (1..=select.items.len()).map(|number| Name::new(format!("column_{number}"))).collect();
                format!("SELECT *\nFROM {} AS page", self.subquery(&query.clone().renamed(&names)))
            }
            _ => self.query(query),
        }
    }

    pub(super) fn subquery(&mut self, query: &Query) -> String {
        self.check_correlation(query);
        format!("(\n{}\n)", indented(&self.query(query)))
    }

    /// `extra` is one more item, already written.
    pub(super) fn select(&mut self, select: &Select, extra: Option<String>) -> String {
        if let Some(grouped) = self.grouped_for_distinct(select) {
            return self.select(&grouped, extra);
        }
        if let Some(joined) = self.for_xml_path(select) {
            return joined;
        }
        let inherited = self.imports.take_inherited();
        let mut items: Vec<String> =
            select.all_of.iter().map(|alias| format!("{}.*", self.dialect.quote(alias))).collect();
        self.among_groups(select, |writer| items.extend(select.items.iter().map(|item| writer.item(item))));
        items.extend(extra);
        let list = match &items[..] {
            [only] => format!(" {only}"),
            _ => format!("\n{}", lines(items)),
        };
        let mut rest = self.table_expression(select, &inherited);
        if !select.groups.is_empty() {
            rest += &format!("\nGROUP BY {}", self.groups(select));
        }
        if let Some(having) = &select.having {
            rest += &format!("\nHAVING {}", all_of(&self.among_groups(select, |writer| writer.conjuncts(having))));
        }
        let order = self.among_groups(select, |writer| writer.result_order(select));
        let [skip, take] =
            [&select.skip, &select.take].map(|count| count.as_ref().map(|count| self.value(count).operand()));
        let (before, after) = self.syntax.paging(order, skip, take);
        format!("SELECT{}{before}{list}{rest}{after}", if select.distinct { " DISTINCT" } else { "" })
    }

    fn groups(&mut self, select: &Select) -> String {
        if select.grouping_sets.is_empty() {
            return self.identities(&select.groups);
        }
        if select.groups.iter().any(|it| !matches!(it.kind, ValueKind::Column(_)) || self.folding(&[it]).is_some()) {
            self.require(Construct::ComputedTotals);
        }
        let set =
            |set: &Vec<usize>| format!("({})", listed(set.iter().map(|&at| self.own_identity(&select.groups[at]))));
        format!("GROUPING SETS ({})", wrapped(select.grouping_sets.iter().map(set)))
    }

    /// Returns None unless the `SELECT` joins text as `FOR XML PATH('')` does, and the engine has that clause.
    fn for_xml_path(&mut self, select: &Select) -> Option<String> {
        let [Item { value: Value { kind: ValueKind::SetCall(call), .. }, .. }] = &select.items[..] else { return None };
        let is_escaped = *call.function == internal::XML_TEXT;
        if !is_escaped && *call.function != internal::XML_VALUE || !self.syntax.has_for_xml() {
            return None;
        }
        let rows =
            Select { from: select.from.clone(), order: call.order.clone(), ..Select::of(call.arguments.clone()) };
        let rows = self.select(&rows, None) + "\nFOR XML PATH('')";
        Some(if is_escaped {
            rows
        } else {
            format!("SELECT (\n{}, TYPE\n).value('.', 'nvarchar(max)')", indented(&rows))
        })
    }

    fn item(&mut self, Item { name, value }: &Item) -> String {
        let text = self.syntax.stored(self.value(value), value.ty);
        match (name, &value.kind) {
            (Some(name), ValueKind::Column(column))
                if self.dialect.quote(name) == self.dialect.quote(&column.name) && self.groups.is_empty() =>
            {
                text.to_string()
            }
            (Some(name), _) => format!("{text} AS {}", self.dialect.quote(name)),
            (None, _) => text.to_string(),
        }
    }

    /// The `FROM` and `WHERE` clauses. An outer query keeps only the rows that meet `inherited`.
    pub(super) fn table_expression(&mut self, select: &Select, inherited: &[Condition]) -> String {
        let wanted: Vec<&Condition> = select.filter.iter().chain(inherited).collect();
        let from =
            select.from.as_ref().map(|from| format!("\nFROM {}", self.joined(from, &wanted))).unwrap_or_default();
        let conditions: Vec<String> = select.filter.iter().flat_map(|condition| self.conjuncts(condition)).collect();
        if conditions.is_empty() { from } else { format!("{from}\nWHERE {}", all_of(&conditions)) }
    }

    pub(super) fn values(&mut self, values: &[Value]) -> String {
        wrapped(values.iter().map(|value| self.value(value).to_string()))
    }

    /// A computed item is sorted by its position, so that it is computed once.
    fn result_order(&mut self, select: &Select) -> Option<String> {
        let keys = select.order.iter().map(|sort| {
            let position = select.items.iter().position(|item| item.value == sort.value);
            let position = position
                .filter(|_| !matches!(sort.value.kind, ValueKind::Column(_)) && self.folding(&[&sort.value]).is_none());
            let key = position.map_or_else(|| self.sort_operand(&sort.value), |at| (at + 1).to_string());
            self.sort_key(key, sort)
        });
        Some(wrapped(keys)).filter(|keys| !keys.is_empty())
    }

    fn sort_key(&self, key: String, sort: &Sort) -> String {
        let nulls = if sort.value.nullable { self.syntax.nulls_lowest(sort.descending) } else { "" };
        format!("{key}{}{nulls}", if sort.descending { " DESC" } else { "" })
    }

    /// What follows `ORDER BY`, inside an `OVER` or the like.
    pub(super) fn sort_keys(&mut self, sorts: &[Sort]) -> String {
        wrapped(sorts.iter().map(|sort| {
            let key = self.sort_operand(&sort.value);
            self.sort_key(key, sort)
        }))
    }

    pub(super) fn numbering(&mut self, partition: &[Value], order: &[Sort], with_ties: bool) -> String {
        let partition =
            if partition.is_empty() { String::new() } else { format!("PARTITION BY {} ", self.identities(partition)) };
        let order = if order.is_empty() {
            self.syntax.any_order().to_owned()
        } else {
            format!("ORDER BY {}", self.sort_keys(order))
        };
        format!("{}() OVER ({partition}{order})", if with_ties { "RANK" } else { "ROW_NUMBER" })
    }
}
