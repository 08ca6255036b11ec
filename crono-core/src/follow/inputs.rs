//! The tables that a query reads, as they are now and as they were at the load's last run.

use std::collections::BTreeSet;

use super::sets::{equality, exists, reference};
use super::{Followed, Follower};
use crate::model::{Column, Fill, Name, SqlType, Table, TableName};
use crate::syntax::SetOperator;
use crate::typed::{
    Comparison, Condition, From, Input, Item, Nulls, Outline, Query, Select, Shape, Snowflake, Source, SourceKind,
    Value, ValueKind,
};

impl Follower<'_> {
    /// Puts the query of each `WITH` in the place of its name, since each mention gets a restriction of its own.
    pub(super) fn inline(&mut self, query: &mut Query) -> Followed<()> {
        let mut outcome = self.spend(query.size());
        query.change_selects(&mut |select| {
            for source in select.from.iter_mut().flat_map(From::sources_mut) {
                let SourceKind::Common(table) = &source.kind else { continue };
                if outcome.is_ok() && table.steps.is_empty() {
                    let mut own = table.query.clone();
                    outcome = self.inline(&mut own);
                    source.kind = SourceKind::Derived(own);
                }
            }
        });
        outcome
    }

    pub(super) fn find_inputs(
        &mut self,
        selects: &[&Select],
        checks: &[&Snowflake],
        outline: &Outline,
    ) -> Followed<()> {
        let parts = selects.iter().flat_map(|select| select.own_parts());
        let columns = parts
            .filter_map(|it| if let ValueKind::Column(it) = &it.kind { Some((&it.source, &it.name)) } else { None });
        let samples =
            checks.iter().flat_map(|check| check.sample_columns.iter().map(|name| (&check.from.first.alias, name)));
        let named: Vec<(&Name, &Name)> = columns.chain(samples).collect();
        for source in selects.iter().flat_map(|select| select.sources()) {
            let SourceKind::Table(name, _) = &source.kind else { continue };
            let at = self.input_of(source).map_or_else(|| self.add_input(name, outline), Ok)?;
            let own = named.iter().filter(|(alias, _)| **alias == source.alias);
            for column in own.filter_map(|(_, column)| self.tables.get(name)?.column(column)) {
                if column.fill == Fill::Computed {
                    let culprit = format!("`{name}.{}`, which the database computes", column.name);
                    return Err(self.error(self.span, &culprit, "write its formula in this load"));
                }
                let table = &mut self.inputs[at].table;
                table.columns.extend(table.column(&column.name).is_none().then(|| column.clone()));
            }
        }
        match self.inputs[..] {
            [] => Err(self.error(self.span, "a query that reads no table", "read the target of another load")),
            _ => Ok(()),
        }
    }

    fn add_input(&mut self, name: &TableName, outline: &Outline) -> Followed<usize> {
        let refusal = |why: &str, help| Err(self.error(self.span, &format!("`{name}`, {why}"), help));
        let target = match self.tables.known_target(name) {
            _ if *name == outline.target => return refusal("which is the load's own target", "read another table"),
            None => return refusal("which no earlier load writes", "copy it with `MERGE CLONE`, and read the copy"),
            Some(known) if known.view_text.is_some() => return refusal("which is a view", "read the view's tables"),
            Some(known) if known.target.key.is_empty() => {
                return refusal("which has no key", "give its load a `#` key");
            }
            Some(known) => &known.target,
        };
        let key = target.key.iter().filter_map(|name| target.table.column(name)).cloned().collect();
        self.inputs.push(Input {
            table: Table::new(name.clone(), key),
            key: target.key.clone(),
            keeps_history: target.keeps_history,
            changes: TableName::temporary(self.inputs.len(), Name::new(format!("#{}", name.table))),
        });
        Ok(self.inputs.len() - 1)
    }

    pub(super) fn input_of(&self, source: &Source) -> Option<usize> {
        let SourceKind::Table(name, _) = &source.kind else { return None };
        self.inputs.iter().position(|input| input.table.name == *name)
    }

    /// Writes out each `*`, so that every column of a query is one of its items.
    pub(super) fn name_columns(&self, query: &mut Query) {
        query.change_selects(&mut |select| {
            let Some(from) = select.all_of.take().and(select.from.as_ref()) else { return };
            let columns = self.columns_of(&from.first).into_iter();
            select.items.splice(0..0, columns.map(|(name, value)| Item { name: Some(name), value }));
        });
    }

    /// Returns the name of each column of a source, and the value that reads it.
    pub(super) fn columns_of(&self, source: &Source) -> Vec<(Name, Value)> {
        let read = |name: &Name, shape| (name.clone(), reference(&source.alias, name, shape));
        let of_column = |column: &Column, origin: Option<&TableName>| {
            let Column { ty, nullable, .. } = *column;
            read(&column.name, Shape { ty, nullable, origin: origin.cloned(), collation: column.collation.clone() })
        };
        let shared = |query: &Query, names: Vec<&Name>| {
            names
                .into_iter()
                .zip(super::sets::columns_of(query))
                .map(|(name, value)| read(name, Shape::of(&value)))
                .collect()
        };
        match &source.kind {
            SourceKind::Table(name, _) => {
                let columns = self.input_of(source).into_iter().flat_map(|at| &self.inputs[at].table.columns);
                columns.map(|column| of_column(column, Some(name))).collect()
            }
            SourceKind::Derived(query) => shared(
                query,
                query.selects().into_iter().take(1).flat_map(|it| &it.items).flat_map(|it| &it.name).collect(),
            ),
            SourceKind::Values { columns, rows } => {
                let rows = rows.iter().map(|row| Select::of(row.clone()).into_query()).collect();
                shared(&Query::Set(SetOperator::UnionAll, rows), columns.iter().collect())
            }
            SourceKind::Call(call) => call.columns.iter().map(|column| of_column(column, None)).collect(),
            SourceKind::Common(_) | SourceKind::Recursion(_) | SourceKind::Materialized(_) | SourceKind::Nested(_) => {
                Vec::new()
            }
        }
    }

    /// Makes the `SELECT` read each input as it was at the load's last run, and returns the inputs that it reads.
    pub(super) fn turn_back(&self, select: &mut Select) -> BTreeSet<usize> {
        let mut read = BTreeSet::new();
        select.change_selects(&mut |select| {
            for source in select.from.iter_mut().flat_map(From::sources_mut) {
                if let Some(at) = self.input_of(source) {
                    source.kind = SourceKind::Derived(self.old_rows(source, &self.inputs[at]));
                    read.insert(at);
                }
            }
        });
        read
    }

    /// A table had its present rows of the keys that have not changed, and the old rows of the others.
    fn old_rows(&self, source: &Source, input: &Input) -> Query {
        let alias = Name::new("crono_changes");
        let (changes, present) = (Source::table(&input.changes, alias.clone()), self.columns_of(source));
        let logged = self.columns_of(&Source { alias: alias.clone(), ..source.clone() });
        let key = present.iter().zip(&logged).filter(|((name, _), _)| input.key.contains(name));
        let same_key =
            key.map(|((_, own), (_, logged))| equality(logged.clone(), own.clone(), Nulls::Matched)).collect();
        let is_unchanged = Condition::Not(Box::new(exists(changes.clone(), same_key)));
        let side = Value::column(&alias, &Name::new(Input::SIDE), SqlType::Int);
        let is_old = Condition::Compare { left: side, operator: Comparison::Equal, right: Value::integer(Input::OLD) };
        let rows = |(source, columns, filter): (Source, Vec<(Name, Value)>, Condition)| {
            let items = columns.into_iter().map(|(name, value)| Item { name: Some(name), value }).collect();
            Select { items, from: source.alone(), filter: vec![filter], ..Select::default() }.into_query()
        };
        Query::Set(
            SetOperator::UnionAll,
            [(source.clone(), present, is_unchanged), (changes, logged, is_old)].map(rows).into(),
        )
    }
}
