//! A file's bytes as text.

use std::borrow::Cow;
use std::fs;
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use flate2::bufread::MultiGzDecoder;

use super::records::Record;
use super::{File, decided_by};
use crate::source::fit::{Misfit, misfit};

const BUFFER_BYTES: usize = 64 << 10;
/// Ctrl-Z, with which DOS programs end a file.
const END_MARK: u8 = 0x1a;
const GZIP_MARK: &[u8] = b"\x1f\x8b";

pub type Input = Box<dyn BufRead + Send>;

/// What is known of the bytes that `open` gives.
#[derive(Clone, Copy, PartialEq)]
pub enum Charset {
    /// Until its first character outside ASCII.
    Undecided,
    Utf8,
    Windows1252,
}

/// Unpacked, without the marks at its start and end, and in UTF-8 unless nothing says what it is in.
pub fn open(file: &File) -> io::Result<(Input, Charset)> {
    let mut input: Input = Box::new(BufReader::with_capacity(BUFFER_BYTES, fs::File::open(&file.path)?));
    if input.fill_buf()?.starts_with(GZIP_MARK) {
        input = Box::new(BufReader::with_capacity(BUFFER_BYTES, MultiGzDecoder::new(input)));
    }
    let head = input.fill_buf()?;
    let (marked, mark_bytes) = Encoding::for_bom(head).unzip();
    let named = file.settings.encoding.as_ref().and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()));
    // A line break has a zero byte in UTF-16, and no other text has one so early.
    let zero = head.iter().take(1024).position(|&byte| byte == 0).filter(|_| !head.starts_with(b"PK\x03\x04"));
    let is_wide = head.windows(2).any(|pair| matches!(pair, b"\n\0" | b"\0\n" | b"\r\0"))
        || head.get(..2).is_some_and(|it| it.contains(&0));
    let unmarked = zero.filter(|_| is_wide).map(|at| if at % 2 == 0 { UTF_16BE } else { UTF_16LE });
    let encoding = marked.or(named).or(unmarked);
    input.consume(mark_bytes.unwrap_or(0));
    let (input, charset): (Input, _) = match encoding {
        None => (input, Charset::Undecided),
        Some(encoding) if encoding == UTF_8 => (input, Charset::Utf8),
        Some(encoding) => {
            let decoded =
                Decoded { input, decoder: encoding.new_decoder_without_bom_handling(), state: State::Reading };
            (Box::new(BufReader::with_capacity(BUFFER_BYTES, decoded)), Charset::Utf8)
        }
    };
    Ok((Box::new(BufReader::with_capacity(BUFFER_BYTES, WithoutEndMark(input))), charset))
}

struct WithoutEndMark(Input);

impl Read for WithoutEndMark {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(out)?;
        let is_marked = out[..read].last() == Some(&END_MARK) && self.0.fill_buf()?.is_empty();
        Ok(read - usize::from(is_marked))
    }
}

/// Unlike the usual readers, it fails where they would put in a replacement character.
struct Decoded {
    input: Input,
    decoder: Decoder,
    state: State,
}

#[derive(PartialEq)]
enum State {
    Reading,
    Malformed,
    Ended,
}

impl Read for Decoded {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.state == State::Reading {
            let bytes = self.input.fill_buf()?;
            let is_last = bytes.is_empty();
            let (result, read, written) = self.decoder.decode_to_utf8_without_replacement(bytes, out, is_last);
            self.input.consume(read);
            match result {
                DecoderResult::Malformed(..) => self.state = State::Malformed,
                DecoderResult::InputEmpty if is_last => self.state = State::Ended,
                DecoderResult::InputEmpty | DecoderResult::OutputFull => {}
            }
            if written > 0 {
                return Ok(written);
            }
        }
        let reason = || format!("this is not text in {}", self.decoder.encoding().name());
        if self.state == State::Ended { Ok(0) } else { Err(io::Error::new(io::ErrorKind::InvalidData, reason())) }
    }
}

impl Charset {
    /// The first character outside ASCII decides, in whichever column it is.
    pub fn decide(&mut self, record: &Record) {
        if *self != Self::Undecided || record.is_ascii() {
            return;
        }
        let Some((place, cell)) = record.cells().enumerate().find(|(_, cell)| !cell.bytes.is_ascii()) else { return };
        let is_utf8 = std::str::from_utf8(cell.bytes).err().is_none_or(|error| {
            let (valid, rest) = cell.bytes.split_at(error.valid_up_to());
            let is_cut = error.error_len().is_none() && record.is_unended && place + 1 == record.width();
            // One byte such as that of `é` is a usual end of a word, but those of `Â` and `Ã` are not.
            !valid.is_ascii() || is_cut && matches!(rest, [0xc2 | 0xc3] | [_, _, ..])
        });
        *self = if is_utf8 { Self::Utf8 } else { Self::Windows1252 };
    }

    pub fn decode(self, bytes: &[u8]) -> Result<Cow<'_, str>, Misfit> {
        let utf8 = std::str::from_utf8(bytes);
        let shown = match utf8 {
            Ok(text) if text.is_ascii() => return Ok(text.into()),
            Ok(_) => Self::Utf8,
            Err(_) => Self::Windows1252,
        };
        let help = || format!("save the file in one encoding, or {}", decided_by("`encoding`"));
        match (self == shown, shown) {
            (true, _) => Ok(lenient(bytes)),
            (false, Self::Utf8) => misfit("looks like UTF-8, in a file that began as Windows-1252", help()),
            (false, _) if utf8.is_err_and(|error| error.error_len().is_none()) => misfit(
                "is not UTF-8, or is cut off inside a character",
                format!("check that the file is whole, {}", help()),
            ),
            (false, _) => misfit("is not UTF-8, as the file is elsewhere", help()),
        }
    }
}

/// For a name or a message.
pub fn lenient(bytes: &[u8]) -> Cow<'_, str> {
    std::str::from_utf8(bytes).map_or_else(|_| WINDOWS_1252.decode_without_bom_handling(bytes).0, Cow::Borrowed)
}
