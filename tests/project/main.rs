//! The compiler without rustc: a project's files, and loads that are wrong in every way.

mod analysis;
mod changes;
mod collations;
mod config;
mod dimensions;
mod limits;
mod queries;
mod robustness;
mod row_versions;
mod snapshot;
mod sources;
mod trino;

use crono_core::compile::{Compiler, Definition, Outcome};
use crono_core::project::Project;

fn compile(project: &Project, text: &str) -> Outcome {
    Compiler::new(project).compile(Definition { name: "load", text, parameters: &[] })
}

#[track_caller]
fn assert_mentions(message: &(impl ToString + ?Sized), parts: &[&str]) {
    let message = message.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "expected {parts:?} in:\n{message}");
}
