//! Whether a line looks like a row of the table. It only ever decides to ask, and never to pass a line over.

use crono_core::model::{CsvSettings, Family};

use super::cells::read_plain;
use super::habits::{has_two_readings, is_null_word, readings};
use super::header::{Layout, has_value};
use super::record::Record;

/// How a record's cells suit the columns that are not text.
pub struct Shape {
    fitting: usize,
    unfitting: usize,
    /// How many of its cells are not blank.
    filled: usize,
    begins_with_value: bool,
    has_width: bool,
    /// Whether it fills one cell of several, as a title does that a spreadsheet has padded with separators.
    is_lone: bool,
}

impl Shape {
    pub fn of(record: &Record, layout: &Layout, settings: &CsvSettings) -> Self {
        let (header, filled) = (&layout.header, record.filled());
        let has_width = record.width() >= header.filled_width() && record.filled_width() <= header.width();
        let is_lone = filled == 1 && header.filled() > 1;
        let mut shape = Self { fitting: 0, unfitting: 0, filled, begins_with_value: false, has_width, is_lone };
        for (column, &place) in layout.columns.iter().zip(&layout.places) {
            let text = record.cell(place).text();
            let word = text.trim();
            if matches!(column.ty.family(), Family::Text | Family::Xml) || is_null_word(word, settings) {
                continue;
            }
            let fits = match has_two_readings(column.ty) {
                true => readings(word, column.ty, settings).iter().any(Option::is_some),
                false => read_plain(word, column.ty).is_some(),
            };
            shape.fitting += usize::from(fits);
            shape.unfitting += usize::from(!fits);
            shape.begins_with_value |= fits && place == 0;
        }
        shape
    }

    /// Whether its values show it to be a row.
    pub fn is_row(&self) -> bool {
        self.fitting > 0 && self.unfitting == 0 && (self.has_width || self.begins_with_value)
    }

    /// Whether any of its cells is a value of a column that is not text.
    pub fn has_value(&self) -> bool {
        self.fitting > 0
    }

    /// Whether any of its cells is no value of its column.
    pub fn has_misfit(&self) -> bool {
        self.unfitting > 0
    }

    /// Whether a load would take it for a row, with no error.
    pub fn would_load(&self) -> bool {
        self.has_width && self.unfitting == 0
    }

    /// Whether it is more like a row than like a total or a note.
    pub fn continues_table(&self) -> bool {
        self.is_row() || self.begins_with_value || self.would_load() && !self.is_lone
    }

    /// Whether it has no value, and too many misfits to be a row with one bad cell.
    pub fn is_foreign(&self) -> bool {
        self.fitting == 0 && self.unfitting >= self.filled.min(2)
    }

    /// Whether nothing shows it to be anything else. A row may have a bad cell beside a good one.
    pub fn may_be_row(&self) -> bool {
        self.is_row() || self.has_width && (self.fitting > 0 || self.unfitting == 0)
    }
}

/// Whether each line of the record would be a row if its quotes were text.
pub fn holds_rows(record: &Record, layout: &Layout, settings: &CsvSettings) -> bool {
    let cells: Vec<&[u8]> = record.cells().map(|cell| cell.bytes).collect();
    let text = cells.join(&layout.delimiter);
    let lines = || text.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.trim_ascii().is_empty());
    let is_separator = |byte: &u8| *byte == layout.delimiter;
    let has_width = |line: &[u8]| [record.width(), layout.header.width()].contains(&line.split(is_separator).count());
    let may_be_row = |line: &[u8]| Shape::of(&Record::of(line.split(is_separator)), layout, settings).may_be_row();
    lines().nth(1).is_some() && lines().all(has_width) && lines().skip(1).any(may_be_row)
}

/// Whether a later line of one of the record's cells is a whole row by its values.
pub fn hides_row(record: &Record, layout: &Layout, settings: &CsvSettings) -> bool {
    let is_separator = |byte: &u8| *byte == layout.delimiter;
    let lines = record.cells().flat_map(|cell| cell.bytes.split(|byte| b"\r\n".contains(byte)).skip(1));
    lines
        .filter(|line| line.split(is_separator).count() >= layout.header.filled_width())
        .map(|line| Shape::of(&Record::of(line.split(is_separator)), layout, settings))
        .any(|shape| shape.would_load() && shape.has_value())
}

/// Whether it is the line that `sqlcmd` writes below a header, with at least a dash for each letter of a name.
pub fn is_underline(record: &Record, header: &Record) -> bool {
    record.width() == header.width()
        && record.cells().zip(header.cells()).all(|(cell, name)| {
            let dashes = cell.bytes.trim_ascii();
            !cell.is_quoted
                && dashes.iter().all(|&byte| byte == b'-')
                && dashes.len() >= name.text().trim().chars().count()
        })
}

/// Returns the number, if this is the `(2 rows affected)` with which `sqlcmd` ends its output.
pub fn row_count(record: &Record) -> Option<u64> {
    let text = record.cell(0).bytes.trim_ascii().strip_prefix(b"(").filter(|_| record.width() == 1)?;
    let digits = text.strip_suffix(b" rows affected)").or_else(|| text.strip_suffix(b" row affected)"))?;
    std::str::from_utf8(digits).ok()?.parse().ok()
}

/// Whether it begins with the label that a spreadsheet gives a total, and has a value after that.
pub fn is_total(record: &Record) -> bool {
    const LABELS: [&str; 9] = [
        "total",
        "totals",
        "grand total",
        "total general",
        "total général",
        "sum",
        "summe",
        "gesamt",
        "gesamtergebnis",
    ];
    let first = record.cells().map(|cell| cell.bytes.trim_ascii()).find(|text| !text.is_empty()).unwrap_or_default();
    let first = first.strip_suffix(b":").unwrap_or(first);
    LABELS.iter().any(|label| label.as_bytes().eq_ignore_ascii_case(first)) && has_value(record)
}
