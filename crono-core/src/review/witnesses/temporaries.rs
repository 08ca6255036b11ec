//! The witnesses that a procedure's earlier statements call for, by way of the temporary tables that they fill.

use super::Search;
use super::reading::{Part, Reading, Role};
use crate::model::{Name, TableName};
use crate::review::Company;
use crate::review::clearing::{Clearing, Extent};
use crate::review::rows::{Cause, Hiding, Keeper};
use crate::review::walk::selection_of;
use crate::syntax::SetOperator;
use crate::typed::{Action, Condition, Guarded, Query, Select, Value, Witness};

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
        // The rows may have got their bound on their way into a temporary table.
        let staged = self.needed(&[Part::Query(&query)]).into_iter().filter_map(|table| self.filling(&table));
        let queries: Vec<Query> = staged.chain([query.clone()]).collect();
        let is_replaced = |clearing: &Clearing| queries.iter().any(|query| clearing.is_replaced_by(query));
        if !self.cleared.iter().filter(|clearing| clearing.table == *self.target).any(is_replaced) {
            return self.found.iter_mut().skip(known).for_each(|witness| witness.guarded = Guarded::Purge);
        }
        // A filter that changes from run to run may rightly let no row through, but the watermark of an emptied table does not change.
        let is_emptied = self.cleared.iter().any(|it| it.table == *self.target && matches!(it.extent, Extent::Table));
        let is_settled =
            |hiding: &Hiding| is_emptied && hiding.cause == Cause::Watermark && hiding.keeper == Keeper::Target;
        if company.reloaded.contains(self.target)
            && selection_of(query.clone(), self.body, self.target, company).hidings.iter().all(is_settled)
        {
            let is_empty = Condition::Not(Box::new(Condition::Exists(Box::new(query.unordered()))));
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
