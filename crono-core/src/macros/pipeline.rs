//! `include_loads!`, `pipeline!` and `test_warehouse!`.

use proc_macro2::{Span, TokenStream};
use quote::quote;

use super::{compile_error, current_project, tracking};
use crate::diagnostic::Message;
use crate::model::Name;
use crate::pipeline::{file_functions, pipeline_file};
use crate::rust::TokenDiagnostic;

pub fn expand_include(input: TokenStream) -> TokenStream {
    if !input.is_empty() {
        let error = TokenDiagnostic::over(input, "`include_loads!` takes no arguments");
        return error.help("name the folder with `loads` in crono.toml").into_compile_error();
    }
    let mut files = Vec::new();
    let functions = file_functions(&mut files);
    let mut output = tracking(&files);
    output.extend(functions.unwrap_or_else(|message| compile_error(Span::call_site(), &message)));
    output
}

pub fn expand_pipeline(input: TokenStream) -> TokenStream {
    expression("pipeline", input, || {
        let path = pipeline_file()?;
        Ok(quote! {
            ::crono::__private::embedded_pipeline(
                ::core::env!("CARGO_PKG_NAME"),
                ::core::env!("CARGO_PKG_VERSION"),
                ::core::include_str!(#path),
            )
        })
    })
}

pub fn expand_test_warehouse(input: TokenStream) -> TokenStream {
    expression("test_warehouse", input, || {
        let opened = current_project();
        let (tracking, project) = (tracking(&opened.files), opened.project?);
        let json =
            serde_json::to_string(&project.tables_and_views()).map_err(|error| Message::error(error.to_string()))?;
        let collation = project.config.default_collation().cloned().or(project.config.collation_of_tests());
        let collation = collation.as_ref().map(Name::as_str).map_or(quote!(None), |name| quote!(Some(#name)));
        Ok(quote!({ #tracking ::crono::__private::test_warehouse(#json, ::core::option::Option::#collation) }))
    })
}

fn expression(name: &str, input: TokenStream, expand: impl FnOnce() -> Result<TokenStream, Message>) -> TokenStream {
    if !input.is_empty() {
        let error = TokenDiagnostic::over(input, format!("`{name}!` takes no arguments"));
        return error.help(format!("write `crono::{name}!()`")).into_compile_error();
    }
    expand().unwrap_or_else(|message| compile_error(Span::call_site(), &message))
}
