//! What the compiler says of wrong expressions, and the page of functions.

use std::path::Path;
use std::{env, fs};

use crono_core::compile::{Compiler, Definition};
use crono_core::diagnostic::Diagnostic;
use crono_core::functions::{Function, reference};
use crono_core::project::Project;

const SNAPSHOT: &str = "
CREATE FUNCTION dbo.Tax(@amount money, @rate AS decimal(4,2) = 0.2) RETURNS money WITH SCHEMABINDING AS
BEGIN
    -- It's a body with 'CREATE TABLE' in it.
    RETURN @amount * @rate
END
GO
CREATE OR ALTER FUNCTION dbo.Lines(@id int) RETURNS TABLE AS RETURN (SELECT 1 One)
GO
CREATE TABLE dbo.T (I int, B bit, D decimal(8,2), S nvarchar(9), A date, O time, Z datetimeoffset, G uniqueidentifier, X xml)";

fn project() -> Project {
    Project::from_text("engines = [\"sqlserver\", \"duckdb\"]", SNAPSHOT).unwrap()
}

fn diagnostics(project: &Project, text: &str) -> Vec<Diagnostic> {
    Compiler::new(project).compile_query(Definition { name: "query", text, parameters: &[] }).diagnostics
}

/// Each case is an expression, the part of it that is underlined, and a part of the only message.
#[track_caller]
fn assert_reported(cases: &[(&str, &str, &str)]) {
    let project = project();
    for (expression, culprit, message) in cases {
        let text = format!("SELECT {expression} AS V FROM T");
        let [diagnostic] = &diagnostics(&project, &text)[..] else {
            panic!("{expression}: {:?}", diagnostics(&project, &text))
        };
        assert!(diagnostic.text().contains(message), "{expression}: {}", diagnostic.text());
        assert_eq!(&text[diagnostic.span.start..diagnostic.span.end], *culprit, "{expression}");
    }
}

#[test]
fn wrong_calls_are_explained() {
    assert_reported(&[
        ("left(S)", "left(S)", "wrong number of arguments for `left`\nhelp: write `left(text, length)`"),
        ("sum(*)", "sum(*)", "wrong number of arguments"),
        ("isnumeric(A)", "A", "does not take a date or a time"),
        ("stuff(S, '2', 1, 'x')", "'2'", "does not take text"),
        ("lne(S)", "lne", "did you mean `len`?"),
        ("checksum(A)", "checksum", "`checksum` is not supported\nhelp: write the engine's own SQL"),
        ("json_modify(S, '$.a', 1)", "json_modify", "native('...')"),
        ("soundex(S)", "soundex(S)", "DuckDB cannot compute this call of `soundex`"),
        ("round(D, I)", "round(D, I)", "DuckDB cannot compute"),
        ("native('1')", "native('1')", "`native` needs a type"),
        ("try_parse(S AS date USING 'de-DE')", "try_parse(S AS date USING 'de-DE')", "write `convert`"),
        ("{d '2024-01-31'}", "{d '2024-01-31'}", "an ODBC escape is not supported"),
        ("S || S", "||", "`||` is not supported\nhelp: join text with `+`"),
        ("I << 2", "<<", "`<<` is not supported"),
        ("Tax(1, 2)", "Tax", "write it with its schema: `dbo.Tax`"),
        ("dbo.Tax(1)", "dbo.Tax(1)", "the snapshot declares `dbo.Tax(@amount money, @rate decimal(4,2))`"),
        ("dbo.Tex(1, 2)", "dbo.Tex", "did you mean `dbo.Tax`?"),
        ("dbo.Tax(A, 2)", "A", "`date` does not convert to `money`"),
    ]);
}

