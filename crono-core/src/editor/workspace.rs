//! A crate that is open in an editor, with the last analysis of its pipeline.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use syn::ext::IdentExt;

use super::Document;
use super::invocations::{Macro, has_invocations, invocations};
use crate::analysis::{
    Handover, MemoryCache, PipelineAnalysis, WrittenLoad, analyze_edited, analyze_pipeline, compile_in_pipeline,
};
use crate::check::Tables;
use crate::diagnostic::{Layout, Message, Place, SourceFile};
use crate::pipeline::{Drafts, Found, find_loads, rust_file};
use crate::project::{Project, UnreadLoads, config_path, named_config, read_config};
use crate::rust::{Function, query_messages};

pub struct Workspace {
    pub folder: PathBuf,
    /// The last check depended on these files and folders.
    pub inputs: Vec<PathBuf>,
    /// This is the number of loads that the last check took from no cache.
    pub compiled: usize,
    /// These files have a load that has not been checked since a table that it reads was changed by an edit.
    pub affected: BTreeSet<PathBuf>,
    /// While the settings or the snapshot are broken, questions are answered from the last project that was not.
    pub(super) project: Option<Arc<Project>>,
    pub(super) analysis: Option<PipelineAnalysis>,
    /// This says where each load of that analysis is, by its name.
    pub(super) places: HashMap<String, Place>,
    /// Whether the last check got as far as that analysis.
    is_current: bool,
    cache: MemoryCache,
}

impl Workspace {
    pub fn new(folder: PathBuf) -> Self {
        let (inputs, affected, places, cache) = Default::default();
        Self { folder, inputs, compiled: 0, affected, project: None, analysis: None, places, is_current: false, cache }
    }

    /// Whether Crono has anything to say of a file in the crate that `folder` holds.
    pub fn concerns(folder: &Path, document: Document) -> bool {
        config_path(folder).exists() || document.is_rust() && has_invocations(document.text)
    }

    /// Returns the file in which a message is shown.
    pub fn path_of(&self, message: &Message) -> PathBuf {
        let place = message.place.as_ref().filter(|place| !place.file.is_empty());
        place.map_or_else(|| config_path(&self.folder), |place| self.folder.join(&place.file))
    }

    /// Reads the whole crate again, and returns all its errors and warnings.
    pub fn check(&mut self, drafts: &Drafts) -> Vec<Message> {
        // The tokens of earlier checks are gone, and their files would otherwise stay in memory.
        proc_macro2::extra::invalidate_current_thread_spans();
        (self.is_current, self.affected) = (false, BTreeSet::new());
        let config = config_path(&self.folder);
        let opened = Project::open(&config, named_config().is_some());
        let snapshot = read_config(&config).map(|settings| config.with_file_name("").join(settings.snapshot));
        self.inputs = opened.files.into_iter().chain(snapshot).chain([config.clone()]).collect();
        let project = match opened.project {
            Ok(project) => project,
            Err(error) => return vec![error],
        };
        if !self.project.replace(project.clone()).is_some_and(|earlier| Arc::ptr_eq(&earlier, &project)) {
            self.cache = MemoryCache::default();
        }
        let mut messages = match self.check_pipeline(&project, drafts, config.exists()) {
            Ok(messages) => messages,
            Err(errors) => {
                // Questions can still be answered from the files as they were saved.
                if self.analysis.is_none() && self.check_pipeline(&project, &Drafts::new(), config.exists()).is_ok() {
                    self.is_current = false;
                }
                return errors;
            }
        };
        messages.extend(UnreadLoads::find(&self.folder).map(|unread| unread.warning()));
        messages
    }

