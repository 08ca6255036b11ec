//! The build script parses a snapshot only when it changes.

use std::fs;

use crate::{Crate, DIMENSION, SNAPSHOT, assert_mentions};

const RICH: &str = r#"
    CREATE TYPE dbo.Code FROM char(3) NOT NULL;
    CREATE TABLE src."Rich" ("Id" int NOT NULL PRIMARY KEY, Code dbo.Code, Twice AS "Id" * 2, "Odd" dbo.Unknown,
        Name varchar(9) COLLATE Latin1_General_BIN2 DEFAULT '', Since datetime2 GENERATED ALWAYS AS ROW START HIDDEN);
    GO
    CREATE VIEW src.Seen AS SELECT "Id", Twice FROM src."Rich";
    GO
    CREATE FUNCTION dbo.Half(@x int) RETURNS int AS BEGIN RETURN @x / 2 END
    GO
    CREATE TYPE dbo.Wrong FROM varchr(3);
    CREATE TABLE src.Half (Id int);
    ALTER TABLE src.Half ADD A int B int;
    CREATE TABLE src.Files AS FILETABLE;"#;

fn built(package: &Crate) -> String {
    assert_eq!(package.build("error"), [""; 0]);
    fs::read_to_string(package.path("out/crono-pipeline.json")).unwrap()
}

#[test]
fn a_digest_compiles_as_its_snapshot_does() {
    let load =
        "MERGE dwh.T SELECT #r.Id, Code, s.Twice, Name, dbo.Half(r.Id) Half FROM src.Rich r JOIN src.Seen s USING Id";
    let package = Crate::new(&[("crono.toml", "loads = 'loads'"), ("schema.sql", RICH), ("loads/t.sql", load)]);
    assert_eq!(built(&package), built(&package));
    for broken in [
        "MERGE dwh.T SELECT #Id, Odd FROM src.Rich",
        "MERGE dwh.T SELECT #Id FROM src.Files",
        "MERGE src.Half SELECT #Id FROM src.Rich",
    ] {
        package.write("loads/t.sql", broken);
        let digested = package.build("error");
        fs::remove_file(package.path("out/crono-snapshot.txt")).unwrap();
        assert_mentions(&digested.concat(), &["schema.sql:"]);
        assert_eq!(digested, package.build("error"));
    }
}

#[test]
fn a_digest_serves_until_its_inputs_change_or_it_is_cut() {
    let package = Crate::new(&[("loads/dim.sql", DIMENSION)]);
    let (first, path) = (built(&package), package.path("out/crono-snapshot.txt"));
    let digest = fs::read_to_string(&path).unwrap();
    let marked = digest.replace(r#""Name""#, r#""Mark""#);
    fs::write(&path, &marked).unwrap();
    fs::remove_dir_all(package.path("out/crono-cache")).unwrap();
    assert_mentions(&package.build("error").concat(), &["has no column `Name`"]);

    for stale in [&marked[..marked.len() - 9], &format!("another {marked}")] {
        fs::write(&path, stale).unwrap();
        fs::remove_dir_all(package.path("out/crono-cache")).unwrap();
        assert_eq!(built(&package), first);
    }
    package.write("schema.sql", SNAPSHOT.replace("Name", "Nome"));
    assert_mentions(&package.build("error").concat(), &["did you mean `Nome`?"]);
}

#[test]
fn a_digest_does_not_outlast_the_encoding() {
    let package = Crate::new(&[("loads/t.sql", "MERGE dwh.T SELECT #Id SELECT * FROM src.T")]);
    package.write("schema.sql", b"CREATE TABLE src.T (Id int NOT NULL, A\xf1o int)");
    for (encoding, column) in [("windows-1252", "Año"), ("windows-1250", "Ańo")] {
        package.write("crono.toml", format!("loads = 'loads'\nencoding = '{encoding}'"));
        assert_mentions(&built(&package), &[column]);
    }
}
