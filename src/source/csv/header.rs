//! Finding a file's separator and header, and reading the rows below that.

use crono_core::model::{Column, Name, listed};

use super::input::{Charset, lenient};
use super::records::{Record, Records};
use super::{File, decided_by, numbers};
use crate::value::Value;
use crate::{Details, Error};

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// For a file of one column, whose cells may hold any of those.
const NO_DELIMITER: u8 = 0x1f;
/// How far down a header may be.
const HEAD_ROWS: usize = 50;

pub struct Layout {
    pub delimiter: u8,
    pub header: Record,
    pub charset: Charset,
    /// Where each wanted column is.
    pub places: Vec<usize>,
}

/// The first rows, as one separator splits them.
struct Head {
    delimiter: u8,
    charset: Charset,
    records: Vec<Record>,
}

fn heads(file: &File) -> Result<Vec<Head>, Error> {
    let (mut heads, mut failure) = (Vec::new(), None);
    for delimiter in file.settings.delimiter.map_or(DELIMITERS.to_vec(), |given| vec![given]) {
        let (mut reader, mut records, mut record) = (Records::open(file, delimiter)?, Vec::new(), Record::default());
        let mut bytes = 0;
        // What is wrong further down is reported when the rows are read.
        while records.len() < HEAD_ROWS
            && bytes < 1 << 20
            && reader.read(&mut record).map_err(|it| failure = Some(it)).unwrap_or(false)
        {
            bytes += record.cells().map(|cell| cell.bytes.len()).sum::<usize>();
            records.extend((record.filled_width() > 0).then(|| record.clone()));
        }
        heads.extend((!records.is_empty()).then_some(Head { delimiter, charset: reader.charset, records }));
    }
    let is_empty = || file.flaw(1, ": the file is empty", "export it again; a table with no rows still has its header");
    if heads.is_empty() { Err(failure.unwrap_or_else(is_empty)) } else { Ok(heads) }
}

pub fn names(header: &Record) -> Vec<String> {
    header.cells().map(|cell| lenient(cell.bytes).trim().to_owned()).collect()
}

/// The places that have this name or, failing that, its letters and digits.
fn places_of(column: &Name, names: &[String]) -> Vec<usize> {
    let bare = |name: &str| {
        Name::new(
            name.chars()
                .filter(|&c| c.is_alphanumeric() || !"_-.".contains(c) && !c.is_whitespace())
                .collect::<String>(),
        )
    };
    let matching =
        |is_meant: &dyn Fn(&str) -> bool| (0..names.len()).filter(|&at| is_meant(&names[at])).collect::<Vec<_>>();
    let (exact, wanted) = (matching(&|name| column.is(name)), bare(column.as_str()));
    if exact.is_empty() { matching(&|name| !name.is_empty() && bare(name) == wanted) } else { exact }
}

impl Layout {
    fn new(file: &File, head: &Head, header: &Record, places: Vec<usize>) -> Self {
        let is_whole = header.width() == 1 && file.settings.delimiter.is_none();
        let delimiter = if is_whole { NO_DELIMITER } else { head.delimiter };
        Self { delimiter, header: header.clone(), charset: head.charset, places }
    }

    /// Whether it is the kind of file that programs write, in every country with a decimal point.
    pub fn has_decimal_point(&self) -> bool {
        matches!(self.delimiter, b',' | NO_DELIMITER)
    }

