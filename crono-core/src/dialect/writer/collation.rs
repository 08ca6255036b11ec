//! Text under a collation of SQL Server, on an engine that compares it exactly.
//!
//! Each text is folded where it is compared, sorted or grouped, and nowhere else. So what is stored stays as it is spelled.

mod calls;
mod groups;

pub use groups::Group;

use super::Writer;
use crate::dialect::wrapped;
use crate::model::{Construct, Folding};
use crate::typed::{Collation, Comparison, Query, Value};

impl Writer {
    /// Returns None if the engine itself compares these values as SQL Server does.
    pub(super) fn folding(&self, values: &[&Value]) -> Option<Folding> {
        let has_collations = self.syntax.engine().capabilities().tracks_collations;
        if has_collations { None } else { Collation::folding(values, self.collation.as_ref()) }
    }

    /// Returns the operands of one comparison.
    pub(super) fn compared<const N: usize>(&mut self, values: [&Value; N], operator: Comparison) -> [String; N] {
        let (folding, is_equality) =
            (self.folding(&values), matches!(operator, Comparison::Equal | Comparison::NotEqual));
        values.map(|value| if is_equality { self.identity(value, folding) } else { self.sorted(value, folding) })
    }

    pub(super) fn identity(&mut self, value: &Value, folding: Option<Folding>) -> String {
        let text = self.value(value).operand();
        folding.map_or_else(|| text.clone(), |folding| self.dialect.folded(&text, folding))
    }

    fn sorted(&mut self, value: &Value, folding: Option<Folding>) -> String {
        let text = self.identity(value, folding);
        folding.map_or_else(|| text.clone(), |folding| self.in_order(&text, folding))
    }

    pub(super) fn in_order(&mut self, text: &str, folding: Folding) -> String {
        if !folding.is_binary {
            self.require(Construct::CollatedOrder);
        }
        self.dialect.in_order(text, folding)
    }

    /// A binary order keeps trailing spaces, so that it leaves no ties among the entries of a list.
    pub(super) fn sort_operand(&mut self, value: &Value) -> String {
        match self.folding(&[value]) {
            Some(folding) if folding.is_binary => self.dialect.in_order(&self.value(value).operand(), folding),
            folding => self.sorted(value, folding),
        }
    }

    /// Returns the list by which rows are grouped or partitioned.
    pub(super) fn identities(&mut self, values: &[Value]) -> String {
        wrapped(values.iter().map(|value| self.own_identity(value)))
    }

    pub(super) fn own_identity(&mut self, value: &Value) -> String {
        match self.folding(&[value]) {
            None => self.value(value).to_string(),
            folding => self.identity(value, folding),
        }
    }

    /// Returns both sides of an `IN` with a query.
    pub(super) fn tested_and_listed(&mut self, value: &Value, query: &Query) -> (String, String) {
        let items = query.selects().into_iter().filter_map(|select| Some(&select.items.first()?.value));
        let folding = self.folding(&Vec::from_iter(items.chain([value])));
        let (tested, listed) = (self.identity(value, folding), self.subquery(query));
        let Some(folding) = folding else { return (tested, listed) };
        (
            tested,
            format!(
                "(SELECT {} FROM {listed} AS crono_list (crono_value))",
                self.dialect.folded("crono_value", folding)
            ),
        )
    }
}
