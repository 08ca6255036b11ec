//! The functions of a macro invocation.

use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Ident, Lit, Token, Type, Visibility};

use super::diagnostic::{Culprit, TokenDiagnostic};
use super::text::BodyText;
use super::{DeclaredParameter, FileFunction};
use crate::compile::stands_for;
use crate::diagnostic::Diagnostic;
use crate::limits::{NESTING, on_large_stack};
use crate::syntax::{self, Declaration, parse_body, too_deep};

/// `pub async fn name(parameter: Type) { body }`.
pub struct Function {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Ident,
    pub parameters: Vec<(Ident, Type)>,
    pub output: Option<Type>,
    pub body: TokenStream,
    pub braces: proc_macro2::Span,
    /// These mistakes in the signature do not stop the rest from being read.
    pub errors: Vec<TokenDiagnostic>,
    /// These say why some parameters of the body's heading cannot be added to the signature.
    pub heading_errors: Vec<Diagnostic>,
}

impl Function {
    /// Adds each parameter of a `CREATE PROCEDURE` heading that the signature lacks.
    fn with_heading_parameters(mut self) -> Self {
        let has_heading = self.body.clone().into_iter().any(|token| match token {
            TokenTree::Group(_) | TokenTree::Punct(_) => false,
            word => word.to_string().to_ascii_lowercase().contains("proc"),
        });
        let text = if has_heading { self.text() } else { return self };
        let heading = on_large_stack("this function", || heading_parameters(&text));
        let mut missing = heading.ok().flatten().unwrap_or_default();
        missing.retain(|it| {
            !self.parameters.iter().any(|(name, _)| stands_for(&name.unraw().to_string(), &it.variable.name))
        });
        let added = FileFunction::new(self.name.clone(), &Vec::from_iter(missing.iter().map(DeclaredParameter::of)));
        self.parameters.extend(added.rust_parameters());
        self.heading_errors = added.errors;
        self
    }

    /// Returns its body as Crono SQL.
    pub fn text(&self) -> String {
        BodyText::new(self.body.clone(), self.braces).text.to_string()
    }

    /// Ties a diagnostic about its body to the tokens at fault.
    pub(crate) fn locate(&self, diagnostic: Diagnostic) -> TokenDiagnostic {
        BodyText::new(self.body.clone(), self.braces).locate(diagnostic)
    }

    /// Returns the lines of its doc comments.
    pub fn comments(&self) -> Vec<String> {
        let text = |attribute: &Attribute| match &attribute.meta.require_name_value().ok()?.value {
            Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value().trim().to_owned()),
            _ => None,
        };
        self.attributes.iter().filter(|attribute| attribute.path().is_ident("doc")).filter_map(text).collect()
    }

    /// Returns code that gives its file and line.
    pub(crate) fn location(&self) -> TokenStream {
        quote::quote_spanned!(self.name.span()=> ::core::file!(), ::core::line!())
    }
}

/// A mistake after the heading leaves its parameters known, so that the function's callers draw no errors of their own.
fn heading_parameters(text: &str) -> Option<Vec<Declaration>> {
    let heading_alone = || {
        let words = syntax::tokens(text);
        let is_end = |pair: &&[&str]| pair[1].eq_ignore_ascii_case("as") && !pair[0].starts_with('@');
        let end = words.windows(2).find(is_end)?[1].as_ptr().addr() - text.as_ptr().addr();
        parse_body(&format!("{} AS RETURN", &text[..end])).ok()
    };
    parse_body(text).ok().or_else(heading_alone).map(|body| body.parameters)
}

pub fn parse_functions(tokens: TokenStream) -> Result<Vec<Function>, TokenDiagnostic> {
    refuse_deep_groups(tokens.clone())?;
    let mut help = None;
    let all = |input: ParseStream| {
        let mut functions = Vec::new();
        while !input.is_empty() {
            functions.push(function(input, &mut help)?.with_heading_parameters());
        }
        Ok(functions)
    };
    all.parse2(tokens).map_err(|error| {
        let error = TokenDiagnostic::error(error.span(), error.to_string());
        help.into_iter().fold(error, TokenDiagnostic::help)
    })
}

/// syn recurses once for each group, on rustc's stack. Nesting that is only somewhat too deep is
/// left to the parser, which spares the other functions.
fn refuse_deep_groups(tokens: TokenStream) -> Result<(), TokenDiagnostic> {
    let mut open = vec![tokens.into_iter()];
    while let Some(tokens) = open.last_mut() {
        match tokens.next() {
            Some(TokenTree::Group(group)) if open.len() > 2 * NESTING => {
                return Err(TokenDiagnostic::new(too_deep(Default::default()), Culprit::at(group.span_open())));
            }
            Some(TokenTree::Group(group)) => open.push(group.stream().into_iter()),
            Some(_) => {}
            None => drop(open.pop()),
        }
    }
    Ok(())
}

/// An error of syn has no room for a help, so an error that has one leaves it in `help`.
fn function(input: ParseStream, help: &mut Option<&'static str>) -> syn::Result<Function> {
    let mut errors = Vec::new();
    let attributes = input.call(Attribute::parse_outer)?;
    let visibility = input.parse()?;
    let asyncness: Option<Token![async]> = input.parse()?;
    let keyword: Token![fn] = input.parse().map_err(|error| {
        *help = Some("write each as `pub async fn name() { ... }`, with its SQL in the braces");
        syn::Error::new(error.span(), "expected a function")
    })?;
    if asyncness.is_none() {
        errors
            .push(TokenDiagnostic::error(keyword.span, "this function waits for a database").help("write `async fn`"));
    }
    let name = input.parse()?;
    if input.peek(Token![<]) {
        *help = Some("give each parameter a concrete type, such as `i32` or `&str`");
        return Err(input.error("this function cannot be generic"));
    }
    let list;
    syn::parenthesized!(list in input);
    let parameters = Punctuated::<_, Token![,]>::parse_terminated_with(&list, |input| {
        let name: Ident = input.parse()?;
        input.parse::<Token![:]>()?;
        Ok((name, input.parse::<Type>()?))
    })?;
    let output = input.parse::<Option<Token![->]>>()?.map(|_| input.parse::<Type>()).transpose()?;
    let body;
    let braces = syn::braced!(body in input).span.join();
    Ok(Function {
        attributes,
        visibility,
        name,
        parameters: parameters.into_iter().collect(),
        output,
        body: body.parse()?,
        braces,
        errors,
        heading_errors: Vec::new(),
    })
}
