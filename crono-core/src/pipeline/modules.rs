//! Finding the loads in a crate's Rust code.
//!
//! It reads tokens and not a syntax tree, so that other mistakes, and newer syntax, are left to rustc.

mod attributes;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;

use super::Drafts;
use crate::analysis::{Cache, WrittenLoad};
use crate::diagnostic::{Message, SourceFile};
use crate::limits::NESTING;
use crate::rust::{TokenDiagnostic, parse_functions};
use attributes::{Attributes, Presence};

#[derive(Default)]
pub struct Found {
    /// The loads are in the order in which rustc meets them, with the library's first.
    pub loads: Vec<WrittenLoad>,
    pub errors: Vec<Message>,
    /// This is the first mistake that hides loads. rustc or a macro reports it too.
    pub unreadable: Option<Message>,
    pub library_has_macros: bool,
    /// These files call `crono_query!`.
    pub with_queries: Vec<Arc<SourceFile>>,
}

pub fn find_loads(package: &Path, drafts: &Drafts, cache: &mut impl Cache, inputs: &mut Vec<PathBuf>) -> Found {
    let source = package.join("src");
    // The whole folder, since a module's file may be written after its `mod`.
    inputs.push(source.clone());
    let mut search = Search {
        package,
        drafts,
        cache,
        inputs,
        visited: HashSet::new(),
        invocations: 0,
        is_in_library: true,
        found: Found::default(),
    };
    search.file(&source.join("lib.rs"), &source, Presence::Always);
    search.is_in_library = false;
    search.file(&source.join("main.rs"), &source, Presence::Always);
    search.found
}

/// Returns a file's text as rustc reads it.
pub fn rust_file(path: &Path, package: &Path, text: &str) -> Arc<SourceFile> {
    Arc::new(SourceFile::at(path, package, text.trim_start_matches('\u{feff}').replace("\r\n", "\n")))
}

pub fn rust_tokens(file: &SourceFile) -> Result<TokenStream, TokenDiagnostic> {
    file.text.parse().map_err(|error| {
        TokenDiagnostic::error(proc_macro2::LexError::span(&error), "Rust cannot read this")
            .help("close each bracket and quote; in a load, write strings as \"text\"")
    })
}

struct Search<'a, C> {
    package: &'a Path,
    drafts: &'a Drafts,
    cache: &'a mut C,
    inputs: &'a mut Vec<PathBuf>,
    /// A file that both the library and the binary have as a module counts once.
    visited: HashSet<(PathBuf, Presence)>,
    invocations: usize,
    is_in_library: bool,
    found: Found,
}

/// Where some tokens stand.
#[derive(Clone, Copy)]
struct Scope<'a> {
    file: &'a Arc<SourceFile>,
    /// The files of the scope's modules are in this folder.
    modules: &'a Path,
    /// A `#[path]` is relative to this folder.
    paths: &'a Path,
    presence: Presence,
    depth: usize,
}

