//! A table for each file of a folder or each pattern of files, with the types that its cells suggest.

use std::path::Path;

use crono_core::model::{Column, CsvSettings, DecimalMark, Name, RowsEnd, SqlType, listed};

use super::column_type::Guess;
use super::copying::refuse_hidden_columns;
use super::header::{Layout, NAMES, bare, heads, renaming};
use super::reader::Reader;
use super::rows::{ROWS_END, Rows};
use super::set::matcher;
use super::{File, FileSet, files, guessed_header};
use crate::Error;

/// The table that its files suggest.
#[derive(Default)]
pub struct Proposal {
    /// All that come from cells may be NULL. There are none if no file matches the pattern.
    pub columns: Vec<Column>,
    /// The columns that are text only because of a doubt, each with the type that it has otherwise.
    pub other_readings: Vec<(Name, SqlType)>,
    /// Each names a setting without which a load is refused or lacks a column.
    pub warnings: Vec<String>,
    /// What the cells of each column have shown so far, on which the next file builds.
    guesses: Vec<Guess>,
}

/// The name of a file's table, and its proposal or the reason that there is none.
pub type ProposedTable = (String, Result<Proposal, Error>);

pub fn propose_tables(folder: &Path, settings: &CsvSettings) -> Result<Vec<ProposedTable>, Error> {
    let patterns = || settings.tables.iter().filter_map(|(table, own)| Some((table, own.files.as_deref()?)));
    let (matchers, mut files): (Vec<_>, _) =
        (patterns().map(|(_, pattern)| matcher(pattern)).collect(), files(folder)?);
    files.retain(|(name, path)| match settings.tables.iter().find(|(table, _)| table.is(name)) {
        Some((_, own)) => own.files.is_none(),
        None => !matchers.iter().any(|is_match| is_match(path)),
    });
    let mut names: Vec<String> =
        files.into_iter().map(|(name, _)| name).chain(patterns().map(|(table, _)| table.to_string())).collect();
    names.sort();
    names.dedup();
    Ok(names.into_iter().map(|name| (name.clone(), propose_table(folder, &Name::new(name), settings))).collect())
}

fn propose_table(folder: &Path, table: &Name, settings: &CsvSettings) -> Result<Proposal, Error> {
    let (set, mut whole) = (FileSet::find(folder, table, settings)?, Proposal::default());
    for file in &set.files {
        whole.add(propose(file, &whole)?);
    }
    match set.files.first() {
        Some(file) => whole.columns.extend(file.settings.place_columns()),
        None => whole.warnings.push(format!("{}, so nothing changed for {table}", set.no_match())),
    }
    Ok(whole)
}

impl Proposal {
    /// Files may spell a name with other separators. Returns None for a column that no file has had so far.
    fn position(&self, name: &Name) -> Option<usize> {
        let exact = self.columns.iter().position(|column| column.name == *name);
        exact.or_else(|| self.columns.iter().position(|column| bare(column.name.as_str()) == bare(name.as_str())))
    }

    /// Takes in the proposal of the next file, whose guesses have built on these.
    fn add(&mut self, next: Self) {
        let positions: Vec<_> = next.columns.iter().map(|column| self.position(&column.name)).collect();
        for ((column, guess), position) in next.columns.into_iter().zip(next.guesses).zip(positions) {
            let reading = next.other_readings.iter().find(|(name, _)| *name == column.name).map(|(_, ty)| *ty);
            let at = position.unwrap_or(self.columns.len());
            if position.is_some() {
                // A column stays text if an earlier file could not be loaded otherwise.
                let stays_text = self.columns[at].ty.is_text() && !self.guesses[at].ty().is_text();
                self.columns[at].ty = if stays_text { guess.text_type() } else { column.ty };
                self.guesses[at] = guess;
            } else {
                self.columns.push(column);
                self.guesses.push(guess);
            }
            let name = &self.columns[at].name;
            self.other_readings.retain(|(other, _)| other != name);
            self.other_readings.extend(reading.map(|ty| (name.clone(), ty)));
        }
        self.warnings.extend(next.warnings);
    }
}

/// A file with a legend below its table gets that table, and the error that a load would get as a warning.
fn propose(file: &File, earlier: &Proposal) -> Result<Proposal, Error> {
    let error = match propose_as_set(file, earlier) {
        Err(error) if file.settings.rows_end.is_none() => error,
        outcome => return outcome,
    };
    let settings = CsvSettings { rows_end: Some(RowsEnd::EmptyLine), ..file.settings.clone() };
    let Ok(mut proposal) = propose_as_set(&File { settings, ..file.clone() }, earlier) else { return Err(error) };
    let help = format!("if only totals or notes follow the table's first empty line, {}", file.set(ROWS_END));
    proposal.warnings.push(format!("a load will be refused: {}\nhelp: {help}", error.details().cause()));
    Ok(proposal)
}

fn as_warning(error: &Error) -> String {
    format!("a load will be refused: {}\nhelp: {}", error.details().cause(), error.details().help())
}

