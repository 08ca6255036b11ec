//! Valid SQL that Crono does not take, and the way out of each.

use super::{Failure, expected};
use crate::diagnostic::Diagnostic;
use crate::syntax::Rule;

const NATIVE: &str =
    "write it as `native('...') alias type`, or put it in a view that the snapshot describes as a table";
const VIEW: &str = "put it in a view, and describe that view in the snapshot as a table";
const LOOP: &str = "say it as one statement over all the rows, or loop in the Rust code that calls the function";
const CURSOR: &str = "say it as one query, or loop in Rust over the rows of a `crono_query!`";
const JUMP: &str = "skip statements with `IF` or `RETURN`, and handle a failure with `TRY` and `CATCH`";
pub const DYNAMIC_SQL: &str = "write the statement out, with variables for its values, or build its text in Rust and run it with `Warehouse::execute`";

/// Each construct's tokens, with `|` between alternatives; then its name, and the way out.
const CONSTRUCTS: &[(&str, &str, &str)] = &[
    (
        "FOR XML|JSON",
        "this `FOR XML` or `FOR JSON`",
        "to join text, use `string_agg`, or `FOR XML PATH('')` in a subquery; otherwise serialize the rows in Rust",
    ),
    ("TABLESAMPLE", "`TABLESAMPLE`", "filter on a key instead, as in `WHERE ID % 100 = 0`"),
    (
        "NULLS FIRST|LAST",
        "`NULLS FIRST` or `NULLS LAST`",
        "NULL sorts lowest; to move it, sort by `iif(x IS NULL, 1, 0)` first",
    ),
    ("IGNORE|RESPECT NULLS", "`IGNORE NULLS` or `RESPECT NULLS`", NATIVE),
    ("HASH|LOOP|MERGE|REMOTE JOIN", "a join hint", "remove the hint"),
    ("NATURAL JOIN", "`NATURAL JOIN`", "name the columns with `USING`"),
    ("NEXT VALUE FOR", "`NEXT VALUE FOR`", "give the target a surrogate, as in `dwh.Dim(DimSid)`"),
    ("CONTAINS|FREETEXT|CONTAINSTABLE|FREETEXTTABLE (", "full-text search", VIEW),
    (
        "OPENQUERY|OPENROWSET|OPENDATASOURCE|OPENXML (",
        "reading from outside the server",
        "copy those rows to a staging table first",
    ),
    (
        "ON DELETE|UPDATE CASCADE|SET|NO",
        "a referential action",
        "remove it, and load the referenced table with `SOFT DELETE` or `UPSERT`",
    ),
    ("STARTS|ENDS WITH", "`STARTS WITH` or `ENDS WITH`", "write `LIKE` with a `%`"),
    ("CURSOR", "a cursor", CURSOR),
    (": :", "`::`", "write `cast(value AS type)`"),
    ("ALTER TABLE #", "altering a temporary table", "give it all its columns and keys where it is created"),
    (
        "IDENTITY (",
        "the function `IDENTITY`",
        "create the temporary table with an `IDENTITY` column, and insert into it",
    ),
    (
        "CREATE|ALTER|DROP TABLE|INDEX|SCHEMA",
        "changing the database's structure",
        "a load creates and alters its own target; run anything else with `Warehouse::execute`",
    ),
    ("DROP VIEW", "`DROP VIEW`", "remove it, since a run replaces its view; drop any other with `Warehouse::execute`"),
    ("WITH SCHEMABINDING|VIEW_METADATA", "an option of a view", "remove it, so that the view's tables can evolve"),
    ("WITH CHECK OPTION", "an option of a view", "remove it, since no load writes through a view"),
    ("CHECK (", "a `CHECK` constraint", "test the rows with `ASSERT NOT EXISTS` after the statement that writes them"),
    ("EXEC|EXECUTE (", "dynamic SQL", DYNAMIC_SQL),
    ("EXEC|EXECUTE @", "dynamic SQL", DYNAMIC_SQL),
    ("BULK INSERT", "`BULK INSERT`", "make the file's folder a CSV source in crono.toml, and read the file as a table"),
];

/// Words that mean this only where the parser stops at them.
const AT_FAILURE: &[(&str, &str, &str)] = &[
    ("WHILE|BREAK|CONTINUE", "a loop", LOOP),
    ("GOTO", "`GOTO`", JUMP),
    ("OPEN|FETCH|DEALLOCATE", "a cursor", LOOP),
    ("EXEC|EXECUTE", "taking a procedure's rows", "read the tables that the procedure reads, or let it fill a table"),
    ("WAITFOR|DBCC", "this command", "run it from Rust with `Warehouse::execute`, before or after the load"),
];

/// How many tokens past a construct's start the parser may get, by taking its words for names.
const REACH: isize = 3;

