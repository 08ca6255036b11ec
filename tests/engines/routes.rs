//! What runs and dry runs really send, on every route that a load can take, against what `crono sql` prints.

use crono::pipeline::Options;
use crono_core::model::Engine;

use crate::faults::watched::record;
use crate::harness::Database;
use crate::strategies::has_merge;

cases![
    loads_send_only_what_is_printed,
    merges_send_only_what_is_printed,
    standard_statements_send_only_what_is_printed
];

const TABLES: &str = "CREATE TABLE src.Parent (P int NOT NULL PRIMARY KEY);
    CREATE TABLE src.T (K int NOT NULL PRIMARY KEY, P int, V int NOT NULL, Code char(3), Seen date);
    CREATE TABLE dbo.Plain (K int NOT NULL, V int)";

/// These pipelines run with separate statements, and again with a native `MERGE`.
const MERGEABLE: &[&[&str]] = &[
    &["MERGE CLONE dwh.?(Sid) MAX DELETE 99 PERCENT SELECT #K, V FROM src.T JOIN src.Parent USING P CHECK SNOWFLAKE"],
    &["MERGE SOFT DELETE dwh.? SELECT #K NULL, V NOT NULL UNIQUE FROM src.T"],
    &["MERGE HISTORY dwh.?(Sid) CLOSE ABSENT SELECT #Code, V, P OVERWRITE FROM src.T"],
];

/// The source's rows on each day. The second is sparse enough for a rewrite, and the third has a watermark in the future.
fn days() -> [String; 4] {
    let row = |key: u32, value: u32, day: &str| format!("({key}, 1, {value}, 'c{key}', '{day}')");
    let steady: String = (10..30).map(|key| format!(", {}", row(key, key, "2020-01-01"))).collect();
    [
        format!("{}, {}{steady}", row(1, 1, "2020-01-01"), row(2, 2, "2020-01-02")),
        format!("{}, {}{steady}", row(1, 5, "2020-01-03"), row(3, 3, "2020-01-03")),
        format!("{}, {}", row(3, 6, "2020-01-04"), row(4, 4, "2999-01-01")),
        "(5, 9, 7, 'c5', NULL)".to_owned(),
    ]
}

async fn loads_send_only_what_is_printed(db: &mut Database) {
    let watermarked = |verb: &str, key: &str| {
        format!(
            "DECLARE @last date = (SELECT max(Seen) FROM dwh.?)
             MERGE {verb} dwh.? SELECT {key}, V, Seen FROM src.T WHERE Seen > @last"
        )
    };
    let others: &[&[&str]] = &[
        &["MERGE HISTORY dwh.? CLOSE ABSENT SELECT #K, V FROM src.T", "MERGE HISTORY dwh.? SELECT #K, P FROM src.T"],
        &["MERGE CLONE dwh.? PARTITION (V > 0) SELECT #K, V FROM src.T UNION ALL SELECT -1, 1"],
        &["DELETE AND INSERT dwh.? SELECT #K, V FROM src.T", "DELETE dwh.? SELECT #K FROM src.T WHERE V = 5"],
        &["TRUNCATE AND INSERT dwh.? SELECT K, V FROM src.T MATERIALIZE t"],
        &["ASSERT EXISTS OR RAISE 'none' SELECT 1 FROM src.T MERGE INCREMENTAL dwh.? SELECT #K, V FROM src.T"],
        &[&watermarked("UPSERT", "#K")],
        &[&watermarked("INCREMENTAL", "K")],
    ];
    db.create_tables(TABLES).await;
    assert_eq!(unprinted(db, "statements", &[MERGEABLE, others].concat()).await, [""; 0]);
}

async fn merges_send_only_what_is_printed(db: &mut Database) {
    if !has_merge(db).await {
        return;
    }
    let merge = "MERGE dbo.Plain t USING src.T s ON s.K = t.K WHEN MATCHED THEN UPDATE SET V = s.V
        WHEN NOT MATCHED THEN INSERT (K, V) VALUES (s.K, s.V) WHEN NOT MATCHED BY SOURCE THEN DELETE;";
    db.create_tables(TABLES).await;
    db.config = "apply = 'merge'".to_owned();
    assert_eq!(unprinted(db, "merge", &[MERGEABLE, &[&[merge]]].concat()).await, [""; 0]);
}

