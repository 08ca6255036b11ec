//! A crate of which the editor has opened a file, and whether it needs checking.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crono_core::editor::{Document, Workspace};
use crono_core::pipeline::Drafts;
use crono_core::project::{config_path, read_config, read_sql_file};

use super::diagnostics::Published;

/// A file system's clock may lag by this much.
const BETWEEN_TICKS: Duration = Duration::from_millis(50);

/// Nobody who types notices a check that takes this long.
const UNNOTICED: Duration = Duration::from_millis(50);

/// However long a whole check takes, the next starts after at most this long a pause in the typing.
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

pub struct OpenCrate {
    pub workspace: Workspace,
    pub drafts: Drafts,
    pub published: Published,
    /// These files have been edited since their own diagnostics were sent.
    edited: Vec<PathBuf>,
    is_stale: bool,
    /// The last whole check took this long.
    duration: Duration,
    /// Each input of that check was last changed at this time, and had this length.
    stamps: Vec<Option<(SystemTime, u64)>>,
}

impl OpenCrate {
    pub fn new(folder: PathBuf) -> Self {
        let (drafts, published, edited, duration, stamps) = Default::default();
        Self { workspace: Workspace::new(folder), drafts, published, edited, is_stale: true, duration, stamps }
    }

    pub fn edit(&mut self, path: &Path, text: String) {
        self.drafts.insert(path.to_owned(), text);
        self.edited.retain(|earlier| earlier != path);
        self.edited.push(path.to_owned());
        self.is_stale = true;
    }

    pub fn close(&mut self, path: &Path) {
        self.edited.retain(|earlier| earlier != path);
        self.is_stale |= self.drafts.remove(path).is_some();
    }

    /// Returns how long to wait for another message before the next work, or None if there is none to do.
    /// A whole check holds up the answers to further typing, so a slow one waits for a pause.
    pub fn pause(&self) -> Option<Duration> {
        self.is_stale.then(|| {
            if self.edited.is_empty() && self.workspace.affected.is_empty() {
                self.duration.saturating_sub(UNNOTICED).min(LONGEST_PAUSE)
            } else {
                Duration::ZERO
            }
        })
    }

    pub fn look_at_disk(&mut self) {
        self.is_stale |= self.stamps != self.present_stamps();
    }

    /// Checks the edited files by themselves, which is quick, or else one that reads their tables. The whole crate comes last.
    pub fn work(&mut self) {
        if !self.edited.is_empty() {
            return self.check_edited();
        }
        match self.workspace.affected.pop_first() {
            Some(path) => self.check_alone(path),
            None => self.check(),
        }
    }

    pub fn check_edited(&mut self) {
        while let Some(path) = self.edited.pop() {
            self.check_alone(path);
        }
    }

    /// A question needs the crate's tables, which a first check finds.
    pub fn prepare(&mut self) {
        if self.stamps.is_empty() {
            self.check();
        }
    }

    fn check_alone(&mut self, path: PathBuf) {
        let text = &self.text_of(&path);
        match self.workspace.check_alone(Document { path: &path, text }) {
            Some(messages) => self.published.replace(path, text, messages),
            None => self.check(),
        }
    }

    fn check(&mut self) {
        let (started, began) = (Instant::now(), SystemTime::now());
        (self.is_stale, self.edited) = (false, Vec::new());
        let messages = self.workspace.check(&self.drafts);
        let placed = Vec::from_iter(messages.into_iter().map(|message| (self.workspace.path_of(&message), message)));
        let mut published = std::mem::take(&mut self.published);
        published.replace_all(placed, self.drafts.keys(), |path| self.text_of(path));
        // A file that was written during the check may have been read before that, so its stamp must differ next time.
        let is_racy = |(time, _): &(SystemTime, u64)| (began - BETWEEN_TICKS..=SystemTime::now()).contains(time);
        self.stamps = self.present_stamps().into_iter().map(|stamp| stamp.filter(|it| !is_racy(it))).collect();
        (self.published, self.duration) = (published, started.elapsed());
    }

    fn present_stamps(&self) -> Vec<Option<(SystemTime, u64)>> {
        let stamp = |path: &PathBuf| fs::metadata(path).and_then(|file| Ok((file.modified()?, file.len()))).ok();
        self.workspace.inputs.iter().map(stamp).collect()
    }

    /// Returns the editor's text of a file, or else the one on disk.
    pub fn text_of(&self, path: &Path) -> String {
        self.drafts.get(path).cloned().unwrap_or_else(|| {
            let is_sql = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("sql"));
            let config = read_config(&config_path(&self.workspace.folder)).ok().filter(|_| is_sql);
            let encoding = config.unwrap_or_default().encoding;
            read_sql_file(path, path, encoding, &mut Vec::new()).map(|file| file.text).unwrap_or_default()
        })
    }
}
