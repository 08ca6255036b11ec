//! Tables that are made of several files: `NEW FILES`, and the columns that say where a row is from.

use super::Checker;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{CsvSettings, SqlType, Table, TableName};
use crate::syntax::NamedTable;

impl Checker<'_> {
    /// Notes which files a reading of `table` asks for. The body had named `known` tables of sources before it.
    pub(super) fn choose_files(&mut self, table: Option<&TableName>, written: &NamedTable, known: usize) {
        let position = self.imports.iter().position(|import| Some(&import.table.name) == table);
        let settings = position.map(|at| &self.imports[at]).and_then(|it| it.provider.settings_for(&it.table.name));
        let name = &written.table.table.name;
        let error = match (written.new_files, settings, position) {
            (Some(span), None, _) => Diagnostic::error(span, format!("`{name}` is no table of a source of CSV files"))
                .help("remove `NEW FILES`; a watermark reads only the new rows of other tables"),
            (Some(span), Some(CsvSettings { files: None, section, .. }), _) => {
                Diagnostic::error(span, format!("`{name}` has only one file"))
                    .help(format!("set a pattern such as `files = \"{name}_*.csv\"` under `[{section}]` in crono.toml"))
            }
            (Some(span), ..) if self.progress.is_query() => {
                Diagnostic::error(span, "a query loads no files, so none is new to it")
                    .help("remove `NEW FILES`, or read the table that a load fills")
            }
            (asked, _, Some(at)) if at >= known => return self.imports[at].new_files = asked,
            (asked, _, Some(at)) if asked.is_some() != self.imports[at].new_files.is_some() => {
                Diagnostic::error(written.table.span, format!("`{name}` is read both with `NEW FILES` and without"))
                    .help("write it in each place or in none, since a run copies the table once")
            }
            _ => return,
        };
        self.report(error);
    }

    /// A misspelled `file_column` or `line_column` would leave the real one to be looked for in each file.
    pub(super) fn require_place_columns(&mut self, settings: &CsvSettings, table: &Table, span: Span) {
        for wanted in settings.place_columns() {
            let (name, ty, section) = (&wanted.name, wanted.ty, &settings.section);
            let fits = |own: SqlType| match ty {
                SqlType::BigInt => matches!(own, SqlType::Int | SqlType::BigInt),
                _ => own.is_text(),
            };
            let (message, help) = match table.column(name) {
                Some(column) if fits(column.ty) => continue,
                Some(column) => (
                    format!("`{}.{name}` is `{}`, which cannot say where a row is from", table.name, column.ty),
                    format!("make it `{ty}` in the snapshot"),
                ),
                None => (
                    format!("the settings of `[{section}]` name the column `{name}`, which `{}` lacks", table.name),
                    format!("run `crono snapshot --source`, or add `{name} {ty} NOT NULL` to the snapshot"),
                ),
            };
            self.report(Diagnostic::error(span, message).help(help));
        }
    }
}
