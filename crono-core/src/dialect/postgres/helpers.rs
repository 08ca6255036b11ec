//! Temporary functions that give PostgreSQL SQL Server's behaviour, and read each argument once.
//!
//! The planner writes an `expression` into the query, unless that would repeat a costly argument. A
//! call is then slower than one of PL/pgSQL, which is therefore used around other helpers. Text is searched under `COLLATE "C"`, since
//! PostgreSQL cannot search under a collation that ignores case. A function with `tries` gives NULL
//! for an error if that is true, so none needs a subtransaction.

mod bytes;
mod dates;
mod json;
mod numbers;
mod patterns;
mod text;

use std::borrow::Cow;
use std::sync::LazyLock;

/// A helper function. Its body may call the helpers before it, without their schema.
#[derive(Clone)]
struct Helper {
    /// The name, the parameters and `RETURNS`.
    heading: Cow<'static, str>,
    traits: &'static str,
    body: Cow<'static, str>,
}

/// A helper of one expression is not `STRICT`, which would keep the planner from writing it into the query.
const EXPRESSION: &str = "sql STABLE";
/// The planner computes immutable calls on constants, even in a branch that no row takes.
const DEFERRED: &str = "plpgsql STABLE STRICT";

impl Helper {
    const fn written(traits: &'static str, heading: &'static str, body: &'static str) -> Self {
        Self { heading: Cow::Borrowed(heading), traits, body: Cow::Borrowed(body) }
    }

    fn generated(traits: &'static str, heading: String, body: String) -> Self {
        Self { heading: heading.into(), traits, body: body.into() }
    }
}

const fn expression(heading: &'static str, body: &'static str) -> Helper {
    Helper::written(EXPRESSION, heading, body)
}

/// Makes a helper that gives NULL for NULL, and is computed once for constants.
const fn procedure(heading: &'static str, body: &'static str) -> Helper {
    Helper::written("plpgsql IMMUTABLE STRICT", heading, body)
}

const fn deferred(heading: &'static str, body: &'static str) -> Helper {
    Helper::written(DEFERRED, heading, body)
}

const FAILURES: &[Helper] = &[
    deferred(
        "crono_fail(message text, tries boolean) RETURNS boolean",
        "BEGIN IF tries THEN RETURN NULL; END IF; RAISE data_exception USING MESSAGE = message; END",
    ),
    // Volatile, since the planner may run even a stable call on a constant, to estimate rows.
    Helper::written(
        "plpgsql VOLATILE",
        "crono_refuse(message text) RETURNS integer",
        "BEGIN RAISE EXCEPTION '%', message; END",
    ),
    deferred("crono_deferred(x anyelement) RETURNS anyelement", "BEGIN RETURN x; END"),
    deferred(
        "crono_in_range(x anycompatible, low anycompatible, high anycompatible, tries boolean) RETURNS anycompatible",
        "BEGIN
            IF x BETWEEN low AND high THEN RETURN x; END IF;
            PERFORM crono_fail('Overflow: ' || CAST(x AS text) || ' is out of range for its type', tries);
            RETURN NULL;
        END",
    ),
];

/// The statements that create the functions which `sql` uses.
pub fn definitions(sql: &str) -> Vec<String> {
    static ALL: LazyLock<Vec<Helper>> = LazyLock::new(|| {
        let others = [text::HELPERS, patterns::HELPERS, bytes::HELPERS, json::HELPERS].concat();
        [FAILURES, numbers::HELPERS, dates::HELPERS, &dates::readers(), &others].concat()
    });
    let mut needed: Vec<String> = Vec::new();
    for Helper { heading, traits, body } in ALL.iter().rev() {
        let call = format!("pg_temp.{}", heading.split_inclusive('(').next().unwrap_or(heading));
        if sql.contains(&call) || needed.iter().any(|definition| definition.contains(&call)) {
            let body = body.replace("crono_", "pg_temp.crono_");
            needed.push(format!(
                "CREATE OR REPLACE FUNCTION pg_temp.{heading}\n    LANGUAGE {traits} PARALLEL SAFE AS $body$\n        {body}\n    $body$;"
            ));
        }
    }
    needed.reverse();
    needed
}
