//! Groups, `DISTINCT` and set operations of folded text. A group may spell its text in several ways, and gives the least.

use crate::dialect::writer::{Fragment, Writer};
use crate::dialect::{indented, wrapped};
use crate::model::{Folding, Name};
use crate::syntax::SetOperator;
use crate::typed::{ColumnReference, Item, Query, Select, Sort, Source, SourceKind, Value, ValueKind};

/// A value by which the `SELECT` that is being written, or one around it, groups its rows.
pub struct Group {
    value: Value,
    folding: Option<Folding>,
    has_totals: bool,
}

impl Writer {
    /// `write` gives a clause of the `SELECT` that sees its groups, and not its rows.
    pub(in crate::dialect::writer) fn among_groups<T>(
        &mut self,
        select: &Select,
        write: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let group = |(at, value): (usize, &Value)| Group {
            value: value.clone(),
            folding: self.folding(&[value]),
            has_totals: select.has_totals_over(at),
        };
        let has_folded = select.groups.iter().any(|value| self.folding(&[value]).is_some());
        let (groups, outer) =
            (Vec::from_iter(select.groups.iter().enumerate().filter(|_| has_folded).map(group)), self.groups.len());
        self.groups.extend(groups);
        let text = write(self);
        self.groups.truncate(outer);
        text
    }

    /// Whether a subquery reads a folded group of a `SELECT` around it, which is written as an aggregate.
    pub(in crate::dialect::writer) fn reads_folded_group(&self, subquery: &Select) -> bool {
        let is_folded = |part: &Value| self.groups.iter().any(|group| group.folding.is_some() && group.value == *part);
        subquery.all_selects().into_iter().flat_map(Select::own_parts).any(is_folded)
    }

    /// Writes a value that is a group or an aggregate of a `SELECT` with folded groups. Returns None for any other.
    pub(in crate::dialect::writer) fn of_group(&mut self, value: &Value) -> Option<Fragment> {
        let group = self.groups.iter().find(|group| group.value == *value).map(|it| (it.folding, it.has_totals));
        if self.groups.is_empty() || group.is_none() && !value.is_aggregate() {
            return None;
        }
        let groups = std::mem::take(&mut self.groups);
        let mut text = self.value(value);
        self.groups = groups;
        if let Some((Some(folding), has_totals)) = group {
            let least = format!("min({})", self.dialect.in_order(&text.operand(), folding));
            text = Fragment::atom(match has_totals {
                true => format!(
                    "CASE WHEN grouping({}) = 0 THEN {least} END",
                    self.dialect.folded(&text.operand(), folding)
                ),
                false => least,
            });
        }
        Some(text)
    }

    /// Returns a `SELECT DISTINCT` of folded text as one that groups by all its items.
    pub(in crate::dialect::writer) fn grouped_for_distinct(&self, select: &Select) -> Option<Select> {
        if !select.distinct || select.items.iter().all(|item| self.folding(&[&item.value]).is_none()) {
            return None;
        }
        let (alias, names) = (Name::new("crono_distinct"), numbered_names(select.items.len()));
        let column = |(Item { name, value }, own): (&Item, &Name)| {
            let has_folding = self.folding(&[value]).is_some();
            let reference = ColumnReference {
                source: alias.clone(),
                name: own.clone(),
                origin: None,
                collation: value.collation().filter(|_| has_folding),
            };
            Item { name: name.clone(), value: Value { kind: ValueKind::Column(reference), ..value.clone() } }
        };
        let items: Vec<Item> = select.items.iter().zip(&names).map(column).collect();
        let sort = |sort: &Sort| {
            let position = select.items.iter().position(|item| item.value == sort.value)?;
            Some(Sort { value: items[position].value.clone(), ..*sort })
        };
        let rows = Select { distinct: false, order: Vec::new(), skip: None, take: None, ..select.clone() }.into_query();
        Some(Select {
            from: Source { kind: SourceKind::Derived(rows.renamed(&names)), alias }.alone(),
            groups: items.iter().map(|item| item.value.clone()).collect(),
            order: select.order.iter().filter_map(sort).collect(),
            skip: select.skip.clone(),
            take: select.take.clone(),
            items,
            ..Select::default()
        })
    }

    /// Returns None if the engine's own operator gives the same rows. A row is spelled as its first operand has it.
    pub(in crate::dialect::writer) fn folded_set(
        &mut self,
        operator: SetOperator,
        operands: &[Query],
    ) -> Option<String> {
        let selects: Vec<&Select> = operands.iter().flat_map(Query::selects).collect();
        let items = &selects.first().filter(|_| operator != SetOperator::UnionAll)?.items;
        let column = |at: usize| Vec::from_iter(selects.iter().filter_map(|select| Some(&select.items.get(at)?.value)));
        let foldings: Vec<Option<Folding>> = (0..items.len()).map(|at| self.folding(&column(at))).collect();
        foldings.iter().flatten().next()?;

        let (names, dialect) = (numbered_names(items.len()), self.dialect);
        let side = |(number, operand)| {
            format!(
                "SELECT {number} AS crono_side, * FROM {} AS crono_rows ({})",
                self.subquery(operand),
                dialect.names(&names)
            )
        };
        let rows = operands.iter().enumerate().map(side).collect::<Vec<_>>().join("\nUNION ALL\n");
        let (mut shown, mut groups) = (Vec::new(), Vec::new());
        for ((item, name), folding) in items.iter().zip(&names).zip(foldings) {
            let (column, alias) = (dialect.quote(name), dialect.quote(item.name.as_ref().unwrap_or(name)));
            let spelled = folding.map(|folding| {
                let least = format!("min({})", dialect.in_order(&column, folding));
                format!("coalesce({least} FILTER (WHERE crono_side = 0), {least})")
            });
            shown.push(format!("{} AS {alias}", spelled.as_ref().unwrap_or(&column)));
            groups.push(folding.map_or_else(|| column.clone(), |folding| dialect.folded(&column, folding)));
        }
        let having = match operator {
            SetOperator::Union | SetOperator::UnionAll => String::new(),
            SetOperator::Except => "\nHAVING max(crono_side) = 0".to_owned(),
            SetOperator::Intersect => format!("\nHAVING count(DISTINCT crono_side) = {}", operands.len()),
        };
        Some(format!(
            "SELECT {}\nFROM (\n{}\n) AS crono_rows\nGROUP BY {}{having}",
            wrapped(shown),
            indented(&rows),
            wrapped(groups)
        ))
    }
}

fn numbered_names(count: usize) -> Vec<Name> {
    (1..=count).map(|number| Name::new(format!("crono_column_{number}"))).collect()
}
