//! One file's rows on their way to the warehouse, each with the file and the line that it is from.

use std::fs;

use crono_core::model::{Column, CsvSettings, FileChoice, Import};

use super::header::{Layout, names};
use super::reader::Reader;
use super::{File, ReadFile, unreachable};
use crate::Error;
use crate::driver::Outlet;
use crate::report::Remarks;
use crate::source::fit::{Fit, Misfit};
use crate::value::Value;

/// The columns of an import, by where their values come from.
pub struct Columns<'a> {
    import: &'a Import,
    /// This has an entry for each column that travels.
    origins: Vec<Origin>,
    /// The columns that travel and that a file must have.
    wanted: Vec<Column>,
    others: Vec<Column>,
}

#[derive(Clone, Copy)]
enum Origin {
    /// The value is that of the wanted column at this position.
    Cell(usize),
    FileName,
    Line,
}

impl<'a> Columns<'a> {
    pub fn of(import: &'a Import, settings: &CsvSettings) -> Self {
        let place = |column: &Column| match Some(&column.name) {
            name if name == settings.file_column.as_ref() => Some(Origin::FileName),
            name if name == settings.line_column.as_ref() => Some(Origin::Line),
            _ => None,
        };
        let (mut origins, mut wanted) = (Vec::new(), Vec::new());
        for column in &import.table.columns {
            origins.push(place(column).unwrap_or(Origin::Cell(wanted.len())));
            wanted.extend(place(column).is_none().then(|| column.clone()));
        }
        let others = import.other_columns.iter().filter(|column| place(column).is_none()).cloned().collect();
        Self { import, origins, wanted, others }
    }

    pub fn layout(&self, file: &File) -> Result<Layout, Error> {
        let layout = Layout::with_columns(file, &self.wanted, &self.others)?;
        refuse_hidden_columns(file, &layout)?;
        Ok(layout)
    }

    /// Returns None once no more rows are wanted. Only a new file is hashed, and gives a [`ReadFile`].
    pub fn copy(
        &self,
        file: &File,
        fits: &[Fit],
        outlet: &mut Outlet,
    ) -> Result<Option<(Remarks, Option<ReadFile>)>, Error> {
        let stamp = || fs::metadata(&file.path).ok().map(|file| (file.len(), file.modified().ok()));
        let stamp_before = stamp();
        let (layout, name, mut rows) = (self.layout(file)?, file.name(), 0);
        let mut reader = Reader::of(file, &layout)?;
        if let FileChoice::New(_) = self.import.files {
            reader.text().begin_hash();
        }
        while reader.advance()? {
            let line = reader.line();
            for ((origin, fit), column) in self.origins.iter().zip(fits).zip(&self.import.table.columns) {
                let admitted = |mut value| {
                    let Err(Misfit { cause, .. }) = fit.admit(&mut value) else { return Ok(value) };
                    let cause = format!(", column {}: {} {cause}", column.name, value.quoted());
                    Err(file.flaw(line, cause, "give the column a type that holds it in the snapshot, and build again"))
                };
                outlet.push(match *origin {
                    Origin::Cell(at) => reader.value(at, |value| fit.admit(value))?,
                    Origin::FileName => admitted(Value::Text(name.clone()))?,
                    Origin::Line => admitted(Value::Integer(line.try_into().unwrap_or(i64::MAX)))?,
                });
            }
            rows += 1;
            if outlet.is_full() && !outlet.send_blocking() {
                return Ok(None);
            }
        }
        if stamp() != stamp_before {
            let help = "write it under another name, and rename it when it is whole";
            return Err(unreachable(&file.path, "it changed while it was read", help));
        }
        let read = reader.text().take_hash().map(|hash| ReadFile { name, hash, rows });
        Ok(Some((reader.remarks(self.wanted.len()), read)))
    }
}

/// No load could read a column of the file that has the name of `file_column` or `line_column`.
pub fn refuse_hidden_columns(file: &File, layout: &Layout) -> Result<(), Error> {
    let names = names(&layout.header);
    match file.settings.place_columns().find(|column| names.iter().any(|name| column.name.is(name))) {
        None => Ok(()),
        Some(Column { name, .. }) => Err(file.flaw(
            layout.header.line.max(1),
            format!(": the header has a column {name}, which a setting also names"),
            file.set("another name for `file_column` or `line_column`"),
        )),
    }
}
