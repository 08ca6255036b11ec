//! `crono.toml`.

use crono_core::model::Engine;
use crono_core::project::Project;

use crate::{assert_mentions, compile};

const SNAPSHOT: &str = "CREATE TABLE staging.Item (ID int PRIMARY KEY)";

#[test]
fn every_key_has_a_default() {
    let project = Project::from_text("", SNAPSHOT).unwrap();
    let load = compile(&project, "MERGE HISTORY Dim SELECT #ID FROM Item").load.unwrap();
    assert_eq!(load.target().unwrap().table.name.to_string(), "dbo.Dim");
    assert_eq!(load.control_table.to_string(), "crono.load_log");
    assert_eq!(load.programs.iter().map(|program| program.engine).collect::<Vec<_>>(), [Engine::SqlServer]);
    assert_eq!(
        load.outputs[0].maintained().unwrap().audit_columns().iter().map(|name| name.as_str()).collect::<Vec<_>>(),
        ["FechaAlta", "FechaModificacion", "FechaBaja", "FechaInicioVigencia", "FechaFinVigencia"]
    );
    assert_eq!(project.config.audit.open_end.0.to_string(), "9999-12-31 00:00:00");
}

#[test]
fn keys_reach_the_compiled_load() {
    let config = r#"
        engines = ["duckdb", "sqlserver"]
        default_schema = "dwh"
        database = "Warehouse"
        aliases.erp = "warehouse.[staging]"

        [audit]
        inserted = "Created"
        updated = "Changed"
        deleted = "Removed"
        valid_from = "Since"
        valid_to = "Until"
        open_end = 2999-01-01
        log = "etl.Runs"
        count_target = false
    "#;
    let project = Project::from_text(config, SNAPSHOT).unwrap();
    let load = compile(&project, "MERGE HISTORY Dim SELECT #ID FROM @@ERP.Item").load.unwrap();
    assert_eq!(load.target().unwrap().table.name.to_string(), "dwh.Dim");
    assert_eq!(load.control_table.to_string(), "etl.Runs");
    assert_eq!(
        load.programs.iter().map(|program| program.engine).collect::<Vec<_>>(),
        [Engine::DuckDb, Engine::SqlServer]
    );
    assert_eq!(
        load.outputs[0].maintained().unwrap().audit_columns().iter().map(|name| name.as_str()).collect::<Vec<_>>(),
        ["Created", "Changed", "Removed", "Since", "Until"]
    );
    assert!(format!("{:?}", load.programs).contains("2999"));
    assert!(!project.config.audit.count_target);
}

#[test]
fn mistakes_give_their_line_and_fix() {
    let cases = [
        ("snapshott = 'a.sql'", 1, "did you mean `snapshot`?"),
        ("[audit]\ninsertd = 'A'", 2, "did you mean `inserted`?"),
        ("colour = 'red'", 1, "`default_schema`"),
        ("\nengines = ['oracle']", 2, "`duckdb`"),
        ("encoding = 'ansi'", 1, "\"windows-1252\""),
        ("Snapshot = 'a.sql'", 1, "did you mean `snapshot`?"),
        ("engines = []", 1, "at least one"),
        ("engines = ['duckdb', 'duckdb']", 1, "each engine once"),
        ("default_schema = ''", 1, "name"),
        ("[aliases]\nerp = 'a.b.c'", 2, "database.schema"),
        ("[aliases]\nERP = 'a'\nerp = 'b'", 3, "differ only in case"),
        ("[audit]\nlog = 'runs'", 2, "schema.table"),
        ("[audit]\nopen_end = 'never'", 2, "9999-12-31"),
        ("[audit]\ninserted = 'Stamp'\nupdated = 'Stamp'", 3, "two audit columns"),
        ("\n[audit]\ninserted = 'fechabaja'", 3, "two audit columns"),
        ("\n\n[audit", 3, "]"),
    ];
    for (config, line, expected) in cases {
        let error = Project::from_text(config, SNAPSHOT).expect_err(config);
        assert_mentions(&error, &[&format!("crono.toml:{line}:"), expected, "^"]);
    }
}

#[test]
fn another_database_is_refused_where_an_engine_cannot_reach_it() {
    use crono_core::compile::{Compiler, Definition};

    let snapshot = "CREATE TABLE Erp.dbo.T (K int); CREATE FUNCTION Erp.dbo.F(@k int) RETURNS int";
    for text in
        ["MERGE dwh.T SELECT #K FROM Erp.dbo.T", "TRUNCATE TABLE Erp.dbo.T", "MERGE dwh.T SELECT Erp.dbo.F(1) #K"]
    {
        let errors = |config: &str| {
            let project = Project::from_text(config, snapshot).unwrap();
            let outcome = Compiler::new(&project).compile(Definition { name: "load", text, parameters: &[] });
            outcome.diagnostics.iter().map(|diagnostic| diagnostic.excerpt(text, 1)).collect::<String>()
        };
        assert_mentions(
            &errors("engines = ['postgres']"),
            &["PostgreSQL cannot reach `Erp.dbo.", "database = \"Erp\""],
        );
        assert_eq!(errors("engines = ['postgres']\ndatabase = 'Erp'"), "");
    }
}
