//! Valid SQL that Crono does not take, and the way out of each.

use super::Failure;
use crate::diagnostic::Diagnostic;
use crate::syntax::Rule;

const NATIVE: &str =
    "write it as `native('...') alias type`, or put it in a view that the snapshot describes as a table";
const VIEW: &str = "put it in a view, and describe that view in the snapshot as a table";
const LOOP: &str = "say it as one statement over all the rows, or loop in the Rust code that calls the function";
pub const DYNAMIC_SQL: &str = "write the statement out, with variables for its values, or build its text in Rust and run it with `Warehouse::execute`";

/// Each construct's tokens, with `|` between alternatives; then its name, and the way out.
const CONSTRUCTS: &[(&str, &str, &str)] = &[
    ("FOR XML|JSON", "`FOR XML` or `FOR JSON`", "to join text, use `string_agg`; otherwise serialize the rows in Rust"),
    ("FOR SYSTEM_TIME", "`FOR SYSTEM_TIME`", VIEW),
    ("TABLESAMPLE", "`TABLESAMPLE`", "filter on a key instead, as in `WHERE ID % 100 = 0`"),
    ("GROUPING SETS", "`GROUPING SETS`", "write a query for each set, and join them with `UNION ALL`"),
    (
        "WITH ROLLUP|CUBE",
        "`WITH ROLLUP` or `WITH CUBE`",
        "write a query for each level, and join them with `UNION ALL`",
    ),
    (
        "=|<|> ANY|SOME|ALL (",
        "a comparison with `ANY`, `SOME` or `ALL`",
        "use `IN` or `EXISTS`, or compare with a `min` or `max`",
    ),
    ("AT TIME ZONE", "`AT TIME ZONE`", NATIVE),
    ("IS DISTINCT FROM", "`IS DISTINCT FROM`", "write `EXISTS (SELECT a EXCEPT SELECT b)`"),
    ("IS NOT DISTINCT FROM", "`IS NOT DISTINCT FROM`", "write `EXISTS (SELECT a INTERSECT SELECT b)`"),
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
    ("CURSOR", "a cursor", "say it as one query, or loop in Rust over the rows of a `crono_query!`"),
    (": :", "`::`", "write `cast(value AS type)`"),
    ("ALTER TABLE #", "altering a temporary table", "give it all its columns and keys where it is created"),
    (
        "IDENTITY (",
        "the function `IDENTITY`",
        "create the temporary table with an `IDENTITY` column, and insert into it",
    ),
    (
        "CREATE|ALTER|DROP TABLE|INDEX|VIEW|SCHEMA",
        "changing the database's structure",
        "a load creates and alters its own target; run anything else with `Warehouse::execute`",
    ),
    ("EXEC|EXECUTE (", "dynamic SQL", DYNAMIC_SQL),
    ("EXEC|EXECUTE @", "dynamic SQL", DYNAMIC_SQL),
    ("BULK INSERT", "`BULK INSERT`", "make the file's folder a CSV source in crono.toml, and read the file as a table"),
];

/// Words that mean this only where the parser stops at them.
const AT_FAILURE: &[(&str, &str, &str)] = &[
    ("WHILE|GOTO|BREAK|CONTINUE", "a loop or a jump", LOOP),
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
    } else if expects(Rule::MAXRECURSION) && failure.word(0).starts_with(char::is_alphabetic) {
        Some((0, 0, "this query hint", "remove it; `OPTION` takes only `MAXRECURSION n` and `RECOMPILE`"))
    } else if expects(Rule::FILTER) && failure.word(0) == "(" {
        Some((-1, -1, "a table-valued function", VIEW))
    } else {
        None
    }
}
