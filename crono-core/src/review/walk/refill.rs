//! A walk over the query whose rows take the place of some of a table's.

use std::rc::Rc;

use super::{Bound, Walker, Widening};
use crate::model::{Name, TableName};
use crate::review::Company;
use crate::review::origin::Origin;
use crate::review::region::Region;
use crate::review::rows::{Rows, Selection, Stored};
use crate::strategy::Strategy;
use crate::typed::{Action, Query, Select, Statement};

#[derive(Default)]
pub struct Refill {
    /// The query gives these rows.
    pub rows: Rows,
    /// The query and its definitions compare with watermarks here.
    pub bounds: Vec<Bound>,
    pub pins: Vec<(Name, Region)>,
    pub equalities: Vec<(Origin, Origin)>,
    /// The removal picks these rows, and compares with watermarks at `removed_bounds`.
    pub removed: Selection,
    pub removed_bounds: Vec<Bound>,
    /// Whether the query itself reads the table, as one that passes over the rows which are there does.
    pub names_target_again: bool,
}

/// `statements` are the query's definitions. Among them may be one that removes rows of `target`.
pub fn refill_of(
    mut query: Query,
    statements: impl Iterator<Item = Statement>,
    target: &TableName,
    company: Company,
) -> Refill {
    let (outputs, mut refill) = (Rows::default(), Refill::default());
    // A value that is read from the table after the removal is no watermark that is kept by hand.
    let mut later = company.later.clone();
    later.written.retain(|table| table != target);
    let mut walker =
        Walker::new(Company { later: &later, ..company }, (target, Strategy::CLONE), &outputs, &Widening::Nothing);
    for statement in statements {
        match statement {
            mut definition if definition.is_definition() => walker.define(&mut definition),
            // Once its rows are removed, a table no longer hides them from the query that puts them back.
            Statement::Standard(removal) => {
                let rows = Rows { stored: Some(Stored::Source(target.clone())), ..Rows::default() };
                walker.stored.insert(target.clone(), Rc::new(rows));
                let Action::Delete(picked) = removal.action else { continue };
                let earlier = std::mem::take(&mut walker.findings);
                let mut select = Select { from: Some(picked.from), filter: picked.filter, ..Select::default() };
                refill.removed = walker.select(&mut select).selection;
                let found = std::mem::replace(&mut walker.findings, earlier);
                refill.removed_bounds = [found.bounds, found.foreign_bounds].concat();
            }
            _ => {}
        }
    }
    walker.named.remove(target);
    let (rows, findings) = (walker.query(&mut query), walker.findings);
    Refill {
        rows,
        bounds: [findings.bounds, findings.foreign_bounds].concat(),
        pins: findings.pins,
        equalities: findings.equalities,
        names_target_again: walker.named.contains(target),
        ..refill
    }
}