    /// A crate with no `crono.toml` has no build script, and so no pipeline.
    fn check_pipeline(
        &mut self,
        project: &Project,
        drafts: &Drafts,
        exists: bool,
    ) -> Result<Vec<Message>, Vec<Message>> {
        let Found { loads, errors, unreadable, with_queries, .. } = match exists {
            true => find_loads(&self.folder, project, drafts, &mut self.cache, &mut self.inputs),
            false => Found::default(),
        };
        let errors = Vec::from_iter(unreadable.into_iter().chain(errors));
        if !errors.is_empty() {
            return Err(errors);
        }
        let analysis = self.analysis.insert(analyze_pipeline(&loads, project, &mut self.cache)?);
        self.cache.sweep();
        self.places = loads.iter().map(|load| (load.name.clone(), load.place(Layout::Hidden))).collect();
        self.compiled = analysis.loads.iter().filter(|(_, load)| !load.is_reused).count();
        self.is_current = true;
        let mut messages = Vec::from_iter(analysis.loads.iter().flat_map(|(_, load)| load.messages.clone()));
        let mut files =
            HashMap::<_, _>::from_iter(with_queries.iter().map(|it| (self.folder.join(&it.name), &it.text)));
        files.extend(drafts.iter().map(|(path, text)| (path.clone(), text)));
        for document in files.iter().map(|(path, text)| Document { path, text }) {
            if document.is_rust() && has_invocations(document.text) {
                messages.extend(self.check_macros(document, project, |_, _| Vec::new()));
            }
        }
        Ok(messages)
    }

    /// Returns the messages of one file against the pipeline as it was last checked, or None if that cannot tell them.
    pub fn check_alone(&mut self, document: Document) -> Option<Vec<Message>> {
        let project = self.project.clone().filter(|_| self.is_current)?;
        let analyze = |this: &mut Self, load: &WrittenLoad| {
            let pipeline = this.analysis.as_mut()?;
            let edited = analyze_edited(load, pipeline, &project, &mut this.cache)?;
            let readers = pipeline.sequence.replace_targets(&load.name, &edited);
            let places = readers.iter().filter_map(|name| this.places.get(name));
            this.affected.extend(places.map(|place| this.folder.join(&place.file)));
            Some(edited.messages)
        };
        if document.is_rust() {
            let in_pipeline = |this: &mut Self, (file, function): (&Arc<SourceFile>, Function)| {
                let load = WrittenLoad::in_macro(file.clone(), function, 0, true, &mut this.cache);
                analyze(this, &load).unwrap_or_default()
            };
            return has_invocations(document.text).then(|| self.check_macros(document, &project, in_pipeline));
        }
        let file = SourceFile::at(document.path, &self.folder, document.text.to_owned());
        let load = WrittenLoad::in_sql_file(file, &mut self.cache).ok()?;
        self.has_load(&load.name, &load.file).then(|| analyze(self, &load))?
    }

    fn has_load(&self, name: &str, file: &SourceFile) -> bool {
        self.places.get(name).is_some_and(|place| Path::new(&place.file) == Path::new(&file.name))
    }

    /// Checks a file's queries and its loads outside the pipeline as their macros would. `in_pipeline` gets each other load.
    fn check_macros(
        &mut self,
        document: Document,
        project: &Project,
        mut in_pipeline: impl FnMut(&mut Self, (&Arc<SourceFile>, Function)) -> Vec<Message>,
    ) -> Vec<Message> {
        let file = rust_file(document.path, &self.folder, document.text);
        let (found, mut messages) = match invocations(&file) {
            Ok(found) => (found, Vec::new()),
            Err(error) => return vec![error],
        };
        for (kind, functions) in found {
            let is_member = |it: &Function| kind == Macro::Merge && self.has_load(&it.name.unraw().to_string(), &file);
            let (members, others): (Vec<_>, Vec<_>) = functions.into_iter().partition(is_member);
            messages.extend(members.into_iter().flat_map(|function| in_pipeline(self, (&file, function))));
            let alone = Handover::default();
            let handover = self.analysis.as_ref().map_or(&alone, |analysis| &analysis.sequence.handover);
            let found = match kind {
                Macro::Merge => {
                    compile_in_pipeline(&others, project, handover).into_iter().map(|it| it.messages).collect()
                }
                Macro::Query => {
                    let compiler = handover.after_all().compiler(project);
                    Vec::from_iter(others.iter().map(|function| query_messages(function, &compiler)))
                }
            };
            messages.extend(found.into_iter().flat_map(|it| it.in_file(&file)));
        }
        messages
    }

    /// Returns the tables as the last load leaves them.
    pub(super) fn tables(&self) -> Option<Tables<'_>> {
        let project = self.project.as_deref()?;
        Some(self.analysis.as_ref().map_or(Tables::new(project, &[], &[]), |it| it.sequence.handover.tables(project)))
    }
}
