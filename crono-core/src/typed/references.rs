//! What a query holds at its own level, and which tables of outer queries it reads.

use std::collections::HashSet;

use super::{Condition, From, Join, Query, Select, Source, SourceKind, Value, ValueKind};
use crate::model::Name;

impl From {
    /// Returns the sources, with those inside parentheses in place of the parentheses.
    pub fn leaves(&self) -> Vec<&Source> {
        (self.sources())
            .flat_map(|source| if let SourceKind::Nested(from) = &source.kind { from.leaves() } else { vec![source] })
            .collect()
    }

    /// Returns the joins, with those inside parentheses.
    pub fn all_joins(&self) -> Vec<&Join> {
        let nested =
            self.sources().filter_map(|it| if let SourceKind::Nested(from) = &it.kind { Some(from) } else { None });
        nested.flat_map(|from| from.all_joins()).chain(&self.joins).collect()
    }
}

impl Select {
    pub fn sources(&self) -> Vec<&Source> {
        self.from.iter().flat_map(From::leaves).collect()
    }

    /// Returns the conditions of its joins, its `WHERE` and its `HAVING`.
    pub fn conditions(&self) -> Vec<&Condition> {
        let joins = self.from.iter().flat_map(From::all_joins).flat_map(|join| &join.condition);
        joins.chain(&self.filter).chain(&self.having).collect()
    }

    /// Returns its items, groups, sort keys and counts of rows.
    pub fn results(&self) -> Vec<&Value> {
        let (items, order) = (self.items.iter().map(|item| &item.value), self.order.iter().map(|sort| &sort.value));
        items.chain(&self.groups).chain(order).chain(&self.skip).chain(&self.take).collect()
    }

    /// Returns this `SELECT`, and each one of its subqueries and derived tables at any depth.
    pub fn all_selects(&self) -> Vec<&Self> {
        let derived = self
            .sources()
            .into_iter()
            .filter_map(|it| if let SourceKind::Derived(query) = &it.kind { Some(query) } else { None });
        let inner = derived.chain(self.subqueries()).flat_map(Query::selects).flat_map(Self::all_selects);
        std::iter::once(self).chain(inner).collect()
    }

    /// Returns each value and each part of one, without those of its subqueries and derived tables.
    pub fn own_parts(&self) -> Vec<&Value> {
        let mut parts = self.results();
        parts.extend(self.conditions().into_iter().flat_map(Condition::operands));
        parts.extend(self.sources().into_iter().flat_map(Source::values));
        let mut next = 0;
        while let Some(&part) = parts.get(next) {
            parts.extend(part.operands());
            next += 1;
        }
        parts
    }

    /// Returns the subqueries of its values and conditions, without those inside them or in its derived tables.
    pub fn subqueries(&self) -> Vec<&Query> {
        let values = self.results().into_iter().chain(self.sources().into_iter().flat_map(Source::values));
        values
            .flat_map(Value::all_subqueries)
            .chain(self.conditions().into_iter().flat_map(Condition::all_subqueries))
            .collect()
    }
}

impl Source {
    /// Returns the values that are written in the source itself.
    pub fn values(&self) -> Vec<&Value> {
        match &self.kind {
            SourceKind::Values { rows, .. } => rows.iter().flatten().collect(),
            SourceKind::Call(call) => call.arguments.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Returns the aliases of the tables outside it that it reads.
    pub fn aliases_read(&self) -> HashSet<&Name> {
        match &self.kind {
            SourceKind::Derived(query) => query.aliases_read(),
            _ => self.values().into_iter().flat_map(Value::aliases_read).collect(),
        }
    }
}

impl Query {
    /// Returns the aliases of the outer queries' tables that it reads.
    pub fn aliases_read(&self) -> HashSet<&Name> {
        let mut outer = HashSet::new();
        for select in self.selects() {
            let sources = select.sources();
            let read = (select.results().into_iter().flat_map(Value::aliases_read))
                .chain(select.conditions().into_iter().flat_map(Condition::aliases_read))
                .chain(sources.iter().flat_map(|source| source.aliases_read()));
            outer.extend(read.filter(|alias| sources.iter().all(|source| source.alias != **alias)));
        }
        outer
    }
}

impl Value {
    /// Returns the outermost subqueries at any depth of the value.
    pub fn all_subqueries(&self) -> Vec<&Query> {
        self.subqueries().into_iter().chain(self.operands().into_iter().flat_map(Self::all_subqueries)).collect()
    }

    pub fn aliases_read(&self) -> HashSet<&Name> {
        let own = if let ValueKind::Column(column) = &self.kind { Some(&column.source) } else { None };
        let inner = self.subqueries().into_iter().flat_map(Query::aliases_read);
        inner.chain(self.operands().into_iter().flat_map(Self::aliases_read)).chain(own).collect()
    }
}

impl Condition {
    /// Returns the outermost subqueries at any depth of the condition.
    pub fn all_subqueries(&self) -> Vec<&Query> {
        self.subqueries().into_iter().chain(self.operands().into_iter().flat_map(Value::all_subqueries)).collect()
    }

    pub fn aliases_read(&self) -> HashSet<&Name> {
        let inner = self.subqueries().into_iter().flat_map(Query::aliases_read);
        inner.chain(self.operands().into_iter().flat_map(Value::aliases_read)).collect()
    }

    /// Returns the conditions that must all hold for this one to.
    pub fn conjuncts(&self) -> Vec<&Self> {
        if let Self::And(all) = self { all.iter().flat_map(Self::conjuncts).collect() } else { vec![self] }
    }
}
