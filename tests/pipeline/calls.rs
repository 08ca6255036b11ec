//! `EXEC`, against the headings of the snapshot.

use crono::__private::pipeline_of;
use crono::pipeline::Options;

use crate::{Crate, SNAPSHOT, assert_mentions};

const HEADINGS: &str = "
GO
CREATE PROCEDURE etl.Note AS RETURN
GO
ALTER PROCEDURE [etl].[Note] (@Step AS int, @Text nvarchar(50) = N'a, b', @Day date = NULL, @Id int = -1 OUTPUT)
WITH EXECUTE AS OWNER AS
BEGIN CREATE TABLE etl.Inside (A int) END
GO
CREATE PROC etl.Bare;
CREATE PROC etl.Typed @Code dbo.Missing, @Key uniqueidentifier OUT
CREATE TABLE etl.Later (A int);
GO
CREATE PROC etl.Odd @A int @B int AS RETURN
GO
CREATE PROC #own AS RETURN
GO
CREATE PROC";

fn calling(call: &str) -> Crate {
    let body =
        format!("ALLOW EXEC DECLARE @n int = 1, @key uniqueidentifier = NULL; INSERT etl.Later VALUES (@n); {call}");
    let config = "loads = 'loads'\nengines = ['sqlserver']\n[aliases]\ntools = 'etl'";
    Crate::new(&[("crono.toml", config), ("schema.sql", &format!("{SNAPSHOT}{HEADINGS}")), ("loads/a.sql", &body)])
}

#[test]
fn a_call_that_fits_its_heading_compiles() {
    for call in [
        "EXEC etl.Note 1",
        "EXEC @n = etl.Note @n, DEFAULT, '2026-01-31', @n OUTPUT",
        "EXEC etl.Note '1', @id = @n OUT, @Day = NULL",
        "EXEC etl.Bare",
        "EXEC etl.Typed 'x', @key OUTPUT",
        "EXEC etl.Undeclared 1, @Any = 2",
    ] {
        assert_eq!(calling(call).order(), "a", "{call}");
    }
}

#[test]
fn a_call_that_does_not_fit_is_explained() {
    for (call, message) in [
        ("EXEC etl.Note 1, @Txet = 'a'", "`etl.Note` has no parameter `@Txet`"),
        ("EXEC etl.Note @Step = 1, @step = 2", "`@step` is given twice"),
        ("EXEC etl.Note 1, @Step = 2", "`@Step` is given twice"),
        ("EXEC etl.Note 1, 'a', NULL, 2, 3", "takes only 4 arguments"),
        ("EXEC etl.Bare 1", "takes only 0 arguments"),
        ("EXEC etl.Note @Text = 'a'", "needs a value for `@Step`"),
        ("EXEC etl.Typed 'x'", "`etl.Typed(@Code, @Key uniqueidentifier OUTPUT)`"),
        ("EXEC etl.Note DEFAULT", "`@Step` has no default"),
        ("EXEC etl.Undeclared @A = 1, 2", "has no name, but follows one that has"),
        ("EXEC etl.Note @n OUTPUT", "`@Step` is not an `OUTPUT` parameter"),
        ("EXEC etl.Note @key", "does not convert to `int`, the type of `@Step`"),
        ("EXEC etl.Note 1, @Day = 'soon'", "not a valid `date`"),
        ("EXEC etl.Odd 1, 2", "the parameters of `etl.Odd` cannot be worked out"),
    ] {
        calling(call).assert_error(&[message]);
    }
}

#[test]
fn a_digest_keeps_the_headings() {
    let package = calling("EXEC etl.Note");
    for _ in 0..2 {
        assert_mentions(&package.build("error").concat(), &["needs a value for `@Step`"]);
    }
}

#[test]
fn an_alias_moves_a_procedure() {
    let pipeline = pipeline_of("test", calling("EXEC @@tools.Note 1; EXEC etl.Bare").pipeline());
    let sql = pipeline.sql(None, &Options::new().alias("tools", "trial")).unwrap().remove(0).sql;
    assert_mentions(&sql, &["= [trial].[Note]", "= [etl].[Bare]"]);
}
