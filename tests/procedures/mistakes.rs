//! Procedures that can be read, but are wrong or do not do all that they say.

use crate::{assert_errors, assert_quiet, assert_warnings};

#[test]
fn variables() {
    assert_errors(&[
        ("SET «@n» = 1; DELETE d.Plain", "`@n`"),
        ("DECLARE @d date; SET @d = «1»; DELETE d.Plain", "`int` does not convert to `date`"),
        ("DECLARE @d smalldatetime = '20790101'; SET @d = «'20790607'»; DELETE d.Plain", "to June 2079"),
        ("DECLARE @n int = 0; SELECT @n = «@n» + Amount FROM s.Sale; DELETE d.Plain", "use `sum` or `string_agg`"),
        ("DECLARE «@crono_gauge_rows» int = 0; PRINT 1; DELETE d.Plain", "Crono keeps this name for itself"),
        ("PRINT «@@PROCID»; DELETE d.Plain", "write `OBJECT_NAME(@@PROCID)`"),
        ("PRINT «@@CPU_BUSY»; DELETE d.Plain", "`@@CPU_BUSY` is not supported"),
    ]);
}

#[test]
fn temporary_tables() {
    assert_errors(&[
        ("DELETE d.Plain; DROP TABLE «#t»", "unknown temporary table `#t`"),
        ("SELECT Id INTO #work FROM s.Sale; INSERT d.Plain (Id) SELECT Id FROM «#wrok»", "did you mean `#work`?"),
        ("CREATE TABLE #t (Id int); CREATE TABLE «#t» (Id int); DELETE d.Plain", "`#t` exists already"),
        ("IF 1 = 1 CREATE TABLE #t (Id int); DELETE «#t»; DELETE d.Plain", "exists here only on some runs"),
        (
            "DECLARE @t TABLE (Id int) BEGIN TRY DELETE d.Plain END TRY BEGIN CATCH DELETE «@t» END CATCH",
            "keep what this block needs in variables",
        ),
        ("CREATE TABLE #t (Id int, «ID» int); DELETE d.Plain", "the table has `ID` twice"),
        ("CREATE TABLE #t («Id» date IDENTITY); DELETE d.Plain", "at most one identity, which is an integer"),
        ("CREATE TABLE #t (Id int «IDENTITY(1, -1)»); DELETE d.Plain", "an identity must count upwards"),
        ("CREATE TABLE #t (Id int, «PRIMARY KEY»); DELETE d.Plain", "this names no columns"),
        ("CREATE TABLE #t (Id int); CREATE INDEX i ON #t («Code»); DELETE d.Plain", "`#t` has no column `Code`"),
        ("SELECT «Id + 1» INTO #t FROM s.Sale; DELETE d.Plain", "needs a name of its own"),
        ("MERGE CLONE «#t» SELECT #Id FROM s.Sale", "fill a temporary one with `SELECT ... INTO`"),
        ("IF 1 = 1 AND «OBJECT_ID('tempdb..#t')» > 0 DELETE d.Plain", "write `DROP TABLE IF EXISTS`"),
    ]);
}

#[test]
fn statements_that_cannot_stand_there() {
    assert_errors(&[
        ("PRINT 1; «PRINT 2»", "this load writes no table"),
        ("DELETE d.Plain; «THROW»", "outside a `CATCH` block there is no error to throw again"),
        ("SET IDENTITY_INSERT «d.Plain» ON; DELETE d.Plain", "has no identity column"),
        ("DELETE d.Plain; EXEC s.Refresh 1 «OUTPUT»", "only a variable can take an output"),
    ]);
}

#[test]
fn what_only_sql_server_has_names_the_engine_that_lacks_it() {
    assert_errors(&[
        ("PRINT «@@SPID»; DELETE d.Plain", "DuckDB does not have `@@SPID`"),
        ("PRINT «HOST_NAME()»; DELETE d.Plain", "out of `engines` in crono.toml"),
        ("DELETE d.Plain; «EXEC s.Refresh»", "DuckDB does not have stored procedures"),
    ]);
    assert_quiet(&["PRINT concat(DB_NAME(), SUSER_SNAME(), SYSTEM_USER, OBJECT_NAME(@@PROCID)); DELETE d.Plain"]);
}

#[test]
fn what_has_no_effect_draws_a_warning() {
    assert_warnings(&[
        ("DELETE d.Plain «OUTPUT» deleted.Id", "these rows go nowhere"),
        ("DELETE d.Plain; «SELECT Id FROM s.Sale»", "this query is not run"),
        ("«EXECUTE AS USER = 'etl'»; DELETE d.Plain; REVERT", "the login that it connects with"),
        ("«SET TRANSACTION ISOLATION LEVEL SERIALIZABLE»; DELETE d.Plain", "the engine's usual isolation level"),
    ]);
}

#[test]
fn a_returned_variable_is_reported_like_a_constant() {
    let reports = |value: &str| {
        let load = crate::compile(&[&format!("DECLARE @code int = 3; DELETE d.Plain; RETURN {value}")]).load.unwrap();
        format!("{:?}", load.programs).contains("the procedure returned")
    };
    assert_eq!(["3", "@code", "0", ""].map(reports), [true, true, false, false]);
}
