//! The calls of Crono's macros in one Rust file, whether or not the build script would find them.

use std::sync::Arc;

use proc_macro2::TokenTree;

use crate::diagnostic::{Message, SourceFile};
use crate::pipeline::rust_tokens;
use crate::rust::{Function, parse_functions};

#[derive(Clone, Copy, PartialEq)]
pub enum Macro {
    Merge,
    Query,
}

pub fn has_invocations(text: &str) -> bool {
    text.contains("crono_merge") || text.contains("crono_query")
}

pub fn invocations(file: &Arc<SourceFile>) -> Result<Vec<(Macro, Vec<Function>)>, Message> {
    use TokenTree::{Group, Ident, Punct};
    let (mut found, mut open) = (Vec::new(), vec![rust_tokens(file).map_err(|error| error.in_file(file))?]);
    while let Some(stream) = open.pop() {
        let tokens = Vec::from_iter(stream);
        for (at, token) in tokens.iter().enumerate() {
            let Group(body) = token else { continue };
            let kind = match &tokens[..at] {
                [.., Ident(name), Punct(bang)] if bang.as_char() == '!' && name == "crono_merge" => Macro::Merge,
                [.., Ident(name), Punct(bang)] if bang.as_char() == '!' && name == "crono_query" => Macro::Query,
                // What another macro makes of its tokens is unknown.
                [.., Ident(_), Punct(bang)] | [.., Punct(bang), Ident(_)] if bang.as_char() == '!' => continue,
                _ => {
                    open.push(body.stream());
                    continue;
                }
            };
            found.push((kind, parse_functions(body.stream()).map_err(|it| it.or_at(body.span_close()).in_file(file))?));
        }
    }
    Ok(found)
}
