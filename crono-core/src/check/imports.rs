//! Tables that live in a source. A body may read them, and nothing else.

use super::Checker;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{CsvSettings, Family, FileChoice, Format, Table, TableName, nearest};
use crate::typed::{Imported, Value, ValueKind};

impl Checker<'_> {
    /// Notes a table that the body names, if it lives in a source.
    pub(super) fn import(&mut self, table: &Table, span: Span) {
        let provider = self.tables.config().provider(&table.name).filter(|_| !self.is_imported(&table.name));
        let Some(provider) = provider else { return };
        if let (Format::Csv(settings), None) = (&provider.format, &self.definition) {
            self.refuse_unused_settings(settings, &table.name, span);
            self.require_place_columns(&settings.for_table(&table.name.table), table, span);
        }
        let (table, files) = (table.clone(), FileChoice::All);
        self.imports.push(Imported { provider, table, new_files: None, files, storing_statement: None });
    }

    /// Settings under a misspelled name would leave their file to be read by other rules. `read` is a table of the source.
    fn refuse_unused_settings(&mut self, settings: &CsvSettings, read: &TableName, span: Span) {
        let tables = self.tables;
        for (key, _) in &settings.tables {
            let name = TableName { table: key.clone(), ..read.clone() };
            let known = || {
                let is_in_source = |known: &&TableName| known.schema == read.schema && known.database == read.database;
                tables.project.catalog.table_names().filter(is_in_source).map(|known| &known.table)
            };
            if tables.get(&name).is_some() || known().any(|table| table == key) {
                continue;
            }
            // The key may have the table's schema before it, or the file's ending after it.
            let is_part = |table: &&str| key.as_str().split('.').any(|part| part.eq_ignore_ascii_case(table));
            let names = || known().map(|table| table.as_str());
            let otherwise = "remove it from crono.toml, or add its table with `crono snapshot --source`";
            let help = match names().find(is_part).or_else(|| nearest(key.as_str(), names())) {
                Some(near) => format!("did you mean `{near}`? If not, {otherwise}"),
                None => otherwise.to_owned(),
            };
            let section = settings.for_table(key).section;
            self.report(Diagnostic::error(span, format!("`[{section}]` names no table of its source")).help(help));
        }
    }

    pub(super) fn is_imported(&self, name: &TableName) -> bool {
        self.imports.iter().any(|import| import.table.name == *name)
    }

    /// Refuses a table that is in a source. In the message, `deed` follows "cannot".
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
