//! A load as it was found, before any is checked.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use syn::ext::IdentExt;

use super::cache::{Cache, Key};
use super::parsed::ParsedLoad;
use crate::compile::Tree;
use crate::diagnostic::{Diagnostic, Layout, Message, Place, SourceFile, Span};
use crate::rust::{FileFunction, Function, bytes, snake_case};

/// A load's text and its place. It is parsed when it is made, unless a cache knows what that would show.
pub struct WrittenLoad {
    pub name: String,
    pub file: Arc<SourceFile>,
    pub line: usize,
    pub(crate) form: Form,
    /// This is None if not even the load's target can be read.
    pub(crate) parsed: Option<ParsedLoad>,
    pub(super) tree: Tree,
}

impl Drop for WrittenLoad {
    fn drop(&mut self) {
        self.tree.discard();
    }
}

pub enum Form {
    Macro { function: Box<Function>, invocation: usize, is_in_library: bool },
    File(FileFunction),
}

impl WrittenLoad {
    /// Takes the load's name from the file's, and fails if that makes no name for a function.
    pub fn in_sql_file(mut file: SourceFile, cache: &mut impl Cache) -> Result<Self, Message> {
        // rustc reads a load in a macro this way too, so that a checkout's line ends change no string.
        file.text = file.text.replace("\r\n", "\n");
        // The replacement character stands for the bytes of a path that are not Unicode.
        let stem = Path::new(&file.name).file_stem().and_then(|stem| stem.to_str());
        let name = stem.filter(|stem| !stem.contains(char::REPLACEMENT_CHARACTER)).and_then(snake_case);
        let name = name.ok_or_else(|| {
            Message::error("this file's name makes no name for a Rust function")
                .help("name it with letters and digits")
                .at(Place::in_file(&file, Span::default(), Layout::File))
        })?;
        let (parsed, tree) = parse(&file.text, cache);
        let line = Place::in_file(&file, first_output(parsed.as_ref()), Layout::Line).start.line;
        let declarations = parsed.as_ref().map_or(&[][..], |parsed| &parsed.declarations);
        let form = Form::File(FileFunction::new(name.clone(), declarations));
        Ok(Self { name: name.unraw().to_string(), file: Arc::new(file), line, form, parsed, tree })
    }

    /// The function's tokens must have been read from the text of `file`. Loads of one `invocation` of the macro
    /// keep their written order.
    pub fn in_macro(
        file: Arc<SourceFile>,
        function: Function,
        invocation: usize,
        is_in_library: bool,
        cache: &mut impl Cache,
    ) -> Self {
        let (name, line) = (function.name.unraw().to_string(), function.name.span().start().line);
        let (parsed, tree) = parse(&function.text(), cache);
        Self {
            name,
            file,
            line,
            form: Form::Macro { function: Box::new(function), invocation, is_in_library },
            parsed,
            tree,
        }
    }

    /// Returns its body as Crono SQL.
    pub(crate) fn text(&self) -> String {
        match &self.form {
            Form::Macro { function, .. } => function.text(),
            Form::File(_) => self.file.text.clone(),
        }
    }

    /// Ties a diagnostic about its body to its place in the file.
    pub(super) fn message(&self, diagnostic: Diagnostic) -> Message {
        match &self.form {
            Form::Macro { function, .. } => function.locate(diagnostic).in_file(&self.file),
            Form::File(_) => Message::in_file(&self.file, diagnostic),
        }
    }

    /// Returns where a message about the whole load points, which is a function's name or a file's target.
    pub(crate) fn place(&self, layout: Layout) -> Place {
        let span = match &self.form {
            Form::Macro { function, .. } => bytes(function.name.span()),
            Form::File(_) => first_output(self.parsed.as_ref()),
        };
        Place::in_file(&self.file, span, layout)
    }

    pub(crate) fn file_and_line(&self) -> String {
        format!("{}:{}", self.file.name, self.line)
    }
}

fn parse(text: &str, cache: &mut impl Cache) -> (Option<ParsedLoad>, Tree) {
    let mut tree = Tree::Unparsed;
    let parsed = cache.get_or_make(Key::of(&("syntax", text)), || {
        let parsed;
        (parsed, tree) = ParsedLoad::of(text)?;
        Some(parsed)
    });
    (parsed, tree)
}

fn first_output(parsed: Option<&ParsedLoad>) -> Span {
    parsed.and_then(|parsed| parsed.outputs.first()).map(|(path, _)| path.span).unwrap_or_default()
}

pub fn repeated_names(loads: &[WrittenLoad]) -> Vec<Message> {
    let mut named = HashMap::new();
    let repeated = loads.iter().filter_map(|load| {
        let earlier = named.insert(&load.name, load)?.file_and_line();
        let error = Message::error(format!("two loads are named `{}`; the other is at {earlier}", load.name));
        Some(error.help("rename one, since the control table knows a load by its name").at(load.place(Layout::Line)))
    });
    repeated.collect()
}
