//! The rows of a table's new files, and a walk over the query that stores them.

use std::rc::Rc;

use super::{Findings, Walker, Widening};
use crate::diagnostic::Span;
use crate::model::{Name, SqlType, TableName};
use crate::review::Company;
use crate::review::rows::{Cause, Hiding, Keeper, Rows, Selection};
use crate::strategy::Strategy;
use crate::typed::{Query, Statement};

impl Walker<'_> {
    /// The record of loaded files hides rows as a watermark does. It hides each file whole, and has no cursor, since
    /// files may arrive in any order.
    pub(super) fn new_files(&mut self, name: &TableName) -> Rows {
        let (mut rows, tables) = (Rc::unwrap_or_clone(self.table(name)), self.company.tables);
        let settings = tables.config().provider(name).and_then(|provider| provider.settings_for(name));
        let file = match settings.and_then(|settings| tables.get(name)?.column(&settings.file_column?)) {
            Some(column) => rows.column(&column.name, column.ty, Span::default()),
            // No query can group by a column with no name.
            None => rows.column(&Name::new(""), SqlType::Int, Span::default()),
        };
        let hiding = Hiding::new(Cause::Watermark, Span::default(), vec![file]);
        rows.selection.hide(Hiding { keeper: Keeper::Files(name.clone()), ..hiding });
        rows.selection.excludes_loaded = true;
        rows
    }
}

impl Selection {
    pub fn new_files(&self) -> impl Iterator<Item = &Hiding> {
        self.hidings.iter().filter(|hiding| matches!(hiding.keeper, Keeper::Files(_)))
    }
}

/// Follows a query that comes after the `earlier` statements of its body, and leaves all of them as they are.
pub fn findings_of(query: &Query, earlier: &[Statement], load: (&TableName, Strategy), company: Company) -> Findings {
    let outputs = Rows::default();
    let mut walker = Walker::new(company, load, &outputs, &Widening::Nothing);
    for statement in earlier {
        if let Statement::CheckJoins(snowflake) = statement {
            walker.checked.push(snowflake.from.first.alias.clone());
        }
    }
    earlier.iter().filter(|it| it.is_definition()).for_each(|definition| walker.define(&mut definition.clone()));
    let rows = walker.query(&mut query.clone());
    Findings { rows, ..walker.findings }
}
