//! The witnesses that a procedure's earlier statements call for, by way of the temporary tables that they fill.

use super::Search;
use super::reading::{Part, Reading, Role};
use crate::model::{Name, TableName};
use crate::review::Company;
use crate::review::clearing::Clearing;
use crate::review::rows::{Cause, Hiding, Keeper};
use crate::review::walk::refill_of;
use crate::syntax::SetOperator;
use crate::typed::{Action, Comparison, Condition, Guarded, Query, Select, Value, Witness};

impl Search<'_> {
    /// Returns a query of all that earlier statements put in a temporary table.
    pub(super) fn filling(&self, table: &TableName) -> Option<Query> {
        let statements = self.body.standard_statements().filter(|it| table.is_temporary() && it.target.name == *table);
        let queries = statements.filter_map(|standard| match &standard.action {
            Action::InsertRows(_) => Some(Select::of([Value::integer(1)]).into_query()),
            _ => standard.inserted_rows(),
        });
        let mut queries: Vec<Query> = queries.collect();
        if queries.len() > 1 { Some(Query::Set(SetOperator::UnionAll, queries)) } else { queries.pop() }
    }

    /// Guards a table that the body has cleared, and fills from this query.
    pub(super) fn require_refill(&mut self, query: Query, company: Company) {
        let known = self.found.len();
        self.require_stored(&query);
        if company.replaced.iter().all(|clearing| clearing.region().is_none()) {
            return self.found.iter_mut().skip(known).for_each(|witness| witness.guarded = Guarded::Purge);
        }
        // A filter that changes from run to run may rightly let no row through, but the watermark of an emptied table does not change.
        let is_emptied = company.replaced.iter().any(Clearing::empties);
        let is_settled =
            |hiding: &Hiding| is_emptied && hiding.cause == Cause::Watermark && hiding.keeper == Keeper::Target;
        let rows = || refill_of(query.clone(), self.body.definitions().cloned(), self.target, company).rows;
        if company.reloaded.contains(self.target) && rows().selection.hidings.iter().all(is_settled) {
            // A query that lists rows is never empty, so only the count of what it has inserted can tell.
            let (left, right) = (Value::integer(1), Value::integer(1));
            let is_empty = match company.listed_rows {
                0 => Condition::Not(Box::new(Condition::Exists(Box::new(query.unordered())))),
                _ => Condition::Compare { left, operator: Comparison::Equal, right },
            };
            self.found.push(Witness { tables: "the source".to_owned(), is_empty, guarded: Guarded::RefillQuery });
        }
    }

    /// Asks for rows in each stored table that gives or picks a query's rows, also by way of temporary ones.
    fn require_stored(&mut self, query: &Query) {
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
