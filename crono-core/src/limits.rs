//! How large a load and a snapshot may be. `docs/limits.md` states each of these.

use std::thread;

use crate::diagnostic::{Diagnostic, Span};

/// The text of one function's body.
pub const BODY_MEGABYTES: usize = 1;
/// All of a snapshot's files.
pub const SNAPSHOT_MEGABYTES: usize = 32;
/// The SQL that one function has for one engine.
pub const SQL_MEGABYTES: usize = 8;
/// One value, once the engine has written out the macros that it calls.
pub const EXPANDED_KILOBYTES: usize = 512;

/// Parentheses, `CASE`s and comments inside each other, and likewise queries.
pub const NESTING: usize = 128;
/// Operators in a row, with no `AND` or `OR` between them.
pub const CHAIN: usize = 500;
/// Operators that apply to each other's results, through any parentheses.
pub const DEPTH: usize = 2_000;
/// Changes of operator in one chain of set operations.
pub const SET_CHANGES: usize = 128;
/// The `IF`s and `BEGIN`s of one function.
pub const BRANCHES: usize = 4_000;
/// The variables of one function. SQL Server keeps them in one table, which may have 1,024 columns.
pub const VARIABLES: usize = 1_000;
/// The entries of a list of columns. SQL Server allows as many in a `SELECT`.
pub const LIST: usize = 4_096;

/// The parts of the expression that a name stands for.
pub const EXPANSION: usize = 10_000;
/// The parts of a call, once every argument is written as often as it is read.
pub const WRITTEN_CALL: usize = 100_000;
/// The parts that the checker makes, copies or searches for one function.
pub const PARTS: usize = 2_000_000;
/// Values and tables that are being written inside each other, through any `WITH`.
pub const WRITTEN_DEPTH: usize = 12_000;
/// The parts of the queries by which a `CHANGES ONLY` load finds its affected keys.
pub const FOLLOWED_PARTS: usize = 200_000;
/// The errors of one function, and likewise its warnings.
pub const MESSAGES: usize = 100;

/// The stages recurse, without optimisation, inside rustc. The limits above fit in this.
const STACK_BYTES: usize = 256 << 20;

pub const fn bytes(megabytes: usize) -> usize {
    megabytes << 20
}

/// Runs a stage on a stack of known size, and turns its panic into an error. `what` names its input.
pub fn on_large_stack<T: Send>(what: &str, work: impl FnOnce() -> T + Send) -> Result<T, Diagnostic> {
    let finished = thread::scope(|scope| {
        thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok()?.join().ok()
    });
    finished.ok_or_else(|| {
        Diagnostic::error(Span::default(), format!("Crono's compiler could not finish {what}"))
            .help("unless memory is short, this is a bug in Crono; please report it")
    })
}
