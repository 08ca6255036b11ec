//! A file's bytes as text.

use std::borrow::Cow;
use std::fs;
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use flate2::bufread::MultiGzDecoder;
use sha2::{Digest, Sha256};

use super::File;

const BUFFER_BYTES: usize = 64 << 10;
/// DOS programs end a file with this byte, which is Ctrl-Z.
const END_MARK: u8 = 0x1a;
const GZIP_MARK: &[u8] = b"\x1f\x8b";

pub type Input = BufReader<Decoded>;

fn unpacked(file: &File) -> io::Result<Box<dyn BufRead + Send>> {
    let mut bytes: Box<dyn BufRead + Send> =
        Box::new(BufReader::with_capacity(BUFFER_BYTES, fs::File::open(&file.path)?));
    if bytes.fill_buf()?.starts_with(GZIP_MARK) {
        bytes = Box::new(BufReader::with_capacity(BUFFER_BYTES, MultiGzDecoder::new(bytes)));
    }
    Ok(bytes)
}

/// Returns the hash of the file's bytes. It is the same once the file is packed.
pub fn hash(file: &File) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut unpacked(file)?, &mut hasher)?;
    Ok(format!("{:x}", hasher.finalize()))
}

/// Returns the file's text in UTF-8. A byte-order mark decides what it is in, or else the setting does.
pub fn open(file: &File) -> io::Result<Input> {
    let mut bytes = unpacked(file)?;
    let is_marked = Encoding::for_bom(bytes.fill_buf()?).is_some();
    let named = file.settings.encoding.as_ref().and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()));
    let decoder = named.unwrap_or(UTF_8).new_decoder();
    Ok(BufReader::with_capacity(
        BUFFER_BYTES,
        Decoded { bytes, decoder, is_marked, state: State::Reading, hasher: None },
    ))
}

/// Gives the text before a malformed byte and then fails, so that its reader knows the line.
pub struct Decoded {
    bytes: Box<dyn BufRead + Send>,
    decoder: Decoder,
    is_marked: bool,
    state: State,
    hasher: Option<Sha256>,
}

#[derive(PartialEq)]
enum State {
    Reading,
    Malformed,
    /// The file ends inside a character.
    Cut,
    Ended,
}

impl Read for Decoded {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.state == State::Reading {
            let bytes = self.bytes.fill_buf()?;
            let is_last = bytes.is_empty();
            let (result, read, mut written) = self.decoder.decode_to_utf8_without_replacement(bytes, out, is_last);
            self.hasher.iter_mut().for_each(|hasher| hasher.update(&bytes[..read]));
            self.bytes.consume(read);
            match result {
                DecoderResult::Malformed(..) => self.state = if is_last { State::Cut } else { State::Malformed },
                DecoderResult::InputEmpty if is_last => self.state = State::Ended,
                DecoderResult::InputEmpty | DecoderResult::OutputFull => {}
            }
            if out[..written].last() == Some(&END_MARK) && self.bytes.fill_buf()?.is_empty() {
                written -= 1;
            }
            if written > 0 {
                return Ok(written);
            }
        }
        let doubt = match self.state {
            State::Ended => return Ok(0),
            State::Cut => ", or is cut off inside a character",
            State::Reading | State::Malformed => "",
        };
        let reason = format!("the file is not {}{doubt}", self.decoder.encoding().name());
        Err(io::Error::new(io::ErrorKind::InvalidData, reason))
    }
}

impl Decoded {
    /// Comes before the first read.
    pub fn begin_hash(&mut self) {
        self.hasher = Some(Sha256::new());
    }

    /// Returns the hash of the very bytes that have been decoded, if one was begun. It comes after the last read.
    pub fn take_hash(&mut self) -> Option<String> {
        self.hasher.take().map(|hasher| format!("{:x}", hasher.finalize()))
    }

    /// Returns the text that the byte-order marks of UTF-8 and UTF-16 become, if the file is read in a code page.
    pub fn misread_marks(&self) -> Vec<String> {
        let encoding = self.decoder.encoding();
        let marks =
            [&b"\xef\xbb\xbf"[..], b"\xff\xfe"].into_iter().filter(|_| encoding.is_single_byte() && !self.is_marked);
        marks
            .filter_map(|mark| encoding.decode_without_bom_handling_and_without_replacement(mark))
            .map(Cow::into_owned)
            .collect()
    }

    /// Returns the way out after a read has failed.
    pub fn help(&self, file: &File) -> String {
        match self.state {
            State::Reading | State::Ended => "check that the file is whole".to_owned(),
            _ if self.is_marked => "its byte-order mark names that encoding, so export it again, whole".to_owned(),
            _ => format!(
                "{}; `encoding = \"windows-1252\"` is usual for a Western spreadsheet, and others are \
                 \"windows-1250\", \"windows-1251\", \"gbk\", \"shift_jis\" and \"utf-16le\"",
                file.set("the file's `encoding`")
            ),
        }
    }
}

/// Returns a cell's text. Nothing is ever replaced, as decoded text is split only at ASCII characters.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}
