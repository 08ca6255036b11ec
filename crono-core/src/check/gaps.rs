//! What a load cannot use of the snapshot: a column of no known type, and a view as its target.

use super::Checker;
use super::scope::{Relation, RelationColumn};
use super::view::view_columns;
use crate::catalog::{Gap, UNKNOWN};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Name, TableName};
use crate::typed::{Value, ValueKind};

impl Checker<'_> {
    /// `subject` is what is not known.
    pub(super) fn fail_at_gap<T>(&mut self, gap: &Gap, subject: String, span: Span) -> Option<T> {
        if let Some(definition) = &mut self.definition {
            definition.met.get_or_insert_with(|| gap.clone());
            return None;
        }
        let Gap { cause, place, help } = gap;
        self.fail(Diagnostic::error(span, format!("{subject} cannot be worked out: {cause} ({place})")).help(help))
    }

    pub(super) fn require_type(&mut self, value: &Value, span: Span) -> Option<()> {
        match &value.kind {
            ValueKind::Column(column) if value.ty == UNKNOWN => {
                column.origin.as_ref().map_or(Some(()), |table| self.require_typed_column(table, &column.name, span))
            }
            _ => Some(()),
        }
    }

    pub(super) fn require_typed_column(&mut self, table: &TableName, column: &Name, span: Span) -> Option<()> {
        let inner = self.definition.as_ref().and_then(|definition| definition.gaps.get(table));
        match inner.or_else(|| self.tables.project.catalog.notes(table)?.gaps.get(column)).cloned() {
            Some(gap) => self.fail_at_gap(&gap, format!("the type of `{table}.{column}`"), span),
            None => Some(()),
        }
    }

    pub(super) fn require_readable(&mut self, name: &TableName, span: Span) -> Option<()> {
        let project = self.tables.project;
        match project
            .catalog
            .view(name)
            .filter(|_| self.tables.known_target(name).is_none())
            .map(|view| view_columns(project, view))
        {
            Some(Err(gap)) => self.fail_at_gap(gap, format!("the columns of `{name}`"), span),
            _ => Some(()),
        }
    }

    pub(super) fn refuse_view_as_target(&mut self, name: &TableName, span: Span) -> Option<()> {
        if let Some(known) = self.tables.known_target(name).filter(|known| known.view_text.is_some()) {
            let message = format!("`{name}` is the view of `{}`, and cannot be a target", known.defined_by);
            return self.fail(Diagnostic::error(span, message).help("write to a table that it reads, or to a new one"));
        }
        let catalog = &self.tables.project.catalog;
        if let Some(gap) = catalog.why_unreadable(name) {
            return self.fail_at_gap(gap, format!("the columns of `{name}`"), span);
        }
        let Some(view) = catalog.view(name) else { return Some(()) };
        let message = format!("`{name}` is a view or a synonym ({}), and cannot be a target", view.place);
        self.fail(Diagnostic::error(span, message).help("write to the table that it stands for, or to a new one"))
    }

    /// What `*` stands for.
    pub(super) fn visible_columns<'r>(&self, relation: &'r Relation) -> Vec<&'r RelationColumn> {
        let notes = relation.table.as_ref().and_then(|table| self.tables.project.catalog.notes(table));
        let is_hidden = |name| notes.is_some_and(|notes| !notes.hidden.is_empty() && notes.hidden.contains(name));
        relation.columns.iter().filter(|column| !is_hidden(&column.name)).collect()
    }
}