impl<C: Cache> Search<'_, C> {
    fn file(&mut self, path: &Path, modules: &Path, presence: Presence) {
        let folder = path.parent().unwrap_or(self.package);
        let (Ok(identity), Ok(bytes)) = (fs::canonicalize(path), fs::read(path)) else {
            return self.inputs.push(folder.to_owned());
        };
        if !self.visited.insert((identity, presence)) {
            return;
        }
        self.inputs.push(path.to_owned());
        let text = self.drafts.get(path).map_or_else(|| String::from_utf8_lossy(&bytes), Into::into);
        let file = rust_file(path, self.package, &text);
        let scope = Scope { file: &file, modules, paths: folder, presence, depth: 0 };
        match rust_tokens(&file) {
            Ok(tokens) => self.tokens(tokens, scope),
            Err(error) => self.give_up(scope, error),
        }
    }

    fn give_up(&mut self, scope: Scope, error: TokenDiagnostic) {
        if scope.presence == Presence::Always {
            self.found.unreadable.get_or_insert_with(|| error.in_file(scope.file));
        }
    }

    fn tokens(&mut self, tokens: TokenStream, mut scope: Scope) {
        use TokenTree::{Group, Ident, Punct};
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let (mut rest, mut attributes) = (&tokens[..], Attributes::default());
        while scope.presence != Presence::InTests && scope.depth <= 2 * NESTING {
            let inner = Scope { presence: scope.presence.max(attributes.presence), depth: scope.depth + 1, ..scope };
            let length = match rest {
                [] => return,
                [Punct(hash), Group(attribute), ..] if hash.as_char() == '#' => {
                    attributes.add(attribute.stream());
                    2
                }
                [Punct(hash), Punct(_), Group(attribute), ..] if hash.as_char() == '#' => {
                    let mut own = Attributes::default();
                    own.add(attribute.stream());
                    scope.presence = scope.presence.max(own.presence);
                    3
                }
                [Ident(word), Ident(name), body, ..] if word == "mod" => {
                    self.module(&name.unraw().to_string(), body, &attributes, inner);
                    3
                }
                [Ident(word), Punct(_), Ident(_), Group(_), ..] if word == "macro_rules" => 4,
                // What another macro makes of its tokens is unknown.
                [Ident(name), Punct(bang), Group(body), ..] if bang.as_char() == '!' => {
                    self.invocation(&name.to_string(), body, inner);
                    3
                }
                [Group(group), ..] => {
                    self.tokens(group.stream(), inner);
                    1
                }
                [_, ..] => 1,
            };
            let ends_item = match &rest[length - 1] {
                Group(group) => group.delimiter() == Delimiter::Brace,
                Punct(symbol) => symbol.as_char() == ';',
                _ => false,
            };
            if ends_item {
                attributes = Attributes::default();
            }
            rest = &rest[length..];
        }
    }

    fn module(&mut self, name: &str, body: &TokenTree, attributes: &Attributes, scope: Scope) {
        let named = attributes.path.as_ref().map(|path| scope.paths.join(path));
        let folder = scope.modules.join(name);
        if let TokenTree::Group(body) = body {
            let folder = &named.unwrap_or(folder);
            return self.tokens(body.stream(), Scope { modules: folder, paths: folder, ..scope });
        }
        if scope.presence == Presence::InTests {
            return;
        }
        let is_chosen = !attributes.conditional_paths.is_empty();
        let presence = if is_chosen { Presence::Conditional } else { scope.presence };
        if named.is_none() {
            let flat = scope.modules.join(format!("{name}.rs"));
            self.file(&if flat.exists() { flat } else { folder.join("mod.rs") }, &folder, presence);
        }
        for path in attributes.conditional_paths.iter().map(|path| scope.paths.join(path)).chain(named) {
            self.file(&path, path.parent().unwrap_or(scope.paths), presence);
        }
    }

    fn invocation(&mut self, name: &str, body: &Group, scope: Scope) {
        if scope.presence == Presence::InTests || !matches!(name, "crono_merge" | "crono_query" | "include_loads") {
            return;
        }
        self.found.library_has_macros |= self.is_in_library;
        if name == "crono_query" && !self.found.with_queries.contains(scope.file) {
            self.found.with_queries.push(scope.file.clone());
        }
        if name != "crono_merge" {
            return;
        }
        self.invocations += 1;
        let functions = match parse_functions(body.stream()) {
            Ok(functions) => functions,
            Err(error) => return self.give_up(scope, error.or_at(body.span_close())),
        };
        for function in functions {
            let mut attributes = Attributes::default();
            function.attributes.iter().for_each(|attribute| attributes.add(attribute.meta.to_token_stream()));
            match scope.presence.max(attributes.presence) {
                Presence::InTests => {}
                Presence::Conditional => {
                    let (name, span) = (function.name.unraw(), function.name.span());
                    let text = format!(
                        "`{name}` is under a `cfg`, so the build script cannot tell whether it is in the pipeline"
                    );
                    let help = "remove the `cfg`, or move the load out of it; only `cfg(test)` may hold loads";
                    self.found.errors.push(TokenDiagnostic::error(span, text).help(help).in_file(scope.file));
                }
                Presence::Always => {
                    let load = WrittenLoad::in_macro(
                        scope.file.clone(),
                        function,
                        self.invocations,
                        self.is_in_library,
                        self.cache,
                    );
                    self.found.loads.push(load);
                }
            }
        }
    }
}
