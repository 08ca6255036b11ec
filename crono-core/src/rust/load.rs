//! `crono_merge!`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;

use super::body::{Embedded, Messages, compile_body, define, expand};
use super::documentation;
use super::input::Function;
use crate::compile::{Definition, Outcome};
use crate::model::CompiledLoad;
use crate::pipeline::Handover;
use crate::project::Project;

/// One function's load, or its errors.
#[derive(Default)]
pub struct Compiled {
    pub load: Option<CompiledLoad>,
    pub messages: Messages,
}

pub fn expand_merge(input: TokenStream) -> TokenStream {
    expand(input, |functions, surroundings| {
        let compiled = surroundings.map(|(project, handover)| compile_in_pipeline(functions, project, handover));
        let mut compiled = compiled.unwrap_or_default().into_iter();
        let define = |function: &Function| {
            // `pipeline!()` runs a load without naming its function.
            let is_used =
                surroundings.is_some_and(|(_, handover)| handover.has_load(&function.name.unraw().to_string()));
            let allowance = is_used.then(|| quote!(#[allow(dead_code)]));
            let definition = definition(function, function.location(), compiled.next().unwrap_or_default());
            quote!(#allowance #definition)
        };
        functions.iter().map(define).collect()
    })
}

/// As in a crate with no build script.
pub fn compile_functions(functions: &[Function], project: &Project) -> Vec<Compiled> {
    compile_in_pipeline(functions, project, &Handover::default())
}

/// A load of the pipeline sees what it saw there. Any other follows the pipeline, and those before it here.
pub fn compile_in_pipeline(functions: &[Function], project: &Project, handover: &Handover) -> Vec<Compiled> {
    let mut outside = None;
    let mut compile = |definition: Definition| match handover.at_load(project, definition) {
        Some(mut compiler) => compiler.compile(definition),
        None => outside.get_or_insert_with(|| handover.after_all(project)).compile(definition),
    };
    functions.iter().map(|function| compile_function(function, &mut compile)).collect()
}

pub fn compile_function(function: &Function, compile: impl FnOnce(Definition) -> Outcome) -> Compiled {
    let (load, mut messages) = compile_body(function, |definition| {
        let outcome = compile(definition);
        (outcome.load, outcome.diagnostics)
    });
    let message = "a load always returns `Result<LoadReport, crono::Error>`\nhelp: remove the return type";
    messages.errors.extend(function.output.iter().map(|output| syn::Error::new_spanned(output, message)));
    Compiled { load, messages }
}

pub fn definition(function: &Function, location: TokenStream, Compiled { load, messages }: Compiled) -> TokenStream {
    let embedded = load.and_then(|load| {
        let (json, documentation) = (serde_json::to_string(&load).ok()?, documentation::describe(&load));
        Some(Embedded { kind: "Load", json, documentation, location, more_arguments: TokenStream::new() })
    });
    define(function, quote!(::crono::LoadReport), embedded, messages)
}
