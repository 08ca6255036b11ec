//! What loads and queries share on their way from a function to its Rust code.

use std::sync::Arc;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use super::diagnostic::TokenDiagnostic;
use super::input::Function;
use super::parameters;
use super::text::BodyText;
use crate::compile::Definition;
use crate::diagnostic::{Diagnostic, Message, SourceFile};
use crate::model::Parameter;

#[derive(Default)]
pub struct Messages {
    pub errors: Vec<TokenDiagnostic>,
    pub warnings: Vec<TokenDiagnostic>,
}

impl Messages {
    /// `file` must be the text from which the function's tokens were read.
    pub(crate) fn in_file(self, file: &Arc<SourceFile>) -> Vec<Message> {
        self.errors.into_iter().chain(self.warnings).map(|it| it.in_file(file)).collect()
    }
}

/// Hands a function's text to `compile`, and ties its diagnostics to the function's tokens.
pub fn compile_body<T>(function: &Function, compile: impl FnOnce(Definition) -> (T, Vec<Diagnostic>)) -> (T, Messages) {
    let mut messages = Messages { errors: function.errors.clone(), warnings: Vec::new() };
    let mut parameters: Vec<Parameter> = Vec::new();
    let mut untyped = Vec::new();
    for (name, ty) in &function.parameters {
        match parameters::parameter(name, ty, &parameters) {
            Ok(parameter) => parameters.push(parameter),
            Err(error) => {
                messages.errors.push(error);
                untyped.push(format!("@{}", name.unraw()));
            }
        }
    }
    let body = BodyText::new(function.body.clone(), function.braces);
    let (result, mut diagnostics) =
        compile(Definition { name: &function.name.unraw().to_string(), text: &body.text, parameters: &parameters });
    if let Some(mistake) = body.mistake {
        messages.errors.push(mistake);
        return (result, messages);
    }
    // Each parameter that the signature lacks would be reported as having no value.
    if !function.heading_errors.is_empty() {
        diagnostics.clone_from(&function.heading_errors);
    }
    Diagnostic::drop_repeats(&mut diagnostics);
    for diagnostic in diagnostics {
        let culprit = body.text.get(diagnostic.span.start..diagnostic.span.end).unwrap_or_default();
        if !diagnostic.is_error() {
            messages.warnings.push(body.locate(diagnostic));
        } else if !untyped.iter().any(|name| name.eq_ignore_ascii_case(culprit)) {
            messages.errors.push(body.locate(diagnostic));
        }
    }
    (result, messages)
}

/// What a function runs, if it compiled.
pub struct Embedded {
    /// This is `Load` or `Query`, in `crono::__private`.
    pub kind: &'static str,
    /// These two give constant texts.
    pub json: TokenStream,
    pub documentation: TokenStream,
    /// This gives the file and the line that the function's errors name.
    pub location: TokenStream,
    /// `run` takes these after the function's own arguments.
    pub more_arguments: TokenStream,
}

/// The signature comes even with errors, so that callers draw no more of them.
pub fn define(function: &Function, output: TokenStream, embedded: Option<Embedded>, messages: Messages) -> TokenStream {
    let Function { attributes, visibility, name, parameters, .. } = function;
    let taken = parameters.iter().any(|(name, _)| name.unraw() == "warehouse");
    let warehouse = Ident::new(if taken { "crono_warehouse" } else { "warehouse" }, Span::mixed_site());
    let (names, types): (Vec<_>, Vec<_>) = parameters.iter().map(|(name, ty)| (name, ty)).unzip();
    let embedded = embedded.filter(|_| messages.errors.is_empty());
    let documentation = embedded.iter().map(|embedded| &embedded.documentation);
    let body = match &embedded {
        Some(Embedded { kind, json, location, more_arguments, .. }) => {
            let values = parameters
                .iter()
                .map(|(name, ty)| quote_spanned!(ty.span()=> ::crono::__private::Parameter::value(&#name)));
            let [compiled, kind] = ["CRONO_COMPILED", kind].map(|name| Ident::new(name, Span::mixed_site()));
            quote! {
                static #compiled: ::crono::__private::#kind = ::crono::__private::#kind::new(#json, #location);
                #compiled.run(#warehouse, ::std::vec![#(#values),*], #more_arguments).await
            }
        }
        None => quote!(let _ = (#warehouse, #(#names),*); ::core::unreachable!("this function has a compile error")),
    };
    let errors = messages.errors.into_iter().map(TokenDiagnostic::into_compile_error);
    let warnings = messages.warnings.into_iter().map(warning);
    quote! {
        #(#attributes)*
        #(#[doc = #documentation])*
        #[allow(clippy::too_many_arguments)]
        #visibility async fn #name(#warehouse: &mut ::crono::Warehouse, #(#names: #types),*)
            -> ::core::result::Result<#output, ::crono::Error>
        {
            #(#errors)*
            #(#warnings)*
            #body
        }
    }
}

/// Makes a raw literal where it can, since escaping is slow in a build script, which is not optimised.
pub fn long_literal(text: &str) -> TokenStream {
    let is_plain = text.is_ascii() && !text.contains('\r') && !text.contains("\"##");
    is_plain.then(|| format!("r##\"{text}\"##").parse().ok()).flatten().unwrap_or_else(|| quote!(#text))
}

/// On stable Rust a macro can warn only by using something deprecated.
fn warning(warning: TokenDiagnostic) -> TokenStream {
    let (message, used) = (warning.to_string(), Ident::new("crono_warning", warning.span()));
    quote!({
        #[deprecated(note = #message)]
        #[allow(non_upper_case_globals)]
        const #used: () = ();
        let () = #used;
    })
}
