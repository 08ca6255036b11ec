//! Hazards that come from what surrounds a target: other tables, tempdb, and the length of names.

use crono::Error;
use crono_core::dialect::listing;
use crono_core::model::Engine;

use crate::harness::{Database, changes, counts};

cases![
    a_referenced_row_is_not_deleted_and_both_tables_are_named,
    temporary_text_never_takes_the_collation_of_tempdb,
    long_names_give_distinct_constraints,
    odd_names_work_in_every_alteration,
];

async fn a_referenced_row_is_not_deleted_and_both_tables_are_named(db: &mut Database) {
    db.replace_source("K int, V int", "(1, 1), (2, 2)").await;
    let texts = [
        "MERGE CLONE dim.Shop(Sid) SELECT #K, V FROM src.T",
        "MERGE fact.Sale SELECT #K, Sid REFERENCES dim.Shop FROM dim.Shop",
    ];
    let [dimension, fact] = db.compile_all(texts, &[]);
    db.run(&dimension).await;
    db.run(&fact).await;
    db.fill("src.T", "(1, 9), (3, 3)").await;
    let error = db.refusal(&dimension).await;
    let cause = error.details().cause();
    assert!(matches!(error, Error::ForeignKey { .. }), "{error}");
    assert!(cause.contains("dim.Shop") && cause.to_lowercase().contains("sale"), "{error}");
    assert!(error.details().help().contains("SOFT DELETE"), "{error}");
    assert_eq!(db.rows("SELECT K, V FROM dim.Shop ORDER BY K").await, ["1|1", "2|2"]);
    assert_eq!(counts(&db.run(&db.compile(&texts[0].replace("CLONE", "SOFT DELETE"))).await), [1, 1, 1, 0, 0]);
}

/// Only SQL Server has a tempdb with a collation of its own, so this reads the T-SQL.
async fn temporary_text_never_takes_the_collation_of_tempdb(db: &mut Database) {
    db.replace_source("K nvarchar(5), V varchar(5)", "('a', 'b')").await;
    let load = db.compile(
        "DECLARE @least nvarchar(5) = (SELECT min(K) FROM src.T)
         MERGE HISTORY dwh.T SELECT #K, V FROM src.T MATERIALIZE t WHERE K >= @least",
    );
    let program = load.program(Engine::SqlServer).unwrap();
    let statements = listing(&program, &load.outputs, &[]);
    let tables = statements.iter().flat_map(|(_, sql)| sql.split(';')).filter(|sql| sql.contains("CREATE TABLE #"));
    let columns: Vec<&str> = tables.flat_map(str::lines).filter(|line| line.contains("varchar(")).collect();
    assert!(
        columns.len() >= 6 && columns.iter().all(|line| line.contains(" COLLATE DATABASE_DEFAULT")),
        "{columns:#?}"
    );
    assert_eq!(db.run(&load).await.inserted, 1);
}

async fn long_names_give_distinct_constraints(db: &mut Database) {
    db.replace_source("K int", "(1), (2)").await;
    let long = "N".repeat(127);
    let items = format!("K #{long}K, K {long}A UNIQUE, K {long}B UNIQUE, K {long}C NONUNIQUE, K {long}D NONUNIQUE");
    for table in ["1", "2"] {
        let start = format!("MERGE HISTORY dwh.{long}{table}(Sid) SELECT");
        if table == "2" {
            db.run(&db.compile(&format!("{start} K #{long}K FROM src.T"))).await;
        }
        let load = db.compile(&format!("{start} {items} FROM src.T"));
        db.run(&load).await;
        let report = db.run(&load).await;
        assert_eq!((counts(&report), changes(&report)), ([0, 0, 0, 2, 0], Vec::new()));
        assert_eq!(db.live_table(&load).await.unwrap().indexes.len(), if db.has_lengths_and_indexes() { 7 } else { 2 });
        for (_, sql) in listing(&load.program(Engine::SqlServer).unwrap(), &load.outputs, &[]) {
            assert!(sql.split('[').skip(1).all(|name| name.find(']').is_some_and(|length| length <= 128)), "{sql}");
        }
    }
}

async fn odd_names_work_in_every_alteration(db: &mut Database) {
    let names = ["Group", "Order Date", "a]b", "a\"b", "it's", "a, (b", "Año", "顧客名", "crono_old_rows", "t"];
    let load = |db: &Database, verb: &str, option: &str| {
        let items = names.map(|name| format!("V [{}] {option}", name.replace(']', "]]"))).join(", ");
        db.compile(&format!("MERGE {verb} SELECT K #[the \"key\"], {items} FROM src.T"))
    };
    db.replace_source("K int, V int", "(1, 1)").await;
    db.run(&load(db, "[my dwh].[a.b'c]", "UNIQUE")).await;
    db.replace_source("K bigint, V bigint", "(1, 5000000000)").await;
    db.run(&load(db, "[my dwh].[a.b'c]", "NOT NULL UNIQUE")).await;
    db.fill("src.T", "(1, 6000000000)").await;
    let history = load(db, "HISTORY [my dwh].[a.b'c]([Row Id])", "UNIQUE");
    db.run(&history).await;
    assert_eq!(changes(&db.run(&history).await), [""; 0]);
    let dialect = db.engine.dialect();
    let (columns, table) = (
        dialect.names(&history.outputs[0].maintained().unwrap().loaded_columns[1..]),
        dialect.table(&history.target().unwrap().table.name),
    );
    let expected = ["5000000000", "6000000000"].map(|value| vec![value; names.len()].join("|"));
    assert_eq!(db.rows(&format!("SELECT {columns} FROM {table} ORDER BY 1")).await, expected);
}
