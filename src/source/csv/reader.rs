//! A file's rows as values, and what the report says about the file.

use super::File;
use super::cells::Cells;
use super::header::Layout;
use super::input::Decoded;
use super::rows::Rows;
use crate::report::{Remarks, Warning};
use crate::source::fit::Misfit;
use crate::value::Value;
use crate::{Details, Error};

pub struct Reader<'a> {
    file: &'a File,
    layout: &'a Layout,
    rows: Rows<'a>,
    cells: Cells<'a>,
    /// The line and place of a last cell that no line break or quote closes.
    open_cell: Option<(u64, usize)>,
}

impl<'a> Reader<'a> {
    pub fn of(file: &'a File, layout: &'a Layout) -> Result<Self, Error> {
        Ok(Self { file, layout, rows: Rows::of(file, layout)?, cells: Cells::new(file, layout), open_cell: None })
    }

    pub fn text(&mut self) -> &mut Decoded {
        self.rows.text()
    }

    /// Returns the line at which the row begins.
    pub fn line(&self) -> u64 {
        self.rows.row().line
    }

    /// Moves to the next row. Returns false after the last.
    pub fn advance(&mut self) -> Result<bool, Error> {
        let (has_row, row) = (self.rows.advance()?, self.rows.row());
        if has_row && row.is_unended {
            let place = row.width().saturating_sub(1);
            self.open_cell = (!row.cell(place).is_quoted).then_some((row.last_line, place));
        }
        Ok(has_row)
    }

    /// Returns the row's value for one of the layout's columns, if `admit` accepts it.
    pub fn value(&mut self, column: usize, admit: impl Fn(&mut Value) -> Result<(), Misfit>) -> Result<Value, Error> {
        let cell = self.rows.row().cell(self.layout.places[column]);
        let value = self.cells.value(column, cell)?.and_then(|mut value| admit(&mut value).map(|()| value));
        value.map_err(|Misfit { cause, help }| {
            let (column, shown) = (&self.layout.columns[column], Value::Text(cell.text().into_owned()).quoted());
            let place = format!("{}, column {}", self.file.place(cell.line), column.name);
            let summary = format!("{place}: the cell cannot be stored as {}", column.ty);
            // A value that is only too long or in doubt is part of a row, which must not be passed over.
            let may_be_no_row = cell.is_blank() || self.rows.shape(self.rows.row()).has_misfit();
            let help = if may_be_no_row { self.rows.with_way_past(help) } else { help };
            Error::SourceData { details: Details::new(format!("{place}: {shown} {cause}"), help).recorded_as(summary) }
        })
    }

    /// Comes after the last row. The load has read the first `wanted` of the layout's columns.
    pub fn remarks(&self, wanted: usize) -> Remarks {
        let is_read = |place: &usize| self.layout.places.iter().take(wanted).any(|it| it == place);
        let open_cell = self.open_cell.filter(|(_, place)| is_read(place) && self.file.settings.rows_end.is_none());
        let warning = open_cell.map(|(line, _)| {
            Warning(format!(
                "{}: the last line has no line break, so its last cell may be cut short; if the file is whole, {}",
                self.file.place(line),
                self.file.set(r#"`rows_end = "file"`"#)
            ))
        });
        Remarks { lines_passed_over: self.rows.passed_over, warning }
    }
}
