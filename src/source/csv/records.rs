//! Splitting text into records. Beyond `csv_core`, this tells which cells were quoted and where a quote is astray.

use std::io;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::input::{self, Charset, Input};
use super::{File, decided_by, unreachable};
use crate::Error;

const CELL_MEGABYTES: usize = 8;
const ROW_MEGABYTES: usize = 16;
const CELLS: usize = 16_384;
const MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Records<'a> {
    file: &'a File,
    input: Input,
    pub charset: Charset,
    parser: Reader,
    line: u64,
    /// The last byte that ended a line, unless another has come since.
    previous: u8,
    /// A quoted cell as the file has it.
    written: Vec<u8>,
    scratch: Box<[u8; 4096]>,
}

#[derive(Clone, Default)]
pub struct Record {
    bytes: Vec<u8>,
    spans: Vec<Span>,
    pub line: u64,
    pub ends_in_return: bool,
    /// Whether the file ends in it, with no line break.
    pub is_unended: bool,
    /// Whether a byte-order mark comes before it, as where files were joined.
    pub follows_mark: bool,
    /// The line of a cell whose quotes do not pair up.
    pub stray_quote: Option<u64>,
}

#[derive(Clone)]
struct Span {
    start: usize,
    end: usize,
    line: u64,
    is_quoted: bool,
    is_indented: bool,
}

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub bytes: &'a [u8],
    pub is_quoted: bool,
    pub line: u64,
}

impl Record {
    pub fn width(&self) -> usize {
        self.spans.len()
    }

    /// An empty one past the end.
    pub fn cell(&self, place: usize) -> Cell<'_> {
        match self.spans.get(place) {
            Some(&Span { start, end, line, is_quoted, .. }) => Cell { bytes: &self.bytes[start..end], is_quoted, line },
            None => Cell { bytes: &[], is_quoted: false, line: self.line },
        }
    }

    pub fn cells(&self) -> impl DoubleEndedIterator<Item = Cell<'_>> + ExactSizeIterator {
        (0..self.width()).map(|place| self.cell(place))
    }

    /// Without the blank cells at its end.
    pub fn filled_width(&self) -> usize {
        self.cells().rposition(|cell| !cell.bytes.trim_ascii().is_empty()).map_or(0, |last| last + 1)
    }

    /// How many of its cells are not blank.
    pub fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.bytes.trim_ascii().is_empty()).count()
    }

    pub fn is_ascii(&self) -> bool {
        self.bytes.is_ascii()
    }

    /// Whether a space follows each separator. An empty or a quoted cell needs none.
    pub fn is_spaced(&self) -> bool {
        let later = || self.spans.iter().skip(1);
        later().any(|span| span.is_indented)
            && later().all(|span| span.is_indented || span.is_quoted || span.start == span.end)
    }

    pub fn remove_spacing(&mut self) {
        self.spans
            .iter_mut()
            .skip(1)
            .filter(|span| span.is_indented && !span.is_quoted)
            .for_each(|span| span.start += 1);
    }
}

impl<'a> Records<'a> {
    pub fn open(file: &'a File, delimiter: u8) -> Result<Self, Error> {
        let opened = input::open(file);
        let (input, charset) =
            opened.map_err(|error| unreachable(&file.path, error, "check that the file is whole and may be read"))?;
        let parser = ReaderBuilder::new().delimiter(delimiter).build();
        Ok(Self {
            file,
            input,
            charset,
            parser,
            line: 1,
            previous: 0,
            written: Vec::new(),
            scratch: Box::new([0; 4096]),
        })
    }

    /// False at the end of the file.
    pub fn read(&mut self, record: &mut Record) -> Result<bool, Error> {
        record.bytes.clear();
        record.spans.clear();
        record.stray_quote = None;
        record.follows_mark = false;
        self.fill(record).map_err(|error| match error.kind() {
            io::ErrorKind::FileTooLarge => self.file.flaw(
                self.line,
                format!(": {error}"),
                "look there for a quote that is never closed, or split what is too large",
            ),
            _ => self.file.flaw(
                self.line,
                format!(": {error}"),
                format!("check that the file is whole, or {}", decided_by("`encoding`")),
            ),
        })
    }

