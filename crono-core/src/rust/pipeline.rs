//! `pipeline!` and `test_warehouse!`.

use proc_macro2::{Span, TokenStream};
use quote::quote;

use super::body::tracking;
use crate::pipeline::Handover;
use crate::project::Project;

pub fn expand_pipeline(input: TokenStream) -> TokenStream {
    expression("pipeline", input, || {
        let path = Handover::pipeline_file()?;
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
        let opened = Project::of_current_crate();
        let (tracking, project) = (tracking(&opened.files), opened.project?);
        let json = serde_json::to_string(&project.tables_and_views()).map_err(|error| error.to_string())?;
        Ok(quote!({ #tracking ::crono::__private::test_warehouse(#json) }))
    })
}

fn expression(name: &str, input: TokenStream, expand: impl FnOnce() -> Result<TokenStream, String>) -> TokenStream {
    if !input.is_empty() {
        let message = format!("`{name}!` takes no arguments\nhelp: write `crono::{name}!()`");
        return syn::Error::new_spanned(input, message).into_compile_error();
    }
    expand().unwrap_or_else(|message| syn::Error::new(Span::call_site(), message).into_compile_error())
}
