//! Temporary macros that give DuckDB SQL Server's behaviour, and keep generated queries short.
//!
//! Each is a signature and a body, which may use the macros before it. A lambda reads a struct's
//! field as `s['field']`, since `s.field` could mean a table or a column of the query.

mod dates;
mod expansion;
mod json;
mod numbers;
mod text;

use std::sync::LazyLock;

pub use expansion::longest_call;

/// Calls each macro's twin, which gives NULL where the macro raises an error. `TRY` cannot hold
/// `error`. `sql` must hold none of the user's text.
pub fn forgiving(sql: &str) -> String {
    sql.replace("crono_", "crono_try_").replace("error(", "crono_try_error(")
}

/// Each macro is a signature and a body.
static STRICT: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let written = [numbers::MACROS, dates::MACROS, text::MACROS, json::MACROS].concat().into_iter();
    written.map(|(signature, body)| (signature.to_owned(), body.to_owned())).chain(dates::readers()).collect()
});

/// The statements that create the macros which `sql` uses.
pub fn definitions(sql: &str) -> Vec<String> {
    static ALL: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
        let twins = STRICT.iter().map(|(signature, body)| (forgiving(signature), forgiving(body)));
        let no_error = ("crono_try_error(message)".to_owned(), "NULL".to_owned());
        [no_error].into_iter().chain(twins).chain(STRICT.iter().cloned()).collect()
    });
    let mut needed: Vec<&(String, String)> = Vec::new();
    for entry @ (signature, _) in ALL.iter().rev() {
        let call = signature.split_inclusive('(').next().unwrap_or(signature);
        if sql.contains(call) || needed.iter().any(|(_, body)| body.contains(call)) {
            needed.push(entry);
        }
    }
    needed
        .iter()
        .rev()
        .map(|(signature, body)| format!("CREATE OR REPLACE TEMP MACRO {signature} AS\n    {body};"))
        .collect()
}
