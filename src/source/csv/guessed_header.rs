//! Finding a file's separator and header with no columns to look for.

use crono_core::model::{Column, Length, Name, SqlType};

use super::header::{Head, Layout, has_value, heads, is_value, names};
use super::input::lenient;
use super::records::Record;
use super::{File, numbers};
use crate::Error;

/// Each name of the header is a column of text.
pub fn layout(file: &File) -> Result<Layout, Error> {
    let heads = heads(file)?;
    let candidates = heads.iter().filter_map(|head| {
        let width = usual_width(&head.records)?;
        let at = header_position(&head.records, width)?;
        let (header, below) = head.records[at..].split_first()?;
        let agreeing = below.iter().filter(|record| record.width() == width && record.stray_quote.is_none()).count();
        let score = agreeing as isize - 2 * (below.len() - agreeing) as isize;
        (file.settings.delimiter.is_some() || !splits_one_column(head, at)).then_some((head, header, score))
    });
    // Of the separators, a comma is the likeliest to be part of a cell.
    let best = candidates
        .max_by_key(|(head, header, score)| (header.width() > 1, *score, head.delimiter != b',', header.width()));
    let (head, header, _) =
        best.ok_or_else(|| file.flaw(1, ": no row looks like a header", "name the columns in the first line"))?;
    let named = names(header).into_iter().enumerate().filter(|(_, name)| !name.is_empty());
    let text = |name: String| Column::new(Name::new(name), SqlType::NVarChar(Length::Max), true);
    let (columns, places) = named.map(|(place, name)| (text(name), place)).unzip();
    Ok(Layout::new(file, head, header, columns, places))
}

/// That of the last rows, since a title may have more rows than the table.
fn usual_width(records: &[Record]) -> Option<usize> {
    let widths = || records.iter().map(Record::width);
    match records {
        [.., before, last] if before.width() == last.width() => Some(last.width()),
        _ => widths().max_by_key(|&width| (widths().filter(|&other| other == width).count(), width)),
    }
}

/// The first row that could be the header, unless a later one shows that to be a title.
fn header_position(records: &[Record], width: usize) -> Option<usize> {
    let rows = || records.iter().filter(|record| record.width() == width);
    let (filled_width, filled) = (rows().map(Record::filled_width).max()?, rows().map(Record::filled).max()?);
    let fits = |record: &Record| record.filled_width() <= width && record.width() >= filled_width;
    let is_lone = |record: &Record| record.filled_width() == 1;
    let first = (records.iter().position(|it| may_name(it) && fits(it) && !(is_lone(it) && filled > 2)))
        .or_else(|| records.iter().position(may_name))?;

    // A column of row numbers often has no name.
    let is_full = |record: &Record| record.filled() + usize::from(record.cell(0).bytes.is_empty()) >= filled;
    let is_plain = |record: &Record| fits(record) && is_full(record) && !has_value(record);
    let follows_gap = |at: usize| records.get(at).is_some_and(|record| record.line > records[at - 1].line + 1);
    let is_header = |&at: &usize| {
        let is_set_apart = follows_gap(at) && at + 1 < records.len() && !follows_gap(at + 1);
        let between = if is_set_apart { &[] } else { &records[first + 1..at] };
        let signs = [is_set_apart, !is_plain(&records[first]), starts_values(between, &records[at..])];
        let is_below_title = filled > 1 && records[first..at].iter().all(is_lone);
        is_plain(&records[at]) && (is_below_title || signs.iter().filter(|&&sign| sign).count() >= 2)
    };
    Some((first + 1..records.len()).find(is_header).unwrap_or(first))
}

/// A header begins with no number but a year.
fn may_name(record: &Record) -> bool {
    let name = lenient(record.cell(0).bytes);
    !numbers::is_number(&name) || matches!(name.trim().parse(), Ok(1900..=2100))
}

/// Whether a column has only values below the first of `rows`, and none in the rows `above` it.
fn starts_values(above: &[Record], rows: &[Record]) -> bool {
    let Some((header, below)) = rows.split_first() else { return false };
    (0..header.filled_width()).any(|place| {
        let has_value = |record: &Record| is_value(&lenient(record.cell(place).bytes));
        let mut filled = below.iter().filter(|record| !record.cell(place).bytes.trim_ascii().is_empty()).peekable();
        filled.peek().is_some() && filled.all(has_value) && !above.iter().any(has_value)
    })
}

/// Whether the row at this position is rather a cell such as `Smith, John`, in a file of one column.
fn splits_one_column(head: &Head, at: usize) -> bool {
    let (above, rows) = head.records.split_at(at);
    let (Some(previous), Some(header)) = (above.last(), rows.first()) else { return false };
    previous.width() == 1
        && previous.line + 1 == header.line
        && header.width() > 1
        && (header.is_spaced() || rows.iter().any(|record| record.width() == 1))
        && (has_value(header) || !starts_values(&[], rows))
}
