//! A table for each file of a folder, with the types that its cells suggest.

use std::path::Path;

use crono_core::model::{Column, CsvSettings, Name};

use super::cells::Cells;
use super::column_type::Guess;
use super::header::Layout;
use super::input::lenient;
use super::rows::Rows;
use super::{File, files, guessed_header};
use crate::Error;

/// Each file's name and its columns, all of which may be NULL.
pub fn propose_tables(folder: &Path, settings: &CsvSettings) -> Result<Vec<(String, Vec<Column>)>, Error> {
    let table = |(name, _): (String, _)| {
        let columns = columns(&File::find(folder, &Name::new(&name), settings)?)?;
        Ok((name, columns))
    };
    files(folder)?.into_iter().map(table).collect()
}

fn columns(file: &File) -> Result<Vec<Column>, Error> {
    let mut layout = guessed_header::layout(file)?;
    let (mut rows, mut guesses) = (Rows::of(file, &layout)?, vec![Guess::default(); layout.places.len()]);
    while let Some(row) = rows.next()? {
        for (guess, &place) in guesses.iter_mut().zip(&layout.places) {
            guess.see(&lenient(row.cell(place).bytes), &file.settings);
        }
    }
    layout.columns.iter_mut().zip(&guesses).for_each(|(column, guess)| column.ty = guess.ty());
    // A column that becomes text shows nothing about the others, so they are read again.
    loop {
        let unreadable = unreadable_columns(file, &layout)?;
        if unreadable.is_empty() {
            return Ok(layout.columns);
        }
        unreadable.into_iter().for_each(|at| layout.columns[at].ty = guesses[at].text_type());
    }
}

/// Those that are not text, and have a cell that a load would refuse.
fn unreadable_columns(file: &File, layout: &Layout) -> Result<Vec<usize>, Error> {
    let (mut rows, mut cells) = (Rows::of(file, layout)?, Cells::new(file, layout));
    let mut unreadable = vec![false; layout.columns.len()];
    while let Some(row) = rows.next()? {
        cells.begin_row(row);
        for (at, (column, &place)) in layout.columns.iter().zip(&layout.places).enumerate() {
            unreadable[at] = unreadable[at] || !column.ty.is_text() && cells.value(at, row.cell(place))?.is_err();
        }
    }
    Ok((0..unreadable.len()).filter(|&at| unreadable[at]).collect())
}