async fn standard_statements_send_only_what_is_printed(db: &mut Database) {
    let history = "MERGE HISTORY dwh.? SELECT #K, V FROM src.T";
    let pipelines: &[&[&str]] = &[
        &[history, "ALLOW SHARED UPDATE d SET V = s.V FROM dwh.? d JOIN src.T s ON s.K = d.K"],
        &["INSERT INTO dbo.Plain (K, V) SELECT -K, V FROM src.T ORDER BY K"],
        &["DELETE FROM dbo.Plain WHERE K NOT IN (SELECT K FROM src.T)"],
        &["TRUNCATE TABLE dbo.Plain"],
    ];
    db.create_tables(TABLES).await;
    assert_eq!(unprinted(db, "standard", pipelines).await, [""; 0]);
}

/// Plans and runs each pipeline on each day, and returns what was sent but is not printed. In a pipeline's loads,
/// `?` stands for a table's name of its own.
async fn unprinted(db: &mut Database, stem: &str, pipelines: &[&[&str]]) -> Vec<String> {
    let mut unprinted = Vec::new();
    let mut warehouse = db.warehouse.try_clone().await.unwrap();
    let (sent, options) = (record(&mut warehouse), Options::default().jobs(1));
    db.fill("src.Parent", "(1)").await;
    for (number, texts) in pipelines.iter().enumerate() {
        let texts: Vec<String> = texts.iter().map(|text| text.replace('?', &format!("{stem}{number}"))).collect();
        let loads: Vec<(&str, &str)> = ["a", "b"].into_iter().zip(texts.iter().map(String::as_str)).collect();
        let pipeline = db.pipeline(&loads);
        let printed: String =
            pipeline.sql(Some(db.engine.key()), &options).unwrap().into_iter().map(|load| load.sql).collect();
        for (day, rows) in (1..).zip(days()) {
            db.fill("src.T", &rows).await;
            let plans = pipeline.plan(&mut warehouse, &options).await.unwrap();
            let report = pipeline.run(&mut warehouse, &options).await.unwrap();
            // The later days are meant to reach the refusals too.
            let mut errors = plans.iter().map(|plan| &plan.error).chain(report.loads.iter().map(|load| &load.error));
            assert!(day > 2 || errors.all(Option::is_none), "{texts:?}: {plans:?} {report:?}");
        }
        let sent = std::mem::take(&mut *sent.lock().unwrap());
        // Trino stores names in small letters, and a statement spells a column that is not loaded as the live table does.
        let is_respelled =
            |sql: &String| db.engine == Engine::Trino && printed.to_lowercase().contains(&sql.to_lowercase());
        unprinted.extend(left_out_of(&printed, &sent).into_iter().filter(|sql| !is_respelled(sql)));
    }
    unprinted
}

/// Returns the statements among these steps that `sql` should have printed, and has not.
pub fn left_out_of(printed: &str, sent: &[String]) -> Vec<String> {
    let own: Vec<&String> = sent.iter().filter(|step| !is_lock_catalog_or_log(step)).collect();
    assert!(!own.is_empty(), "nothing was sent of:\n{printed}");
    own.into_iter().filter(|sql| !printed.contains(&as_printed(sql))).cloned().collect()
}

/// A work table's text takes the live target's collation, which `sql` cannot know and prints as the database's own.
/// A bound row is printed with a placeholder for each value, but it is sent with its NULLs written out.
fn as_printed(sql: &str) -> String {
    if let Some((heading, _)) =
        sql.split_once("\nVALUES (").filter(|_| sql.contains("CAST($1 ") || sql.contains("CAST(@P1 "))
    {
        return format!("{heading}\nVALUES (");
    }
    let mut words: Vec<&str> = sql.split(' ').collect();
    if sql.starts_with("CREATE TABLE #") {
        for at in 1..words.len() {
            if words[at - 1] == "COLLATE" {
                words[at] = "DATABASE_DEFAULT";
            }
        }
    }
    words.join(" ")
}

/// A step that is no SQL is the name of a method, which locks or reads the catalog.
fn is_lock_catalog_or_log(step: &str) -> bool {
    let reads_catalog = ["sys.", "pg_catalog.pg_", "pg_class", "duckdb_", "information_schema", "COLLATIONPROPERTY"];
    let changes_catalog = ["CREATE SCHEMA", "CREATE SEQUENCE", "CREATE UNIQUE INDEX", "CREATE INDEX", "ALTER TABLE"];
    let creates_target = step.starts_with("CREATE TABLE ") && !step.contains("crono_");
    !step.contains(' ')
        || reads_catalog.iter().any(|word| step.contains(word))
        || changes_catalog.iter().any(|start| step.starts_with(start))
        || creates_target
        || step.contains("load_log")
}
