//! What `CHANGES ONLY` cannot follow.

use crono_core::compile::{Compiler, Definition};
use crono_core::project::Project;

use crate::assert_mentions;

const TABLES: &str = "CREATE TABLE s.A (K int NOT NULL, V int, At date NOT NULL)";
const EARLIER: [&str; 3] = [
    "MERGE CLONE o.A SELECT #K, V, At FROM s.A",
    "DELETE AND INSERT o.Keyless SELECT K, V FROM s.A",
    "CREATE VIEW o.Seen AS SELECT K, V FROM o.A",
];

fn messages(engine: &str, text: &str) -> String {
    let project = Project::from_text(&format!("engines = ['{engine}']"), TABLES).unwrap();
    let mut compiler = Compiler::new(&project);
    let mut compile = |text| compiler.compile(Definition { name: "load", text, parameters: &[] }).diagnostics;
    assert!(EARLIER.into_iter().all(|text| compile(text).is_empty()));
    compile(text).iter().map(|diagnostic| diagnostic.text()).collect()
}

#[test]
fn each_obstacle_is_named() {
    for (query, culprit) in [
        ("SELECT #K, V FROM s.A", "`s.A`, which no earlier load writes"),
        ("SELECT #K, V FROM o.Keyless", "`o.Keyless`, which has no key"),
        ("SELECT #K, V FROM o.Seen", "`o.Seen`, which is a view"),
        ("SELECT 1 #K", "a query that reads no table"),
        ("SELECT #K, V FROM o.A WHERE At < getdate()", "`getdate`, whose value may change"),
        ("SELECT #K, newid() Tag FROM o.A", "`newid`, whose value may change"),
        ("SELECT #K, sum(V) OVER (ORDER BY K) Total FROM o.A", "a window or an aggregate over all the rows"),
        ("SELECT TOP 5 #K, V FROM o.A ORDER BY K", "`TOP`"),
        ("SELECT 1 #K, sum(V) Total FROM o.A", "may depend on all the others"),
        ("SELECT #x.K, y.V FROM o.A x FULL JOIN o.A y ON y.V = x.K", "a `RIGHT` or `FULL` join"),
        ("SELECT #K, V FROM o.A MATERIALIZE", "`MATERIALIZE`"),
        (
            "WITH r AS (SELECT K FROM o.A UNION ALL SELECT K + 1 FROM r WHERE K < 9) SELECT DISTINCT #K FROM r",
            "a recursive query",
        ),
    ] {
        let text = format!("MERGE CLONE d.T CHANGES ONLY {query}");
        assert_mentions(&messages("sqlserver", &text), &["`CHANGES ONLY` cannot follow", culprit]);
    }
}

#[test]
fn only_a_load_that_compares_states_takes_the_option() {
    for (start, culprit) in [
        ("MERGE ALL d.T", "`MERGE ALL`"),
        ("MERGE INCREMENTAL d.T", "`MERGE INCREMENTAL`"),
        ("DELETE AND INSERT d.T", "`DELETE AND INSERT`"),
        ("MERGE d.T SEQUENCE BY (At)", "a load of events"),
    ] {
        assert_mentions(&messages("duckdb", &format!("{start} CHANGES ONLY SELECT #K, V, At FROM o.A")), &[culprit]);
    }
    let marked = "DECLARE @last date = (SELECT max(At) FROM d.T) MERGE d.T CHANGES ONLY SELECT #K, At FROM o.A WHERE At >= @last";
    assert_mentions(&messages("duckdb", marked), &["a load with a watermark"]);
}

#[test]
fn trino_refuses_the_option() {
    assert_mentions(
        &messages("trino", "MERGE CLONE d.T CHANGES ONLY SELECT #K, V FROM o.A"),
        &["Trino cannot", "CHANGES ONLY"],
    );
}

#[test]
fn an_order_that_may_tie_draws_a_warning() {
    let load = |order| {
        format!("MERGE d.T CHANGES ONLY SELECT #K, row_number() OVER (PARTITION BY V ORDER BY {order}) N FROM o.A")
    };
    assert_mentions(&messages("duckdb", &load("At")), &["rows may tie"]);
    assert_eq!(messages("duckdb", &load("At, K")), "");
}

#[test]
fn its_words_are_still_names() {
    assert_eq!(messages("duckdb", "MERGE d.Changes CHANGES ONLY SELECT #K Only, V Changes FROM o.A changes"), "");
}
