//! What the compiler says about statements: each message, and the words that it underlines.

use crono_core::compile::{Compiler, Definition, Outcome};
use crono_core::project::Project;
use crono_core::rust::{compile_functions, parse_functions};

const SNAPSHOT: &str = "
    CREATE TABLE s.S (K int NOT NULL, V nvarchar(10), D date, Long nvarchar(max));
    CREATE TABLE d.T (Id int IDENTITY, K int NOT NULL, V nvarchar(10), D date);
    CREATE TABLE d.Notes (Note nvarchar(max));";

fn compile(text: &str) -> Outcome {
    let project = Project::from_text("", SNAPSHOT).unwrap();
    Compiler::new(&project).compile(Definition { name: "test", text, parameters: &[] })
}

/// Each case marks its culprit between `«` and `»`, and must draw just one diagnostic.
fn assert_diagnostics(is_error: bool, cases: &[(&str, &str)]) {
    let mut faults = Vec::new();
    for (marked, message) in cases {
        let text = marked.replace(['«', '»'], "");
        let outcome = compile(&text);
        let found: Vec<(String, &str)> = (outcome.diagnostics.iter().filter(|found| found.help.is_some()))
            .map(|found| {
                let (start, end) = (found.span.start, found.span.end);
                (format!("{}«{}»{}", &text[..start], &text[start..end], &text[end..]), found.message.as_str())
            })
            .collect();
        if found != [(marked.to_string(), *message)] || outcome.load.is_none() != is_error {
            faults.push(format!("{marked}\n  {found:?}\n  {:?}", outcome.diagnostics.first()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn options_that_contradict_the_verb() {
    assert_diagnostics(
        true,
        &[
            ("«UPDATE» d.N SELECT K FROM s.S", "`UPDATE` needs a key"),
            ("«insert if new» d.N SELECT K FROM s.S", "`INSERT IF NEW` needs a key"),
            ("INSERT RAW d.N SELECT «#»K FROM s.S", "`INSERT RAW` appends every row, so it has no key"),
            (
                "MERGE HISTORY d.N «NO_AUDIT» SELECT #K FROM s.S",
                "`MERGE HISTORY` keeps its dates in audit columns, so it cannot be `NO_AUDIT`",
            ),
            (
                "MERGE d.N «MAX DELETE 5» SELECT #K FROM s.S",
                "`MERGE` removes no rows, so `MAX DELETE` has nothing to limit",
            ),
            (
                "MERGE CLONE d.N «MAX DELETE 101 PERCENT» SELECT #K FROM s.S",
                "a load cannot remove more than 100 percent of the rows",
            ),
            ("MERGE d.N NO_ALTER «NO_ALTER» SELECT #K FROM s.S", "this load already has this option"),
            ("MERGE d.N SELECT #K, V «OVERWRITE» FROM s.S", "`OVERWRITE` on a column belongs to `MERGE HISTORY`"),
            (
                "MERGE d.N SELECT #K «UNTRACKED» FROM s.S",
                "a key column identifies its row, so it is neither overwritten nor untracked",
            ),
            ("MERGE d.N(Sid) SELECT #K «PRIMARY KEY» FROM s.S", "the surrogate is this table's primary key"),
            (
                "DECLARE @d date = (SELECT max(D) FROM d.N) INSERT OVERWRITE d.N SELECT D FROM s.S WHERE «D > @d»",
                "this compares with a watermark, and `INSERT OVERWRITE` would take every row below it for absent",
            ),
            ("CREATE PROC p AS «BEGIN» DELETE d.T", "this `BEGIN` has no `END`"),
        ],
    );
}

#[test]
fn loads_that_do_not_fit_their_table() {
    assert_diagnostics(
        true,
        &[
            ("MERGE d.N KEY («Kay») SELECT K FROM s.S", "the query has no column `Kay`"),
            (
                "MERGE d.N KEY (K) SELECT K, «#»V FROM s.S",
                "this column is marked `#`, and the `KEY` list does not have it",
            ),
            (
                "MERGE CLONE d.T PARTITION («D IS NULL») SELECT #K FROM s.S",
                "the query has no column `D`, so its rows cannot be tested against the partition",
            ),
            (
                "MERGE d.T SELECT #K, V «V» nvarchar(5) FROM s.S",
                "`d.T.V` is `nvarchar(10)`, and `nvarchar(5)` would lose some of its values",
            ),
            ("INSERT ALL «d.T» SELECT V FROM s.S", "`d.T.K` is `NOT NULL`, and this load does not fill it"),
            ("MERGE d.T SELECT #K, 1 «Id» FROM s.S", "`d.T.Id` is filled by the database, and cannot be loaded"),
            (
                "MERGE d.T «NO_ALTER» SELECT #K FROM s.S",
                "`d.T` has no audit column `FechaAlta`, and `NO_ALTER` cannot add it",
            ),
            ("DELETE d.T SELECT K #«Code» FROM s.S", "`d.T` has no column `Code`"),
            (
                "MERGE d.N SELECT #K, «Long UNIQUE» FROM s.S",
                "`Long` is of type `nvarchar(max)`, which cannot be indexed",
            ),
            ("MERGE d.Notes SELECT V #«Note» FROM s.S", "the type of `d.Notes.Note` cannot be indexed"),
            (
                "MERGE d.N SELECT #«K», V #W nchar(449) FROM s.S",
                "an index on (K, W) takes 902 bytes, and the limit is 900",
            ),
            (
                "INSERT d.T SELECT K, «V Label», D FROM s.S",
                "T-SQL would put this in `d.T.V`, but a load maps columns by name",
            ),
        ],
    );
}

#[test]
fn values_that_do_not_fit_their_columns() {
    assert_diagnostics(
        true,
        &[
            ("INSERT d.T (K, V) SELECT «K» FROM s.S", "the query gives 1 value for 2 columns"),
            ("INSERT d.T VALUES «(1, 'a')»", "this row gives 2 values for 3 columns"),
            (
                "INSERT d.T («Id», K) VALUES (1, 1)",
                "`d.T.Id` is an identity column that the database fills, and cannot be written",
            ),
            ("INSERT «d.T» (V) SELECT V FROM s.S", "`d.T.K` is `NOT NULL`, and this `INSERT` does not fill it"),
            ("UPDATE d.T SET D = «K»", "`int` does not convert to `date`, the type of `D`"),
            ("UPDATE d.T SET K = «NULL»", "`K` is `NOT NULL`"),
            ("UPDATE d.T SET K = «DEFAULT»", "`K` is `NOT NULL`, and has no default"),
            ("UPDATE d.T SET V = «'eleven long'»", "this text is too long for `V`, which is `nvarchar(10)`"),
            ("UPDATE d.T SET K = 1, «k» = 2", "`k` is given two values"),
            ("UPDATE t SET «s».K = 1 FROM d.T t JOIN s.S s ON s.K = t.K", "`s` is not this statement's target"),
        ],
    );
}

#[test]
fn what_is_not_supported() {
    assert_diagnostics(
        true,
        &[
            ("WITH c AS (SELECT K FROM d.T) DELETE «c»", "`c` is a query, and writing through one is not supported"),
            ("UPDATE «d.T» SET K = 1 FROM d.T a JOIN d.T b ON a.K = b.K", "`FROM` has this table more than once"),
        ],
    );
}

fn assert_clauses(is_error: bool, cases: &[(&str, &str)]) {
    for (clauses, message) in cases {
        assert_diagnostics(is_error, &[(&format!("MERGE d.T t USING s.S s ON s.K = t.K {clauses}"), message)]);
    }
}

#[test]
fn when_clauses_that_sql_server_refuses() {
    assert_clauses(
        true,
        &[
            (
                "WHEN NOT MATCHED BY SOURCE THEN UPDATE SET V = «s.V»",
                "`WHEN NOT MATCHED BY SOURCE` has no source row to take a column from",
            ),
            (
                "WHEN NOT MATCHED THEN INSERT (K) VALUES («t.K»)",
                "`WHEN NOT MATCHED` has no target row to take a column from",
            ),
            ("«WHEN NOT MATCHED» THEN DELETE", "`WHEN NOT MATCHED` has no target row, so it can only insert"),
            (
                "«WHEN MATCHED» THEN INSERT (K) VALUES (1)",
                "`WHEN MATCHED` has a target row, so it can only update or delete",
            ),
            (
                "WHEN MATCHED AND s.K = 1 THEN UPDATE SET K = 1 «WHEN MATCHED» THEN UPDATE SET K = 2",
                "`WHEN MATCHED` already has this action, and SQL Server allows it once",
            ),
            (
                "WHEN MATCHED THEN DELETE «WHEN MATCHED» AND s.K = 1 THEN UPDATE SET K = 2",
                "`WHEN MATCHED` follows one with no condition, so no row reaches it",
            ),
        ],
    );
}

#[test]
fn a_comparison_that_misses_nulls_draws_a_warning() {
    let message = "`V` can be NULL, and this comparison misses changes to and from NULL";
    assert_clauses(false, &[("WHEN MATCHED AND (t.K <> s.K OR «t.V != s.V») THEN DELETE", message)]);
    let update = "UPDATE t SET V = s.V FROM d.T t JOIN s.S s ON s.K = t.K WHERE";
    assert_diagnostics(false, &[(&format!("{update} «s.V <> t.V»"), message)]);
    assert_eq!(compile(&format!("{update} s.V <> t.V OR s.V IS NULL")).diagnostics, []);
}

#[test]
fn a_misspelled_verb_gets_a_suggestion() {
    for (text, verb) in [("MERG CLONE d.N SELECT #K FROM s.S", "MERGE"), ("UPDTE d.T SET K = 1", "UPDATE")] {
        let error = &compile(text).diagnostics[0];
        assert_eq!(error.help, Some(format!("did you mean `{verb}`?")), "{}", error.message);
    }
}

#[test]
fn a_verb_is_told_from_a_table_of_its_name() {
    for (text, strategy, target) in [
        ("INSERT raw.Orders SELECT K FROM s.S", "INCREMENTAL", "raw.Orders"),
        ("INSERT Overwrite SELECT K FROM s.S", "INCREMENTAL", "dbo.Overwrite"),
        ("CREATE PROCEDURE INSERT OVERWRITE Raw SELECT K FROM s.S", "DELETE AND INSERT", "dbo.Raw"),
        (
            "SET ANSI_NULLS ON\nGO\nSET QUOTED_IDENTIFIER ON\nGO\nALTER PROCEDURE [d].[p] AS BEGIN\n\
             SET NOCOUNT, XACT_ABORT ON; DELETE d.T END\nGO",
            "STANDARD DELETE",
            "d.T",
        ),
        ("CREATE OR REPLACE PROCEDURE p INSERT d.T (K) SELECT K FROM s.S", "STANDARD INSERT", "d.T"),
        ("INSERT d.T SELECT K, V, D FROM s.S", "INCREMENTAL", "d.T"),
    ] {
        let outcome = compile(text);
        let load = outcome.load.unwrap_or_else(|| panic!("{text}: {:?}", outcome.diagnostics));
        assert_eq!(
            (load.strategy.as_str(), load.target().unwrap().table.name.to_string().as_str()),
            (strategy, target)
        );
    }
}

#[test]
fn bare_tokens_compile_like_a_string() {
    let text = "ASSERT EXISTS OR RAISE QUOTEDnoneQUOTED SELECT * FROM s.S; UPDATE d.T SET K += 1, V = DEFAULT;";
    let (bare, verbatim) = (text.replace("QUOTED", "\""), text.replace("QUOTED", "'"));
    let functions = format!("async fn bare() {{ {bare} }} async fn verbatim() {{ \"{verbatim}\" }}");
    let project = Project::from_text("", SNAPSHOT).unwrap();
    let compiled = compile_functions(&parse_functions(functions.parse().unwrap()).unwrap(), &project);
    let scripts: Vec<_> = compiled.into_iter().map(|function| function.load.unwrap().programs).collect();
    assert_eq!(scripts[0], scripts[1]);
}

#[test]
fn a_statement_with_words_missing_compiles_or_says_why() {
    let statements = [
        "CREATE PROC p AS BEGIN ASSERT NOT EXISTS OR RAISE 'x' SELECT 1 FROM s.S MERGE HISTORY d.N ( Sid ) KEY ( K ) \
         PARTITION ( K > 0 ) CLOSE ABSENT MAX DELETE 1 PERCENT SELECT K , V UNIQUE OVERWRITE FROM s.S END",
        "WITH c AS ( SELECT * FROM s.S ) MERGE d.T t USING c ON c.K = t.K WHEN MATCHED AND c.K > 0 THEN UPDATE SET \
         K += 1 WHEN NOT MATCHED THEN INSERT ( K ) VALUES ( c.K ) WHEN NOT MATCHED BY SOURCE THEN DELETE",
        "UPDATE t SET V = DEFAULT FROM s.S s JOIN d.T t ON t.K = s.K WHERE s.K = 1",
        "DELETE AND INSERT d.T NO_AUDIT SELECT # K , V FROM s.S",
        "INSERT INTO d.T ( K , V ) SELECT DISTINCT K , V FROM s.S ORDER BY K",
    ];
    for statement in statements {
        assert_eq!(compile(statement).diagnostics, [], "{statement}");
        let words: Vec<&str> = statement.split_whitespace().collect();
        for (at, count) in (0..words.len()).flat_map(|at| [(at, 1), (at, 2), (at, words.len())]) {
            let text = [&words[..at], words.get(at + count..).unwrap_or_default()].concat().join(" ");
            let Outcome { load, diagnostics, .. } = compile(&text);
            assert_eq!(load.is_none(), diagnostics.iter().any(|found| found.is_error()), "{text}");
            let is_bug = |text: String| text.contains("bug in Crono") || text.contains("from itself");
            assert!(!diagnostics.iter().any(|found| is_bug(found.text())), "{text}: {diagnostics:?}");
        }
    }
}

#[test]
fn headings_and_definitions_that_cannot_stand() {
    assert_diagnostics(
        true,
        &[
            ("CREATE PROCEDURE d.p «@k» int AS DELETE d.T WHERE K = @k", "`@k` has no value"),
            ("«ALTER TABLE» d.T ADD X int", "changing the database's structure is not supported"),
            ("«CREATE TABLE» d.X (K int)", "changing the database's structure is not supported"),
        ],
    );
}