pub fn construct(failure: &Failure) -> Option<Diagnostic> {
    let nearby = (-REACH..=0).flat_map(|start| CONSTRUCTS.iter().map(move |construct| (start, construct)));
    let listed = nearby.chain(AT_FAILURE.iter().map(|construct| (0, construct))).find_map(
        |(start, &(pattern, name, way_out))| {
            let end = start + pattern.split(' ').count() as isize - 1;
            let is_match =
                end >= -2 && pattern.split(' ').zip(start..).all(|(choices, at)| fits(choices, failure.word(at)));
            is_match.then_some((start, end, name, way_out))
        },
    );
    let (start, end, name, way_out) = listed.or_else(|| by_position(failure))?;
    Some(
        Diagnostic::error(failure.span(start)?.to(failure.span(end)?), format!("{name} is not supported"))
            .help(way_out),
    )
}

/// `@` stands for any variable.
fn fits(choices: &str, word: &str) -> bool {
    match choices {
        "@" => word.starts_with('@') && !word.starts_with("@@"),
        _ => choices.split('|').any(|choice| choice.eq_ignore_ascii_case(word)),
    }
}

/// Whether the word at this offset is a variable whose type the parser has just read.
fn is_declared(failure: &Failure, at: isize) -> bool {
    fits("@", failure.word(at)) && failure.rules.contains(&Rule::equals) && (at == -2 || fits("AS", failure.word(-2)))
}

fn is_label(failure: &Failure, at: isize) -> bool {
    let is_name = failure.word(at).starts_with(|c: char| c.is_alphabetic() || c == '_');
    is_name && failure.word(at + 1) == ":" && failure.rules.contains(&Rule::data_statement)
}

/// The grammar refuses an `AS` after the name of a temporary table's column, and tries nothing in its place.
fn is_computed_column(failure: &Failure) -> bool {
    fits("AS", failure.word(0)) && fits("(|,", failure.word(-2)) && expected::choices(failure.rules).is_empty()
}

/// Returns the offset of the `INTO` that keeps the `SELECT` at the failure from being a load's query.
fn into_of_load(failure: &Failure) -> Option<isize> {
    let last = (1..).find(|&at| fits("INTO|FROM|", failure.word(at)))?;
    (fits("SELECT", failure.word(0)) && fits("INTO", failure.word(last))).then_some(last)
}

/// Constructs that are known by where they stand, not by words of their own.
fn by_position(failure: &Failure) -> Option<(isize, isize, &'static str, &'static str)> {
    let expects = |rule| failure.rules.contains(&rule);
    let is_number = |at| failure.word(at).starts_with(|c: char| c.is_ascii_digit());
    if let Some(at) = [0, -1].into_iter().find(|&at| fits("LIMIT", failure.word(at)) && is_number(at + 1)) {
        Some((at, at + 1, "`LIMIT`", "write `SELECT TOP n`"))
    } else if let Some(at) =
        [0, -1].into_iter().find(|&at| fits("WINDOW", failure.word(at)) && fits("AS", failure.word(at + 2)))
    {
        Some((at, at, "a named window", "repeat its definition in each `OVER`"))
    } else if let Some(at) = (1..=3).find(|&at| fits("DECLARE", failure.word(-1)) && fits("CURSOR", failure.word(at))) {
        Some((at, at, "a cursor", CURSOR))
    } else if let Some(at) = [0, 2].into_iter().find(|&at| fits("READONLY", failure.word(at))) {
        Some((at, at, "a table as a parameter", "put its rows in a staging table, and read that"))
    } else if failure.word(0) == "." && [-2, -3].into_iter().any(|at| is_declared(failure, at)) {
        Some((-1, 1, "a type with a schema", "write its base type"))
    } else if let Some(at) = [0, -1].into_iter().find(|&at| is_label(failure, at)) {
        Some((at, at + 1, "a label", JUMP))
    } else if expects(Rule::assignment) && fits("@", failure.word(0)) {
        Some((0, 0, "assigning to a variable in an `UPDATE`", "use `SET` or `SELECT` in a statement of its own"))
    } else if is_computed_column(failure) {
        Some((-1, 0, "a computed column", "give the column a type, and compute it where the table is filled"))
    } else if let Some(at) = into_of_load(failure).filter(|_| expects(Rule::KEY)) {
        Some((at, at, "`INTO` in a load's query", "remove it: the load's verb names the table that gets the rows"))
    } else if expects(Rule::MAXRECURSION) && failure.word(0).starts_with(char::is_alphabetic) {
        Some((0, 0, "this query hint", "remove it; `OPTION` takes only `MAXRECURSION n` and `RECOMPILE`"))
    } else {
        None
    }
}
