//! The rows below a header, each checked to have its cells under the right names.

use crono_core::model::{DecimalMark, Family, Name};

use super::File;
use super::header::{Layout, bare};
use super::input::lenient;
use super::numbers::Number;
use super::records::{Record, Records};
use crate::Error;

/// Without the empty ones and repeated headers.
pub struct Rows<'a> {
    file: &'a File,
    layout: &'a Layout,
    records: Records<'a>,
    record: Record,
    /// The header's, without the blank cells at its end.
    named_width: usize,
    is_spaced: bool,
    /// The line and width of the first row, which all others must match.
    first: Option<(u64, usize)>,
    /// Whether a row has shown that cells beyond the header come from a separator at the end of each line.
    has_spare_separator: bool,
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
            first: None,
            has_spare_separator: false,
        })
    }

    pub fn next(&mut self) -> Result<Option<&Record>, Error> {
        let header = &self.layout.header;
        while self.records.read(&mut self.record)? {
            let record = &self.record;
            let is_empty = record.filled_width() == 0 && !(header.width() == 1 && record.cell(0).is_quoted);
            if record.line <= header.line || is_empty && record.stray_quote.is_none() {
                continue;
            }
            if let Some(line) = record.stray_quote {
                let help = "close it, and write each double quote inside a quoted cell twice";
                return Err(self.file.flaw(line, ": a cell's double quote is never closed, or text follows it", help));
            }
            if self.repeats_header()? {
                continue;
            }
            if self.is_spaced && self.record.is_spaced() {
                self.record.remove_spacing();
            }
            self.check_width()?;
            return Ok(Some(&self.record));
        }
        match self.first {
            Some((line, width)) if width > header.width() && !self.has_spare_separator => Err(self.file.flaw(
                line,
                format!(": the header has {} cells, but this row has {width}", header.width()),
                "put double quotes around a cell that holds the separator; if none does, end the header as the rows end",
            )),
            _ => Ok(None),
        }
    }

    /// Files that were joined repeat it.
    fn repeats_header(&self) -> Result<bool, Error> {
        let (record, Layout { header, places, .. }) = (&self.record, self.layout);
        // Nearly every row ends at this test, which allocates nothing.
        let name = header.cell(places.first().copied().unwrap_or(0)).bytes;
        if !record.cells().any(|cell| letters(cell.bytes).eq(letters(name))) {
            return Ok(false);
        }
        let names = |record: &Record| -> Vec<Name> {
            let cells = record.cells().take(record.filled_width());
            cells.map(|cell| bare(lenient(cell.bytes).trim_matches('"'))).collect()
        };
        let (own, expected) = (names(record), names(header));
        if own == expected {
            // A lone name may as well be a value.
            return Ok(self.named_width > 1 || record.follows_mark);
        }
        let is_here = |name: &Name| own.contains(name);
        let has_columns = places.len() > 1 && places.iter().all(|&place| expected.get(place).is_some_and(is_here));
        let has_names = header.filled() > 1 && expected.iter().filter(|name| !name.as_str().is_empty()).all(is_here);
        if !has_columns && !has_names {
            return Ok(false);
        }
        let cause =
            format!(": this looks like a header, with other columns or another order than line {}", header.line);
        Err(self.file.flaw(record.line, cause, "join only files that have the same header"))
    }

    /// A separator in a cell without quotes moves the later cells, and only the row's width may show that.
    fn check_width(&mut self) -> Result<(), Error> {
        let (own, header_width) = ((self.record.line, self.record.width()), self.layout.header.width());
        let first = *self.first.get_or_insert(own);
        let is_wide = own.1 > header_width;
        let (expected, (line, width)) = if own.1 < self.named_width {
            (self.named_width, own)
        } else if is_wide && self.record.filled_width() > self.named_width {
            (header_width, own)
        } else if own.1 != first.1 {
            (header_width, if own.1 == header_width { first } else { own })
        } else {
            self.has_spare_separator = self.has_spare_separator || is_wide && !self.may_have_split_cell();
            return Ok(());
        };
        let cause = format!(": the header has {expected} cells, but this row has {width}");
        let help = "put double quotes around a cell that holds the separator, give all rows as many cells, \
            and check that the file is whole";
        Err(self.file.flaw(line, cause, help))
    }

    /// Whether two neighbours read as one cell, as `Smith, John` and `1,234.50` do.
    fn may_have_split_cell(&self) -> bool {
        let Layout { delimiter, columns, places, .. } = self.layout;
        let has_decimals = |place: usize| {
            let mut columns = columns.iter().zip(places);
            columns.any(|(column, &at)| at == place && column.ty.is_number() && column.ty.family() != Family::Integer)
        };
        (1..self.named_width).any(|place| {
            let (left, right) = (self.record.cell(place - 1), self.record.cell(place));
            if left.is_quoted || right.is_quoted || left.bytes.is_empty() || right.bytes.trim_ascii().is_empty() {
                return false;
            }
            let joined = format!("{}{}{}", lenient(left.bytes), char::from(*delimiter), lenient(right.bytes));
            let is_number = |mark| Number::read(&joined, mark).is_some();
            right.bytes.starts_with(b" ")
                || is_number(DecimalMark::Point)
                || has_decimals(place - 1) && is_number(DecimalMark::Comma)
        })
    }
}

fn letters(bytes: &[u8]) -> impl Iterator<Item = u8> {
    bytes.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase)
}
