//! The rows below a header, each checked to have its cells under the right names.

mod ending;
mod repeats;
mod skipped;
mod widths;

use crono_core::model::RowsEnd;

use super::File;
use super::header::{Layout, has_value};
use super::input::Decoded;
use super::record::Record;
use super::records::Records;
use super::shape::{self, Shape};
use crate::Error;

pub const ROWS_END: &str = r#"`rows_end = "empty_line"`"#;
const TOTAL: &str = r#"`rows_end = "total"`"#;

pub struct Rows<'a> {
    file: &'a File,
    layout: &'a Layout,
    records: Records<'a>,
    record: Record,
    /// The header's width, without the blank cells at its end.
    named_width: usize,
    is_spaced: bool,
    /// The line at which the rows may begin.
    start: u64,
    /// The line and width of the first row, which all others must match.
    first: Option<(u64, usize)>,
    /// The last line of the latest record that was not empty.
    last_line: u64,
    /// The first line with text that an empty line parts from an earlier row.
    after_gap: Option<u64>,
    /// The line of the latest row, if that row is labelled as a total.
    total: Option<u64>,
    /// False while a proposal has only text columns, under which any line would look like a row.
    knows_types: bool,
    /// The letters of a name that every repeat of the header has.
    telling_name: Vec<u8>,
    /// A line above the rows that would be taken for a row if it came again.
    title: Option<u64>,
    /// Whether `first_row` has passed over a line that only its place tells from a row.
    has_skipped_text: bool,
    /// How many rows have come since the latest count that `sqlcmd` wrote.
    uncounted: u64,
    /// The line below the latest header, where `sqlcmd` writes its dashes.
    underline: u64,
    is_underlined: bool,
    /// Whether a row has shown that cells beyond the header come from a separator at the end of each line.
    has_spare_separator: bool,
    /// How many lines with text were neither the header nor a row.
    pub passed_over: u64,
}

impl<'a> Rows<'a> {
    pub fn of(file: &'a File, layout: &'a Layout) -> Result<Self, Error> {
        let header = &layout.header;
        Ok(Self {
            file,
            layout,
            records: Records::open(file, layout.delimiter)?,
            record: Record::default(),
            named_width: header.filled_width(),
            is_spaced: header.is_spaced() && header.filled_width() > 1,
            start: file.settings.first_row.unwrap_or(0).max(header.last_line + 1),
            first: None,
            last_line: 0,
            after_gap: None,
            total: None,
            knows_types: true,
            telling_name: repeats::telling_name(layout),
            title: None,
            has_skipped_text: false,
            uncounted: 0,
            underline: if file.settings.first_row.is_none() && header.line > 0 { header.last_line + 1 } else { 0 },
            is_underlined: false,
            has_spare_separator: false,
            passed_over: 0,
        })
    }

    /// Leaves out the checks that need the columns' types.
    #[cfg(feature = "internals")]
    pub fn untyped(file: &'a File, layout: &'a Layout) -> Result<Self, Error> {
        Ok(Self { knows_types: false, ..Self::of(file, layout)? })
    }

    pub fn text(&mut self) -> &mut Decoded {
        self.records.text()
    }

    pub fn row(&self) -> &Record {
        &self.record
    }

    /// Moves to the next row. Returns false after the last.
    pub fn advance(&mut self) -> Result<bool, Error> {
        while self.records.read(&mut self.record)? {
            let record = &self.record;
            let is_empty = record.filled_width() == 0 && !(self.layout.header.width() == 1 && record.cell(0).is_quoted);
            if is_empty && record.stray_quote.is_none() {
                continue;
            }
            if record.line > self.last_line + 1 && self.first.is_some() {
                self.after_gap.get_or_insert(record.line);
                if self.file.settings.rows_end == Some(RowsEnd::EmptyLine) {
                    self.pass_over_the_rest()?;
                    break;
                }
            }
            self.last_line = record.last_line;
            self.check_quotes()?;
            if !self.is_row()? {
                self.passed_over += if self.record.line == self.layout.header.line { 0 } else { self.record.lines() };
                continue;
            }
            if self.take_total()? {
                continue;
            }
            if self.is_spaced && self.record.is_spaced() {
                self.record.remove_spacing();
            }
            self.uncounted += 1;
            return self.check_width().map(|()| true);
        }
        self.check_last_row()?;
        self.check_spare_separator().map(|()| false)
    }

