//! Any body is checked, planned and written for every engine, or gets errors that can be shown.
//!
//! An input is a body's text or, after a zero byte, choices in a grammar.

#![no_main]

use std::sync::LazyLock;

use crono_core::compile::{Compiler, Definition};
use crono_core::diagnostic::Diagnostic;
use crono_core::dialect::listing;
use crono_core::model::{Name, Parameter, SqlType};
use crono_core::project::Project;
use crono_fuzz::{CONFIG, assert_presentable, grammar};

static PROJECT: LazyLock<Project> = LazyLock::new(|| {
    Project::from_text(CONFIG, &format!("{}\n{}", grammar::TABLE, include_str!("../../docs/schema.sql"))).unwrap()
});

/// Runs first where the body names its target, so that there is history to read or to conflict with.
const EARLIER: &str = "MERGE HISTORY Past(Sid) SELECT #ID, D, J, P FROM Every";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = match bytes {
        [0, choices @ ..] => grammar::body(choices),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    if std::env::var_os("CRONO_FUZZ_SHOW").is_some() {
        eprintln!("{text}");
    }
    let parameters = [Parameter { name: Name::new("p"), ty: SqlType::Int, nullable: true }];
    let definition = Definition { name: "fuzzed", text: &text, parameters: &parameters };
    let mut compiler = Compiler::new(&PROJECT);
    if text.contains("Past") {
        assert!(compiler.compile(Definition { text: EARLIER, ..definition }).load.is_some());
    }

    let outcome = compiler.compile(definition);
    assert_explained(outcome.load.is_some(), &outcome.diagnostics, &text);
    match outcome.load {
        Some(load) => {
            load.programs.iter().for_each(|program| assert!(!listing(&program, &load.outputs, &[]).is_empty()))
        }
        None => {
            let outcome = compiler.compile_query(definition);
            assert_explained(outcome.query.is_some(), &outcome.diagnostics, &text);
        }
    }
});

fn assert_explained(is_compiled: bool, diagnostics: &[Diagnostic], text: &str) {
    assert_ne!(is_compiled, diagnostics.iter().any(Diagnostic::is_error), "{text:?}");
    diagnostics.iter().for_each(|diagnostic| assert_presentable(diagnostic, text));
}
