//! A value that is too long for a declared type or a stored column is refused, and only a cast cuts it.

use crono_core::compile::{Compiler, Definition};
use crono_core::dialect::printed;
use crono_core::model::Engine;

use crate::harness::{Database, counts};
use crate::strategies::has_merge;

cases![
    a_declared_type_refuses_what_does_not_fit,
    a_declared_type_holds_wherever_it_is_written,
    a_declared_type_takes_what_fits,
    a_declared_type_loses_no_character,
    a_constant_that_does_not_fit_does_not_compile,
    an_insert_or_an_update_refuses_what_does_not_fit,
    a_standard_merge_refuses_what_does_not_fit,
];

async fn people(db: &mut Database) {
    db.create_tables(
        "CREATE TABLE src.Person (Id int NOT NULL, City nvarchar(20), Tier int, Seen datetime2(0), Price decimal(8,2));
         CREATE TABLE src.Short (Id int NOT NULL, Code nvarchar(3), Digit varchar(1), Bytes varbinary(2));",
    )
    .await;
    let rows = "(1, 'Lyon', 1, '2026-03-01 09:00:00', 12.25), (2, 'Rio   ', 0, NULL, 1), (3, NULL, NULL, NULL, NULL)";
    db.fill("src.Person", rows).await;
}

async fn assert_too_long(db: &mut Database, text: &str, column: &str) {
    let cause = db.try_run(&db.compile(text), &[]).await.expect_err(text).details().cause().to_owned();
    let names_the_column = cause.contains(&format!("too long for {column}, which is "));
    assert!(names_the_column && cause.contains("cast or left") && !cause.contains("Lyo"), "{text}\n{cause}");
}

async fn a_declared_type_refuses_what_does_not_fit(db: &mut Database) {
    people(db).await;
    for item in [
        "City V nvarchar(3)",
        "City V char(3)",
        "' ' + left(City, 3) V varchar(3)",
        "cast(City AS ntext) V nvarchar(3)",
        "Tier * 11 V varchar(1)",
        "-Tier V nchar(1)",
        "Price V varchar(4)",
        "Seen V varchar(10)",
        "newid() V char(35)",
        "cast(City AS varchar(9)) V varbinary(3)",
        "cast(Tier AS binary(4)) V binary(3)",
        "Tier * 256 V binary(1)",
        "-Tier V varbinary(2)",
        "native('''Lyon''') V varchar(3)",
    ] {
        assert_too_long(db, &format!("MERGE mart.Cut SELECT #Id, {item} FROM src.Person"), "V").await;
    }
    let load = db.compile(
        "MERGE mart.Cut SELECT #Id, left(City, 3) Town nvarchar(3), cast(City AS nvarchar(2)) Start nvarchar(2),
         left(Tier * 11, 1) T varchar(1) FROM src.Person",
    );
    db.run(&load).await;
    let rows = db.rows("SELECT Town, Start, T FROM mart.Cut ORDER BY Id").await;
    assert_eq!(rows, ["Lyo|Ly|1", "Rio|Ri|0", "NULL|NULL|NULL"]);
}

async fn a_declared_type_holds_wherever_it_is_written(db: &mut Database) {
    people(db).await;
    for query in [
        "SELECT 0 #Id, 'a' Town nvarchar(3) UNION ALL SELECT Id, City FROM src.Person",
        "SELECT #Id, Town FROM (SELECT Id, City Town nvarchar(3) FROM src.Person) p",
        "SELECT #Id, Town FROM src.Person COLUMNS (Id, City Town nvarchar(3))",
        "SELECT City #Town nvarchar(3), count(*) People FROM src.Person WHERE City IS NOT NULL",
        "SELECT #Id, max(City) Town nvarchar(3) FROM src.Person",
        "SELECT #Id, max(City) OVER (PARTITION BY Id) Town nvarchar(3) FROM src.Person",
        "SELECT #Id, (SELECT City FROM src.Person o WHERE o.Id = p.Id) Town nvarchar(3) FROM src.Person p",
    ] {
        assert_too_long(db, &format!("MERGE mart.Cut {query}"), "Town").await;
    }
}

