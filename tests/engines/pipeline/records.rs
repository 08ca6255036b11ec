//! The control table keeps causes and counts, and only the caller gets a row's values.

use crono::pipeline::Options;
use crono_core::model::Engine;

use super::run;
use crate::harness::Database;
use crate::sources::{Folder, Remote};

cases![
    samples_go_only_to_the_caller,
    an_engines_message_about_a_value_goes_only_to_the_caller,
    an_engines_message_about_a_name_is_kept,
    a_triggers_message_goes_only_to_the_caller,
    a_files_cells_go_only_to_the_caller,
    a_copied_value_goes_only_to_the_caller,
];

const ADDRESS: &str = "ann@example.org";

/// Runs a load that fails. Returns what the caller is told, and what `history` shows.
async fn failure(db: &mut Database, load: &str) -> (String, String) {
    let pipeline = db.pipeline(&[("load", load)]);
    let error = run(db, &pipeline, Options::new()).await.into_result().unwrap_err();
    let mut history = pipeline.history(&mut db.warehouse, &Options::new(), 1).await.unwrap();
    (error.to_string(), history.remove(0).error.unwrap())
}

async fn assert_withheld(db: &mut Database, load: &str, kept: &str) {
    let (told, recorded) = failure(db, load).await;
    assert!(told.contains(ADDRESS), "{load}: {told}");
    assert!(!recorded.contains(ADDRESS) && recorded.contains(kept) && recorded.contains("\nhelp: "), "{recorded}");
}

async fn people(db: &mut Database) {
    db.create_tables("CREATE TABLE src.Person (Id int NOT NULL, Mail varchar(30) NOT NULL, Team int)").await;
    db.fill("src.Person", &format!("(1, '{ADDRESS}', NULL), (2, '{ADDRESS}', 7)")).await;
}

async fn samples_go_only_to_the_caller(db: &mut Database) {
    people(db).await;
    for (items, kept) in [
        ("#Mail, Id", "repeats 1 value of the key (Mail)"),
        ("#Id, Mail UNIQUE", "repeats 1 value of (Mail)"),
        ("#Mail, #Team", "a NULL in the key (Mail, Team)"),
    ] {
        assert_withheld(db, &format!("MERGE dwh.Person SELECT {items} FROM src.Person"), kept).await;
    }
}

async fn an_engines_message_about_a_value_goes_only_to_the_caller(db: &mut Database) {
    people(db).await;
    db.create_tables("CREATE TABLE src.Mailbox (Mail varchar(30) NOT NULL PRIMARY KEY)").await;
    let refused = format!("{} refused a statement: ", db.engine);
    assert_withheld(db, "MERGE dwh.Person SELECT #Id, cast(Mail AS int) Number FROM src.Person", &refused).await;
    // Babelfish leaves the key out of its own message.
    let (_, recorded) = failure(db, "INSERT INTO src.Mailbox (Mail) SELECT Mail FROM src.Person").await;
    assert!(!recorded.contains(ADDRESS) && recorded.contains(&refused), "{recorded}");
}

async fn an_engines_message_about_a_name_is_kept(db: &mut Database) {
    people(db).await;
    db.declare("CREATE TABLE src.absent (Id int NOT NULL)");
    let (told, recorded) = failure(db, "MERGE dwh.Person SELECT #Id FROM src.absent").await;
    // Babelfish gives this error a number whose messages can hold anything.
    if db.is_babelfish().await {
        assert!(recorded.contains("(error "), "{recorded}");
    } else {
        assert!(told.ends_with(&recorded) && recorded.contains("absent"), "{recorded}");
    }
}

async fn a_triggers_message_goes_only_to_the_caller(db: &mut Database) {
    if db.skips_on(&[Engine::DuckDb, Engine::Trino], "it has no triggers") {
        return;
    }
    people(db).await;
    db.create_tables("CREATE TABLE src.Mailbox (Mail varchar(30) NOT NULL)").await;
    db.execute(match db.engine {
        Engine::Postgres => {
            "CREATE FUNCTION src.refuse() RETURNS trigger LANGUAGE plpgsql AS
             $$ BEGIN RAISE check_violation USING MESSAGE = NEW.mail; END $$;
             CREATE TRIGGER refuse BEFORE INSERT ON src.Mailbox FOR EACH ROW EXECUTE FUNCTION src.refuse()"
        }
        _ => {
            "CREATE TRIGGER src.refuse ON src.Mailbox AFTER INSERT AS
             BEGIN DECLARE @mail varchar(30) = (SELECT max(Mail) FROM inserted); THROW 50001, @mail, 1; END"
        }
    })
    .await;
    assert_withheld(db, "INSERT INTO src.Mailbox (Mail) SELECT Mail FROM src.Person", "(error ").await;
}

async fn a_files_cells_go_only_to_the_caller(db: &mut Database) {
    let folder = Folder::beside(db);
    db.declare("CREATE TABLE landing.Person (Id int NOT NULL, Mail nvarchar(5))");
    let load = "MERGE dwh.Person SELECT #Id, Mail FROM landing.Person";
    for (text, kept) in [
        (format!("Id,Mail\n{ADDRESS},a\n"), "line 2, column Id: the cell cannot be stored as int"),
        (format!("Id,Mail\n1,a\n2,{ADDRESS}\n"), "line 3, column Mail"),
        (format!("1,{ADDRESS}\n2,b\n"), "the header has no column Id"),
    ] {
        folder.put("Person.csv", text);
        assert_withheld(db, load, kept).await;
    }
    folder.put("Person.csv", "Id,Mail\n1,a\n2\n");
    let (told, recorded) = failure(db, load).await;
    assert!(told.ends_with(&recorded) && recorded.contains("line 3: the header has 2 cells"), "{recorded}");
}

async fn a_copied_value_goes_only_to_the_caller(db: &mut Database) {
    let Some(mut remote) = Remote::beside(db, Engine::DuckDb).await else { return };
    remote.create_tables(db, "CREATE TABLE src.Person (Id int NOT NULL, Mail nvarchar(5))").await;
    remote.db.fill("src.Person", &format!("(1, '{ADDRESS}')")).await;
    let kept = "copying src.Person from the source `erp`: ";
    assert_withheld(db, "MERGE dwh.Person SELECT #Id, Mail FROM src.Person", kept).await;
    remote.db.remove().await;
}
