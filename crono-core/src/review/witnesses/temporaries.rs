//! The witnesses that a procedure's earlier statements call for, by way of the temporary tables that they fill.

use super::reading::{Part, Reading, Role};
use super::{Search, select_one};
use crate::model::{Effect, Name, TableName};
use crate::syntax::SetOperator;
use crate::typed::{Action, Guarded, Query, Select, Value};

impl Search<'_> {
    /// Returns a query of all that earlier statements put in a temporary table.
    pub(super) fn filling(&self, table: &TableName) -> Option<Query> {
        let statements = self.body.standard_statements().filter(|it| table.is_temporary() && it.target.name == *table);
        let queries = statements.filter_map(|standard| match &standard.action {
            Action::InsertQuery(_, query) => Some(query.clone()),
            Action::InsertRows(_) => Some(Select::of([Value::integer(1)]).into_query()),
            Action::Merge { source, .. } if standard.action.can(Effect::Insert) => Some(select_one(source.clone())),
            _ => None,
        });
        let mut queries: Vec<Query> = queries.collect();
        if queries.len() > 1 { Some(Query::Set(SetOperator::UnionAll, queries)) } else { queries.pop() }
    }

    /// Asks for rows in each stored table that gives or picks a query's rows, also by way of temporary ones.
    pub(super) fn require_stored(&mut self, query: &Query) {
        let parts = [Part::Query(query)];
        let giving = self.tables(&parts, Role::GivesRows);
        for table in self.needed(&parts) {
            let guarded = if giving.contains(&table) { Guarded::Refill } else { Guarded::RefillFilter };
            self.require_behind(table, guarded);
        }
    }

    fn require_behind(&mut self, table: TableName, guarded: Guarded) {
        if !table.is_temporary() {
            return self.require_any(vec![table], guarded);
        }
        let Some(query) = self.unvisited_filling(&format!("{guarded:?}"), &table) else { return };
        let removals = self.body.standard_statements().filter(|it| it.target.name == table);
        let removals = removals.filter_map(|it| if let Action::Delete(rows) = &it.action { Some(rows) } else { None });
        let parts: Vec<Part> =
            removals.flat_map(|rows| rows.filter.iter().map(Part::Condition).chain([Part::From(&rows.from)])).collect();
        self.views.push(table);
        let mut filters = self.tables(&parts, Role::Subtracted);
        match guarded {
            Guarded::Refill => self.require_stored(&query),
            _ => filters.extend(self.needed(&[Part::Query(&query)])),
        }
        filters.into_iter().for_each(|table| self.require_behind(table, Guarded::RefillFilter));
        self.views.pop();
    }

    /// A temporary table may list the target's own rows that an anti join has left.
    pub(super) fn subtracted_earlier(&mut self, parts: &[Part], guarded: Guarded) {
        for table in self.needed(parts) {
            let Some(query) = self.unvisited_filling("subtracted", &table) else { continue };
            let parts = [Part::Query(&query)];
            if Reading::of(&parts, self.body, Role::GivesRows).contains(self.target) {
                self.subtracted(&parts, guarded);
            }
        }
    }

    /// Returns the tables without whose rows the parts may have none.
    fn needed(&self, parts: &[Part]) -> Vec<TableName> {
        let (mut tables, subtracted) = (self.tables(parts, Role::GivesRows), self.tables(parts, Role::Subtracted));
        let mut others = self.tables(parts, Role::Any);
        others.retain(|table| !tables.contains(table) && !subtracted.contains(table));
        tables.append(&mut others);
        tables
    }

    fn unvisited_filling(&mut self, purpose: &str, table: &TableName) -> Option<Query> {
        self.filling(table).filter(|_| self.visited.insert(Name::new(format!("{purpose} {}", table.schema))))
    }
}