async fn a_declared_type_takes_what_fits(db: &mut Database) {
    people(db).await;
    let load = db.compile(
        "MERGE HISTORY mart.Fit SELECT #Id, City Town nvarchar(4), City Fixed char(5), Tier T varchar(1),
         Price Rounded decimal(3,1), Tier * 255 Byte binary(1),
         cast(cast(Tier AS binary(4)) AS binary(6)) Bytes varbinary(4) FROM src.Person",
    );
    db.run(&load).await;
    assert_eq!(counts(&db.run(&load).await), [0, 0, 0, 3, 0]);
    let rows = db.rows("SELECT Town, Fixed, T, Rounded FROM mart.Fit ORDER BY Id").await;
    assert_eq!(rows, ["Lyon|Lyon |1|12.3", "Rio |Rio  |0|1", "NULL|NULL|NULL|NULL"]);
    let cases = [
        ("SELECT cast(B AS int) FROM (SELECT Tier * 255 B binary(1) FROM src.Person) p", "255; 0; NULL"),
        ("SELECT City Town nvarchar(3) FROM src.Person WHERE Id > 1", "Rio; NULL"),
        ("SELECT City Town nvarchar(4), count(*) FROM src.Person WHERE Town LIKE 'L%'", "Lyon|1"),
        ("SELECT DISTINCT Tier T varchar(1) FROM src.Person ORDER BY T", "NULL; 0; 1"),
        ("SELECT 'ab  ' A varchar(2), 7 B char(1), NULL C varchar(1)", "ab|7|NULL"),
    ];
    db.check_answers(&[], &cases).await;
}

async fn a_constant_that_does_not_fit_does_not_compile(db: &mut Database) {
    people(db).await;
    let project = db.project();
    for text in [
        "MERGE mart.Cut SELECT #Id, 'Lyon' V nvarchar(3) FROM src.Person",
        "MERGE mart.Cut SELECT #Id, 11 V varchar(1) FROM src.Person",
        "MERGE mart.Cut SELECT #Id, City V nvarchar(3) FROM src.Person UNION ALL SELECT -1, 'Unknown'",
        "UPDATE src.Short SET Bytes = 0x010203",
    ] {
        let outcome = Compiler::new(&project).compile(Definition { name: "cut", text, parameters: &[] });
        let is_named = outcome.diagnostics.iter().any(|error| error.message.contains("is too long for `"));
        assert!(outcome.load.is_none() && is_named, "{text}");
    }
}

/// SQL Server refuses such a statement itself, in its own words.
async fn assert_not_stored(db: &mut Database, text: &str, column: &str) {
    let before = db.rows("SELECT * FROM src.Short ORDER BY Id").await;
    if db.engine == Engine::SqlServer {
        let cause = db.try_run(&db.compile(text), &[]).await.expect_err(text).details().cause().to_owned();
        assert!(cause.contains("truncated") || cause.contains("too long"), "{text}\n{cause}");
    } else {
        assert_too_long(db, text, column).await;
    }
    assert_eq!(db.rows("SELECT * FROM src.Short ORDER BY Id").await, before);
}

async fn an_insert_or_an_update_refuses_what_does_not_fit(db: &mut Database) {
    people(db).await;
    db.execute("INSERT INTO src.Short (Id) VALUES (1), (2)").await;
    for (text, column) in [
        ("INSERT INTO src.Short (Id, Code) SELECT Id, City FROM src.Person", "Code"),
        ("INSERT INTO src.Short (Id, Code) SELECT DISTINCT Id, City FROM src.Person", "Code"),
        ("INSERT INTO src.Short (Id, Code) VALUES (8, 'a'), (9, 'Ly' + 'on')", "Code"),
        ("INSERT INTO src.Short (Id, Digit) SELECT Id, City FROM src.Person", "Digit"),
        ("INSERT INTO src.Short (Id, Digit) SELECT Id, Tier * 11 FROM src.Person", "Digit"),
        ("UPDATE s SET Code = p.City FROM src.Short s JOIN src.Person p ON p.Id = s.Id", "Code"),
        ("UPDATE src.Short SET Bytes = cast(Id AS binary(4))", "Bytes"),
        ("UPDATE src.Short SET Bytes = Id * 65536", "Bytes"),
    ] {
        assert_not_stored(db, text, column).await;
    }
    for text in [
        "UPDATE s SET Code = p.City, Digit = Tier FROM src.Short s JOIN src.Person p ON p.Id = s.Id WHERE s.Id = 2",
        "UPDATE src.Short SET Code = 'Ly' + 'on' WHERE Id = 99",
        "INSERT INTO src.Short (Id, Code) SELECT Id + 10, left(City, 3) FROM src.Person WHERE Id <> 2",
    ] {
        db.run(&db.compile(text)).await;
    }
    let rows = db.rows("SELECT Id, Code, Digit FROM src.Short ORDER BY Id").await;
    assert_eq!(rows, ["1|NULL|NULL", "2|Rio|0", "11|Lyo|NULL", "13|NULL|NULL"]);
}

