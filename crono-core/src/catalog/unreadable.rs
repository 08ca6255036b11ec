//! Tables, types and functions with a statement at fault. Each is an error only for the loads that use it.

use super::reading::Place;
use super::{Catalog, Gap, View, ViewKind};
use crate::diagnostic::Diagnostic;
use crate::model::TableName;
use crate::syntax::snapshot::{Statement, ViewDefinition};

impl Catalog {
    pub fn unreadable_tables(&self) -> impl Iterator<Item = (&TableName, &Gap)> {
        self.views.iter().filter_map(|view| Some((&view.name, self.why_unreadable(&view.name)?)))
    }

    /// Returns None for a table that was read or is not in the snapshot, and for a view.
    pub fn why_unreadable(&self, name: &TableName) -> Option<&Gap> {
        self.view(name).filter(|view| view.kind == ViewKind::UnreadableTable)?.columns.get()?.as_ref().err()
    }

    /// Charges the error to what the statement names. Fails if that name is itself at fault.
    pub(super) fn set_aside(
        &mut self,
        statement: &Statement,
        error: Diagnostic,
        place: &Place,
    ) -> Result<(), Diagnostic> {
        let gap = place.gap_at(&error);
        match statement {
            Statement::CreateType(path, ..) | Statement::UnreadableType(path, _) => {
                self.types.insert(place.resolve(path)?, Err(gap));
            }
            Statement::CreateFunction(function) => {
                let name = place.resolve(&function.path)?;
                self.function_positions.insert(name, Err(gap));
            }
            Statement::CreateTable(path, _)
            | Statement::UnreadableTable(path, _)
            | Statement::AlterTable(path, _)
            | Statement::CreateView(ViewDefinition { path, .. }) => {
                let name = place.resolve(path)?;
                // Later errors may only follow from the first.
                if self.why_unreadable(&name).is_none() {
                    let kind = ViewKind::UnreadableTable;
                    self.put_view(View::new(name, kind, String::new(), gap.place.clone(), Some(gap)));
                }
            }
            Statement::Use(_) | Statement::Drop(_) | Statement::CreateProcedure(..) => return Err(error),
        }
        Ok(())
    }

    /// Drops what was read of the tables that were set aside, so that no load trusts half a definition.
    pub(super) fn forget_unreadable_tables(&mut self) {
        self.positions.clear();
        for entry in std::mem::take(&mut self.entries) {
            if self.view(&entry.name).is_none() {
                self.add_entry(entry);
            }
        }
    }
}
