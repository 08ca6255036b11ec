//! What may follow the last row: totals, notes, and the count that `sqlcmd` writes.

use crono_core::model::RowsEnd;

use super::{Rows, TOTAL};
use crate::Error;
use crate::source::csv::record::Record;
use crate::source::csv::records::Records;
use crate::source::csv::shape;

impl Rows<'_> {
    /// Reads from this record to the end of the file, where `rows_end` allows no further row.
    pub(super) fn pass_over_the_rest(&mut self) -> Result<(), Error> {
        let first = self.record.line;
        loop {
            let is_count = self.is_underlined && self.take_row_count()?;
            if !is_count && self.knows_types && self.goes_on(&self.record) {
                let cause = format!(
                    ": the table seems to go on here, but `rows_end` ends it at the empty line above line {first}"
                );
                let help = format!(
                    "remove each total, heading or note from the file, and {}",
                    self.file.set(r#"`rows_end = "file"`"#)
                );
                return Err(self.file.flaw(self.record.line, cause, help));
            }
            self.passed_over += if self.record.filled_width() == 0 { 0 } else { self.record.lines() };
            if !self.records.read(&mut self.record)? {
                return Ok(());
            }
        }
    }

    /// Whether `rows_end` could end the table above this line. It reads the file again, so only an error asks.
    pub(super) fn has_no_row_from(&self, line: u64) -> bool {
        let search = || -> Result<bool, Error> {
            let (mut records, mut record) = (Records::open(self.file, self.layout.delimiter)?, Record::default());
            while records.read(&mut record)? {
                if record.line >= line && self.goes_on(&record) {
                    return Ok(false);
                }
            }
            Ok(true)
        };
        search().unwrap_or(false)
    }

    /// A quote that is astray may have taken rows into its cell.
    fn goes_on(&self, record: &Record) -> bool {
        record.filled_width() > 0
            && (self.shape(record).continues_table()
                || self.repeats_header(record).unwrap_or(true)
                || shape::hides_row(record, self.layout, &self.file.settings))
    }

    /// Returns whether this record is the total at which `rows_end` ends the table.
    pub(super) fn take_total(&mut self) -> Result<bool, Error> {
        let ends_at_total = self.file.settings.rows_end == Some(RowsEnd::Total);
        if let Some(line) = self.total.filter(|_| ends_at_total) {
            let cause = format!(": the table goes on here, but `rows_end` ends it at the total in line {line}");
            return Err(self.file.flaw(self.record.line, cause, "keep only the last total in the file"));
        }
        self.total = shape::is_total(&self.record).then_some(self.record.line);
        let is_passed_over = ends_at_total && self.total.is_some();
        self.passed_over += u64::from(is_passed_over);
        Ok(is_passed_over)
    }

    /// A total that fits the columns would load as a row, and count everything twice.
    pub(super) fn check_last_row(&self) -> Result<(), Error> {
        let is_undecided = matches!(self.file.settings.rows_end, None | Some(RowsEnd::EmptyLine));
        let Some(line) = self.total.filter(|_| is_undecided) else { return Ok(()) };
        let help = self.file.set(&format!(r#"{TOTAL} if it is one, or `rows_end = "file"` if it is a row,"#));
        Err(self.file.flaw(line, ": the last row looks like a total", help))
    }

    /// Returns whether this record is a count of `sqlcmd`, which must not exceed the rows above it.
    pub(super) fn take_row_count(&mut self) -> Result<bool, Error> {
        let Some(count) = shape::row_count(&self.record) else { return Ok(false) };
        let found = std::mem::take(&mut self.uncounted);
        if found >= count {
            return Ok(true);
        }
        let cause = format!(": this line counts {count} rows, but the file has {found} above it");
        let help = "export the file again, whole; if the missing rows are empty or were removed, remove this line too";
        Err(self.file.flaw(self.record.line, cause, help))
    }
}