async fn a_standard_merge_refuses_what_does_not_fit(db: &mut Database) {
    if !has_merge(db).await {
        return;
    }
    people(db).await;
    let merge = |updated: &str, inserted: &str| {
        format!(
            "MERGE INTO src.Short t USING src.Person p ON t.Id = p.Id
             WHEN MATCHED THEN UPDATE SET Code = {updated}
             WHEN NOT MATCHED THEN INSERT (Id, Code) VALUES (p.Id, {inserted});"
        )
    };
    assert_not_stored(db, &merge("NULL", "p.City"), "Code").await;
    // A value counts only in the branch that its row takes.
    db.run(&db.compile(&merge("p.City", "cast(p.City AS nvarchar(3))"))).await;
    assert_not_stored(db, &merge("p.City", "NULL"), "Code").await;
    db.run(&db.compile(&merge("left(p.City, 2)", "p.City"))).await;
    assert_eq!(db.rows("SELECT Code FROM src.Short ORDER BY Id").await, ["Ly", "Ri", "NULL"]);
    let matched = "MERGE INTO src.Short t USING src.Person p ON t.Id = p.Id WHEN MATCHED";
    assert_not_stored(db, &format!("{matched} THEN UPDATE SET Bytes = p.Id * 65536;"), "Bytes").await;
    let text = format!("{matched} AND len(p.City) < 4 THEN UPDATE SET Code = p.City, Bytes = p.Id;");
    assert_eq!(db.run(&db.compile(&text)).await.updated, 1);
    assert_eq!(db.rows("SELECT Code FROM src.Short ORDER BY Id").await, ["Ly", "Rio", "NULL"]);
}

async fn a_declared_type_loses_no_character(db: &mut Database) {
    db.create_tables("CREATE TABLE src.Town (Id int NOT NULL, Name nvarchar(9))").await;
    db.fill("src.Town", "(1, N'Łódź'), (2, N'Señor?'), (3, NULL)").await;
    let load = |item: &str| format!("MERGE mart.Town SELECT #Id, {item} FROM src.Town");
    let narrow = db.compile(&load("Name varchar(20)"));
    db.run(&db.compile(&(load("Name varchar(20)") + " WHERE Id > 1"))).await;
    // Babelfish keeps any character in a `varchar`, and applies the code page only when it sends one to a client.
    if db.engine == Engine::SqlServer && !db.is_babelfish().await {
        let error = db.try_run(&narrow, &[]).await.expect_err("the code page lacks two letters").to_string();
        assert!(error.contains("varchar(20) cannot hold. Declare it nvarchar"), "{error}");
        db.run(&db.compile(&load("Name nvarchar(20)"))).await;
    } else {
        db.run(&narrow).await;
    }
    let tagged =
        "MERGE mart.Tag SELECT #Id, concat(Name, newid()) Tag varchar(max) UNTRACKED FROM src.Town WHERE Id > 1";
    let tagged = db.compile(tagged);
    let sql = tagged.program(Engine::SqlServer).map(|program| printed(&program, &tagged.outputs, &[]));
    assert!(sql.is_none_or(|sql| sql.contains("varchar(max) cannot hold")));
    assert_eq!(db.run(&tagged).await.inserted, 2);
    let name = if db.engine == Engine::SqlServer { "CAST(Name AS nvarchar(20))" } else { "Name" };
    assert_eq!(db.rows(&format!("SELECT {name} FROM mart.Town ORDER BY Id")).await, ["Łódź", "Señor?", "NULL"]);
}
