//! All the files of one table, read one after another.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::thread;

use crono_core::model::{CsvSettings, FileChoice, Import, Name, counted};
use tokio::sync::oneshot;
use wildmatch::WildMatch;

use super::copying::Columns;
use super::{File, LoadedFiles, ReadFile, entries, file_key, unreachable, without_gz};
use crate::driver::Outlet;
use crate::report::Warning;
use crate::source::fit::Fit;
use crate::{Details, Error};

pub struct FileSet {
    /// The folder, joined with the pattern if the table has one.
    place: PathBuf,
    settings: CsvSettings,
    /// These are in the order of their names.
    pub(super) files: Vec<File>,
}

/// What a reading of a table has found beside its rows.
#[derive(Default)]
pub struct Reading {
    pub lines_passed_over: u64,
    pub warnings: Vec<Warning>,
    /// Only a reading of new files has these.
    pub files: Vec<ReadFile>,
    /// This many files were loaded before, whether or not they are still in the folder.
    pub files_skipped: usize,
}

impl FileSet {
    pub fn find(folder: &Path, table: &Name, source: &CsvSettings) -> Result<Self, Error> {
        let settings = source.for_table(table);
        let Some(pattern) = &settings.files else {
            return Ok(Self { place: folder.to_owned(), files: vec![File::find(folder, table, source)?], settings });
        };
        let is_match = matcher(pattern);
        let paths = entries(folder)?.into_iter().map(|entry| entry.path());
        let paths = paths.filter(|path| is_match(path) && !path.is_dir());
        let mut files: Vec<File> = paths.map(|path| File { path, settings: settings.clone() }).collect();
        files.sort_by_cached_key(|file| (file_key(&file.name()), file.path.clone()));
        if let Some([first, second]) = files.windows(2).find(|it| file_key(&it[0].name()) == file_key(&it[1].name())) {
            let cause = format!("{} and {} count as one file", first.path.display(), second.path.display());
            let details = Details::new(&cause, "move one of them out of the folder, or give it another name");
            return Err(Error::SourceData { details: details.recorded_as(cause) });
        }
        Ok(Self { place: folder.join(pattern), files, settings })
    }

    /// Checks each header. A file that has been loaded may lack a later column, so of new files only the last is checked.
    pub fn verify(&self, import: &Import) -> Result<(), Error> {
        self.require_match(import)?;
        let (columns, files) = (Columns::of(import, &self.settings), self.files.iter().rev());
        let count = if matches!(import.files, FileChoice::New(_)) { 1 } else { self.files.len() };
        files.take(count).rev().try_for_each(|file| columns.layout(file).map(drop))
    }

    pub async fn read(
        self,
        import: Import,
        fits: Vec<Fit>,
        loaded: LoadedFiles,
        outlet: Outlet,
    ) -> Result<Reading, Error> {
        let (place, (sender, outcome)) = (self.place.clone(), oneshot::channel());
        let no_thread = |reason: &dyn Display| unreachable(&place, reason, "check this process's limits");
        let read = move || drop(sender.send(self.read_blocking(&import, &fits, &loaded, outlet)));
        thread::Builder::new().name("crono-csv".to_owned()).spawn(read).map_err(|error| no_thread(&error))?;
        outcome.await.map_err(|error| no_thread(&error))?
    }

    fn read_blocking(
        &self,
        import: &Import,
        fits: &[Fit],
        loaded: &LoadedFiles,
        mut outlet: Outlet,
    ) -> Result<Reading, Error> {
        self.require_match(import)?;
        let mut unread = Vec::new();
        for file in &self.files {
            unread.extend((!loaded.skips(file)?).then_some(file));
        }
        let (columns, mut doubts) = (Columns::of(import, &self.settings), Vec::new());
        let mut reading = Reading { files_skipped: loaded.skipped(), ..Reading::default() };
        for file in unread {
            let Some((remarks, read)) = columns.copy(file, fits, &mut outlet)? else { return Ok(Reading::default()) };
            reading.lines_passed_over += remarks.lines_passed_over;
            reading.files.extend(read);
            doubts.extend(remarks.warning);
        }
        outlet.send_blocking();
        // A folder from which the loaded files are moved away is often empty.
        let no_match = (self.files.is_empty() && loaded.files.is_empty()).then(|| Warning(self.no_match()));
        let warnings = [no_match, first_of(doubts), first_of(copies(&reading.files, loaded))];
        Ok(Reading { warnings: warnings.into_iter().flatten().collect(), ..reading })
    }

    pub(super) fn no_match(&self) -> String {
        format!("no file matches {}", self.place.display())
    }

    fn require_match(&self, import: &Import) -> Result<(), Error> {
        if !self.files.is_empty() || import.files != FileChoice::AtLeastOne {
            return Ok(());
        }
        let cause = format!("{}, and this load removes rows", self.no_match());
        let help = format!(
            "put the files there, give the source another folder, or correct `files` under `[{}]` in crono.toml",
            self.settings.section
        );
        Err(Error::Connection { details: Details::new(cause, help) })
    }
}

/// Returns the test of whether a path's name fits a pattern, in any letter case and whether or not it is packed.
pub fn matcher(pattern: &str) -> impl Fn(&Path) -> bool + use<> {
    let (wildcards, wants_hidden) = (WildMatch::new(&file_key(pattern)), pattern.starts_with('.'));
    move |path| {
        let name = file_key(&path.file_name().unwrap_or_default().to_string_lossy());
        // Editors and programs that upload leave files with these names beside the real ones.
        let is_stray = name.starts_with('.') && !wants_hidden || name.starts_with("._") || name.starts_with("~$");
        !is_stray && (wildcards.matches(&name) || wildcards.matches(without_gz(&name)))
    }
}

/// A file that has been renamed or downloaded twice is new by its name alone.
fn copies(read: &[ReadFile], loaded: &LoadedFiles) -> Vec<Warning> {
    let mut names: HashMap<&String, &String> = loaded.files.iter().map(|(name, hash)| (hash, name)).collect();
    let with_rows = read.iter().filter(|file| file.rows > 0);
    let pairs = with_rows.filter_map(|file| Some((&file.name, names.insert(&file.hash, &file.name)?)));
    pairs
        .filter(|(name, other)| name != other)
        .map(|(name, other)| Warning(format!("{name} has the same contents as {other}, and both are loaded")))
        .collect()
}

/// Many files may draw the same warning, so the others are only counted.
fn first_of(warnings: Vec<Warning>) -> Option<Warning> {
    let Warning(first) = warnings.first()?;
    Some(Warning(match warnings.len() - 1 {
        0 => first.clone(),
        others => format!("{first} (likewise in {})", counted(others as u64, "other file")),
    }))
}
