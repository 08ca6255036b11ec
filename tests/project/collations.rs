//! Texts of different collations, which SQL Server refuses only when the load runs.

use crono_core::project::Project;

use crate::{assert_mentions, compile};

const SNAPSHOT: &str = "
    CREATE TABLE s.T (
        Id int PRIMARY KEY, Plain nvarchar(9),
        Greek nvarchar(9) COLLATE Greek_CI_AS, Latin nvarchar(9) COLLATE Latin1_General_CS_AS,
        Russian varchar(9) COLLATE Cyrillic_General_CI_AS
    );
    CREATE TABLE s.Parent (Code nvarchar(9) COLLATE Greek_CI_AS PRIMARY KEY, Plain nvarchar(9) NOT NULL UNIQUE)";

/// In each of these `Greek` meets the text that takes the place of `?`.
const MEETINGS: &[&str] = &[
    "SELECT #Id FROM s.T WHERE Greek = ?",
    "SELECT #Id FROM s.T WHERE Greek LIKE ?",
    "SELECT #Id FROM s.T WHERE upper(Greek) IN (N'a', ?)",
    "SELECT #Id FROM s.T WHERE (SELECT max(Code) FROM s.Parent) < ?",
    "SELECT #Id FROM s.T WHERE charindex(Greek, ?) > 0",
    "SELECT #Id, Greek + N' ' + ? Name FROM s.T",
    "SELECT #Id, coalesce(Greek, ?) Name FROM s.T",
    "SELECT #Id, CASE WHEN Id > 1 THEN Greek ELSE ? END Name FROM s.T",
    "SELECT #Id, Greek FROM s.T UNION SELECT -Id, ? FROM s.T",
    "SELECT #Id, Greek FROM s.T UNION ALL SELECT -Id, ? FROM s.T",
];

fn project(engine: &str) -> Project {
    Project::from_text(&format!("engines = ['{engine}']"), SNAPSHOT).unwrap()
}

/// Whether the load compiles, and its messages.
fn outcome(project: &Project, query: &str) -> (bool, Vec<String>) {
    let outcome = compile(project, &format!("MERGE dwh.T {query}"));
    (outcome.load.is_some(), outcome.diagnostics.iter().map(|it| it.text()).collect())
}

#[test]
fn a_conflict_is_reported_and_its_help_settles_it() {
    let project = project("sqlserver");
    for (other, compiles, help, mended) in [
        ("Latin", false, "write `COLLATE Greek_CI_AS` after the text that has `Latin1_General_CS_AS`", "Latin"),
        ("Russian", false, "to `nvarchar`, and write `COLLATE Greek_CI_AS`", "cast(Russian AS nvarchar(9))"),
        ("Plain", true, "write `COLLATE Greek_CI_AS` after the text that has the database's default", "Plain"),
    ] {
        for query in MEETINGS {
            let (has_load, messages) = outcome(&project, &query.replace('?', other));
            assert_eq!((has_load, messages.len()), (compiles, 1), "{query}: {messages:?}");
            assert_mentions(&messages[0], &["cannot choose between the collations", help]);
            let mended = query.replace('?', &format!("{mended} COLLATE Greek_CI_AS"));
            assert_eq!(outcome(&project, &mended), (true, Vec::new()), "{mended}");
        }
    }
    let twice = "SELECT #Id FROM s.T WHERE Greek COLLATE Greek_CI_AS = Latin COLLATE Latin1_General_BIN2";
    assert_mentions(&outcome(&project, twice).1.concat(), &["keep only one `COLLATE`"]);
}

#[test]
fn texts_that_agree_draw_no_message() {
    let sound = [
        "SELECT #Id, iif(Id > 1, Greek, Latin) COLLATE Greek_CI_AS Name FROM s.T",
        "SELECT #Id FROM s.T WHERE iif(Id > 1, Greek, Latin) = N'a' COLLATE DATABASE_DEFAULT",
        "SELECT #Id, isnull(Greek, Latin) Name FROM s.T",
        "SELECT #Id, iif(Latin = N'a', Greek, N'b') Name FROM s.T",
        "SELECT #Id FROM s.T JOIN (VALUES (N'a')) v(Word) ON Word = Greek",
    ];
    let (sql_server, duckdb) = (project("sqlserver"), project("duckdb"));
    let alike = MEETINGS.iter().flat_map(|query| ["Greek", "N'a'"].map(|other| query.replace('?', other)));
    for query in alike.chain(sound.map(str::to_owned)) {
        assert_eq!(outcome(&sql_server, &query), (true, Vec::new()), "{query}");
    }
    assert_eq!(outcome(&duckdb, "SELECT #Id FROM s.T WHERE Greek = Latin"), (true, Vec::new()));
}

#[test]
fn a_column_takes_the_collation_of_its_parent_or_of_its_collate() {
    let project = project("sqlserver");
    for (item, expected) in [
        ("Plain Code REFERENCES s.Parent", Some("Greek_CI_AS")),
        ("Latin Code REFERENCES s.Parent", Some("Greek_CI_AS")),
        ("Latin Code REFERENCES s.Parent (Plain)", None),
        ("Latin + Plain COLLATE Greek_CI_AS Code", Some("Greek_CI_AS")),
    ] {
        let load = compile(&project, &format!("MERGE dwh.T SELECT #Id, {item} FROM s.T")).load.unwrap();
        let column = load.target().unwrap().table.columns.iter().find(|column| column.name.is("Code")).unwrap();
        assert_eq!(column.collation.as_ref().map(|name| name.as_str()), expected, "{item}");
    }
}
