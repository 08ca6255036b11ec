//! A snapshot's files as sqlcmd would send them: with its variables replaced, and each `:r` followed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::catalog::Script;
use crate::diagnostic::{Diagnostic, Message, SourceFile};
use crate::limits::{self, NESTING, SNAPSHOT_MEGABYTES};
use crate::syntax::snapshot::sqlcmd::{Command, Variables, commands, quote_variables, substitute};

/// A path is empty for text that comes from no file.
pub type Files = Vec<(PathBuf, SourceFile)>;

/// The source of the files that a `:r` names. The caller provides it, so that the analysis reads no disk.
pub trait Includes {
    /// Returns the path of the file that `written` means in the file `including`, or None if there is none.
    fn find(&self, including: &Path, written: &str) -> Option<PathBuf>;
    /// Returns the same path for all the paths of one file, so that no file is read twice.
    fn identity(&self, path: &Path) -> PathBuf;
    fn read(&mut self, path: &Path) -> Result<SourceFile, Message>;
}

/// Returns the scripts, and the variables as the last of them leaves those.
pub fn expand_scripts(
    files: &Files,
    variables: Variables,
    includes: &mut dyn Includes,
) -> Result<(Vec<Script>, Variables), Message> {
    let room = limits::bytes(SNAPSHOT_MEGABYTES);
    let mut expansion = Expansion { scripts: Vec::new(), includes, variables, seen: HashSet::new(), room };
    expansion.add_all(files)?;
    Ok((expansion.scripts, expansion.variables))
}

pub fn refuse_large_snapshot(bytes: u64) -> Result<(), Message> {
    if bytes <= limits::bytes(SNAPSHOT_MEGABYTES) as u64 { Ok(()) } else { Err(too_large()) }
}

fn too_large() -> Message {
    Message::error(format!("the snapshot is larger than {SNAPSHOT_MEGABYTES} MB"))
        .help("keep only the tables and functions that this crate reads")
}

struct Expansion<'a> {
    scripts: Vec<Script>,
    includes: &'a mut dyn Includes,
    variables: Variables,
    seen: HashSet<PathBuf>,
    room: usize,
}

impl Expansion<'_> {
    fn add_all(&mut self, files: &Files) -> Result<(), Message> {
        let (mut leading, mut others) = (Vec::new(), Vec::new());
        for entry in files {
            let mut includes = false;
            // A folder's files have no order, so a variable's first value holds from the start.
            for (_, command) in commands(&entry.1.text) {
                match command {
                    Command::Set(name, Some(value)) => {
                        self.variables.entry(name).or_insert_with(|| value.to_owned());
                    }
                    Command::Set(_, None) => {}
                    Command::Include(_) => includes = true,
                }
            }
            if includes { &mut leading } else { &mut others }.push(entry);
        }
        // A file that another includes is read there, after that one's `USE`.
        for (path, file) in leading.into_iter().chain(others) {
            if self.is_new(path) {
                self.add(path, file, 0)?;
            }
        }
        Ok(())
    }

    fn is_new(&mut self, path: &Path) -> bool {
        self.seen.insert(self.includes.identity(path))
    }

    fn add(&mut self, path: &Path, file: &SourceFile, depth: usize) -> Result<(), Message> {
        let (mut done, mut lines_before) = (0, 0);
        for (span, command) in commands(&file.text) {
            let stretch = &file.text[done..span.start];
            self.add_stretch(file, stretch, lines_before, depth > 0 || done > 0)?;
            (done, lines_before) = (span.end, lines_before + stretch.matches('\n').count());
            match command {
                Command::Set(name, Some(value)) => drop(self.variables.insert(name, value.to_owned())),
                Command::Set(name, None) => drop(self.variables.remove(&name)),
                Command::Include(written) => {
                    let broken = |message: String, help: &str| {
                        Message::in_snapshot(&file.name, &file.text, 1, Diagnostic::error(span, message).help(help))
                    };
                    let written = self.substituted(written)?.replace('"', "").replace('\\', "/");
                    let Some(found) = self.includes.find(path, &written) else {
                        let help = "write its path from this file's folder, or remove this line";
                        return Err(broken("there is no such file".to_owned(), help));
                    };
                    if depth == NESTING {
                        return Err(broken(format!("`:r` is nested more than {NESTING} levels deep"), "flatten it"));
                    }
                    if self.is_new(&found) {
                        let included = self.includes.read(&found)?;
                        self.add(&found, &included, depth + 1)?;
                    }
                }
            }
        }
        self.add_stretch(file, &file.text[done..], lines_before, depth > 0 || done > 0)
    }

    fn substituted(&mut self, text: &str) -> Result<String, Message> {
        let text = substitute(text, &self.variables, self.room).ok_or_else(too_large)?;
        self.room -= text.len();
        Ok(text)
    }

    fn add_stretch(
        &mut self,
        file: &SourceFile,
        text: &str,
        lines_before: usize,
        continues: bool,
    ) -> Result<(), Message> {
        let text = quote_variables(self.substituted(text)?);
        self.scripts.push(Script { name: file.name.clone(), text, lines_before, continues });
        Ok(())
    }
}