    /// Adds to a help what to do if this record is no row. It offers a setting only where that would lose no row.
    pub fn with_way_past(&self, help: String) -> String {
        let record = &self.record;
        if record.bytes.starts_with(b"```") {
            return "this line is Markdown's code fence; remove it, and the one that opens it".to_owned();
        }
        let is_first = self.first.is_some_and(|(line, _)| line == record.line);
        let has_only_words = !has_value(record) && !record.bytes.iter().any(u8::is_ascii_digit);
        if is_first && has_only_words && self.shape(record).is_foreign() {
            let setting = self.file.set(&format!("`first_row = {}`", record.last_line + 1));
            return format!("{help}; if this line is no row, {setting}");
        }
        match self.after_gap.filter(|&line| self.has_no_row_from(line)) {
            Some(line) => {
                format!("{help}; if only totals or notes come from line {line} on, {}", self.file.set(ROWS_END))
            }
            None if shape::is_total(record) && self.has_no_row_from(record.last_line + 1) => {
                format!("{help}; if this line is a total, {}", self.file.set(TOTAL))
            }
            None => format!("{help}; if this line is a total or a heading, remove it from the file"),
        }
    }

    pub fn shape(&self, record: &Record) -> Shape {
        Shape::of(record, self.layout, &self.file.settings)
    }

    fn is_row(&mut self) -> Result<bool, Error> {
        if self.record.line < self.start {
            return self.check_skipped().map(|()| false);
        }
        let (record, header) = (&self.record, &self.layout.header);
        if record.line == self.underline && shape::is_underline(record, header) {
            if record.cells().all(|cell| cell.bytes.trim_ascii().len() < 2) && self.first.is_none() {
                let setting =
                    format!("`first_row = {}` for a row, or else `first_row = {}`,", record.line, record.line + 1);
                return Err(self.file.flaw(record.line, ": these dashes may be a row", self.file.set(&setting)));
            }
            self.is_underlined = true;
            return Ok(false);
        }
        if self.is_underlined && self.take_row_count()? {
            return Ok(false);
        }
        if !self.repeats_header(&self.record)? {
            return Ok(true);
        }
        self.check_repeated_title()?;
        if self.is_underlined || self.first.is_none() {
            self.underline = self.record.last_line + 1;
        }
        Ok(false)
    }

    /// A quote that is astray takes the lines after it into its cell, even from a title or the header.
    fn check_quotes(&self) -> Result<(), Error> {
        let (file, record) = (self.file, &self.record);
        let has_lines = record.last_line > record.line;
        if let Some(line) = record.stray_quote.filter(|_| has_lines || record.line >= self.start) {
            let help = format!(
                "close it, and write each double quote inside a quoted cell twice; or {}",
                file.set(r#"`quotes = "text"` if quotes are ordinary characters, or `escape = "backslash"` if one is written ","#)
            );
            return Err(file.flaw(line, ": a cell's double quote is never closed, or text follows it", help));
        }
        if !has_lines || !self.knows_types || file.settings.quotes.is_some() {
            return Ok(());
        }
        let (which, help) = if shape::holds_rows(record, self.layout, &file.settings) {
            let setting = r#"`quotes = "text"` if they are rows, or `quotes = "enclose"` if they are one cell,"#;
            ("its lines look like rows", file.set(setting))
        } else if shape::hides_row(record, self.layout, &file.settings) {
            let setting = file.set(r#"`quotes = "enclose"`"#);
            let help = "if the lines are rows, put double quotes around each cell that holds a quote or the separator, \
                and write its own quotes twice";
            ("one of its lines looks like a row", format!("{help}; if they are one cell, {setting}"))
        } else {
            return Ok(());
        };
        Err(file.flaw(record.line, format!(": a quoted cell runs to line {}, and {which}", record.last_line), help))
    }
}
