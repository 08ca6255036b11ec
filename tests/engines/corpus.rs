//! Expressions with the results and types that SQL Server's documentation gives them.

mod casts;
mod entries;
mod types;

use crono::Error;
use crono_core::compile::{Compiler, Definition, QueryOutcome};
use crono_core::functions::Function;
use crono_core::model::{CompiledQuery, Engine, Family, SqlType};

use crate::harness::Database;
use casts::tried_casts_agree_with_casts;
use entries::{Entry, Topic, listed_for_babelfish};
use types::{engine_type, reported_types};

cases![
    operators,
    conversions,
    dates,
    text,
    numbers,
    aggregates,
    windows,
    not_duckdb,
    only_sqlserver,
    tried_casts_agree_with_casts,
    is_complete
];

/// How many expressions share a query.
const BATCH: usize = 40;

async fn operators(db: &mut Database) {
    check(db, entries::OPERATORS).await;
}

async fn conversions(db: &mut Database) {
    check(db, entries::CONVERSIONS).await;
}

async fn dates(db: &mut Database) {
    check(db, entries::DATES).await;
}

async fn text(db: &mut Database) {
    check(db, entries::TEXT).await;
}

async fn numbers(db: &mut Database) {
    check(db, entries::NUMBERS).await;
}

async fn aggregates(db: &mut Database) {
    check(db, entries::AGGREGATES).await;
}

async fn windows(db: &mut Database) {
    check(db, entries::WINDOWS).await;
}

async fn not_duckdb(db: &mut Database) {
    match db.engine {
        Engine::SqlServer | Engine::Postgres | Engine::Trino => check(db, entries::NOT_DUCKDB).await,
        Engine::DuckDb => check_refused(db, entries::NOT_DUCKDB).await,
    }
}

async fn only_sqlserver(db: &mut Database) {
    match db.engine {
        Engine::SqlServer => check(db, entries::ONLY_SQLSERVER).await,
        Engine::DuckDb | Engine::Postgres | Engine::Trino => check_refused(db, entries::ONLY_SQLSERVER).await,
    }
}

async fn check_refused(db: &mut Database, topic: Topic) {
    create_sources(db).await;
    let refusal = format!("{} cannot compute", db.engine);
    for Entry { expression, .. } in topic.entries() {
        let outcome = try_compile(db, &format!("SELECT {expression} V FROM src.One"));
        assert!(outcome.diagnostics.iter().any(|error| error.message.starts_with(&refusal)), "{expression}");
    }
}

async fn is_complete(_: &mut Database) {
    let expressions: Vec<&str> = entries::all().iter().map(|entry| entry.expression).collect();
    assert!(expressions.len() >= 450 && Function::all().count() >= 100);
    // These shape their whole query, so `constructs` calls them.
    let is_expression =
        |function: &&Function| !["grouping", "percentile"].iter().any(|stem| function.name.starts_with(stem));
    for Function { name, .. } in Function::all().filter(is_expression) {
        let calls = |expression: &&str| {
            let mut starts =
                expression.match_indices(&format!("{name}(")).map(|(at, _)| at).collect::<Vec<_>>().into_iter();
            starts.any(|at| !expression[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_'))
        };
        assert!(expressions.iter().any(calls), "the corpus never calls `{name}`");
    }
    for listed in [listed_for_babelfish("Results"), listed_for_babelfish("Types")].concat() {
        assert!(expressions.contains(&listed), "docs/babelfish.md lists `{listed}`, which the corpus lacks");
    }
}

async fn create_sources(db: &mut Database) {
    db.day(31);
    db.create_tables(
        "CREATE TABLE src.One (I int NOT NULL, G int NOT NULL, Z int NOT NULL, N int, B bit, Y tinyint, H smallint, L bigint,
            D decimal(8,2) NOT NULL, W decimal(38,6), M money, F float, R real,
            S nvarchar(9) NOT NULL, V varchar(10), C char(5), E varchar(3) NOT NULL, X varchar(4), P varchar(9),
            A date NOT NULL, T datetime, U datetime2(6), O time(3), Q uniqueidentifier)
        CREATE TABLE src.Five (K int NOT NULL, G char(1), I int, N int, Y tinyint, D decimal(8,2), M money, S varchar(5))",
    )
    .await;
    db.fill(
        "src.One",
        "(7, -7, 0, NULL, '1', 200, -3, 9000000000, 12.35, 1234567.890123, 10.5, 2.5, 1.5, 'abc', 'ab  ', 'ab   ', '', NULL, '[a-b]_c',
        '2024-01-31', '2024-02-29T13:45:30.997', '2023-12-31T23:59:59.123456', '08:05:09.25', '01234567-89ab-cdef-0123-456789abcdef')",
    )
    .await;
    db.fill(
        "src.Five",
        "(1, 'x', 1, NULL, 200, 1, 1, 'a'), (2, 'x', 2, NULL, 200, 2, 2, 'b'), (3, 'x', 2, NULL, 200, NULL, 2, NULL),
        (4, 'y', NULL, NULL, 200, NULL, NULL, 'c'), (5, 'y', 8, NULL, 200, 4.01, NULL, 'd')",
    )
    .await;
}