    /// The header is the row that has the most of these columns, and then the most names.
    pub fn with_columns(file: &File, columns: &[Column]) -> Result<Self, Error> {
        let heads = heads(file)?;
        let rows = heads.iter().flat_map(|head| head.records.iter().map(move |record| (head, record)));
        let best = rows.min_by_key(|(_, record)| {
            let names = names(record);
            let found = columns.iter().filter(|column| !places_of(&column.name, &names).is_empty()).count();
            let filled = names.iter().filter(|name| !name.is_empty()).count();
            // With nothing found, the first row is the one to show.
            (
                std::cmp::Reverse(found),
                if found == 0 { record.line } else { 0 },
                std::cmp::Reverse((filled, names.len())),
            )
        });
        let Some((head, header)) = best else { return Err(crate::driver::unexpected_answer()) };
        let names = names(header);
        let place = |column: &Column| match places_of(&column.name, &names)[..] {
            [place] => Ok(place),
            [] => {
                let shown = listed(names.iter().take(20).map(|name| Value::Text(name.clone()).quoted()));
                let cause = format!(
                    "{}, line {}: the header has no column {}, only {shown}",
                    file.path.display(),
                    header.line,
                    column.name
                );
                let help = format!(
                    "correct the file, or run `crono snapshot --source` and build again; for another separator, {}",
                    decided_by("`delimiter`")
                );
                Err(Error::SchemaDrift { details: Details::new(cause, help) })
            }
            _ => Err(file.flaw(
                header.line,
                format!(": the header has the column {} more than once", column.name),
                "rename or remove one",
            )),
        };
        Ok(Self::new(file, head, header, columns.iter().map(place).collect::<Result<_, _>>()?))
    }

    /// With no columns to look for, the header is the first full row of words that the rows below agree with.
    pub fn guessed(file: &File) -> Result<Self, Error> {
        let heads = heads(file)?;
        let filled =
            |record: &Record| record.cells().skip(1).filter(|cell| !cell.bytes.trim_ascii().is_empty()).count();
        let candidates = heads.iter().filter_map(|head| {
            let most = head.records.iter().map(filled).max()?;
            let is_header = |record: &Record| 2 * filled(record) > most || most == 0;
            let at = head
                .records
                .iter()
                .position(|record| is_header(record) && !numbers::is_number(&lenient(record.cell(0).bytes)))?;
            let width = head.records[at].width();
            let agreeing =
                head.records[at..].iter().filter(|record| record.width() == width && record.stray_quote.is_none());
            Some((head, &head.records[at], agreeing.count()))
        });
        let best =
            candidates.min_by_key(|(_, header, rows)| std::cmp::Reverse((header.width() > 1, *rows, header.width())));
        let (head, header, _) =
            best.ok_or_else(|| file.flaw(1, ": no row looks like a header", "name the columns in the first line"))?;
        let places = names(header).iter().enumerate().filter(|(_, name)| !name.is_empty()).map(|(at, _)| at).collect();
        Ok(Self::new(file, head, header, places))
    }
}

/// The rows below the header, without the empty ones.
pub struct Rows<'a> {
    file: &'a File,
    header: &'a Record,
    records: Records<'a>,
    record: Record,
    /// The header's, without the blank cells at its end.
    width: usize,
    is_spaced: bool,
}

impl<'a> Rows<'a> {
    pub fn of(file: &'a File, Layout { delimiter, header, .. }: &'a Layout) -> Result<Self, Error> {
        let (records, record) = (Records::open(file, *delimiter)?, Record::default());
        let is_spaced = header.is_spaced() && header.filled_width() > 1;
        Ok(Self { file, header, records, record, width: header.filled_width(), is_spaced })
    }

    pub fn next(&mut self) -> Result<Option<&Record>, Error> {
        while self.records.read(&mut self.record)? {
            let (record, header) = (&mut self.record, self.header);
            let is_empty = record.filled_width() == 0 && !(header.width() == 1 && record.cell(0).is_quoted);
            if record.line <= header.line || is_empty && record.stray_quote.is_none() {
                continue;
            }
            if let Some(line) = record.stray_quote {
                let help = "close it, and write each double quote inside a quoted cell twice";
                return Err(self.file.flaw(line, ": a cell's double quote is never closed, or text follows it", help));
            }
            if record.width() < self.width || record.filled_width() > header.width() {
                let cause = format!(": the header has {} cells, but this row has {}", self.width, record.width());
                let help = "put double quotes around a cell that holds the separator, and check that the file is whole";
                return Err(self.file.flaw(record.line, cause, help));
            }
            // Files that were joined repeat it.
            if self.width > 1 && record.cells().zip(header.cells()).all(|(cell, name)| cell.bytes == name.bytes) {
                continue;
            }
            if self.is_spaced && record.is_spaced() {
                record.remove_spacing();
            }
            return Ok(Some(&self.record));
        }
        Ok(None)
    }
}
