//! Procedures that cannot be read, and unusual ones that can.

use crate::{assert_errors, assert_quiet};

#[test]
fn blocks_must_pair_up() {
    assert_errors(&[
        ("IF 1 = 1 «BEGIN» BEGIN TRAN DELETE d.Plain COMMIT", "this `BEGIN` has no `END`"),
        ("BEGIN UPDATE d.Plain SET Id = CASE WHEN Id = 1 THEN 2 END END «END»", "this `END` has no `BEGIN`"),
        ("«BEGIN TRY» DELETE d.Plain END TRY", "this `TRY` block has no `CATCH` block"),
        ("«BEGIN TRY» DELETE d.Plain END TRY; PRINT 1; BEGIN CATCH END CATCH", "has no `CATCH` block"),
        ("«BEGIN TRY» DELETE d.Plain END BEGIN CATCH END CATCH", "this `BEGIN TRY` has no `END TRY`"),
        ("BEGIN TRY «BEGIN» DELETE d.Plain END TRY BEGIN CATCH END CATCH", "this `BEGIN` has no `END`"),
        ("BEGIN TRY DELETE d.Plain END TRY «BEGIN CATCH» THROW", "this `BEGIN CATCH` has no `END CATCH`"),
        ("DELETE d.Plain «BEGIN CATCH» THROW END CATCH", "follows no `TRY` block"),
        ("DELETE d.Plain «END TRY» BEGIN CATCH END CATCH", "this `END TRY` has no `BEGIN TRY`"),
        ("IF 1 = 1 DELETE d.Plain PRINT 1 «ELSE» PRINT 2", "put several between `BEGIN` and `END`"),
    ]);
}

#[test]
fn syntax_errors_are_in_plain_words() {
    assert_errors(&[
        ("BEGIN PRINT 1; «DELTE» d.Plain END", "did you mean `DELETE`?"),
        ("BEGIN DELETE d.Plain; «42» END", "a statement"),
        ("DELETE d.Plain; IF 1 = «1»", "expected a statement after this"),
        ("DECLARE @n int; SET @n «5»; DELETE d.Plain", "expected `=`, found `5`"),
        ("DECLARE «total» int; DELETE d.Plain", "expected a variable such as `@name`"),
        ("DELETE d.Plain; PRINT «;»", "expected an expression"),
        ("DELETE d.Plain; THROW 50000, 'no'«;»", "expected `,`"),
        ("CREATE TABLE #t (Id«)» DELETE d.Plain", "expected a type"),
        ("CREATE PROC p @k «=» 1 AS DELETE d.Plain", "a type"),
        ("CREATE PROC a AS DELETE d.Plain\nGO\n«CREATE PROC b AS» DELETE d.Mark", "this is a second procedure"),
        ("CREATE PROC a AS DELETE d.Plain\nGO\n«DELETE» d.Mark", "outside the procedure"),
        ("DELETE d.Plain PRINT 1 SELECT 'done' «SELECT Id FROM s.Sale»", "end the statement before it with `;`"),
    ]);
}

#[test]
fn what_is_not_supported_names_the_way_out() {
    assert_errors(&[
        ("DECLARE @n int = 0 «WHILE» @n < 3 DELETE d.Plain", "a loop is not supported\nhelp: say it as one statement"),
        ("DECLARE rows «CURSOR» FOR SELECT Id FROM s.Sale", "a cursor is not supported\nhelp: say it as one query"),
        ("DELETE d.Plain; «FETCH» NEXT FROM rows", "a cursor is not supported"),
        ("IF 1 = 1 «GOTO» done DELETE d.Plain done: RETURN", "skip statements with `IF` or `RETURN`"),
        ("DELETE d.Plain; «done:» RETURN", "a label is not supported"),
        ("DELETE FROM s.Sale FROM s.Sale «done:» RETURN", "a label is not supported"),
        ("«EXEC (»'DELETE d.Plain')", "dynamic SQL is not supported\nhelp: write the statement out"),
        ("DECLARE @sql varchar(9) = 'p'; «EXEC @sql»", "dynamic SQL is not supported"),
        ("EXEC «sys.sp_executesql» N'DELETE d.Plain'", "dynamic SQL is not supported"),
        ("INSERT d.Plain (Id) «EXEC» s.Rows", "read the tables that the procedure reads"),
        ("SELECT Id INTO «d.Copy» FROM s.Sale", "write `MERGE CLONE table` or `INSERT OVERWRITE table`"),
        ("MERGE CLONE d.T SELECT #Id «INTO» d.Copy FROM s.Sale", "the load's verb names the table"),
        ("CREATE PROC p @rows s.Rows «READONLY» AS DELETE d.Plain", "put its rows in a staging table"),
        ("CREATE PROC p @code «s.Code» AS DELETE d.Plain", "write its base type"),
        ("DECLARE @n int; UPDATE d.Plain SET «@n» = Id", "in a statement of its own"),
        ("CREATE TABLE #t (Id int «CHECK (»Id > 0))", "`ASSERT NOT EXISTS`"),
        ("CREATE TABLE #t (Id int, «Twice AS» Id * 2)", "a computed column is not supported"),
        ("CREATE TABLE #t (Id int) «ALTER TABLE #»t ADD Amount int", "where it is created"),
        ("DELETE d.Plain; RAISERROR(«50001», 16, 1)", "write its text here"),
        ("SET «DATEFIRST» 1; DELETE d.Plain", "a load always runs with `DATEFIRST 7`"),
        ("SET «FMTONLY» ON; DELETE d.Plain", "the option `FMTONLY` is not supported"),
    ]);
}

