//! The function of a `.sql` file.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use serde::{Deserialize, Serialize};
use syn::parse_quote;

use super::body::Messages;
use super::input::Function;
use super::load::define_load;
use super::spelling::{rust_type, snake_case};
use crate::diagnostic::Diagnostic;
use crate::model::{Family, Parameter, SqlType};
use crate::syntax::{self, DataType, Declaration, Identifier};

/// What a function's signature needs of a `DECLARE`, or of an entry in a procedure's heading.
#[derive(Clone, Serialize, Deserialize)]
pub struct DeclaredParameter {
    variable: Identifier,
    ty: DataType,
    has_default: bool,
}

impl DeclaredParameter {
    pub fn of(declaration: &Declaration) -> Self {
        Self {
            variable: declaration.variable.clone(),
            ty: declaration.ty.clone(),
            has_default: declaration.value.is_some(),
        }
    }
}

/// The signature that a file's name and text give.
pub struct FileFunction {
    name: Ident,
    arguments: Vec<Ident>,
    pub parameters: Vec<Parameter>,
    /// These are mistakes in the parameters. One at fault is still in `parameters` if its type is known.
    pub errors: Vec<Diagnostic>,
}

impl FileFunction {
    pub fn new(name: Ident, declarations: &[DeclaredParameter]) -> Self {
        let mut function = Self { name, arguments: Vec::new(), parameters: Vec::new(), errors: Vec::new() };
        for declaration in declarations {
            let error = function.add_parameter(declaration).err();
            function.errors.extend(error);
        }
        function
    }

    fn add_parameter(&mut self, declaration: &DeclaredParameter) -> Result<(), Diagnostic> {
        let Identifier { name, span } = &declaration.variable;
        let ty = declaration.ty.resolve(1)?;
        let instead = match ty {
            SqlType::RowVersion => Some("write `datetime2` for a date and time, or `binary(8)` for a row version"),
            SqlType::Text | SqlType::NText | SqlType::Image | SqlType::Xml | SqlType::Opaque(_) => {
                Some("use `nvarchar(max)` or `varbinary(max)`")
            }
            _ => None,
        };
        if let Some(help) = instead {
            let message = format!("a parameter cannot be of type `{}`", declaration.ty.name.name);
            return Err(Diagnostic::error(declaration.ty.span, message).help(help));
        }
        let error = |message: String| Diagnostic::error(*span, message).help("give it another name");
        if self.parameters.iter().any(|earlier| earlier.name == *name) {
            return Err(error(format!("`@{name}` is already a parameter")));
        }
        self.parameters.push(Parameter { name: name.clone(), ty, nullable: declaration.has_default });
        let argument =
            snake_case(name.as_str()).ok_or_else(|| error(format!("`@{name}` makes no name for a Rust parameter")))?;
        if self.arguments.contains(&argument) {
            return Err(error(format!("two parameters would both be `{argument}` in Rust")));
        }
        self.arguments.push(argument);
        Ok(())
    }

    /// Returns each parameter as Rust declares it. One with a default is an `Option`.
    pub fn rust_parameters(&self) -> impl Iterator<Item = (Ident, syn::Type)> {
        let types = self.parameters.iter().map(|parameter| {
            let ty = match parameter.ty.family() {
                Family::Text => quote!(&str),
                Family::Binary => quote!(&[u8]),
                _ => rust_type(parameter.ty),
            };
            if parameter.nullable { parse_quote!(::core::option::Option<#ty>) } else { parse_quote!(#ty) }
        });
        self.arguments.iter().cloned().zip(types)
    }

    /// `files` are the names in `OUT_DIR` of the load's JSON and its documentation.
    /// With none it gives just the signature, so that callers draw no errors beside the one that stopped it.
    pub fn code(&self, text: &str, (file, line): (&str, usize), files: Option<[String; 2]>) -> TokenStream {
        let mut lines = leading_comments(text);
        lines.extend([String::new(), format!("Written in `{}`.", file.replace(char::is_control, " "))]);
        let function = Function {
            attributes: lines.iter().map(|line| parse_quote!(#[doc = #line])).collect(),
            visibility: parse_quote!(pub),
            name: self.name.clone(),
            parameters: self.rust_parameters().collect(),
            output: None,
            body: TokenStream::new(),
            braces: Span::call_site(),
            errors: Vec::new(),
            heading_errors: Vec::new(),
        };
        let line = u32::try_from(line).unwrap_or(u32::MAX);
        let include = |name| quote!(::core::include_str!(::core::concat!(::core::env!("OUT_DIR"), "/", #name)));
        let definition =
            define_load(&function, quote!(#file, #line), files.map(|it| it.map(include)), Messages::default());
        quote!(#[allow(dead_code)] #definition)
    }
}

/// Returns the comments before the first word, without rules of dashes or stars, or what rustdoc would run as a test.
pub fn leading_comments(text: &str) -> Vec<String> {
    let end = syntax::tokens(text).first().map_or(0, |first| first.as_ptr().addr() - text.as_ptr().addr());
    let plain = |line: &str| {
        let line = line.trim().trim_start_matches("--").trim_start_matches("/*").trim_start_matches('*');
        let line = line.strip_suffix("*/").map_or(line, |line| line.trim_end_matches('*'));
        let is_prose = line.contains(char::is_alphanumeric) && !line.contains("```") && !line.contains("~~~");
        line.split_whitespace().filter(|_| is_prose).collect::<Vec<_>>().join(" ")
    };
    text[..end].lines().map(plain).skip_while(String::is_empty).collect()
}
