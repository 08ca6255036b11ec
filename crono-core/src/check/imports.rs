//! Tables that live in a source. A body may read them, and nothing else.

use super::Checker;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Family, Table, TableName};
use crate::typed::{Imported, Value, ValueKind};

impl Checker<'_> {
    /// Notes a table that the body names, if it lives in a source.
    pub(super) fn import(&mut self, table: &Table) {
        let provider = self.tables.config().provider(&table.name).filter(|_| !self.is_imported(&table.name));
        self.imports.extend(provider.map(|provider| Imported { provider, table: table.clone() }));
    }

    pub(super) fn is_imported(&self, name: &TableName) -> bool {
        self.imports.iter().any(|import| import.table.name == *name)
    }

    /// `deed` follows "cannot".
    pub(super) fn require_in_warehouse(&mut self, name: &TableName, deed: &str, span: Span) -> Option<()> {
        let provider = self.tables.config().provider(name).filter(|_| self.definition.is_none());
        let Some(source) = provider.map(|provider| provider.name) else { return Some(()) };
        let error =
            Diagnostic::error(span, format!("a load cannot {deed} `{name}`, which is in the source `{source}`"));
        self.fail(error.help(format!(
            "a source is only read; if the warehouse has that schema too, write the source's as \"{source}.{}\" in crono.toml",
            name.schema
        )))
    }

    pub(super) fn require_portable(&mut self, column: &Value, span: Span) -> Option<()> {
        let ValueKind::Column(reference) = &column.kind else { return Some(()) };
        if column.ty.family() != Family::Opaque || !reference.origin.as_ref().is_some_and(|name| self.is_imported(name))
        {
            return Some(());
        }
        let error =
            Diagnostic::error(span, format!("`{}` is `{}`, which cannot leave its source", reference.name, column.ty));
        self.fail(error.help("read it through a view of the source that casts it to text or to binary"))
    }
}