async fn check(db: &mut Database, topic: Topic) {
    create_sources(db).await;
    let is_babelfish = db.is_babelfish().await;
    let listed = |heading| if is_babelfish { listed_for_babelfish(heading) } else { Vec::new() };
    let (other_results, other_types) = (listed("Results"), listed("Types"));
    let (mut entries, mut faults) = (topic.entries(), Vec::new());
    if db.engine == Engine::Trino {
        entries.retain(|Entry { expression, .. }| {
            let is_refused = try_compile(db, &format!("SELECT {expression} AS V\n{}", topic.source)).query.is_none();
            let is_listed = include_str!("corpus/refused_on_trino.txt").lines().any(|line| line == *expression);
            faults.extend((is_refused != is_listed).then(|| format!("{expression} is listed wrongly for Trino")));
            !is_refused
        });
    }
    let (alone, together): (Vec<&Entry>, Vec<&Entry>) =
        entries.iter().partition(|entry| entry.rows.is_none() || other_results.contains(&entry.expression));
    // The aggregates of one query must share their order.
    let (ordered, together): (Vec<&Entry>, Vec<&Entry>) =
        together.iter().partition(|entry| entry.expression.contains("WITHIN GROUP"));
    // Trino's time to plan a query grows much faster than the number of its lambdas.
    let size = if db.engine == Engine::Trino { BATCH / 8 } else { BATCH };
    let mut batches: Vec<&[&Entry]> = together.chunks(size).chain(ordered.chunks(1)).chain(alone.chunks(1)).collect();
    while let Some(batch) = batches.pop() {
        let query = compile(db, batch, topic.source);
        let rows = db.fetch(&query).await;
        if rows.is_err() && batch.len() > 1 {
            batches.extend(batch.chunks(batch.len().div_ceil(4)));
            continue;
        }
        let wants_types = rows.is_ok() && !alone.iter().any(|entry| entry.expression == batch[0].expression);
        let reported = if wants_types { reported_types(db, &query).await } else { Vec::new() };
        for (at, (entry, column)) in batch.iter().zip(&query.columns).enumerate() {
            let mut fault = |text: String| faults.push(format!("{} {text}", entry.expression));
            let values =
                rows.as_ref().map(|rows| rows.iter().map(|row| row.split('|').nth(at).unwrap()).collect::<Vec<_>>());
            let is_right = match (&values, &entry.rows) {
                (Ok(values), Some(expected)) => {
                    values.len() == expected.len() && values.iter().zip(expected).all(|(a, b)| is_same(a, b, column.ty))
                }
                (Err(Error::Database { .. }), None) => true,
                _ => false,
            };
            match (is_right, other_results.contains(&entry.expression)) {
                (true, true) => fault("is right, so docs/babelfish.md should not list it".to_owned()),
                (false, false) => {
                    fault(format!("gives {:?}", values.as_ref().map_err(|error| error.to_string().replace('\n', " "))))
                }
                _ => {}
            }
            if entry.ty.is_some_and(|ty| ty != column.ty.to_string()) {
                fault(format!("is inferred as {}", column.ty));
            }
            if !column.nullable && entry.rows.iter().flatten().any(|value| *value == "NULL") {
                fault("is inferred as never NULL".to_owned());
            }
            if let Some(reported) = reported.get(at)
                && (*reported == engine_type(db.engine, column.ty)) == other_types.contains(&entry.expression)
            {
                fault(format!("is inferred as {}, and reported as {reported}", column.ty));
            }
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// For the engine under test alone, since some of the corpus is not for all.
fn try_compile(db: &Database, text: &str) -> QueryOutcome {
    let mut project = db.project();
    project.config.engines.0 = vec![db.engine];
    Compiler::new(&project).compile_query(Definition { name: "corpus", text, parameters: &[] })
}

fn compile(db: &Database, batch: &[&Entry], source: &str) -> CompiledQuery {
    let items: Vec<String> =
        batch.iter().enumerate().map(|(at, entry)| format!("{} AS C{at}", entry.expression)).collect();
    let text = format!("SELECT {}\n{source}", items.join(",\n"));
    let mut project = db.project();
    project.config.engines.0 = vec![db.engine];
    let outcome = try_compile(db, &text);
    let messages: Vec<String> = outcome.diagnostics.iter().map(|diagnostic| diagnostic.excerpt(&text, 1)).collect();
    let query = outcome.query.unwrap_or_else(|| panic!("{}", messages.join("\n")));
    crate::tsql::record_query(&project, &[], &query);
    query
}

fn is_same(actual: &str, expected: &str, ty: SqlType) -> bool {
    match (ty.family(), actual.parse::<f64>(), expected.parse::<f64>()) {
        (Family::Float, Ok(actual), Ok(expected)) => (actual - expected).abs() <= 1e-14 * expected.abs(),
        _ => actual == expected,
    }
}
