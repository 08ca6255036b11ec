//! The function of a load.

use proc_macro2::TokenStream;
use quote::quote;

use super::body::{Embedded, Messages, compile_body, define, long_literal};
use super::diagnostic::TokenDiagnostic;
use super::documentation::describe_load;
use super::input::Function;
use crate::catalog::Project;
use crate::compile::{Compiler, Definition, Outcome};
use crate::diagnostic::Diagnostic;
use crate::limits::on_large_stack;
use crate::model::CompiledLoad;
use crate::syntax::{parse_body, tokens};

/// One function's load, or its errors.
#[derive(Default)]
pub struct Compiled {
    pub load: Option<CompiledLoad>,
    pub messages: Messages,
}

/// Compiles the functions as a crate with no build script does.
pub fn compile_functions(functions: &[Function], project: &Project) -> Vec<Compiled> {
    let mut compile = outside_pipeline(functions, Compiler::new(project));
    functions.iter().map(|function| compile_function(function, &mut compile)).collect()
}

/// Returns what compiles these functions one after another, where no pipeline orders them.
pub fn outside_pipeline<'a>(
    functions: &[Function],
    mut compiler: Compiler<'a>,
) -> impl FnMut(Definition) -> Outcome + use<'a> {
    functions.iter().for_each(|function| compiler.foresee(&function.text()));
    move |definition| {
        let mut outcome = compiler.compile(definition);
        if let Some(error) = refuse_after(definition.text) {
            outcome.diagnostics.insert(0, error);
            outcome.load = None;
        }
        outcome
    }
}

/// Returns the error of a load that has an `AFTER` although it is in no pipeline.
fn refuse_after(text: &str) -> Option<Diagnostic> {
    // Most loads are spared a second parse.
    tokens(text).into_iter().find(|word| word.eq_ignore_ascii_case("after"))?;
    let span = on_large_stack("this function", || Some(parse_body(text).ok()?.after.first()?.span)).ok()??;
    Some(Diagnostic::error(span, "`AFTER` orders the loads of a pipeline, and this load is in none").help(
        "remove it and call the functions in order, or put the load in a module of a crate with Crono's build script",
    ))
}

pub fn compile_function(function: &Function, compile: impl FnOnce(Definition) -> Outcome) -> Compiled {
    let (load, messages) = compile_load(function, |definition| {
        let outcome = compile(definition);
        (outcome.load, outcome.diagnostics)
    });
    Compiled { load, messages }
}

fn compile_load<T>(function: &Function, compile: impl FnOnce(Definition) -> (T, Vec<Diagnostic>)) -> (T, Messages) {
    let (result, mut messages) = compile_body(function, compile);
    let message = "a load always returns `Result<LoadReport, crono::Error>`";
    let refusal = |output| TokenDiagnostic::over(output, message).help("remove the return type");
    messages.errors.extend(function.output.iter().map(refusal));
    (result, messages)
}

/// Defines a load from the files of its JSON and its documentation, or returns None if `find` has no paths for it.
pub fn finished_definition(
    function: &Function,
    find: impl FnOnce(Definition) -> Option<[String; 2]>,
) -> Option<TokenStream> {
    let (paths, messages) = compile_load(function, |definition| (find(definition), Vec::new()));
    let texts = paths?.map(|path| quote!(::core::include_str!(#path)));
    Some(define_load(function, function.location(), Some(texts), messages))
}

pub fn load_definition(
    function: &Function,
    location: TokenStream,
    Compiled { load, messages }: Compiled,
) -> TokenStream {
    let texts = load.and_then(|load| Some([serde_json::to_string(&load).ok()?, describe_load(&load)]));
    define_load(function, location, texts.map(|texts| texts.map(|text| long_literal(&text))), messages)
}

pub(super) fn define_load(
    function: &Function,
    location: TokenStream,
    texts: Option<[TokenStream; 2]>,
    messages: Messages,
) -> TokenStream {
    let embedded = texts.map(|[json, documentation]| Embedded {
        kind: "Load",
        json,
        documentation,
        location,
        more_arguments: TokenStream::new(),
    });
    define(function, quote!(::crono::LoadReport), embedded, messages)
}
