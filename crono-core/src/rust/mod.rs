//! The Rust side of the compiler: a macro's tokens in, functions out. It reads no file.

mod body;
mod diagnostic;
mod documentation;
mod file;
mod input;
mod load;
mod parameters;
mod query;
mod spelling;
mod text;

pub use diagnostic::TokenDiagnostic;
pub(crate) use diagnostic::bytes;
pub(crate) use documentation::describe_load;
pub(crate) use file::{DeclaredParameter, FileFunction, leading_comments};
pub use input::{Function, parse_functions};
pub use load::{Compiled, compile_functions};
pub(crate) use load::{compile_function, finished_definition, load_definition, outside_pipeline};
pub(crate) use query::{query_definition, query_messages};
pub(crate) use spelling::snake_case;