#[test]
fn the_words_of_procedures_are_still_names() {
    for word in ["Try", "Catch", "Throw", "Out", "Output", "Work", "Log", "Encryption", "Recompile"] {
        assert_quiet(&[&format!("MERGE {word} SELECT #{word}.Id, Amount {word} FROM s.Sale {word}")]);
        assert_quiet(&[&format!(
            "CREATE PROC {word} @{word} int = 1 AS BEGIN TRY CREATE TABLE #{word} ({word} int); \
             INSERT #{word} ({word}) SELECT CASE WHEN Id > @{word} THEN 1 END {word} FROM s.Sale; \
             INSERT d.Plain (Id) SELECT {word} FROM #{word} END TRY BEGIN CATCH THROW END CATCH"
        )]);
    }
}

#[test]
fn a_hash_may_be_part_of_a_name() {
    assert_quiet(&["SELECT Code, Take# INTO #t FROM s.Code; CREATE INDEX By_#t ON #t (Take#); \
        UPDATE #t SET Take# = Take#+1; INSERT d.Plain SELECT Code, #t.Take# FROM #t"]);
    let keyed = crate::compile(&["MERGE d.T SELECT Id#Key1, Amount FROM s.Sale"]).load.unwrap();
    assert!(keyed.target().unwrap().table.columns.iter().any(|column| column.name.is("Key1")));
}

#[test]
fn a_script_may_drop_its_procedure_in_the_batch_of_its_use() {
    let script = "IF EXISTS (SELECT * FROM sys.objects WHERE name = 'p') DROP PROCEDURE p\nGO\n\
        CREATE PROCEDURE p AS DELETE d.Plain";
    assert_quiet(&[&format!("USE Warehouse; {script}")]);
    assert_errors(&[(&format!("USE «Other»; {script}"), "a load runs in `Warehouse`")]);
}

#[test]
fn a_date_may_begin_with_its_month_if_no_other_day_can_be_meant() {
    let program = |date: &str| crate::compile(&[&format!("UPDATE d.Mark SET Seen = '{date}'")]).load.unwrap().programs;
    assert_eq!(program("1/1/1900"), program("1900-01-01"));
    assert_eq!(program("12/17/2021 08:30"), program("2021-12-17 08:30"));
    assert_errors(&[
        ("UPDATE d.Mark SET Seen = «'3/4/2021'»", "with the year first"),
        ("UPDATE d.Mark SET Seen = «'17/12/2021'»", "with the year first"),
        ("UPDATE d.Mark SET Seen = «'1/1/21'»", "with the year first"),
    ]);
}

#[test]
fn a_query_after_a_select_with_no_from_is_not_lost_in_it() {
    assert_errors(&[(
        "CREATE PROC p @Id int = 1 AS INSERT d.Plain (Id) SELECT @Id «SELECT Id FROM s.Sale»",
        "end the statement before it with `;`",
    )]);
    assert_quiet(&[
        "CREATE PROC p AS DELETE d.Plain; INSERT d.Plain (Id) SELECT max(Total) SELECT sum(Amount) Total FROM s.Sale",
    ]);
}
