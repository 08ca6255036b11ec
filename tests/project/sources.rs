//! `[sources]`, and what a load cannot do with one.

mod new_files;

use crono_core::dialect::printed;
use crono_core::project::Project;

use crate::{assert_mentions, compile};

const CONFIG: &str =
    "engines = ['postgres', 'sqlserver']\n[sources.erp]\nkind = 'sqlserver'\nschemas = ['erp.dbo', 'sales']";
const SNAPSHOT: &str = "
    CREATE TABLE erp.dbo.Item (Id int PRIMARY KEY, Place geography, Stamp rowversion);
    CREATE TABLE sales.Sale (Id int PRIMARY KEY)
    GO
    CREATE FUNCTION sales.Rate() RETURNS int AS BEGIN RETURN 1 END";

#[test]
fn a_mistake_in_a_source_is_named() {
    for (config, expected) in [
        ("[sources.a]\nkind = 'excel'\nschemas = ['a']", "unknown value `excel`"),
        ("[sources.a]\nkind = 'csv'", "schemas"),
        ("[sources.a]\nkind = 'csv'\nschemas = ['a', 'b']", "has one schema"),
        ("[sources.a]\nkind = 'duckdb'\nschemas = []", "at least one schema"),
        ("[sources.a]\nkind = 'postgres'\nschemas = ['a']\ndecimal = ','", "a database's only settings"),
        ("[sources.a]\nkind = 'csv'\nschemas = ['a']\ndelimiter = ';;'", "one ASCII character"),
        ("[sources.a]\nkind = 'csv'\nschemas = ['a']\nencoding = 'ansi'", "`encoding` is a name"),
        ("[sources.a]\nkind = 'csv'\nschemas = ['a']\ndate_ordr = 'dmy'", "did you mean `date_order`"),
        ("[sources.a-b]\nkind = 'csv'\nschemas = ['a']", "cannot be named `a-b`"),
        ("[sources.a]\nkind = 'csv'\nschemas = ['crono']", "also that of the control table"),
        (
            "[sources]\na = { kind = 'csv', schemas = ['x'] }\nb = { kind = 'csv', schemas = ['X'] }",
            "also that of the source `a`",
        ),
    ] {
        assert_mentions(&Project::from_text(config, "").unwrap_err(), &[expected]);
    }
}

#[test]
fn a_mistake_in_a_files_settings_is_named() {
    for (lines, expected) in [
        ("header = false", "`header` is a line's number, or the columns' names"),
        ("header = 0", "count lines from 1"),
        ("header = []", "name at least one column"),
        ("quotes = 'none'", "`enclose`"),
        ("delimiter = '\\'\nescape = 'backslash'", "cannot be both"),
        ("header = 3\ntables.T.first_row = 2", "a line below the `header`"),
        ("tables.T.heder = 2", "did you mean `header`"),
        ("tables.T.truncate_seconds = true", "not under a table"),
        ("tables.T.tables.U.header = 1", "no `tables` of its own"),
        ("files = 'a_*.csv'", "under the table that they make"),
        ("tables.T.files = ''", "`files` is a pattern"),
        ("tables.T.files = '../a_*.csv'", "the source's own folder"),
        ("tables.T.files = '**.csv'", "the source's own folder"),
        ("tables.T.files = 'a_[0-9].csv'", "the only wildcards"),
        ("tables.T.files = 'a_*'", "half written"),
        ("tables.T.file_column = ''", "a name cannot be empty"),
        ("file_column = 'At'\ntables.T.line_column = 'at'", "two different columns"),
        ("tables.T.header = 1\ntables.t.header = 2", "differ only in case"),
    ] {
        let config = format!("[sources.a]\nkind = 'csv'\nschemas = ['a']\n{lines}");
        assert_mentions(&Project::from_text(&config, "").unwrap_err(), &[expected]);
    }
}

#[test]
fn a_source_is_only_read() {
    let project = Project::from_text(CONFIG, SNAPSHOT).unwrap();
    for (text, expected) in [
        ("MERGE sales.Copy SELECT #Id FROM erp.dbo.Item", "cannot write `sales.Copy`, which is in the source `erp`"),
        ("DELETE FROM sales.Sale WHERE Id = 1", "cannot write `sales.Sale`"),
        ("MERGE dwh.T SELECT #Id REFERENCES sales.Sale FROM erp.dbo.Item", "cannot reference `sales.Sale`"),
        ("MERGE dwh.T SELECT #Id, sales.Rate() Rate FROM erp.dbo.Item", "cannot call `sales.Rate`"),
        ("MERGE dwh.T SELECT #Id, cast(Place AS nvarchar(max)) P FROM erp.dbo.Item", "cannot leave its source"),
    ] {
        let messages: Vec<String> = compile(&project, text).diagnostics.iter().map(|it| it.text()).collect();
        assert_eq!(messages.len(), 1, "{messages:?}");
        assert_mentions(&messages[0], &[expected]);
    }
}

#[test]
fn a_row_version_is_settled_by_its_source() {
    let project = Project::from_text(CONFIG, SNAPSHOT).unwrap();
    let text = "DECLARE @last timestamp = (SELECT max(Stamp) FROM dwh.T)
                MERGE dwh.T SELECT #Id, Stamp FROM erp.dbo.Item WHERE Stamp > @last";
    let load = compile(&project, text).load.unwrap();
    for program in load.programs.iter() {
        let sql = printed(&program, &load.outputs, &load.sources);
        assert_mentions(
            &sql,
            &["-- erp: Id, Stamp FROM erp.dbo.Item WHERE (?1 = 1 OR [t].[Stamp] > ?2)", "crono_horizon"],
        );
        assert!(!sql.contains("MIN_ACTIVE_ROWVERSION"), "{sql}");
    }
    assert!(load.imports().all(|import| import.keep_horizon.is_some()));
}

#[test]
fn settings_of_no_table_stop_the_loads_of_their_source() {
    let messages = |key: &str, load: &str| {
        let config = format!("[sources.files]\nkind = 'csv'\nschemas = ['landing']\ntables.{key}.decimal = ','");
        let project = Project::from_text(&config, "CREATE TABLE landing.Stock (Id int) CREATE TABLE s.Own (Id int)");
        compile(&project.unwrap(), load).diagnostics.iter().map(|it| it.text()).collect::<String>()
    };
    let load = "MERGE dwh.T SELECT #Id FROM landing.Stock";
    for key in ["Stok", "\"landing.Stock\"", "\"Stock.csv\""] {
        let cause = format!("`[sources.files.tables.{key}]` names no table");
        assert_mentions(&messages(key, load), &[&cause, "did you mean `Stock`?"]);
    }
    assert_mentions(&messages("Own", load), &["`crono snapshot --source`"]);
    assert!(!messages("stock", load).contains("names no table"));
    assert!(!messages("Stok", "MERGE dwh.T SELECT #Id FROM s.Own").contains("names no table"));
}
