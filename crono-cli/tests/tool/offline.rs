//! `init`, `check` and `sql`.

use std::fs;

use crate::programs::{assert_contains, exits};
use crate::{checkout, crono, write};

pub fn init_makes_a_crate_that_checks() {
    let folder = tempfile::tempdir().unwrap();
    let manifest = |name: &str| {
        fs::read_to_string(folder.path().join(name).join("Cargo.toml")).unwrap().parse::<toml::Table>().unwrap()
    };
    for (engine, name) in [("sqlserver", "SQL Server"), ("postgres", "PostgreSQL"), ("duckdb", "DuckDB")] {
        exits(0, &mut crono(folder.path(), &format!("init new/{engine} --engine {engine}")));
        let checked = exits(0, &mut crono(&folder.path().join("new").join(engine).join("loads"), "check"));
        assert_eq!((checked.out, checked.err), (format!("Checked 1 load for {name}.\n"), String::new()));
        assert_eq!(manifest(&format!("new/{engine}"))["dependencies"]["crono"]["features"][1].as_str(), Some(engine));
    }
    // A default feature that bundled DuckDB would make the first run compile it.
    let features: toml::Table = r#"bundled = ["crono/duckdb-bundled"]"#.parse().unwrap();
    assert_eq!(manifest("new/duckdb")["features"].as_table(), Some(&features));
    let created = exits(0, &mut crono(folder.path(), "init told --engine duckdb"));
    assert_contains(&created.out, &["DUCKDB_LIB_DIR", "--features bundled"]);

    exits(0, crono(folder.path(), "init").args(["My Warehouse", "--git", "file:///a \"b\"\\{name}"]));
    assert_eq!(manifest("My Warehouse")["package"]["name"].as_str(), Some("my-warehouse"));
    assert_eq!(
        manifest("My Warehouse")["build-dependencies"]["crono-core"]["git"].as_str(),
        Some("file:///a \"b\"\\{name}")
    );
    exits(0, crono(folder.path(), "init local --path").arg(checkout()));
    assert_eq!(
        manifest("local")["build-dependencies"]["crono-core"]["path"].as_str(),
        checkout().join("crono-core").to_str()
    );
}

pub fn init_overwrites_nothing() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "mine/schema.sql", "-- mine");
    for (arguments, expected) in [
        ("init mine", "schema.sql exists already"),
        ("init 2026", "makes no name for a crate"),
        ("init crono", "makes no name for a crate"),
        ("init other --path mine", "no checkout of Crono"),
        ("init other --engine oracle", "write `sqlserver`"),
    ] {
        assert_contains(&exits(2, &mut crono(folder.path(), arguments)).err, &[expected]);
    }
    assert_eq!(
        [folder.path(), &folder.path().join("mine")].map(|folder| fs::read_dir(folder).unwrap().count()),
        [1, 1]
    );
    assert_eq!(fs::read_to_string(folder.path().join("mine/schema.sql")).unwrap(), "-- mine");
}

pub fn check_and_sql_need_no_build() {
    let sql = exits(0, &mut crono(checkout(), "sql +ship_dates --engine duckdb --dir example-pipeline")).out;
    assert_eq!(sql.matches("-- ========").count(), 4);
    assert_contains(&sql, &["ship_dates (duckdb)", "UPDATE \"dwh\".\"FactOrders\""]);

    let folder = tempfile::tempdir().unwrap();
    exits(0, &mut crono(folder.path(), "init a"));
    write(folder.path(), "a/loads/fact.sql", "MERGE dwh.Fact\nSELECT #Cdoe FROM dwh.DimChannel");
    write(
        folder.path(),
        "a/src/lib.rs",
        "crono::crono_merge! { async fn other() { MERGE dwh.B SELECT #Id FROM dwh.Nope } }",
    );
    for command in ["check -C a", "sql -C a"] {
        let printed = exits(1, &mut crono(folder.path(), command));
        assert_contains(&printed.err, &["error: loads/fact.sql:2:", "did you mean `Code`?", "error: src/lib.rs:1:"]);
    }
    assert_contains(&exits(1, &mut crono(folder.path(), "check")).err, &["needs a crono.toml"]);

    exits(0, &mut crono(folder.path(), "init b"));
    write(folder.path(), "b/crono.toml", "");
    assert_contains(&exits(0, &mut crono(folder.path(), "check -C b")).err, &["is not read", "no key `loads`"]);
}

pub fn check_gives_its_diagnostics_as_json() {
    let folder = tempfile::tempdir().unwrap();
    let check = |code| {
        let printed = exits(code, &mut crono(folder.path(), "check --json")).out;
        serde_json::from_str::<serde_json::Value>(&printed).unwrap()["diagnostics"].clone()
    };
    write(folder.path(), "crono.toml", "loads = 'loads'");
    assert_eq!([&check(1)[0]["file"], &check(1)[0]["range"]], [&serde_json::Value::Null; 2]);

    write(folder.path(), "schema.sql", "CREATE TABLE src.T (Id int NOT NULL, Amount int)");
    write(folder.path(), "loads/a.sql", "MERGE dwh.A SELECT #Id, Amount * 2 Amount FROM src.T WHERE Amount > 1");
    assert_eq!(check(0)[0]["severity"], "warning");

    write(folder.path(), "loads/b.sql", "MERGE dwh.B\r\nSELECT #Id, N'é' E, Amuont FROM src.T");
    let error = serde_json::json!({
        "file": std::path::Path::new("loads").join("b.sql"),
        "range": { "start": { "line": 2, "column": 21 }, "end": { "line": 2, "column": 27 } },
        "severity": "error",
        "message": "unknown column `Amuont`",
        "help": "did you mean `Amount`?",
    });
    assert_eq!((&check(1)[0], &check(1)[1]["severity"]), (&error, &"warning".into()));
}
