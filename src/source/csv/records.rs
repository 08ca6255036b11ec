//! Splitting text into records. Beyond `csv_core`, this tells which cells were quoted and where a quote is astray.

use std::io::{self, BufRead};

use crono_core::model::{Escape, Quotes};
use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::escapes::{EscapedCell, Step};
use super::input::{self, Decoded, Input};
use super::record::{Record, Span};
use super::{File, unreachable};
use crate::Error;

const CELL_MEGABYTES: usize = 8;
const ROW_MEGABYTES: usize = 16;
const CELLS: usize = 16_384;
const MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Records<'a> {
    file: &'a File,
    input: Input,
    misread_marks: Vec<String>,
    delimiter: u8,
    has_quotes: bool,
    has_escapes: bool,
    /// Whether reading failed in a way that no other separator would mend.
    pub is_unreadable: bool,
    parser: Reader,
    line: u64,
    /// The last byte that ended a line, unless another has come since.
    previous: u8,
    /// A quoted cell as the file has it.
    written: Vec<u8>,
    scratch: Box<[u8; 4096]>,
}

impl<'a> Records<'a> {
    pub fn open(file: &'a File, delimiter: u8) -> Result<Self, Error> {
        let opened = input::open(file);
        let input =
            opened.map_err(|error| unreachable(&file.path, error, "check that the file is whole and may be read"))?;
        let has_quotes = file.settings.quotes != Some(Quotes::Text);
        let parser = ReaderBuilder::new().delimiter(delimiter).quoting(has_quotes).build();
        Ok(Self {
            file,
            misread_marks: input.get_ref().misread_marks(),
            input,
            delimiter,
            has_quotes,
            has_escapes: file.settings.escape == Some(Escape::Backslash),
            is_unreadable: false,
            parser,
            line: 1,
            previous: 0,
            written: Vec::new(),
            scratch: Box::new([0; 4096]),
        })
    }

    pub fn text(&mut self) -> &mut Decoded {
        self.input.get_mut()
    }

    /// Reads the next record. Returns false at the end of the file.
    pub fn read(&mut self, record: &mut Record) -> Result<bool, Error> {
        record.bytes.clear();
        record.spans.clear();
        record.stray_quote = None;
        record.follows_mark = false;
        let has_record = self.fill(record).map_err(|error| self.failure(&error))?;
        if self.misread_marks.iter().any(|mark| record.bytes.starts_with(mark.as_bytes())) {
            self.is_unreadable = true;
            let cause = ": a byte-order mark shows that the file goes on in another encoding";
            return Err(self.file.flaw(
                record.line,
                cause,
                "save all its parts in one encoding before they are joined",
            ));
        }
        Ok(has_record)
    }

    fn failure(&mut self, error: &io::Error) -> Error {
        self.is_unreadable = error.kind() != io::ErrorKind::FileTooLarge;
        let help = if self.is_unreadable {
            // The bad byte may be in a later line of a quoted cell.
            let written = std::mem::take(&mut self.written);
            self.count_line(&written);
            self.input.get_ref().help(self.file)
        } else {
            let setting = self.file.set(r#"`quotes = "text"`"#);
            format!("close a quote that is left open, or split what is too large; if quotes are text, {setting}")
        };
        self.file.flaw(self.line, format!(": {error}"), help)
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
            let (mut is_quoted, line) = (self.has_quotes && next == Some(b'"'), self.line);
            if is_quoted {
                record.bytes.truncate(start);
            }
            let is_last = if self.has_escapes {
                self.take_escaped_cell(record, start, &mut is_quoted)?
            } else {
                self.take_cell(record, start, is_quoted)?
            };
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
        if is_quoted {
            let mut written = std::mem::take(&mut self.written);
            let quoted = &written[..written.len() - usize::from(terminator.is_some())];
            let closed = quoted.trim_ascii_end();
            let quotes = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte == b'"').count();
            if closed.ends_with(b"\"") && quotes(closed) == 2 + 2 * quotes(&record.bytes[start..]) {
                record.bytes.truncate(record.bytes.len() - (quoted.len() - closed.len()));
            } else {
                record.stray_quote.get_or_insert(line);
            }
            self.count_line(quoted);
            written.clear();
            self.written = written;
        }
        self.end_cell(record, terminator);
        Ok(is_last)
    }

    /// Returns whether the cell ends its record. `csv_core` cannot do this, as it reads `\t` as a `t`.
    fn take_escaped_cell(&mut self, record: &mut Record, start: usize, is_quoted: &mut bool) -> io::Result<bool> {
        let (line, mut cell) = (self.line, EscapedCell::new(self.delimiter, *is_quoted));
        let terminator = loop {
            let Some(&byte) = self.input.fill_buf()?.first() else { break None };
            self.input.consume(1);
            if cell.take(byte, &mut record.bytes) == Step::End {
                break Some(byte);
            }
            self.count_line(&[byte]);
            within_limits(record, start)?;
        };
        if !cell.is_whole() {
            record.stray_quote.get_or_insert(line);
        }
        *is_quoted |= cell.has_escape;
        self.end_cell(record, terminator);
        Ok(terminator != Some(self.delimiter))
    }

    fn end_cell(&mut self, record: &mut Record, terminator: Option<u8>) {
        record.last_line = self.line;
        record.ends_in_return = terminator == Some(b'\r');
        record.is_unended = terminator.is_none();
        self.previous = 0;
        self.count_line(terminator.as_slice());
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
