//! `crono_query!`: a function and the struct of its rows.

use heck::ToUpperCamelCase;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{GenericArgument, PathArguments, Type};

use super::body::{Embedded, Messages, compile_body, define, long_literal};
use super::diagnostic::TokenDiagnostic;
use super::input::Function;
use super::spelling::{rust_type, snake_case};
use crate::compile::{Compiler, QueryOutcome};
use crate::diagnostic::Diagnostic;
use crate::dialect::printed;
use crate::model::{Column, CompiledQuery, Program};

type Fields = Vec<(Ident, Column)>;

fn compile_fields(function: &Function, compiler: &Compiler) -> ((Option<CompiledQuery>, Fields), Messages) {
    compile_body(function, |definition| {
        let QueryOutcome { query, columns, mut diagnostics } = compiler.compile_query(definition);
        let mut fields: Fields = Vec::new();
        for (column, span) in columns {
            match snake_case(column.name.as_str()) {
                Some(name) if fields.iter().all(|(earlier, _)| *earlier != name) => fields.push((name, column)),
                Some(name) => diagnostics.push(
                    Diagnostic::error(span, format!("two columns would both be the field `{}`", name.unraw()))
                        .help("give one of them another alias"),
                ),
                None => diagnostics.push(
                    Diagnostic::error(span, format!("`{}` makes no name for a Rust field", column.name))
                        .help("give it an alias of letters and digits"),
                ),
            }
        }
        ((query, fields), diagnostics)
    })
}

/// Returns the errors and the warnings of a query's body.
pub fn query_messages(function: &Function, compiler: &Compiler) -> Messages {
    compile_fields(function, compiler).1
}

/// `compiler` is None if the project cannot be read, and the function then gets only its signature.
pub fn query_definition(function: &Function, compiler: Option<&Compiler>) -> TokenStream {
    let ((query, fields), mut messages) = match compiler {
        None => ((None, Vec::new()), Messages::default()),
        Some(compiler) => compile_fields(function, compiler),
    };
    let row = row_name(function).unwrap_or_else(|error| {
        messages.errors.push(error);
        default_row_name(function)
    });
    let names = fields.iter().map(|(name, _)| name);
    let read = quote!(|cells| ::core::result::Result::Ok(#row { #(#names: cells.take()?),* }));
    let embedded = query.and_then(|query| {
        Some(Embedded {
            kind: "Query",
            json: long_literal(&serde_json::to_string(&query).ok()?),
            documentation: long_literal(&describe(&query)),
            location: function.location(),
            more_arguments: read,
        })
    });
    let function_code = define(function, quote!(::std::vec::Vec<#row>), embedded, messages);
    let row_code = row_struct(function, &row, &fields);
    quote!(#row_code #function_code)
}

fn row_struct(function: &Function, row: &Ident, fields: &[(Ident, Column)]) -> TokenStream {
    let conditions = function.attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    let (visibility, summary) = (&function.visibility, format!("A row of `{}`.", function.name.unraw()));
    let fields = fields.iter().map(|(name, column)| {
        let (ty, summary) = (rust_type(column.ty), format!("Of type `{}`.", column.ty));
        let ty = if column.nullable { quote!(::core::option::Option<#ty>) } else { ty };
        quote!(#[doc = #summary] pub #name: #ty)
    });
    quote! {
        #(#conditions)*
        #[doc = #summary]
        #[derive(::core::fmt::Debug, ::core::clone::Clone, ::core::cmp::PartialEq, ::crono::__private::serde::Serialize)]
        #[serde(crate = "::crono::__private::serde")]
        #visibility struct #row { #(#fields),* }
    }
}

/// The `TopRow` of `-> Vec<TopRow>`.
fn row_name(function: &Function) -> Result<Ident, TokenDiagnostic> {
    let Some(output) = &function.output else { return Ok(default_row_name(function)) };
    let named = || {
        let Type::Path(path) = output else { return None };
        let vector = path.path.segments.last().filter(|segment| segment.ident == "Vec")?;
        let PathArguments::AngleBracketed(list) = &vector.arguments else { return None };
        let Some(GenericArgument::Type(Type::Path(row))) = list.args.first() else { return None };
        row.path.get_ident().cloned()
    };
    let message = "a query returns a list of rows, whose struct the macro defines";
    let help = "name it with `-> Vec<Name>`, or leave the return type out";
    named().ok_or_else(|| TokenDiagnostic::over(output, message).help(help))
}

fn default_row_name(function: &Function) -> Ident {
    let name = format!("{}Row", function.name.unraw().to_string().to_upper_camel_case());
    Ident::new(if syn::parse_str::<Ident>(&name).is_ok() { &name } else { "Row" }, function.name.span())
}

fn describe(query: &CompiledQuery) -> String {
    let section =
        |program: &Program| format!("\n# SQL for {}\n\n```sql{}```\n", program.engine, printed(program, &[], &[]));
    query.programs.iter().filter(|program| query.program(program.engine) == Some(program)).map(section).collect()
}