    fn fill(&mut self, record: &mut Record) -> io::Result<bool> {
        loop {
            if record.spans.is_empty() && self.input.fill_buf()?.starts_with(MARK) {
                self.input.consume(MARK.len());
                record.follows_mark = true;
            }
            let mut start = record.bytes.len();
            let next = self.take_spaces(record)?;
            let is_indented = record.bytes.len() > start;
            if record.spans.is_empty() {
                match next {
                    None => return Ok(false),
                    Some(byte @ (b'\r' | b'\n')) => {
                        self.input.consume(1);
                        self.count_line(if is_indented { b" " } else { b"" });
                        self.count_line(&[byte]);
                        record.bytes.clear();
                        continue;
                    }
                    Some(_) => record.line = self.line,
                }
            }
            let (is_quoted, line) = (next == Some(b'"'), self.line);
            if is_quoted {
                record.bytes.truncate(start);
            }
            let is_last = self.take_cell(record, start, is_quoted)?;
            // The end of the input's buffer may have divided the mark.
            if record.spans.is_empty() && !is_quoted && record.bytes.starts_with(MARK) {
                (start, record.follows_mark) = (MARK.len(), true);
            }
            record.spans.push(Span { start, end: record.bytes.len(), line, is_quoted, is_indented });
            if is_last {
                return Ok(true);
            }
        }
    }

    /// Returns the byte after them.
    fn take_spaces(&mut self, record: &mut Record) -> io::Result<Option<u8>> {
        let start = record.bytes.len();
        loop {
            let bytes = self.input.fill_buf()?;
            let spaces = bytes.iter().take_while(|&&byte| byte == b' ').count();
            if spaces == 0 {
                return Ok(bytes.first().copied());
            }
            record.bytes.extend_from_slice(&bytes[..spaces]);
            self.input.consume(spaces);
            within_limits(record, start)?;
        }
    }

    /// Returns whether the cell ends its record.
    fn take_cell(&mut self, record: &mut Record, start: usize, is_quoted: bool) -> io::Result<bool> {
        let line = self.line;
        self.written.clear();
        let (is_last, terminator) = loop {
            let bytes = self.input.fill_buf()?;
            let (result, read, decoded) = self.parser.read_field(bytes, &mut self.scratch[..]);
            let terminator = bytes[..read].last().copied();
            record.bytes.extend_from_slice(&self.scratch[..decoded]);
            self.written.extend_from_slice(if is_quoted { &bytes[..read] } else { &[] });
            self.input.consume(read);
            within_limits(record, start)?;
            match result {
                ReadFieldResult::Field { record_end } => break (record_end, terminator),
                ReadFieldResult::End => break (true, None),
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
            }
        };
        let written = std::mem::take(&mut self.written);
        if is_quoted {
            let quoted = &written[..written.len() - usize::from(terminator.is_some())];
            let closed = quoted.trim_ascii_end();
            let quotes = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte == b'"').count();
            if closed.ends_with(b"\"") && quotes(closed) == 2 + 2 * quotes(&record.bytes[start..]) {
                record.bytes.truncate(record.bytes.len() - (quoted.len() - closed.len()));
            } else {
                record.stray_quote.get_or_insert(line);
            }
            self.count_line(quoted);
        }
        self.written = written;
        self.previous = 0;
        self.count_line(terminator.as_slice());
        record.ends_in_return = terminator == Some(b'\r');
        record.is_unended = terminator.is_none();
        Ok(is_last)
    }

    fn count_line(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.line += u64::from(byte == b'\r' || byte == b'\n' && self.previous != b'\r');
            self.previous = byte;
        }
    }
}

fn within_limits(record: &Record, cell_start: usize) -> io::Result<()> {
    let excess = match record.bytes.len() {
        bytes if bytes - cell_start > CELL_MEGABYTES << 20 => format!("a cell is larger than {CELL_MEGABYTES} MB"),
        bytes if bytes > ROW_MEGABYTES << 20 => format!("a row is larger than {ROW_MEGABYTES} MB"),
        _ if record.spans.len() >= CELLS => format!("a row has more than {CELLS} cells"),
        _ => return Ok(()),
    };
    Err(io::Error::new(io::ErrorKind::FileTooLarge, excess))
}
