//! Within the limits, twice the load gives about twice the SQL.

use super::{nested, numbered, outcome, project, selecting};
use crate::compile;

/// Indentation grows with depth, and is not counted.
#[track_caller]
pub fn assert_in_step(size: usize, load: impl Fn(usize) -> String) {
    let written = |size| {
        let load = outcome(&load(size)).unwrap_or_else(|errors| panic!("at {size}: {errors}"));
        format!("{:?}", load.programs).bytes().filter(|&byte| byte != b' ').count()
    };
    let (half, whole) = (written(size / 2), written(size));
    assert!(half <= whole && whole < half * 9 / 4, "{half} bytes grew to {whole}");
}

#[test]
fn a_thousand_columns() {
    let columns = |count| numbered(count, ", ", |n| format!("Column{n}"));
    assert_in_step(1000, |count| format!("MERGE HISTORY T(Sid) SELECT #ID, {} FROM s.Wide", columns(count)));
    assert_in_step(1000, |count| format!("MERGE T SELECT #ID, count(*) N, {} FROM s.Wide", columns(count)));
    assert_in_step(1000, |count| {
        let values = numbered(count, ", ", |n| n.to_string());
        let names = numbered(count, ", ", |n| format!("C{n}"));
        format!("INSERT ALL T SELECT * FROM (SELECT TOP 1 OVER (ORDER BY ID) {values} FROM s.Item) t ({names})")
    });
}

#[test]
fn sixty_joins_checked_as_a_snowflake() {
    assert_in_step(60, |count| {
        let joins = numbered(count, " ", |n| format!("JOIN s.Item j{n} ON j{n}.ID = w.Column{n}"));
        format!("MERGE T SELECT #w.ID, j1.Label FROM s.Wide w {joins} CHECK SNOWFLAKE")
    });
}

#[test]
fn five_thousand_listed_values() {
    assert_in_step(5000, |count| {
        let test = format!("ID IN ({})", numbered(count, ", ", |n| n.to_string()));
        format!("MERGE T SELECT #ID FROM s.Item WHERE {}", nested("($)", &test, 40))
    });
}

/// These take the parser the most steps for each byte.
#[test]
fn dense_text_and_long_comments_are_read() {
    let comment = format!("/*{}*/", "x".repeat(10_000));
    for text in [
        format!("MERGE T SELECT #a FROM (SELECT 1 a) t WHERE EXISTS (SELECT {})", ["a"; 4000].join(",")),
        format!("MERGE T SELECT #ID {comment} FROM s.Item"),
        format!("MERGE T SELECT #ID SELECT ID FROM s.Item {comment}"),
    ] {
        assert_eq!(outcome(&text).err(), None);
    }
}

#[test]
fn nested_values_and_queries() {
    for pattern in ["(1 + $)", "(SELECT N = $)", "((SELECT $) UNION SELECT 1)", "(SELECT 1 WHERE 1 IN (2, $))"] {
        assert_in_step(40, |depth| selecting(&nested(pattern, "ID", depth)));
    }
    assert_in_step(100, |depth| format!("MERGE T SELECT #ID {}FROM s.Item", "SELECT ID, Label ".repeat(depth)));
    assert_in_step(40, |depth| {
        format!(
            "MERGE T SELECT #ID FROM {}",
            nested("(COMBINE BY ID a (SELECT ID FROM $), b (SELECT 1 ID)) c", "s.Item", depth)
        )
    });
}

#[test]
fn named_queries_that_each_read_the_last_twice() {
    assert_in_step(60, |count| {
        let tables =
            numbered(count, ", ", |n| format!("q{n} AS (SELECT a.ID FROM q{0} a JOIN q{0} b USING ID)", n - 1));
        format!("WITH q0 AS (SELECT ID FROM s.Item), {tables} MERGE T SELECT #ID FROM q{count}")
    });
}

#[test]
fn recursions_inside_recursions() {
    let pattern = "WITH r AS (SELECT 1 ID UNION ALL SELECT r.ID FROM r JOIN ($) i ON i.ID < r.ID) SELECT ID FROM r";
    assert_in_step(40, |depth| format!("MERGE T SELECT #ID FROM ({}) t", nested(pattern, "SELECT 1 ID", depth)));
}

#[test]
fn wide_pivots() {
    assert_in_step(500, |count| {
        let values = numbered(count, ", ", |n| format!("V{n}"));
        format!("INSERT ALL T SELECT * FROM s.Item PIVOT (sum(Price) FOR Label IN ({values})) p")
    });
    assert_in_step(500, |count| {
        let columns = numbered(count, ", ", |n| format!("Column{n}"));
        format!("INSERT ALL T SELECT ID, V, L FROM s.Wide UNPIVOT (V FOR L IN ({columns})) u")
    });
}

#[test]
fn two_thousand_tables() {
    let project = project(&numbered(2000, "\nGO\n", |n| format!("CREATE TABLE s.Table{n} (ID int PRIMARY KEY)")));
    let joins = numbered(60, " ", |n| format!("JOIN Table{n} USING ID"));
    let load = compile(&project, &format!("MERGE T SELECT #t.ID FROM Table2000 t {joins}")).load.unwrap();
    assert_eq!(load.sources.len(), 61);
    let misspelled = compile(&project, "MERGE T SELECT #ID FROM s.Tabel1999");
    assert_eq!(misspelled.diagnostics[0].help.as_deref(), Some("did you mean `s.Table1999`?"));
}