fn propose_as_set(file: &File, earlier: &Proposal) -> Result<Proposal, Error> {
    let (mut layout, mut warnings) = (guessed_header::layout(file)?, Vec::new());
    let repeated = remove_repeated_names(&mut layout);
    refuse_hidden_columns(file, &layout)?;
    let (guesses, unnamed) = guess_types(file, &mut layout, earlier)?;
    let found = Layout::with_columns(file, &layout.columns, &[])?;
    if found.header.line != layout.header.line || layout.columns.is_empty() {
        let cause = ": the columns cannot be told from this header";
        return Err(file.flaw(layout.header.line.max(1), cause, renaming(file, &layout.header)));
    }
    warnings.extend(title_warning(file, &layout)?);
    for column in unnamed.into_iter().filter(|_| layout.header.line > 0) {
        let (place, help) = (file.place(layout.header.line), renaming(file, &layout.header));
        warnings.push(format!("{place}: column {} has cells but no name, so it is left out\nhelp: {help}", column + 1));
    }
    for name in repeated {
        let (place, help) = (file.place(layout.header.line.max(1)), renaming(file, &layout.header));
        warnings.push(format!("{place}: the header has {name} more than once, so it is left out\nhelp: {help}"));
    }
    // A column that becomes text shows nothing about the others, so they are read again.
    loop {
        let refusals = refusals(file, &layout)?;
        let typed: Vec<_> = refusals.iter().map(|(at, _)| *at).filter(|&at| !layout.columns[at].ty.is_text()).collect();
        if typed.is_empty() {
            warnings.extend(refusals.iter().map(|(_, error)| as_warning(error)));
            break;
        }
        typed.into_iter().for_each(|at| layout.columns[at].ty = guesses[at].text_type());
    }
    let texts = layout.columns.iter().zip(&guesses).filter(|(column, _)| column.ty.is_text());
    let other_readings = texts.filter_map(|(it, guess)| Some((it.name.clone(), guess.possible_type()?))).collect();
    Ok(Proposal { columns: layout.columns, other_readings, warnings, guesses })
}

/// Nothing can prove that a line is a title and not the header, so the author is told of each that is taken for one.
fn title_warning(file: &File, layout: &Layout) -> Result<Option<String>, Error> {
    let (heads, line) = (heads(file)?, layout.header.line);
    let head = heads.iter().find(|head| head.delimiter == layout.delimiter).or(heads.first());
    let lines = head.into_iter().flat_map(|head| &head.records).map(|record| record.line);
    let above: Vec<u64> = lines.take_while(|&above| above < line).collect();
    Ok((!above.is_empty()).then(|| {
        let names = format!("{NAMES} with a name for each column, and `first_row = {line}`,");
        format!(
            "{}: this is taken for the header, and a title is passed over in line {}\n\
             help: {}; if line {line} is the first row, set {names} instead",
            file.place(line),
            listed(above),
            file.set(&format!("`header = {line}` if that is right,"))
        )
    }))
}

/// Returns the names that the header has more than once, as no load could tell which is meant.
fn remove_repeated_names(layout: &mut Layout) -> Vec<Name> {
    let mut repeated = Vec::new();
    for (at, Column { name, .. }) in layout.columns.iter().enumerate() {
        if !repeated.contains(name) && layout.columns[..at].iter().any(|earlier| earlier.name == *name) {
            repeated.push(name.clone());
        }
    }
    let columns = layout.columns.drain(..).zip(layout.places.drain(..));
    (layout.columns, layout.places) = columns.filter(|(column, _)| !repeated.contains(&column.name)).unzip();
    repeated
}

/// Returns a guess for each column, and the places that have cells but no name.
fn guess_types(file: &File, layout: &mut Layout, earlier: &Proposal) -> Result<(Vec<Guess>, Vec<usize>), Error> {
    let so_far =
        |column: &Column| earlier.position(&column.name).map(|at| earlier.guesses[at].clone()).unwrap_or_default();
    let (mut rows, mut guesses): (_, Vec<Guess>) =
        (Rows::untyped(file, layout)?, layout.columns.iter().map(so_far).collect());
    let unnamed = (0..layout.header.width()).filter(|&place| layout.header.cell(place).is_blank());
    let mut unnamed: Vec<_> = unnamed.map(|place| (place, false)).collect();
    while rows.advance()? {
        for (place, has_cells) in &mut unnamed {
            *has_cells |= !rows.row().cell(*place).is_blank();
        }
        for (guess, &place) in guesses.iter_mut().zip(&layout.places) {
            guess.see(&rows.row().cell(place).text(), &file.settings);
        }
    }
    // A file has one decimal mark, so beside numbers with its usual one, 3.1 or 3,1 is a code.
    let usual = Some(if layout.has_decimal_point() { DecimalMark::Point } else { DecimalMark::Comma });
    let has_usual = guesses.iter().any(|guess| guess.decimal_mark() == usual && guess.ty().is_number());
    for (column, guess) in layout.columns.iter_mut().zip(&guesses) {
        let is_code = has_usual && guess.decimal_mark().is_some() && guess.decimal_mark() != usual;
        column.ty = if is_code { guess.text_type() } else { guess.ty() };
    }
    Ok((guesses, unnamed.into_iter().filter_map(|(place, has_cells)| has_cells.then_some(place)).collect()))
}

/// Returns each column that has a cell which a load would refuse, with the first such error.
fn refusals(file: &File, layout: &Layout) -> Result<Vec<(usize, Error)>, Error> {
    let (mut reader, mut errors): (_, Vec<Option<Error>>) =
        (Reader::of(file, layout)?, layout.columns.iter().map(|_| None).collect());
    while reader.advance()? {
        for (at, error) in errors.iter_mut().enumerate().filter(|(_, error)| error.is_none()) {
            *error = reader.value(at, |_| Ok(())).err();
        }
    }
    Ok(errors.into_iter().enumerate().filter_map(|(at, error)| Some((at, error?))).collect())
}