#[test]
fn what_postgres_lacks_is_named() {
    let project = Project::from_text("engines = [\"sqlserver\", \"postgres\"]", SNAPSHOT).unwrap();
    for (expression, message) in [
        ("replace(S, char(0), '')", "PostgreSQL cannot compute this call of `char`"),
        ("nchar(0)", "PostgreSQL cannot compute this call of `nchar`"),
        ("cast(Z AS date)", "PostgreSQL keeps no offsets"),
    ] {
        let diagnostics = diagnostics(&project, &format!("SELECT {expression} V FROM T"));
        assert!(matches!(&diagnostics[..], [only] if only.message.starts_with(message)), "{diagnostics:?}");
    }
}

#[test]
fn a_function_that_only_sql_server_has_names_the_engine_that_lacks_it() {
    let alone = Project::from_text("", SNAPSHOT).unwrap();
    for call in ["host_name()", "app_name()", "db_id()", "object_id('T')", "object_name(I)", "object_schema_name(I)"] {
        assert_reported(&[(call, call, "DuckDB cannot compute this call")]);
        assert_eq!(diagnostics(&alone, &format!("SELECT {call} V FROM T")), []);
    }
}

#[test]
fn wrong_types_are_explained() {
    assert_reported(&[
        ("sum(S)", "S", "`sum` does not apply to `nvarchar(9)`"),
        ("sum(B)", "B", "cast the value to `int`"),
        ("max(X)", "X", "cannot be compared"),
        ("abs(A)", "A", "`abs` does not apply to `date`"),
        ("len(X)", "X", "`len` does not apply to `xml`"),
        ("left(S, A)", "A", "`left` takes `int` here, and this is `date`"),
        ("left(S, 'two')", "'two'", "not a valid `int`"),
        ("year(G)", "G", "`year` takes a date here"),
        ("coalesce(A, I)", "coalesce(A, I)", "`date` and `int` cannot be alternatives"),
        ("nullif(A, I)", "nullif(A, I)", "cannot be compared"),
        ("iif(O < getdate(), 1, 0)", "O < getdate()", "cannot be compared"),
        ("zeroifnull(A)", "A", "does not apply to `date`"),
        ("A + 1", "A + 1", "use `dateadd` or `datediff`"),
        ("getdate() - A", "getdate() - A", "use `dateadd` or `datediff`"),
        ("try_cast(A AS int)", "A", "`date` does not convert to `int`"),
        ("I COLLATE Latin1_General_BIN", "I COLLATE Latin1_General_BIN", "`COLLATE` does not apply to `int`"),
        ("S COLLATE French", "French", "unknown collation"),
        ("iif(S LIKE 'a' ESCAPE '!!', 1, 0)", "'!!'", "`ESCAPE` takes one character"),
        ("S LIKE 'a'", "S LIKE 'a'", "this is a condition"),
        ("hashbytes('CRC', S)", "'CRC'", "write one of `MD5`"),
        ("string_agg(S, S)", "S", "takes a string here"),
        ("string_agg(0x41, ',')", "0x41", "does not take a binary value"),
        ("hashbytes('MD5', NULL)", "NULL", "does not take a bare `NULL`"),
        ("timefromparts(1, 2, 3, 4, I)", "I", "not a precision"),
    ]);
}

#[test]
fn wrong_date_parts_and_styles_are_explained() {
    assert_reported(&[
        ("dateadd(days, 1, A)", "days", "unknown date part `days`\nhelp: did you mean `day`?"),
        ("dateadd('day', 1, A)", "'day'", "write `day` without quotes"),
        ("datediff(1, A, A)", "1", "takes a date part first"),
        ("dateadd(iso_week, 1, A)", "iso_week", "does not take `iso_week`"),
        ("dateadd(hour, 1, A)", "A", "`date` has no `hour`"),
        ("year(O)", "O", "`time(7)` has no"),
        ("convert(varchar, A, 131)", "131", "style 131 is not supported from `date` to `varchar(30)`"),
        ("convert(varchar, A, I)", "I", "a style must be a number"),
        ("convert(varchar, A, 108)", "108", "shows nothing that a `date` has"),
        ("day(Z)", "Z", "DuckDB keeps no offsets"),
        ("cast(Z AS date)", "Z", "DuckDB keeps no offsets"),
    ]);
}

