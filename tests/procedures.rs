//! What the compiler says about procedures: each message, the words that it underlines, and when it stays quiet.

#[path = "procedures/mistakes.rs"]
mod mistakes;
#[path = "procedures/reloads.rs"]
mod reloads;
#[path = "procedures/review.rs"]
mod review;
#[path = "procedures/syntax.rs"]
mod syntax;

use std::sync::LazyLock;

use crono_core::compile::{Compiler, Definition, Outcome};
use crono_core::project::Project;

const SNAPSHOT: &str = "
    CREATE TABLE s.Sale (Id int PRIMARY KEY, Day date NOT NULL, Seen datetime2 NOT NULL, Amount int NOT NULL, Code int);
    CREATE TABLE s.Refund (Id int PRIMARY KEY, Amount int NOT NULL);
    CREATE TABLE s.Code (Code int PRIMARY KEY, Label nvarchar(9), Take# int);
    CREATE TABLE d.Plain (Id int, Amount int);
    CREATE TABLE d.Line (Code int, Id int, Seen datetime2, PRIMARY KEY (Code, Id));
    CREATE TABLE d.Mark (Seen datetime2);
    CREATE TABLE d.Marks (Job varchar(9), Seen datetime2);
    CREATE TABLE d.Dim (Sid int IDENTITY, Code int);
    GO
    CREATE FUNCTION s.Above(@Id int) RETURNS TABLE AS RETURN SELECT Id value, Code, Amount FROM s.Sale WHERE Id > @Id";

static PROJECT: LazyLock<Project> = LazyLock::new(|| {
    Project::from_text("engines = ['sqlserver', 'duckdb', 'postgres']\ndatabase = 'Warehouse'", SNAPSHOT).unwrap()
});

/// Compiles the loads in turn, and returns the outcome of the last. Those before it must draw no message.
#[track_caller]
fn compile(loads: &[&str]) -> Outcome {
    let (mut compiler, (text, earlier)) = (Compiler::new(&PROJECT), loads.split_last().unwrap());
    for text in earlier {
        assert_eq!(compiler.compile(Definition { name: "earlier", text, parameters: &[] }).diagnostics, [], "{text}");
    }
    compiler.compile(Definition { name: "load", text, parameters: &[] })
}

#[track_caller]
fn assert_quiet(loads: &[&str]) {
    let outcome = compile(loads);
    assert_eq!(outcome.diagnostics, [], "{loads:?}");
    assert!(outcome.load.is_some(), "{loads:?}");
}

#[track_caller]
fn assert_errors(cases: &[(&str, &str)]) {
    assert_messages(cases, |outcome| outcome.load.is_none());
}

#[track_caller]
fn assert_warnings(cases: &[(&str, &str)]) {
    assert_messages(cases, |outcome| outcome.load.is_some());
}

/// Each text has its culprit between `«` and `»`, and must draw one message, which with its help has these words.
#[track_caller]
fn assert_messages(cases: &[(&str, &str)], is_expected: fn(&Outcome) -> bool) {
    let mut faults = Vec::new();
    for (marked, words) in cases {
        let text = marked.replace(['«', '»'], "");
        let culprit = marked.find('«').unwrap()..marked.find('»').unwrap() - '«'.len_utf8();
        let outcome = compile(&[&text]);
        let is_right = matches!(&outcome.diagnostics[..], [only]
            if only.text().contains(words) && (only.span.start..only.span.end) == culprit);
        if !is_right || !is_expected(&outcome) {
            let found: Vec<String> = outcome.diagnostics.iter().map(|found| found.excerpt(&text, 1)).collect();
            faults.push(format!("{marked}\n{}", found.join("\n")));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n\n"));
}

#[track_caller]
fn assert_refused(loads: &[&str], words: &str) {
    let outcome = compile(loads);
    let is_told = outcome.diagnostics.iter().any(|found| found.is_error() && found.message.contains(words));
    assert!(is_told && outcome.load.is_none(), "{loads:?}\n{:?}", outcome.diagnostics);
}
