//! The Rust side of the compiler: a macro's tokens in, functions out.

mod body;
mod documentation;
mod file;
mod input;
mod load;
mod parameters;
mod pipeline;
mod query;
mod spelling;
mod text;

pub(crate) use documentation::describe_load;
pub use file::expand_include;
pub(crate) use file::{FileFunction, leading_comments};
pub use input::{Function, parse_functions};
pub(crate) use load::compile_function;
pub use load::{compile_functions, compile_in_pipeline, expand_merge};
pub use pipeline::{expand_pipeline, expand_test_warehouse};
pub use query::expand_query;
pub(crate) use spelling::snake_case;