#[test]
fn misplaced_aggregates_and_windows_are_explained() {
    assert_reported(&[
        ("rank()", "rank()", "needs `OVER`"),
        ("rank() OVER ()", "OVER ()", "`rank` needs an `ORDER BY`"),
        ("len(S) OVER ()", "OVER ()", "`len` takes no `OVER`"),
        ("len(DISTINCT S)", "DISTINCT", "takes no `DISTINCT`"),
        ("count(DISTINCT I) OVER ()", "DISTINCT", "together with `OVER`"),
        ("max(I) WITHIN GROUP (ORDER BY I)", "WITHIN GROUP (ORDER BY I)", "takes no `WITHIN GROUP`"),
        ("lag(I) OVER (ORDER BY I ROWS 1 PRECEDING)", "ROWS 1 PRECEDING", "takes no frame"),
        ("sum(I) OVER (ROWS 1 PRECEDING)", "OVER (ROWS 1 PRECEDING)", "a frame needs an `ORDER BY`"),
        ("sum(I) OVER (ORDER BY I ROWS 1 FOLLOWING)", "ROWS 1 FOLLOWING", "ends before it starts"),
        ("sum(I) OVER (ORDER BY I RANGE 1 PRECEDING)", "RANGE 1 PRECEDING", "write `ROWS`"),
        ("sum(I) OVER (ORDER BY replace(S, 'a', 'b'))", "replace(S, 'a', 'b')", "at most 900 bytes"),
        ("last_value(I) OVER (ORDER BY cast(S AS varchar(max)))", "cast(S AS varchar(max))", "add `ROWS"),
        ("rank() OVER (ORDER BY 1)", "1", "by a position"),
        ("ntile(I) OVER (ORDER BY A)", "I", "cannot vary by row"),
        ("sum(max(I))", "max(I)", "cannot stand in another aggregate"),
        ("sum(rank() OVER (ORDER BY I))", "rank() OVER (ORDER BY I)", "cannot stand in another aggregate"),
        ("sum(max(I) OVER ()) OVER ()", "max(I) OVER ()", "cannot stand in another window function"),
        ("(SELECT 1 WHERE count(*) OVER () > 1)", "count(*) OVER ()", "is a window function, which cannot stand in"),
    ]);
}

#[test]
fn deep_nesting_is_an_error() {
    let project = project();
    let nested =
        |open: &str, close: &str, depth| format!("SELECT {}I{} V FROM T", open.repeat(depth), close.repeat(depth));
    assert!(diagnostics(&project, &nested("`{", "}`", 5000))[0].message.contains("levels deep"));
    assert!(diagnostics(&project, &nested("greatest(I, I, ", ")", 40))[0].message.contains("nests too many"));
    assert!(diagnostics(&project, "SELECT `a {I} V FROM T")[0].is_error());
}

/// Every function, with every count of arguments of each kind, compiles or says why not.
#[test]
fn no_call_fails_silently() {
    let project = project();
    for function in Function::all() {
        for argument in ["NULL", "I", "D", "S", "A", "X", "0x01"] {
            for count in 0..4 {
                let text = format!("SELECT {}({}) V FROM T", function.name, vec![argument; count].join(", "));
                let outcome =
                    Compiler::new(&project).compile_query(Definition { name: "query", text: &text, parameters: &[] });
                assert_eq!(outcome.query.is_none(), outcome.diagnostics.iter().any(Diagnostic::is_error), "{text}");
                assert!(outcome.diagnostics.iter().all(|error| !error.text().contains("bug in Crono")), "{text}");
            }
        }
    }
}

#[test]
fn the_page_of_functions_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/functions.md");
    if env::var_os("CRONO_UPDATE_DOCS").is_some() {
        fs::write(&path, reference()).unwrap();
    }
    let is_current = fs::read_to_string(path).is_ok_and(|page| page.replace("\r\n", "\n") == reference());
    assert!(is_current, "docs/functions.md is stale: run `CRONO_UPDATE_DOCS=1 cargo test --test functions`");
}
